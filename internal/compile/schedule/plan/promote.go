package plan

import (
	"math"
	"slices"

	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule/thread"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/poly"
)

// A promotion makes an item's loops over its own outputs one more dimension of the range, which may show a contraction:
//
//	For(m, func(i) { for p := range k { for j := range n { c[i*n+j] += a[i*k+p] * b[p*n+j] } } })
//	=>
//	For2(m, n, func(i, j) { for p := range k { c[i*n+j] += a[i*k+p] * b[p*n+j] } })
type promotion struct {
	*Planner          // of the promoted kernel
	dim      int      // which the kernel did not use
	lengths  []length // of the loops, which must be equal at the launch
}

// A length is how far a loop's limit lies from a constant.
type length struct {
	limit *ir.Value
	from  int64
}

// promote returns nil unless the turns of the loops that store are independent, provided that no slices overlap.
func (p *Planner) promote(params []int64) *promotion {
	f := p.f.Clone()
	var used [3]bool
	for v := range f.Values {
		if v.Op == ir.OpGlobalID {
			used[v.Imm] = true
		}
	}
	dim, loops := slices.Index(used[:], false), storingLoops(f)
	if dim < 0 || loops == nil {
		return nil
	}
	m := &promotion{dim: dim}
	var id *ir.Value
	edit.InsertAfterPhis(f.Entry(), f.Pos, func(b *ir.Builder) { id = edit.ID(b, ir.OpGlobalID, ir.I64, dim) })
	for _, l := range loops {
		c, _ := l.Counter(poly.Table{})
		from := l.Initial(c.Phi).Imm + c.Ahead
		if testsLast(l, c) {
			from--
		}
		m.lengths = append(m.lengths, length{edit.CopyExpression(&ir.Builder{Block: detached(f)}, c.Limit, nil), from})
		takeOneTurn(l, c, id)
		assumeEntered(f, c.Limit, from)
	}
	f.Launch = ir.For(max(f.Launch.Dims(), dim+1))
	opt.Simplify(f)
	u := pass.NewUnit(f, &launch.Spec{Target: p.target, Facts: launch.Facts{Disjoint: math.MaxUint64}}, nil)
	opt.RotateLoops(u.Func)
	opt.Simplify(u.Func)
	opt.Hoist(u)
	opt.Simplify(u.Func)
	if !keepsToOwnCells(u, dim) {
		return nil
	} else if m.Planner = survey(f, p.target, params); m.Planner == nil {
		return nil
	}
	return m
}

// detached is a block that is no part of the kernel, so that simplifying leaves its values alone.
func detached(f *ir.Func) *ir.Block { return &ir.Block{Func: f} }

// storingLoops lists, for each store, the outermost loop that moves it. It is nil unless all can be promoted.
func storingLoops(f *ir.Func) (found []analysis.Loop) {
	loops := edit.Loops(f)
	moved := map[*ir.Loop][]bool{}
	for v := range f.Values {
		if v.Op != ir.OpStore {
			continue
		}
		var outermost *analysis.Loop
		for i, l := range loops {
			if moved[l.Loop] == nil {
				moved[l.Loop] = analysis.Dependents(f, func(w *ir.Value) bool { return w.Op == ir.OpPhi && w.Block == l.Header })
			}
			if l.Defines(v) && moved[l.Loop][v.Args[0].ID] && (outermost == nil || l.Contains(outermost.Header)) {
				outermost = &loops[i]
			}
		}
		if outermost == nil || !onlyCounts(f, *outermost) {
			return nil
		} else if !slices.Contains(found, *outermost) {
			found = append(found, *outermost)
		}
	}
	for _, l := range found {
		if slices.ContainsFunc(found, func(inner analysis.Loop) bool { return inner != l && l.Contains(inner.Header) }) {
			return nil
		}
	}
	return found
}

// onlyCounts reports whether a loop counts up by 1 to a limit that the launch knows, and passes nothing on.
func onlyCounts(f *ir.Func, l analysis.Loop) bool {
	c, ok := l.Counter(poly.Table{})
	if !ok || len(l.Header.Phis()) > 1 || len(l.Exits()) > 1 || !l.Initial(c.Phi).IsConst() || c.Phi.Type != ir.I64 {
		return false
	}
	// Any phi may differ from turn to turn, since the counter may steer the branches that lead to it.
	varies := analysis.Dependents(f, func(v *ir.Value) bool { return v.Op == ir.OpPhi && l.Defines(v) })
	isOwn := func(v *ir.Value) bool { return l.Defines(v) && varies[v.ID] }
	for use, block := range edit.Uses(f) {
		if isOwn(*use) && !l.Contains(block) {
			return false
		}
	}
	passesOut := func(phi *ir.Value) bool { return slices.ContainsFunc(phi.Args, isOwn) }
	testsFirst := c.Exit == l.Header && isPure(l.Header)
	_, known := analysis.FromParams(c.Limit, make([]int64, len(f.Params)))
	return known && c.Step == 1 && c.Op == ir.OpLtS && !c.Reversed && (testsFirst || testsLast(l, c)) &&
		!slices.ContainsFunc(c.Exit.Succs[l.ExitOf(c.Exit)].Phis(), passesOut)
}

