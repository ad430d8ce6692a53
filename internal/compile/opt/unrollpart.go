package opt

import (
	"slices"
	"sync"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/ir/poly"
	"github.com/sickle/sickle/internal/target"
)

// UnrollForLatency makes a short innermost loop that loads do several iterations
// at a time, so that their loads are in flight together and can be merged.
//
//	do { body(i); i++ } while i < n
//	=>
//	while i < n-3 { body(i); body(i+1); body(i+2); body(i+3); i += 4; if i >= n goto done }
//	do { body(i); i++ } while i < n
func UnrollForLatency(u *pass.Unit) {
	limit := u.Target.Costs.Unroll
	if u.Shape.Occupancy == launch.Sparse && !u.ForGroups() && !u.Jammed { // few threads have registers to spare
		limit = u.Target.Costs.SparseUnroll
	} else if u.Jammed { // its body is large, and must still load whole vectors
		limit = target.UnrollLimit{Times: VectorBytes / 4, Code: 2 * u.Target.Costs.SparseUnroll.Code}
	} else if u.Func.Kernel.MinGroups > 0 && u.Items() > 1 {
		limit.Times *= 2
	}
	limit = shared(limit, u.Func)
	rest := unrollPartly(u.Func, u.Trace, func(l analysis.Loop, count analysis.Counter) (int, string) {
		if u.Cooperates && l.Has(func(v *ir.Value) bool { return v.Access.Space == ir.SpaceLocal }) {
			return 1, "the schedule has unrolled it as far as pays"
		}
		times := limit.Times
		if loads := l.Has(analysis.Is(ir.OpLoad)); !loads && fillsPrivateWords(u, l, count) {
			times = wordBytes
		} else if !loads {
			return 1, loadsNothing
		}
		for size := analysis.BlockCost(l.Blocks...); times*size > limit.Code; {
			times /= 2
		}
		return times, tooLarge
	})
	// A trip count that differs from item to item is mostly small, so the remainder matters.
	for len(rest) > 0 {
		halves := rest
		rest = unrollPartly(u.Func, nil, func(l analysis.Loop, _ analysis.Counter) (int, string) {
			return halves[l.Header], ""
		})
	}
}

// UnrollRowWalks unrolls, in the same way, the loops in which each item steps
// through memory far from its neighbour's, as with a[i*n+k]. Lanes can then
// move several steps' elements at once, and need no gather.
func UnrollRowWalks(u *pass.Unit) {
	limit := shared(u.Target.Costs.Unroll, u.Func)
	perItem := sync.OnceValue(func() []bool {
		return analysis.Dependents(u.Func, func(v *ir.Value) bool { return analysis.IsItemIndex(v, 0) })
	})
	unrollPartly(u.Func, u.Trace, func(l analysis.Loop, count analysis.Counter) (int, string) {
		size := analysis.BlockCost(l.Blocks...)
		if limit.Times*size > limit.Code {
			return 1, tooLarge
		} else if fillsPrivateWords(u, l, count) {
			return wordBytes, ""
		} else if !l.Has(analysis.Is(ir.OpLoad)) {
			return 1, loadsNothing
		}
		step := narrowestWalk(l, count, perItem())
		if step == 0 || u.Cooperates {
			return 1, "no item walks a row of its own, so lanes would gain nothing"
		} else if perItem()[count.Exit.Args[0].ID] && gathers(l) {
			return 1, "it gathers and its length varies, so scalar code would mispredict two ends"
		} else if times := int(VectorBytes / step); times > limit.Times && times*size <= 2*limit.Code {
			return times, ""
		}
		return limit.Times, ""
	})
}

// gathers reports whether the loop loads from where another of its loads says.
func gathers(l analysis.Loop) bool {
	loaded := map[*ir.Value]bool{}
	return l.Has(func(v *ir.Value) bool {
		follows := v.Op != ir.OpPhi && slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return loaded[arg] })
		loaded[v] = follows || v.Op == ir.OpLoad
		return follows && v.Op == ir.OpLoad
	})
}

const (
	tooLarge     = "its body is large, or the kernel has many loops"
	loadsNothing = "it loads nothing"
)

// shared lowers a limit for a kernel with many loops, so that together they grow by a bounded amount.
func shared(limit target.UnrollLimit, f *ir.Func) target.UnrollLimit {
	const maxGrowth = 16000
	limit.Code = min(limit.Code, maxGrowth/max(1, len(f.Flow().Loops)))
	return limit
}

// unrollFactor says how often to copy a loop's body, and why not if that is less than twice.
type unrollFactor func(analysis.Loop, analysis.Counter) (times int, whyNot string)

