package contraction

import (
	"maps"
	"slices"

	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule/thread"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/nest"
	"github.com/sickle/sickle/internal/ir/pipeline"
)

// What a value depends on. The first three are those of [thread.ByItem].
const (
	alongX nest.Sources = 1 << iota
	alongY
	alongZ
	onTurn
	onState
	onMemory // that the loop loads
)

// match is a kernel, taken apart around its contraction.
type match struct {
	trial   *pass.Unit
	f       *ir.Func
	steps   nest.Steps
	around  nest.Steps  // all but the loop
	results []*ir.Value // what those call the final state

	loop  *nest.Loop // the nest, collapsed
	turn  *ir.Value
	state []nest.Var
	flow  nest.Flow
	probe nest.Probe
	// guardedFlow adds to flow what decides whether a load runs. Items may share only what this shows to be alike.
	guardedFlow nest.Flow

	shared   nest.Steps  // compute what is the same in a whole tile
	required []*ir.Value // of that, what must hold for the tile to be worth computing
	perItem  nest.Steps  // compute the initial state, and the invariants of combine
	sides    [2]side
	combine  nest.Steps // one turn of one item, given its terms
	mayFail  bool
	ragged   *raggedness // nil if all items take as many turns
}

// A side computes the terms that depend on one dimension.
type side struct {
	setup, turn nest.Steps
	terms       []*ir.Value
}

// matchPrepared works on a copy of the unit, which [match.commit] then puts in its place.
func matchPrepared(u *pass.Unit) (*match, error) {
	trial := *u
	trial.Func, trial.Trace = u.Func.Clone(), nil
	m, err := matchKernel(prepare(&trial))
	if err != nil && opt.Unroll(trial.Func) { // the inner loops may be mere parts of the terms
		opt.UnrollAndPromote(&trial)
		m, err = matchKernel(prepare(&trial))
	}
	return m, err
}

// prepare rotates the loops, and takes out of them what is invariant and what they accumulate in memory.
func prepare(u *pass.Unit) *pass.Unit {
	for _, run := range []func(*ir.Func){opt.Tidy, opt.IfConvert, opt.RotateLoops, opt.MergeInductions} {
		run(u.Func)
		opt.Simplify(u.Func)
	}
	for _, run := range []func(*pass.Unit){opt.Hoist, opt.KeepInRegisters} {
		run(u)
		opt.Simplify(u.Func)
	}
	return u
}

func (m *match) commit(u *pass.Unit) {
	m.trial.Trace = u.Trace
	*u = *m.trial
	for dim := range m.sides {
		for _, v := range m.operands(dim) {
			u.Remark(pipeline.AccessPos(v), pipeline.Localised, "it is loaded once for a tile")
		}
	}
}

// operands lists the loads of a side that move with both its dimension and the turns.
func (m *match) operands(dim int) []*ir.Value {
	return slices.DeleteFunc(slices.Collect(m.sides[dim].turn.Values), func(v *ir.Value) bool {
		return v.Op != ir.OpLoad || m.flow[v.Args[0]]&(1<<dim) == 0 || m.flow[v.Args[0]]&onTurn == 0
	})
}

// runsAlongTurns reports whether most of what a side loads lies nearer to the next turn's than to the next item's.
func (m *match) runsAlongTurns(dim int) bool {
	var votes int64
	for _, v := range m.operands(dim) {
		byItem, byTurn := m.probe.AlongItems(dim, v.Args[0]), m.probe.AlongTurns(m.loop, v.Args[0])
		if max(byTurn, -byTurn) < max(byItem, -byItem) {
			votes += analysis.AccessBytes(v)
		} else {
			votes -= analysis.AccessBytes(v)
		}
	}
	return votes > 0
}

