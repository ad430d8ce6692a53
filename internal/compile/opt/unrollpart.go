package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/poly"
)

// unrollPartly makes a short innermost loop do several iterations at a time, so
// that their loads are in flight together and can be merged.
func (l *lowering) unrollPartly() {
	rest := l.repeatLoops(l.timesToRepeat)
	// A count that differs from item to item is mostly small, so what is left of it matters.
	for len(rest) > 0 && !l.Target.Lanes {
		halves := rest
		rest = l.repeatLoops(func(loop loop, _ counter) int { return halves[loop.Header] })
	}
}

func (l *lowering) timesToRepeat(loop loop, count counter) int {
	times, maxCost, size := 8, 400, blockCost(loop.Blocks...)
	switch {
	case l.Target.Lanes && 4*size <= maxCost && loop.walksOwnRow(l.f, count):
		return 4
	case !l.Target.VectorAccess:
		return 1
	case l.Shape.crowd == few && l.Dims > 0: // few threads cannot hide the wait for memory, and have registers to spare
		times, maxCost = 64, 1600
	case l.f.Kernel.Roomy && l.PerThread != [3]int{1, 1, 1}:
		times = 16
	}
	for times*size > maxCost {
		times /= 2
	}
	return times
}

// repeatLoops repeats the body of each loop that gains by it. For those whose count differs
// from item to item it returns, by header, how often to repeat the loop that is left.
func (l *lowering) repeatLoops(times func(loop, counter) int) (rest map[*ir.Block]int) {
	c, loops, rest := newCopier(l.f), loopsOf(l.f), map[*ir.Block]int{}
	perItem := dependents(l.f, func(v *ir.Value) bool { return v.Op.IsItemID() })
	for _, loop := range loops {
		if len(loop.Inner) > 0 {
			continue
		}
		count, ok := loop.counter(poly.Table{})
		if !ok || !loop.gainsByRepeating(count) {
			continue
		}
		if n := times(loop, count); n > 1 {
			if n > 2 && perItem[count.exit.Args[0].ID] {
				rest[loop.Header] = min(n, 8) / 2
			}
			loop.repeatBody(c, count, int64(n))
		}
	}
	c.mend()
	return rest
}

// walksOwnRow reports whether each item steps through memory far from its neighbour's,
// as with a[i*n+k]. Lanes can then move several steps' elements at once, and need no gather.
func (l loop) walksOwnRow(f *ir.Func, count counter) bool {
	polys := poly.Table{}
	perItem := dependents(f, func(v *ir.Value) bool { return v.Op.IsItemID() && v.Op != ir.OpGroupID && v.Imm == 0 })
	return l.has(func(v *ir.Value) bool {
		if v.Op != ir.OpLoad && v.Op != ir.OpStore || v.Access.Space != ir.SpaceGlobal || !perItem[v.Args[0].ID] {
			return false
		}
		var step int64
		for p, _ := constantAddress(v.Args[0]); p.Op == ir.OpIndex; p, _ = constantAddress(p.Args[0]) {
			slope, _, linear := polys.Of(p.Args[1]).Split(count.phi)
			if !linear || len(slope.Terms) > 0 || p.Imm == accessBytes(v) && followsItem(p.Args[1], 8) {
				return false
			}
			step += slope.Const * count.step * p.Imm
		}
		return step == accessBytes(v)
	})
}

func (l loop) gainsByRepeating(count counter) bool {
	return len(l.exits()) == 1 && count.exit == l.latch && count.risesToLimit() &&
		l.has(func(v *ir.Value) bool { return v.Op == ir.OpLoad }) &&
		!l.has(func(v *ir.Value) bool { return v.Op.IsCollective() || v.Op == ir.OpAlloca || v.Op == ir.OpPrint })
}

func (c counter) risesToLimit() bool {
	const maxStep = 1 << 16
	return (c.op == ir.OpLtS || c.op == ir.OpLeS) && !c.reversed && 0 < c.step && c.step <= maxStep && 0 <= c.ahead && c.ahead <= maxStep
}

// repeatBody puts a loop of that many copies of the body in front of the loop,
// which is left with the last few iterations.
func (l loop) repeatBody(c *copier, count counter, times int64) {
	f, t := c.f, count.phi.Type
	// While the counter is below limit, the first times-1 tests at the end of the body will pass.
	b, reach := &ir.Builder{Block: l.preheader, Pos: count.exit.Args[0].Pos}, count.ahead+(times-2)*count.step
	limit := b.Op(ir.OpSub, b.Op(ir.OpMaxS, count.limit, b.Const(t, -1<<(t.Bits()-1)+reach)), b.Const(t, reach))

	b.Block = l.preheader.SplitEdge(l.Header)
	gate, edge, phis := b.Block, l.Header.PredIndex(b.Block), l.Header.Phis()
	for _, phi := range phis {
		phi.Args[edge] = gate.NewPhi(phi.Type, phi.Args[edge])
	}
	pred := f.NewBlock()
	gate.Exit, gate.Args = ir.ExitBranch, []*ir.Value{b.Op(ir.OpLtS, count.phi.Args[edge], limit)}
	gate.Succs, pred.Preds = []*ir.Block{pred, l.Header}, []*ir.Block{gate}
	pred.Jump(l.Header)
	for _, phi := range phis {
		phi.Args = append(phi.Args, phi.Args[edge])
	}
	for i := range times {
		if pred = c.divert(pred, l.Blocks).blocks[l.latch]; i < times-1 {
			pred.Args[0] = f.Bool(l.exitOf(l.latch) != 0)
		}
	}
	for i, phi := range phis {
		gate.Values[i].Args = append(gate.Values[i].Args, phi.Args[l.Header.PredIndex(pred)])
	}
	l.Header.RemovePred(pred)
	pred.Succs[slices.Index(pred.Succs, l.Header)], gate.Preds = gate, append(gate.Preds, pred)
}
