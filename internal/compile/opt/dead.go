package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// removeDead deletes the values that no effect and no exit depends on.
func removeDead(f *ir.Func) {
	live := make([]bool, f.NumValues())
	var work []*ir.Value
	mark := func(values ...*ir.Value) {
		for _, v := range values {
			if !live[v.ID] {
				live[v.ID] = true
				work = append(work, v)
			}
		}
	}
	for _, b := range f.Blocks {
		mark(b.Args...)
		for _, v := range b.Values {
			if v.Op.Effect() >= ir.Writes {
				mark(v)
			}
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		mark(v.Args...)
	}
	for _, b := range f.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool { return !live[v.ID] })
	}
}