func testsLast(l analysis.Loop, c analysis.Counter) bool {
	return c.Exit == l.Latch || isPure(l.Latch) && slices.Equal(l.Latch.Preds, []*ir.Block{c.Exit})
}

func isPure(b *ir.Block) bool {
	return !slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Op != ir.OpPhi && v.Op.Effect() != ir.Pure })
}

// takeOneTurn leaves of a loop the turn with that number.
func takeOneTurn(l analysis.Loop, c analysis.Counter, number *ir.Value) {
	b := &ir.Builder{Block: l.Preheader, Pos: c.Phi.Pos}
	c.Phi.Args[l.Header.PredIndex(l.Preheader)] = b.Op(ir.OpAdd, number, l.Initial(c.Phi))
	after := c.Exit.SplitEdge(c.Exit.Succs[l.ExitOf(c.Exit)])
	if !testsLast(l, c) { // the test lets every item in
		c.Exit.Args[0] = b.Block.Func.Bool(c.Exit.Succs[0] != after)
	}
	edit.SetExit(l.Latch, ir.ExitUnreachable)
	l.Latch.Jump(after)
}

// assumeEntered settles the tests for an empty loop, which a launch with this plan does not have.
func assumeEntered(f *ir.Func, limit *ir.Value, from int64) {
	for _, b := range f.Blocks {
		if b.Exit == ir.ExitBranch && b.Args[0].Op == ir.OpLtS && b.Args[0].Args[0].Is(from) && b.Args[0].Args[1] == limit {
			b.Args[0] = f.Bool(true)
		}
	}
}

// keepsToOwnCells reports whether items that differ only in one dimension cannot tell that they run side by side.
func keepsToOwnCells(u *pass.Unit, dim int) bool {
	polys := poly.Table{}
	isIndex := func(v *ir.Value) bool { return analysis.IsItemIndex(v, dim) }
	varies := analysis.Dependents(u.Func, func(v *ir.Value) bool {
		changes := v.Op == ir.OpPhi || v.Op == ir.OpLoad && !v.Access.IsReadOnly()
		return changes || isIndex(v)
	})
	for store := range u.Func.Values {
		if store.Op == ir.OpCheck || store.Op != ir.OpAlloca && store.Op.Effect() <= ir.Reads {
			continue
		} else if store.Op != ir.OpStore {
			return false
		}
		base, own := analysis.Decompose(store.Args[0], polys)
		stride := analysis.Stride(own, dim)
		others := own.Count(func(v *ir.Value) bool { return varies[v.ID] && v.Op != ir.OpGlobalID })
		movesEvenly := len(stride.Terms) == 0 && stride.Const > 0 && own.Count(isIndex) == 1
		if varies[base.ID] || others > 0 || !movesEvenly {
			return false
		}
		first, end := own.Const, own.Const+analysis.AccessBytes(store)
		for w := range u.Func.Values {
			if !w.Op.IsMemory() || w.Access.IsReadOnly() || areApart(store, w) {
				continue
			}
			theirBase, theirs := analysis.Decompose(w.Args[0], polys)
			first, end = min(first, theirs.Const), max(end, theirs.Const+analysis.AccessBytes(w))
			if theirBase != base || !theirs.SameTerms(own) || end-first > stride.Const {
				return false
			}
		}
	}
	return true
}

// areApart reports whether two accesses are of different classes, which [promoted] checks not to overlap.
func areApart(v, w *ir.Value) bool {
	return v.Access.Class != w.Access.Class && v.Access.Class != 0 && w.Access.Class != 0
}

// choose returns the plan for the promoted kernel, if that is a contraction.
func (m *promotion) choose(count [3]int, params []int64, reassociate bool) (Plan, Radices) {
	if count[m.dim] != 1 {
		return Plan{}, Radices{}
	}
	for i, l := range m.lengths {
		limit, known := analysis.FromParams(l.limit, params)
		if !known || limit <= l.from || limit > bounds.MaxIndex || i > 0 && int(limit-l.from) != count[m.dim] {
			return Plan{}, Radices{}
		}
		count[m.dim] = int(limit - l.from)
	}
	chosen, radices := m.Planner.choose(count, params, reassociate)
	if chosen.Schedule == nil || chosen.Schedule.Phase() != pass.BeforeUnrolling {
		return Plan{}, Radices{}
	}
	chosen.Regrouping.promoted, chosen.Schedule = true, promoted{chosen.Schedule}
	return chosen, radices
}

// promoted is a schedule for a promoted kernel. It checks what only a variant knows.
type promoted struct{ pass.Schedule }

func (s promoted) Apply(u *pass.Unit) error {
	for v := range u.Func.Values {
		if v.Op == ir.OpCheck {
			return thread.Refuse(v.Pos, "the turns of an item's loop could fail out of order")
		}
		overlaps := func(w *ir.Value) bool { return w.Op.IsMemory() && areApart(v, w) && u.Conflict(v, w) }
		if v.Op == ir.OpStore && analysis.Any(u.Func.Blocks, overlaps) {
			return thread.Refuse(v.Pos, "this may overlap other memory that the item uses")
		}
	}
	return s.Schedule.Apply(u)
}
