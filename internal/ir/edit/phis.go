package edit

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

// RemoveTrivialPhis replaces each phi that can only be one other value. If may is not nil, it picks the phis.
func RemoveTrivialPhis(f *ir.Func, may func(phi *ir.Value) bool) bool {
	return replacePhis(f, func(phi *ir.Value, _ []*ir.Value) *ir.Value {
		if may != nil && !may(phi) {
			return nil
		}
		return analysis.OnlyOperand(phi)
	})
}

// MergePhis replaces each phi that is trivial, or that repeats another. It reports whether there was one.
func MergePhis(f *ir.Func) bool {
	return replacePhis(f, func(phi *ir.Value, earlier []*ir.Value) *ir.Value {
		if only := analysis.OnlyOperand(phi); only != nil {
			return only
		}
		for _, other := range earlier {
			same := func(x, y *ir.Value) bool {
				x, y = x.Resolved(), y.Resolved()
				return x == y || x == phi && y == other
			}
			if other.Op == ir.OpPhi && other.Type == phi.Type && slices.EqualFunc(phi.Args, other.Args, same) {
				return other
			}
		}
		return nil
	})
}

func replacePhis(f *ir.Func, simpler func(phi *ir.Value, earlier []*ir.Value) *ir.Value) (removed bool) {
	for changed := true; changed; {
		changed = false
		for _, b := range f.Blocks {
			for i, v := range b.Values {
				if v.Op == ir.OpCopy {
					continue
				} else if v.Op != ir.OpPhi {
					break
				}
				if w := simpler(v, b.Values[:i]); w != nil {
					v.ReplaceWith(w)
					changed, removed = true, true
				}
			}
		}
	}
	if removed {
		f.Sweep()
	}
	return removed
}