// matchKernel takes the loop that has most of the work.
func matchKernel(u *pass.Unit) (*match, error) {
	m := &match{trial: u, f: u.Func.Clone()}
	if err := admit(m.f); err != nil {
		return nil, err
	}
	m.steps = nest.Convert(m.f)
	at, probe := -1, nest.NewProbe(m.steps, u.Typical)
	var most, total float64
	for i, s := range m.steps {
		if s.Loop == nil {
			continue
		}
		work := thread.Work(s.Loop, probe)
		if total += work; work > most {
			at, most = i, work
		}
	}
	if at < 0 || 4*most < total {
		return nil, thread.Refuse(m.f.Pos, "no one loop has much of the work")
	}
	// Loops such as those of f(dot(x, u), dot(x, v)) make one contraction.
	if twins := m.twinsOf(at); len(twins) > 1 {
		if fused := *m; fused.take(twins) == nil {
			return &fused, nil
		}
	}
	return m, m.take([]int{at})
}

// twinsOf lists the loops that count as that at a place does, and need nothing of one another.
func (m *match) twinsOf(at int) (twins []int) {
	results := nest.Set()
	for i, s := range m.steps {
		tainted, _ := m.steps[i : i+1].Tainted(results)
		alike := s.Loop != nil && s.Guard == m.steps[at].Guard && nest.SameCounts(s.Loop, m.steps[at].Loop)
		if alike && tainted == nil {
			twins = append(twins, i)
			maps.Copy(results, nest.Set(s.Outputs()...))
		}
	}
	if !slices.Contains(twins, at) {
		return nil
	}
	return twins
}

// take makes the loops at some places the contraction.
func (m *match) take(places []int) error {
	var loops []*nest.Loop
	for _, at := range places {
		loops = append(loops, m.steps[at].Loop)
		for _, x := range m.steps[at].Loop.State() {
			m.results = append(m.results, x.Next)
		}
	}
	counts, loop := nest.Collapse(m.f, loops...)
	if loop == nil {
		return thread.Refuse(loops[0].Pos, "the loops do not just count to limits, one inside the other")
	} else if i := slices.IndexFunc(loop.Results, func(v *ir.Value) bool { return !slices.Contains(m.results, v) }); i >= 0 {
		return thread.Refuse(loop.Results[i].Pos, "a value from inside the loop is used after it")
	}
	others := func(s nest.Step) bool { return !slices.Contains(loops, s.Loop) }
	last := places[len(places)-1]
	between, before := m.steps[:last].Filter(others).Tainted(nest.Set(m.results...))
	if between.Has(func(v *ir.Value) bool { return v.Op.Effect() > ir.Reads }) {
		return thread.Refuse(loop.Pos, "a loop's result has an effect before the next loop")
	}
	m.around, m.loop, m.turn = m.steps.Filter(others), loop, loop.Vars[0].Phi
	prologue := slices.Concat(before, counts)
	m.evenOut(&prologue, m.steps[last].Guard)
	m.state = loop.State()
	whole := append(slices.Clip(prologue), nest.Step{Loop: loop})
	m.probe = nest.NewProbe(whole, m.trial.Typical)
	m.trace(whole)
	if err := m.separate(); err != nil {
		return err
	}
	if err := m.slice(m.trial, prologue, m.steps[last].Guard); err != nil {
		return err
	}
	m.traceGuards(whole)
	return nil
}

// admit refuses a kernel whose items cannot share a thread.
func admit(f *ir.Func) error {
	for v := range f.Values {
		if v.Op == ir.OpAlloca {
			return thread.Refuse(v.Pos, "each item would need its own %s", v.Text)
		} else if v.Op.Effect() == ir.Syncs && !v.Op.IsAtomicUpdate() {
			return thread.Refuse(v.Pos, "an item may wait for another")
		}
	}
	return nil
}

func (m *match) trace(whole nest.Steps) {
	m.flow = thread.ByItem(whole)
	m.flow[m.turn] = onTurn
	for _, x := range m.state {
		m.flow[x.Phi] |= onState
	}
	for v := range m.loop.Values {
		if v.Op == ir.OpLoad {
			m.flow[v] |= onMemory
		}
	}
	m.flow.Trace(whole, nil)
}

