package link

import (
	"maps"
	"math/big"
	"slices"

	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

func isAllocation(v *ir.Value) bool { return v.Op == ir.OpAlloca || v.Op == ir.OpAllocate }

// siteSet has a bit for each allocation in [lifetimes.sites].
type siteSet struct{ bits big.Int }

func (s *siteSet) has(i int) bool    { return s.bits.Bit(i) == 1 }
func (s *siteSet) add(i int)         { s.bits.SetBit(&s.bits, i, 1) }
func (s *siteSet) addAll(t *siteSet) { s.bits.Or(&s.bits, &t.bits) }
func (s *siteSet) isEmpty() bool     { return s.bits.Sign() == 0 }

// meets reports whether t, which may be nil, has one of s's allocations.
func (s *siteSet) meets(t *siteSet) bool {
	return t != nil && new(big.Int).And(&s.bits, &t.bits).Sign() != 0
}

func setOf[K comparable](sets map[K]*siteSet, key K) *siteSet {
	if sets[key] == nil {
		sets[key] = new(siteSet)
	}
	return sets[key]
}

// lifetimes is a liveness analysis of allocations. One is live wherever
// a live pointer may lead to something that it made, through any others.
type lifetimes struct {
	*footprint.PointsTo
	flow    *ir.Flow
	regions []*subroutine
	sites   []*ir.Value // the allocations that may need the heap
	numbers map[*ir.Value]int
	reached map[*ir.Value]*siteSet // by pointer
	live    analysis.Liveness

	mailboxes       map[*ir.Value]bool
	mailIn, mailOut []siteSet // by block
	summaries       map[*subroutine]*summary
}

// lifetimesOf returns nil for a kernel that cannot need a heap.
func (k *linking) lifetimesOf(a *footprint.PointsTo) *lifetimes {
	l := &lifetimes{PointsTo: a, flow: k.f.Flow(), regions: k.findRegions(),
		numbers: map[*ir.Value]int{}, reached: map[*ir.Value]*siteSet{}}
	for v := range k.f.Values {
		mayRepeat := v.Op == ir.OpAlloca && v.Size > 0 && (l.loopOf(v) != nil || l.mayRecur(v))
		if mayRepeat || v.Op == ir.OpAllocate {
			l.numbers[v], l.sites = len(l.sites), append(l.sites, v)
		}
	}
	if l.sites == nil && k.subroutines == nil {
		return nil
	}
	l.mailboxes = findMailboxes(k.f)
	l.findReach(k.f)
	l.findMail(k.f)
	l.live = analysis.Live(k.f, func(v *ir.Value) bool { return l.reached[v] != nil })
	l.summarise(k.subroutines)
	return l
}

// mayRecur reports whether v is in a subroutine that may be called more than once.
func (l *lifetimes) mayRecur(v *ir.Value) bool {
	s := l.regions[v.Block.ID]
	return s != nil && !s.isBody
}

// loopOf is the innermost loop around v in its own function. A cycle of calls is none.
func (l *lifetimes) loopOf(v *ir.Value) *ir.Loop {
	loop := l.flow.LoopOf(v.Block)
	if loop == nil || l.regions[loop.Header.ID] != l.regions[v.Block.ID] || isSubroutineStart(loop.Header) {
		return nil
	}
	return loop
}

func isSubroutineStart(b *ir.Block) bool {
	return slices.ContainsFunc(b.Values, analysis.Is(ir.OpSubroutine))
}

// findReach closes the points-to graph.
func (l *lifetimes) findReach(f *ir.Func) {
	var variables []*ir.Value
	from := map[*ir.Value]*siteSet{}
	for v := range f.Values {
		if isAllocation(v) {
			variables, from[v] = append(variables, v), new(siteSet)
			if i, ok := l.numbers[v]; ok {
				from[v].add(i)
			}
		}
	}
	known := map[footprint.Targets]*siteSet{} // in this round
	reachOf := func(p *ir.Value) *siteSet {
		set := known[l.TargetsOf(p)]
		if set == nil {
			set = new(siteSet)
			for target := range l.Variables(p) {
				set.addAll(from[target])
			}
			known[l.TargetsOf(p)] = set
		}
		return set
	}
	for changed := true; changed; {
		changed = false
		clear(known)
		for _, v := range variables {
			before := new(big.Int).Set(&from[v].bits)
			for p := range l.Stored(v) {
				from[v].addAll(reachOf(p))
			}
			changed = changed || before.Cmp(&from[v].bits) != 0
		}
	}
	for v := range f.Values {
		if v.Type == ir.Ptr && !reachOf(v).isEmpty() && !l.mailboxes[analysis.Base(v)] {
			l.reached[v] = reachOf(v)
		}
	}
}

// reach is the allocations that some of the values may lead to.
func (l *lifetimes) reach(values ...[]*ir.Value) *siteSet {
	set := new(siteSet)
	for _, v := range slices.Concat(values...) {
		if r := l.reached[v]; r != nil {
			set.addAll(r)
		}
	}
	return set
}

// atStart is what is live once a block's phis have their values.
func (l *lifetimes) atStart(b *ir.Block) *siteSet {
	set := l.reach(l.live.In[b.ID], b.Phis())
	set.addAll(&l.mailIn[b.ID])
	return set
}

func (l *lifetimes) atEnd(b *ir.Block) *siteSet {
	set := l.reach(l.live.Out[b.ID])
	set.addAll(&l.mailOut[b.ID])
	return set
}

// before is what is live just before v, which is no phi.
func (l *lifetimes) before(v *ir.Value) *siteSet {
	later := v.Block.Values[slices.Index(v.Block.Values, v):]
	needed := map[*ir.Value]bool{}
	for _, w := range l.live.Out[v.Block.ID] {
		needed[w] = true
	}
	for _, w := range slices.Backward(later) {
		delete(needed, w)
		if _, isMail := l.mailboxWord(w); isMail {
			needed[w] = true // what is yet to be loaded is there already
		}
		for _, arg := range w.Args {
			needed[arg] = true
		}
	}
	set := l.reach(slices.Collect(maps.Keys(needed)))
	set.addAll(&l.mailOut[v.Block.ID])
	return set
}

// outlivesTurn reports whether what an allocation made in one turn of its loop may be needed in the next.
func (l *lifetimes) outlivesTurn(v *ir.Value) bool {
	loop := l.loopOf(v)
	return loop != nil && l.atStart(loop.Header).has(l.numbers[v])
}

// acrossCalls is the allocations that may be live while a subroutine calls one.
func (l *lifetimes) acrossCalls() *siteSet {
	set := new(siteSet)
	for _, b := range l.flow.Order {
		if gosubOf(b) != nil && l.regions[b.ID] != nil {
			set.addAll(l.atEnd(b))
		}
	}
	return set
}
