package team

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/nest"
)

// recompute spares a row a trip through memory, where one loop stores what the next loads and overwrites:
//
//	for k := range n { e := exp(x[k]); y[k] = e; sum += e }        for k := range n { sum += exp(x[k]) }
//	for k := range n { y[k] /= sum }                         =>    for k := range n { y[k] = exp(x[k]) / sum }
func (survey *Survey) recompute(f *ir.Func) {
	u, steps := survey.u, survey.Steps
	turnsKeepApart := func(l *nest.Loop) bool {
		s, err := survey.split(l)
		return err == nil && s.isCertain()
	}
	last := -1
	for i, s := range steps {
		if s.Loop == nil {
			continue
		}
		if last >= 0 && maps.Equal(nest.Set(s.Guard.Conds()...), nest.Set(steps[last].Guard.Conds()...)) {
			p := loopPair{u, steps[last].Loop, s.Loop, steps[last : i+1], steps[last].Loop.Defined(), map[[2]*ir.Value]bool{}}
			if p.same(p.first.Again, p.second.Again) && turnsKeepApart(p.first) && turnsKeepApart(p.second) {
				p.forwardStores(f)
			}
		}
		last = i
	}
}

// A loopPair is two loops that take the same turns.
type loopPair struct {
	u             *pass.Unit
	first, second *nest.Loop
	span          nest.Steps // from one to the other
	inFirst       map[*ir.Value]bool
	compared      map[[2]*ir.Value]bool
}

// same reports whether a value of the first loop equals one of the second in each turn.
func (p loopPair) same(v, w *ir.Value) bool {
	if v == w {
		return !p.inFirst[v] // the second loop sees only the last turn's
	}
	equal, known := p.compared[[2]*ir.Value{v, w}]
	if known {
		return equal
	}
	switch {
	case v.Op != w.Op || v.Type != w.Type || v.Imm != w.Imm:
	case v.Op == ir.OpPhi:
		equal = p.counterLike(v) == w
	default:
		computes := v.Op.IsArithmetic() || v.Op == ir.OpIndex || v.Op == ir.OpOffset || v.IsConst()
		equal = computes && slices.EqualFunc(v.Args, w.Args, p.same)
	}
	p.compared[[2]*ir.Value{v, w}] = equal
	return equal
}

// counterLike is the second loop's induction variable that equals one of the first, or nil.
func (p loopPair) counterLike(phi *ir.Value) *ir.Value {
	for _, x := range p.first.Vars {
		for _, y := range p.second.Vars {
			if x.Phi == phi && x.Stride != nil && y.Stride != nil && p.same(x.Initial, y.Initial) && p.same(x.Stride, y.Stride) {
				return y.Phi
			}
		}
	}
	return nil
}

func (p loopPair) forwardStores(f *ir.Func) {
	for _, store := range slices.Clone(p.first.Steps) {
		if !store.Is(ir.OpStore) || store.Guard != nil {
			continue
		}
		load, recipe := p.onlyReader(store.Value), p.recipe(store.Value)
		if load == nil || recipe == nil {
			continue
		}
		at := slices.IndexFunc(p.second.Steps, func(s nest.Step) bool { return s.Value == load })
		twins := map[*ir.Value]*ir.Value{store.Value.Args[0]: load.Args[0]}
		copies := p.copyToSecond(f, recipe, twins)
		value := cmp.Or(twins[store.Value.Args[1]], store.Value.Args[1])
		// The load becomes a select that folds away, since its users are not at hand.
		*load = ir.Value{ID: load.ID, Op: ir.OpSelect, Type: load.Type, Args: []*ir.Value{f.Bool(true), value, value},
			Block: load.Block, Pos: load.Pos}
		p.second.Steps = slices.Insert(p.second.Steps, at, copies...)
		p.first.Steps = p.first.Filter(func(s nest.Step) bool { return s != store })
	}
}

// onlyReader is the second loop's load of what a store wrote, if nothing else can see that before it is overwritten.
func (p loopPair) onlyReader(store *ir.Value) (load *ir.Value) {
	atCell := func(w *ir.Value) bool { return w.Op.IsMemory() && w.Access.Cell == store.Access.Cell }
	expected, stored := nest.Set(store), false
	for _, s := range p.first.Steps {
		if stored = stored || s.Value == store; !stored && s.Is(ir.OpLoad) && atCell(s.Value) {
			expected[s.Value] = s.Value.Args[0] == store.Args[0]
		}
	}
	overwritten := false
	for _, s := range p.second.Steps {
		if w := s.Value; overwritten || s.Loop != nil || s.Guard != nil || !atCell(w) || !p.same(store.Args[0], w.Args[0]) {
			continue
		} else if load == nil && w.Op == ir.OpLoad {
			load, expected[w] = w, true
		} else if load != nil && w.Op == ir.OpStore {
			overwritten, expected[w] = true, true
		}
	}
	sees := func(w *ir.Value) bool { return !expected[w] && (mayRace(w) || writes(w)) && conflict(p.u, store, w) }
	if !overwritten || p.span.Has(sees) || store.Access.Cell.Size() < 4 { // a narrow cell changes the value
		return nil
	}
	return load
}

// recipe lists the steps that compute what a store writes. It is nil unless they
// give the same in the second loop, and cost less than the store and the load.
func (p loopPair) recipe(store *ir.Value) nest.Steps {
	const mostCost = 48
	needed := nest.Set(store.Args[1])
	steps, bytes := p.first.Slice(needed, nil), int64(0)
	// A member may start the second loop after another has failed the check that was to make a load safe.
	mayFail := p.first.Has(analysis.Is(ir.OpCheck))
	for _, s := range steps {
		if s.IsPure() {
			continue
		} else if !s.Is(ir.OpLoad) || s.Guard != nil {
			return nil
		}
		changes := func(w *ir.Value) bool { return writes(w) && conflict(p.u, s.Value, w) }
		inPlace := s.Value.Args[0] == store.Args[0]
		if !inPlace && (mayFail || mayRace(s.Value) && p.span.Has(changes)) {
			return nil
		}
		bytes += analysis.AccessBytes(s.Value)
	}
	lacking := func(x nest.Var) bool { return needed[x.Phi] && p.counterLike(x.Phi) == nil }
	if slices.ContainsFunc(p.first.Vars, lacking) || steps.Cost() > mostCost || bytes > 2*analysis.AccessBytes(store) {
		return nil
	}
	return steps
}

// copyToSecond returns steps of the first loop as they read in the second, but for those that have twins already.
func (p loopPair) copyToSecond(f *ir.Func, steps nest.Steps, twins map[*ir.Value]*ir.Value) (copies nest.Steps) {
	for _, x := range p.first.Vars {
		twins[x.Phi] = p.counterLike(x.Phi)
	}
	for _, s := range steps {
		if twins[s.Value] != nil {
			continue
		}
		twins[s.Value] = copies.Append(f, nil, s.Value.Pos, func(b *ir.Builder) *ir.Value {
			twin := edit.CopyValue(b.Block, s.Value)
			for i, arg := range twin.Args {
				twin.Args[i] = cmp.Or(twins[arg], arg)
			}
			return twin
		})
	}
	return copies
}