func (m *match) traceGuards(whole nest.Steps) {
	m.guardedFlow = maps.Clone(m.flow)
	for _, s := range slices.Concat(m.perItem, m.sides[0].setup, m.sides[0].turn, m.sides[1].setup, m.sides[1].turn) {
		for _, v := range s.Outputs() {
			m.guardedFlow[v] |= m.flow.Of(s.Guard.Conds()...)
		}
	}
	m.guardedFlow.Trace(whole, nil)
}

// isCombined reports whether v is computed for each item, rather than once for a row or a column.
func (m *match) isCombined(v *ir.Value) bool {
	sources := m.flow[v]
	return sources&onState != 0 || sources&(alongX|alongY) == alongX|alongY
}

// separate finds the combination, and the terms that it takes.
func (m *match) separate() error {
	if m.flow.Of(m.loop.Trips, m.loop.Exact)&(alongX|alongY) != 0 && m.ragged == nil {
		return thread.Refuse(m.loop.Pos, "the loop's length depends on both of the item's indexes")
	}
	for _, s := range m.loop.Steps {
		switch {
		case s.IsPure():
		case !s.Is(ir.OpLoad) && !s.Is(ir.OpCheck):
			return thread.Refuse(s.Value.Pos, "the loop has an effect")
		case m.isCombined(s.Value.Args[0]):
			return thread.Refuse(s.Value.Pos, "this depends on both of the item's indexes, or on the last turn")
		}
	}
	needed := nest.Set()
	for _, x := range m.state {
		needed[x.Next] = true
	}
	isTerm := func(v *ir.Value) bool { return !m.isCombined(v) && m.flow[v]&(alongX|alongY|onMemory) != 0 }
	m.combine = m.loop.Filter(func(s nest.Step) bool { return s.IsPure() && !isTerm(s.Value) }).Slice(needed, nil)
	own := m.loop.Defined()
	for _, v := range thread.Sorted(needed, func(v *ir.Value) bool { return own[v] && isTerm(v) }) {
		side := &m.sides[1] // which also takes what depends on neither index
		if m.flow[v]&alongX != 0 {
			side = &m.sides[0]
		}
		side.terms = append(side.terms, v)
	}
	if m.sides[0].terms == nil || m.sides[1].terms == nil {
		return thread.Refuse(m.loop.Pos, "the loop does not combine values of a row with values of a column")
	}
	return nil
}

// slice writes the code that comes before the loop once for each of its users.
func (m *match) slice(u *pass.Unit, prologue nest.Steps, entered *nest.Guard) (err error) {
	m.required = slices.DeleteFunc(entered.Conds(), func(v *ir.Value) bool { return m.flow[v]&(alongX|alongY) != 0 })
	m.required = append(m.required, m.loop.Exact)
	shared, common := m.speculation(u, alongZ), nest.Set(m.required...)
	if m.ragged == nil {
		common[m.loop.Trips] = true
	} else if err := m.sliceLength(u, prologue); err != nil {
		return err
	}
	if m.shared, err = shared.slice(shared.restrict(prologue, nil), common); err != nil {
		return err
	}

	invariants, own := nest.Set(), m.loop.Defined()
	for _, s := range m.combine {
		for v := range s.Inputs {
			invariants[v] = !own[v]
		}
	}
	for _, x := range m.state {
		invariants[x.Initial], invariants[x.Next] = true, !own[x.Next]
	}
	item := m.speculation(u, alongX|alongY|alongZ)
	if m.perItem, err = item.slice(item.restrict(prologue, nil), invariants); err != nil {
		return err
	}
	m.mayFail = m.perItem.Has(analysis.Is(ir.OpCheck))

	for dim := range m.sides {
		side, s := &m.sides[dim], m.speculation(u, 1<<dim|alongZ|onTurn|onMemory)
		s.keepsChecks = true // the loop's checks are made nowhere else
		setup, needed := s.restrict(prologue, nil), nest.Set(side.terms...)
		if side.turn, err = s.slice(s.restrict(m.loop.Steps, entered), needed); err != nil {
			return err
		} else if side.setup, err = s.slice(setup, needed); err != nil {
			return err
		}
		m.mayFail = m.mayFail || slices.ContainsFunc(slices.Concat(side.setup, side.turn), hasCheck)
	}
	return nil
}
