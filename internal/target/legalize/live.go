package legalize

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// variable is a value that must survive a trip through the state machine, after
// which its definition no longer dominates its uses.
type variable struct {
	def    *ir.Value
	uses   []use
	liveIn map[*ir.Block]bool // in the original control flow
}

// use is an operand, outside the defining block, and the block that needs it.
type use struct {
	operand **ir.Value
	block   *ir.Block
}

// liveAcross returns the values that are live on entry to one of the blocks.
// Those of the function's entry are left out: they dominate everything anyway.
func liveAcross(f *ir.Func, blocks []*ir.Block) (variables []variable) {
	uses := make([][]use, f.NumValues())
	note := func(operand **ir.Value, b *ir.Block) {
		if v := *operand; v.Block != nil && v.Block != b && v.Block != f.Entry() {
			uses[v.ID] = append(uses[v.ID], use{operand, b})
		}
	}
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			for i := range v.Args {
				if v.Op == ir.OpPhi {
					note(&v.Args[i], b.Preds[i])
				} else {
					note(&v.Args[i], b)
				}
			}
		}
		for i := range b.Args {
			note(&b.Args[i], b)
		}
	}
	for def := range f.Values {
		v := variable{def, uses[def.ID], map[*ir.Block]bool{}}
		for _, u := range v.uses {
			v.markLive(u.block)
		}
		if slices.ContainsFunc(blocks, func(b *ir.Block) bool { return v.liveIn[b] }) {
			variables = append(variables, v)
		}
	}
	return variables
}

func (v variable) markLive(b *ir.Block) {
	if b != v.def.Block && !v.liveIn[b] {
		v.liveIn[b] = true
		for _, pred := range b.Preds {
			v.markLive(pred)
		}
	}
}

// reconnect gives each use the definition that reaches it, through new phis.
// resumes maps each block that enters the state machine to where it goes on. If
// the variable is dead there it passes a zero, and so takes no register on the way.
func (v variable) reconnect(resumes map[*ir.Block]*ir.Block) {
	known := map[*ir.Block]*ir.Value{v.def.Block: v.def}
	var inside func(b *ir.Block) *ir.Value
	leaving := func(b *ir.Block) *ir.Value {
		if to := resumes[b]; to != nil && !v.liveIn[to] {
			return b.Func.Const(v.def.Type, 0)
		}
		return inside(b)
	}
	inside = func(b *ir.Block) *ir.Value {
		switch {
		case known[b] != nil:
		case len(b.Preds) == 1:
			known[b] = leaving(b.Preds[0])
		default:
			phi := b.NewPhi(v.def.Type)
			known[b] = phi
			for _, pred := range b.Preds {
				phi.Args = append(phi.Args, leaving(pred))
			}
		}
		return known[b]
	}
	for _, u := range v.uses {
		*u.operand = inside(u.block)
	}
}

// dropTrivialPhis replaces each phi that can only be one other value.
func dropTrivialPhis(f *ir.Func) {
	for changed := true; changed; f.Sweep() {
		changed = false
		for v := range f.Values {
			if v.Op != ir.OpPhi {
				continue
			}
			var others []*ir.Value
			for _, arg := range v.Args {
				if arg = arg.Resolved(); arg != v {
					others = append(others, arg)
				}
			}
			if others = slices.Compact(others); len(others) == 1 {
				v.ReplaceWith(others[0])
				changed = true
			}
		}
	}
}
