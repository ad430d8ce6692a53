package opt

import (
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
)

// RelaxAtomics drops Go's ordering of sync/atomic, which costs a fence each
// time, where no item could tell: nothing is learnt from an atomic, or all
// that is learnt is one counter's value and no item reads what others write.
//
//	atomicadd count 1 ordered    =>    atomicadd count 1
func RelaxAtomics(u *pass.Unit) {
	uses, addresses := u.Func.UseCounts(), map[*ir.Value]bool{}
	var atomics []*ir.Value
	learns, readsWritten := false, false
	for v := range u.Func.Values {
		if v.Op.IsAtomic() {
			atomics, addresses[v.Args[0]] = append(atomics, v), true
			learns = learns || uses[v.ID] > 0
		} else if v.Op == ir.OpLoad && v.Access.Space != ir.SpacePrivate && v.Access.Flags&ir.ReadOnly == 0 {
			readsWritten = true
		}
	}
	oneCounter := len(addresses) == 1 && atomics[0].Args[0].Op == ir.OpParam
	if !learns || oneCounter && !readsWritten {
		for _, v := range atomics {
			v.Access.Flags &^= ir.Ordered
		}
	}
}

// MarkTallies finds the memory that items only add to, such as a histogram's bins.
//
//	atomicadd bin 1    =>    atomicadd bin 1 tally
func MarkTallies(u *pass.Unit) {
	uses, observed := u.Func.UseCounts(), map[uint16]bool{0: true}
	for v := range u.Func.Values {
		counts := v.Op == ir.OpAtomicAdd && uses[v.ID] == 0 && v.Access.Flags&ir.Ordered == 0
		if v.Op.IsMemory() && !counts {
			observed[v.Access.Class] = true
		}
	}
	for v := range u.Func.Values {
		unobserved := !observed[v.Access.Class] && u.NoAlias(v.Access.Class)
		if v.Op == ir.OpAtomicAdd && v.Access.Space == ir.SpaceGlobal && unobserved {
			v.Access.Flags |= ir.Tally
		}
	}
}
