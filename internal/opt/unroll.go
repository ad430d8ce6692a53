package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/poly"
)

// Limits on full unrolling. A loop that indexes a private array may grow more,
// since unrolling is what lets the array live in registers.
const (
	maxTrips            = 64
	maxUnrolledCost     = 1200
	maxArrayUnrolled    = 8000
	maxCostBeforeUnroll = 40000 // of the whole function
)

// Unroll replaces innermost loops with a small, constant number of iterations
// by copies of their body. With onlyArrays, it takes only those that index a
// private array.
func Unroll(f *ir.Func, onlyArrays bool) (changed bool) {
	c, total := newCopier(f), blockCost(f.Blocks...)
	for _, l := range loopsOf(f) {
		if len(l.Inner) > 0 || total > maxCostBeforeUnroll {
			continue
		}
		limit := maxUnrolledCost
		if l.has(func(v *ir.Value) bool { return l.indexesArray(v) }) {
			limit = maxArrayUnrolled
		} else if onlyArrays {
			continue
		}
		trips, exit := l.tripCount()
		size := trips * blockCost(l.Blocks...)
		if exit == nil || size > limit && trips > 1 {
			continue
		}
		pred := l.preheader
		for range trips {
			pred = c.divert(pred, l.Blocks).blocks[l.latch]
		}
		// What is left of the loop runs once, up to the exit.
		exit.Args[0] = f.Bool(l.exitOf(exit) == 0)
		total, changed = total+size, true
	}
	if changed {
		c.mend()
	}
	return changed
}

func (l loop) indexesArray(v *ir.Value) bool {
	return v.Op == ir.OpIndex && baseOf(v).Op == ir.OpAlloca && l.varies(v.Args[1])
}

// tripCount runs the loop's constant variables, and returns how often the back
// edge is taken before exit must leave. exit is nil if none is found.
func (l loop) tripCount() (trips int, exit *ir.Block) {
	const depth = 8
	state := map[*ir.Value]int64{}
	for _, phi := range l.Header.Phis() {
		if l.initial(phi).IsConst() {
			state[phi] = l.initial(phi).Imm
		}
	}
	current := func(v *ir.Value) (int64, bool) {
		x, ok := state[v]
		return x, ok
	}
	exits := slices.DeleteFunc(l.exits(), func(b *ir.Block) bool { return !l.flow.Dominates(b, l.latch) })
	for ; trips <= maxTrips && len(state) > 0; trips++ {
		for _, b := range exits {
			if taken, ok := evaluate(b.Args[0], current, depth); ok && int(1-taken) == l.exitOf(b) {
				return trips, b
			}
		}
		next := map[*ir.Value]int64{}
		for phi := range state {
			if x, ok := evaluate(l.next(phi), current, depth); ok {
				next[phi] = x
			}
		}
		state = next
	}
	return 0, nil
}

// unrollPartly makes a short innermost loop do several iterations at a time, so
// that their loads are in flight together and can be merged.
func (l *lowering) unrollPartly() {
	const maxCost = 400
	if !l.Target.VectorAccess {
		return
	}
	c := newCopier(l.f)
	for _, loop := range loopsOf(l.f) {
		if len(loop.Inner) > 0 {
			continue
		}
		count, ok := loop.counter(poly.Table{})
		size, times := blockCost(loop.Blocks...), int64(8)
		for times*int64(size) > maxCost {
			times /= 2
		}
		if !ok || times < 2 || len(loop.exits()) > 1 || count.exit != loop.latch || !count.risesToLimit() ||
			!loop.has(func(v *ir.Value) bool { return v.Op == ir.OpLoad }) ||
			loop.has(func(v *ir.Value) bool { return v.Op.IsCollective() || v.Op == ir.OpAlloca || v.Op == ir.OpPrint }) {
			continue
		}
		loop.repeatBody(c, count, times)
	}
	c.mend()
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
