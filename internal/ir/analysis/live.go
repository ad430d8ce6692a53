package analysis

import "github.com/sickle/sickle/internal/ir"

// Liveness lists, by block ID, the values that are needed later. A block's own phis are not live on entry to it.
type Liveness struct{ In, Out [][]*ir.Value }

// Live finds where the values that are wanted are live, by walking back from each use.
// Constants and parameters are left out.
func Live(f *ir.Func, wanted func(*ir.Value) bool) Liveness {
	type use struct {
		block *ir.Block
		atEnd bool // as the operand of a successor's phi
	}
	uses := make([][]use, f.NumValues())
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			for i, arg := range v.Args {
				if v.Op == ir.OpPhi {
					uses[arg.ID] = append(uses[arg.ID], use{b.Preds[i], true})
				} else if arg.Block != b {
					uses[arg.ID] = append(uses[arg.ID], use{b, false})
				}
			}
		}
		for _, arg := range b.Args {
			uses[arg.ID] = append(uses[arg.ID], use{b, false})
		}
	}
	live := Liveness{make([][]*ir.Value, f.NumBlocks()), make([][]*ir.Value, f.NumBlocks())}
	for v := range f.Values {
		if !wanted(v) {
			continue
		}
		add := func(list *[]*ir.Value) (isNew bool) {
			if isNew = len(*list) == 0 || (*list)[len(*list)-1] != v; isNew {
				*list = append(*list, v)
			}
			return isNew
		}
		for work := uses[v.ID]; len(work) > 0; work = work[1:] {
			b := work[0].block
			if work[0].atEnd {
				add(&live.Out[b.ID])
			}
			if b != v.Block && add(&live.In[b.ID]) {
				for _, pred := range b.Preds {
					work = append(work, use{pred, true})
				}
			}
		}
	}
	return live
}
