package spmd

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// normalise gives each loop one empty latch, and makes every value pass a phi
// where it leaves its loop or enters cold code. Those are the places where the
// lanes that see a value change. Branches may lead straight to phis afterwards.
func normalise(f *ir.Func) {
	removeTrivialPhis(f, func(*ir.Value) bool { return true })
	bypassEmptyBlocks(f)
	for _, loop := range f.Flow().Loops {
		addLatch(loop)
	}
	addBorderPhis(f)
}

// coldBlocks tells, by ID, from which blocks an item can only go on to panic.
func coldBlocks(f *ir.Func) []bool {
	cold := slices.Repeat([]bool{true}, f.NumBlocks())
	var warm func(b *ir.Block)
	warm = func(b *ir.Block) {
		if cold[b.ID] {
			cold[b.ID] = false
			for _, pred := range b.Preds {
				warm(pred)
			}
		}
	}
	for _, b := range f.Blocks {
		if b.Exit == ir.ExitReturn || slices.ContainsFunc(b.Values, isBarrier) {
			warm(b)
		}
	}
	return cold
}

func isBarrier(v *ir.Value) bool { return v.Op == ir.OpBarrier }

func bypassEmptyBlocks(f *ir.Func) {
	for _, b := range f.Blocks {
		if len(b.Values) > 0 || b.Exit != ir.ExitJump || b.Succs[0] == b {
			continue
		}
		succ := b.Succs[0]
		for _, pred := range slices.Clone(b.Preds) {
			if succ.PredIndex(pred) < 0 {
				for _, phi := range succ.Phis() {
					phi.Args = append(phi.Args, phi.Args[succ.PredIndex(b)])
				}
				redirect(pred, b, succ)
			}
		}
	}
	f.Order()
}

// redirect moves the edge from pred to old. The caller extends the phis of to.
func redirect(pred, old, to *ir.Block) {
	old.RemovePred(pred)
	pred.Succs[slices.Index(pred.Succs, old)] = to
	to.Preds = append(to.Preds, pred)
}

func addLatch(loop *ir.Loop) {
	header := loop.Header
	latch := header.Func.NewBlock()
	var sources []*ir.Block
	for _, pred := range header.Preds {
		if loop.Contains(pred) {
			sources = append(sources, pred)
		}
	}
	for _, phi := range header.Phis() {
		var args []*ir.Value
		for _, pred := range sources {
			args = append(args, phi.Args[header.PredIndex(pred)])
		}
		next := only(args, nil)
		if next == nil {
			next = latch.NewPhi(phi.Type, args...)
		}
		phi.Args = append(phi.Args, next)
	}
	latch.Jump(header)
	for _, pred := range sources {
		redirect(pred, header, latch)
	}
}

// only returns the one value other than self among values, or nil if there are more.
func only(values []*ir.Value, self *ir.Value) (one *ir.Value) {
	for _, v := range values {
		if v = v.Resolved(); v != self && v != one {
			if one != nil {
				return nil
			}
			one = v
		}
	}
	return one
}

func removeTrivialPhis(f *ir.Func, may func(*ir.Value) bool) {
	for changed := true; changed; {
		changed = false
		for v := range f.Values {
			if v.Op == ir.OpPhi && may(v) {
				if one := only(v.Args, v); one != nil {
					v.ReplaceWith(one)
					changed = true
				}
			}
		}
	}
	f.Sweep()
}

// valueIn names a value as one block sees it.
type valueIn struct {
	value *ir.Value
	block *ir.Block
}

// addBorderPhis routes each value through a phi on the edges that leave a loop
// around it, and on those into cold code.
func addBorderPhis(f *ir.Func) {
	flow, cold := f.Flow(), coldBlocks(f)
	// parted reports whether b is beyond a border that surrounds both v and from.
	parted := func(v *ir.Value, from, b *ir.Block) bool {
		loop := flow.LoopOf(v.Block)
		for loop != nil && !loop.Contains(from) {
			loop = loop.Parent
		}
		return cold[b.ID] && !cold[from.ID] || loop != nil && !loop.Contains(b)
	}
	frontiers := loopFrontiers(f, flow)
	// afterLoops is the first of b's dominators that is outside all the loops around v which b is outside of.
	afterLoops := func(v *ir.Value, b *ir.Block) *ir.Block {
		loop := flow.LoopOf(v.Block)
		for loop.Parent != nil && !loop.Parent.Contains(b) {
			loop = loop.Parent
		}
		frontier := frontiers[loop]
		return frontier[slices.IndexFunc(frontier, func(top *ir.Block) bool { return flow.Dominates(top, b) })]
	}
	seen, optional := map[valueIn]*ir.Value{}, map[*ir.Value]bool{}
	var find func(v *ir.Value, b *ir.Block) *ir.Value
	find = func(v *ir.Value, b *ir.Block) *ir.Value {
		if v.Block == nil || v.Block == b || !parted(v, v.Block, b) {
			return v
		}
		if !cold[b.ID] {
			b = afterLoops(v, b)
		}
		key := valueIn{v, b}
		if seen[key] != nil {
			return seen[key]
		}
		border := slices.ContainsFunc(b.Preds, func(pred *ir.Block) bool { return parted(v, pred, b) })
		if len(b.Preds) == 1 && !border {
			seen[key] = find(v, b.Preds[0])
			return seen[key]
		}
		phi := b.NewPhi(v.Type)
		seen[key], optional[phi] = phi, !border
		for _, pred := range b.Preds {
			phi.Args = append(phi.Args, find(v, pred))
		}
		return phi
	}
	for _, b := range f.Blocks {
		for _, v := range slices.Clone(b.Values) {
			if _, added := optional[v]; added {
				continue
			}
			for i, arg := range v.Args {
				if v.Op == ir.OpPhi {
					v.Args[i] = find(arg, b.Preds[i])
				} else {
					v.Args[i] = find(arg, b)
				}
			}
		}
		for i, arg := range b.Args {
			b.Args[i] = find(arg, b)
		}
	}
	removeTrivialPhis(f, func(v *ir.Value) bool { return optional[v] })
}

// loopFrontiers lists, for each loop, the blocks outside it whose immediate dominators are inside.
func loopFrontiers(f *ir.Func, flow *ir.Flow) map[*ir.Loop][]*ir.Block {
	frontiers := map[*ir.Loop][]*ir.Block{}
	for _, b := range f.Blocks {
		for loop := flow.LoopOf(flow.Idom(b)); loop != nil && !loop.Contains(b); loop = loop.Parent {
			frontiers[loop] = append(frontiers[loop], b)
		}
	}
	return frontiers
}

// delaySteps moves the step of a loop's counter to the end of its block, if
// nothing there needs it. The old value and the new can then share a register.
func delaySteps(f *ir.Func) {
	for v := range f.Values {
		if v.Op != ir.OpPhi {
			continue
		}
		for _, step := range v.Args {
			if step.Op != ir.OpAdd || step.Args[0] != v {
				continue
			}
			b := step.Block
			if !slices.ContainsFunc(b.Values[len(b.Phis()):], func(user *ir.Value) bool { return slices.Contains(user.Args, step) }) {
				b.Values = append(slices.DeleteFunc(b.Values, func(other *ir.Value) bool { return other == step }), step)
			}
		}
	}
}
