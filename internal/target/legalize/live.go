package legalize

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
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
	for operand, b := range edit.Uses(f) {
		if v := *operand; v.Block != nil && v.Block != b && v.Block != f.Entry() {
			uses[v.ID] = append(uses[v.ID], use{operand, b})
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
