package link

import (
	"math"
	"slices"

	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// A subroutine that only combines the results of its own calls, by an integer op that is associative and
// commutative, gets the total so far as one more parameter. No frame then holds a partial result, and the
// last call becomes a tail call:
//
//	f(t) = 1 + f(t.left) + f(t.right)    =>    f(t, total) = f(t.right, f(t.left, total) + 1)

// identities lists those ops, with their identities as I32 and as I64.
var identities = map[ir.Op][2]int64{
	ir.OpAdd: {}, ir.OpOr: {}, ir.OpXor: {}, ir.OpMaxU: {}, ir.OpMul: {1, 1}, ir.OpAnd: {-1, -1}, ir.OpMinU: {-1, -1},
	ir.OpMaxS: {math.MinInt32, math.MinInt64}, ir.OpMinS: {math.MaxInt32, math.MaxInt64},
}

// total is the plan for one subroutine.
type total struct {
	*subroutine
	op     ir.Op
	calls  []*ir.Value
	terms  map[*ir.Value]*ir.Value // by call: the load of its result, if that goes only into the total
	stores []*ir.Value             // of its own result
}

func (k *linking) passTotals() {
	totals := k.findTotals()
	if len(totals) == 0 {
		return
	}
	for _, t := range totals {
		for _, load := range t.terms {
			load.ReplaceWith(t.identity(k.f))
		}
	}
	k.f.Sweep()
	for _, t := range totals {
		t.apply(k.f)
	}
	k.f.Order()
	opt.Tidy(k.f)
}

func (k *linking) findTotals() (totals []*total) {
	returnsInteger := func(s *subroutine) bool { return s != nil && len(s.types) == 1 && s.types[0].IsInt() }
	if !slices.ContainsFunc(k.subroutines, returnsInteger) {
		return nil
	}
	for _, s := range k.subroutines {
		totals = append(totals, &total{subroutine: s, terms: map[*ir.Value]*ir.Value{}})
	}
	regions := k.findRegions()
	live := analysis.Live(k.f, func(v *ir.Value) bool { return v.Type.IsInt() && returnsInteger(regions[v.Block.ID]) })
	for v := range k.f.Values {
		switch s := regions[v.Block.ID]; {
		case v == gosubOf(v.Block):
			t := totals[v.Imm]
			if t.calls = append(t.calls, v); t.subroutine == s && returnsInteger(s) {
				t.consider(v, live)
			}
		case v.Op == ir.OpStore && s != nil && v.Args[0] == s.results:
			totals[s.number].stores = append(totals[s.number].stores, v)
		}
	}
	return slices.DeleteFunc(totals, func(t *total) bool { return len(t.terms) == 0 })
}

// consider notes a call whose result is a term of the subroutine's own.
func (t *total) consider(call *ir.Value, live analysis.Liveness) {
	next := call.Block.Succs[1]
	i := slices.IndexFunc(next.Values, func(v *ir.Value) bool { return v.Op == ir.OpLoad && v.Args[0] == t.results })
	if i < 0 || len(next.Preds) > 1 {
		return
	}
	w := termWalk{results: t.results, op: t.op, live: live, seen: map[carried]bool{}}
	if w.follow(next, i+1, next.Values[i]) && w.op != ir.OpInvalid {
		t.op, t.terms[call] = w.op, next.Values[i]
	}
}

// termWalk follows a call's result to the subroutine's returns. At each point one value must carry it.
type termWalk struct {
	results *ir.Value
	op      ir.Op // once it is known
	live    analysis.Liveness
	seen    map[carried]bool
}

type carried struct {
	into *ir.Block
	by   *ir.Value
}

// follow reports whether each path from a place in b that returns has the carrier in its result
// once, and uses it for nothing else. A carrier of nil was dropped, so its paths must all panic.
func (w *termWalk) follow(b *ir.Block, from int, carrier *ir.Value) bool {
	uses := func(v *ir.Value) bool { return slices.Contains(v.Args, carrier) }
	for i, v := range b.Values[from:] {
		if v.Op == ir.OpRetsub {
			return false
		} else if !uses(v) {
			continue
		}
		later := b.Values[from+i+1:]
		if slices.ContainsFunc(later, uses) || slices.Contains(w.live.Out[b.ID], carrier) {
			return false
		} else if v.Op == ir.OpStore {
			return v.Args[0] == w.results && slices.ContainsFunc(later, analysis.Is(ir.OpRetsub))
		}
		if _, combines := identities[v.Op]; !combines || v.Args[0] == v.Args[1] || w.op != ir.OpInvalid && w.op != v.Op {
			return false
		}
		w.op, carrier = v.Op, v
	}
	for i, succ := range b.Succs {
		carriers := w.carriersInto(succ, b, carrier)
		if isCallee := i == 0 && gosubOf(b) != nil; isCallee && carriers == nil {
			continue
		} else if isCallee || len(carriers) > 1 {
			return false
		}
		if next := (carried{succ, append(carriers, nil)[0]}); !w.seen[next] {
			w.seen[next] = true
			if !w.follow(succ, len(succ.Phis()), next.by) {
				return false
			}
		}
	}
	return true
}

func (w *termWalk) carriersInto(to, from *ir.Block, carrier *ir.Value) (carriers []*ir.Value) {
	if slices.Contains(w.live.In[to.ID], carrier) {
		carriers = append(carriers, carrier)
	}
	for _, phi := range to.Phis() {
		if phi.Args[to.PredIndex(from)] == carrier {
			carriers = append(carriers, phi)
		}
	}
	return carriers
}

func (t *total) identity(f *ir.Func) *ir.Value {
	return f.Const(t.types[0], identities[t.op][t.types[0].Size()/8])
}

// apply keeps the total in a variable, which each call sets on its way in. The terms are gone already.
func (t *total) apply(f *ir.Func) {
	var variable *ir.Value
	edit.InsertAfterPhis(f.Entry(), nil, func(b *ir.Builder) { variable = newCounter(b, t.types[0]) })
	for _, call := range t.calls {
		in := &ir.Builder{Block: call.Block.SplitEdge(call.Block.Succs[0]), Pos: call.Pos}
		if t.terms[call] == nil {
			set(in, variable, t.identity(f))
			continue
		}
		rest := aftermathOf(call)
		back := &ir.Builder{Block: call.Block.SplitEdge(call.Block.Succs[1]), Pos: call.Pos}
		if rest == nil {
			set(back, variable, t.loadResults(back)[0])
			continue
		}
		set(in, variable, in.Op(t.op, get(in, variable), rest.computeEarly(in, rest.stores[0].Args[1])))
		edit.SetExit(back.Block, ir.ExitUnreachable)
		t.storeResults(back, t.loadResults(back))
		back.Op(ir.OpRetsub, t.results).Imm = t.number
	}
	for _, store := range t.stores {
		insertAt(store.Block, slices.Index(store.Block.Values, store), store.Pos, func(b *ir.Builder) {
			store.Args[1] = b.Op(t.op, store.Args[1], get(b, variable))
		})
	}
}