// unrollPartly returns, by header, how far to unroll the remainder loops whose trip count differs from item to item.
func unrollPartly(f *ir.Func, trace *pipeline.Trace, factor unrollFactor) (rest map[*ir.Block]int) {
	var d edit.Duplicator
	loops, rest := edit.Loops(f), map[*ir.Block]int{}
	if len(loops) == 0 {
		return nil
	}
	perItem := analysis.Dependents(f, func(v *ir.Value) bool { return v.Op.IsItemID() })
	warm := analysis.Warm(f)
	for _, loop := range loops {
		if !warm[loop.Header.ID] {
			continue
		}
		times := 1
		count, whyNot := unrollable(loop)
		if whyNot == "" {
			times, whyNot = factor(loop, count)
		}
		if times <= 1 {
			trace.Remark(loop.Pos(), pipeline.NotUnrolled, "%s", whyNot)
			continue
		}
		trace.Remark(loop.Pos(), pipeline.Unrolled, "%d times", times)
		if times > 2 && perItem[count.Exit.Args[0].ID] {
			rest[loop.Header] = min(times, 8) / 2
		}
		repeatBody(loop, &d, count, int64(times))
	}
	d.Repair(f)
	return rest
}

// unrollable returns the counter of a loop that can be unrolled and may gain by it.
func unrollable(l analysis.Loop) (count analysis.Counter, whyNot string) {
	if len(l.Inner) > 0 {
		return count, "it holds another loop"
	}
	switch count, ok := l.Counter(poly.Table{}); {
	case !ok || !count.RisesToLimit():
		return count, "no counter rises to a fixed limit"
	case len(l.Exits()) > 1 || count.Exit != l.Latch:
		return count, "it can end in the middle of an iteration"
	case l.Has(func(v *ir.Value) bool { return v.Op.IsCollective() || v.Op == ir.OpAlloca || v.Op == ir.OpPrint }):
		return count, "it holds a group operation, an array or a print"
	default:
		return count, ""
	}
}

// narrowestWalk is the size of the smallest element of a row that the item walks, or 0.
func narrowestWalk(l analysis.Loop, count analysis.Counter, perItem []bool) (bytes int64) {
	polys := poly.Table{}
	walks := func(v *ir.Value) bool {
		if !isPlainAccess(v) || v.Access.Space != ir.SpaceGlobal || !perItem[v.Args[0].ID] {
			return false
		}
		var step int64
		for p, _ := analysis.ConstantAddress(v.Args[0]); p.Op == ir.OpIndex; p, _ = analysis.ConstantAddress(p.Args[0]) {
			slope, _, linear := polys.Of(p.Args[1]).Split(count.Phi)
			lanesAdjacent := p.Imm == analysis.AccessBytes(v) && analysis.FollowsItem(p.Args[1])
			if !linear || len(slope.Terms) > 0 || lanesAdjacent {
				return false
			}
			step += slope.Const * count.Step * p.Imm
		}
		return step == analysis.AccessBytes(v)
	}
	for v := range l.Values {
		if walks(v) && (bytes == 0 || analysis.AccessBytes(v) < bytes) {
			bytes = analysis.AccessBytes(v)
		}
	}
	return bytes
}

// repeatBody puts a loop of that many copies of the body in front of the loop, which becomes the remainder.
func repeatBody(l analysis.Loop, d *edit.Duplicator, count analysis.Counter, times int64) {
	f, t := l.Header.Func, count.Phi.Type
	// While the counter is below limit, the first times-1 tests at the end of the body will pass.
	b, reach := &ir.Builder{Block: l.Preheader, Pos: count.Exit.Args[0].Pos}, count.Ahead+(times-2)*count.Step
	limit := b.Op(ir.OpSub, b.Op(ir.OpMaxS, count.Limit, b.Const(t, -1<<(t.Bits()-1)+reach)), b.Const(t, reach))

	b.Block = l.Preheader.SplitEdge(l.Header)
	gate, edge, phis := b.Block, l.Header.PredIndex(b.Block), l.Header.Phis()
	for _, phi := range phis {
		phi.Args[edge] = gate.NewPhi(phi.Type, phi.Args[edge])
	}
	pred := f.NewBlock()
	gate.Exit, gate.Args = ir.ExitBranch, []*ir.Value{b.Op(ir.OpLtS, count.Phi.Args[edge], limit)}
	gate.Succs, pred.Preds = []*ir.Block{pred, l.Header}, []*ir.Block{gate}
	pred.Jump(l.Header)
	for _, phi := range phis {
		phi.Args = append(phi.Args, phi.Args[edge])
	}
	for i := range times {
		pred = d.Divert(pred, l.Blocks).Blocks[l.Latch]
		if i < times-1 {
			pred.Args[0] = f.Bool(l.ExitOf(l.Latch) != 0)
		}
	}
	for i, phi := range phis {
		gate.Values[i].Args = append(gate.Values[i].Args, phi.Args[l.Header.PredIndex(pred)])
	}
	edit.Redirect(pred, l.Header, gate)
}
