package plan

import (
	"math"

	"github.com/sickle/sickle/internal/compile/schedule/team"
	"github.com/sickle/sickle/internal/compile/schedule/thread"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/nest"
)

// A body is the code of a kernel or of one of its loops, as a CPU's lanes see it.
type body struct {
	trips *ir.Value // nil unless it is a loop that counts
	inner []body
	// The rest leaves the inner loops out.
	ops, accesses float64
	// One lane's cycles in memory, if lanes run along the turns, those of the enclosing loop, or the items.
	alongTurns, alongOuter float64
	alongItems             [3]float64
	widest                 int64 // the most bytes by which an address moves in a turn
	state                  int   // in words
	sums, ordered          bool  // it adds floats; it has a chain that even Reassociate leaves
}

// Cycles, as measured on an AMD Zen 3. The first four are for one lane's access.
const (
	adjacentCycles   = 0.1
	shuffledCycles   = 0.3
	transposedCycles = 0.4 // each lane moves 16 bytes of its own row
	gatheredCycles   = 2
	scalarCycles     = 0.4 // of an op or an access
	chainCycles      = 3   // of an addition that waits for the last
	sharingCycles    = 20  // to start a shared loop, and to combine its lanes
)

// surveyBody takes the steps of l, which lies in outer. Either may be nil.
func surveyBody(steps nest.Steps, l, outer *nest.Loop, survey *team.Survey) (b body) {
	if l != nil {
		b.trips, b.ordered = l.Trips, survey.Chains(l)
		for _, x := range l.State() {
			b.state, b.sums = b.state+thread.Words(x.Next.Type), b.sums || isSum(x.Next)
		}
	}
	for _, s := range steps {
		switch v := s.Value; {
		case s.Loop != nil:
			b.inner = append(b.inner, surveyBody(s.Loop.Steps, s.Loop, l, survey))
		case v.Op.IsMemory():
			b.noteAccess(v, l, outer, survey.Probe)
			staysPut := v.Op == ir.OpStore && survey.Probe.AlongTurns(l, v.Args[0]) == 0
			b.sums = b.sums || staysPut && isSum(v.Args[1])
		default:
			b.ops += float64(analysis.Cost(v))
		}
	}
	return b
}

func (b *body) noteAccess(v *ir.Value, l, outer *nest.Loop, probe nest.Probe) {
	const closeCells = 4
	bytes, byTurn := analysis.AccessBytes(v), probe.AlongTurns(l, v.Args[0])
	far := float64(gatheredCycles)
	if l != nil && (byTurn == bytes || byTurn == 0) {
		far = transposedCycles
	}
	cycles := func(stride int64, otherwise float64) float64 {
		switch distance := max(stride, -stride); {
		case stride == 0 || stride == bytes:
			return adjacentCycles
		case distance <= closeCells*max(bytes, 4):
			return shuffledCycles
		}
		return otherwise
	}
	b.accesses, b.widest = b.accesses+1, max(b.widest, byTurn, -byTurn)
	b.alongTurns += cycles(byTurn, gatheredCycles)
	b.alongOuter += cycles(probe.AlongTurns(outer, v.Args[0]), far)
	for d := range b.alongItems {
		b.alongItems[d] += cycles(probe.AlongItems(d, v.Args[0]), far)
	}
}

// A weighing compares, for one launch, the ways to lay lanes.
type weighing struct {
	params      []int64
	count       [3]int
	words       float64 // in a register
	reassociate bool

	// The loop that lanes would share for longest.
	heaviest      *body
	turns, weight float64
}

// times is cycles in a body that runs once. Lanes along items serve several at a time.
type times struct {
	alongTurns float64
	alongItems [3]float64
}

func (w *weighing) turnsOf(b *body) float64 {
	if b.trips != nil {
		if n, known := estimate(b.trips, w.params, w.count, longest); known {
			return float64(uint64(max(n, 1)))
		}
	}
	return team.ShortLoop
}

// isShort reports whether a loop will be unrolled, or else be taken whole by each lane.
func (w *weighing) isShort(b *body) bool {
	turns := w.turnsOf(b)
	return b.inner == nil && (turns <= team.ShortLoop || b.trips.IsConst() && turns <= analysis.MaxTrips)
}

// weigh gives the times of a body of that many turns, which an item starts so often.
func (w *weighing) weigh(b *body, turns, often float64) (t times) {
	arithmetic := b.ops * scalarCycles / w.words
	for d := range t.alongItems {
		t.alongItems[d] = turns * (arithmetic + b.alongItems[d])
	}
	t.alongTurns = turns * (b.ops + b.accesses) * scalarCycles
	shared, shares := arithmetic+b.alongTurns, b.trips != nil && !w.isShort(b)
	for i := range b.inner {
		inner := &b.inner[i]
		n := w.turnsOf(inner)
		each := w.weigh(inner, n, often*turns)
		t.alongTurns += turns * each.alongTurns
		for d := range t.alongItems {
			t.alongItems[d] += turns * each.alongItems[d]
		}
		shared, shares = shared+n*(inner.ops*scalarCycles/w.words+inner.alongOuter), shares && w.isShort(inner)
	}
	if !shares {
		return t
	} else if b.ordered {
		shared += max(chainCycles, b.ops)
	} else if b.sums && !w.reassociate {
		shared = max(shared, chainCycles)
	}
	t.alongTurns = (turns+2*w.words)*shared + sharingCycles
	if often*t.alongTurns > w.weight {
		w.heaviest, w.turns, w.weight = b, turns, often*t.alongTurns
	}
	return t
}

// chooseLanes lays a CPU's lanes along the turns of each item, where that is quicker than along the items.
func (p *Planner) chooseLanes(count [3]int, params []int64, reassociate bool) (s team.Schedule, ok bool) {
	const mostLanes = 32 // so that a block of that many turns with one scale fills a vector
	words, cores := p.target.Costs.VectorWords, float64(max(1, p.target.Cores))
	w := weighing{params: params, count: count, words: float64(words), reassociate: reassociate}
	t := w.weigh(&p.body, 1, 1)
	if w.heaviest == nil {
		return s, false
	}
	items := float64(count[0]) * float64(count[1]) * float64(count[2])
	for d, n := range count {
		vectors := math.Ceil(float64(n)/w.words) * items / float64(n)
		if t.alongItems[d]*w.words*math.Ceil(vectors/cores) <= t.alongTurns*math.Ceil(items/cores) {
			return s, false
		}
	}
	s = team.Schedule{Layout: team.Lanes, Members: min(4*words, mostLanes), Teams: 1, Turns: 4}
	inWord := float64(max(1, 4/max(1, w.heaviest.widest)))
	for s.Members > words && (float64(s.Members)*inWord > w.turns || 2*s.Members*w.heaviest.state > p.target.Costs.Registers) {
		s.Members /= 2
	}
	return s, true
}

// inMemoryOrder is the plan for teams. A core takes its items along X, one after another,
// so for a CPU that becomes the dimension along which they store, and most likely load.
func (p *Planner) inMemoryOrder(teams team.Schedule, count [3]int) (Plan, Radices) {
	if teams.Layout != team.Lanes || p.order[0] == 0 || count[p.order[0]] == 1 {
		return Plan{Schedule: teams}, Radices{}
	}
	way, radices := flatten(count)
	for to, from := range p.order {
		way.digits[from].to = uint8(to)
	}
	return Plan{Regrouping: way, Schedule: teams}, radices
}
