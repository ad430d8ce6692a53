package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

// RelaxAtomics drops Go's ordering of sync/atomic, which costs a fence each
// time, where no item could tell: nothing is learnt from an atomic, or all that
// is learnt is one counter's value, and there is no plain access for it to order.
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
		} else if v.Op == ir.OpLoad && v.Access.Space != ir.SpacePrivate && !v.Access.IsReadOnly() {
			readsWritten = true
		}
	}
	oneCounter := len(addresses) == 1 && atomics[0].Args[0].Op == ir.OpParam
	if !learns || oneCounter && !readsWritten && !releasesStores(u.Func) {
		for _, v := range atomics {
			v.Access.Flags &^= ir.Ordered
		}
	}
}

// releasesStores reports whether an atomic op can follow a store that other items may overwrite, as under a lock.
func releasesStores(f *ir.Func) bool {
	isAtomic := func(v *ir.Value) bool { return v.Op.IsAtomic() }
	leads := analysis.LeadingTo(f, func(b *ir.Block) bool { return slices.ContainsFunc(b.Values, isAtomic) })
	isShared := func(v *ir.Value) bool { return v.Op == ir.OpStore && v.Access.Space != ir.SpacePrivate }
	return slices.ContainsFunc(f.Blocks, func(b *ir.Block) bool {
		first := slices.IndexFunc(b.Values, isShared)
		return first >= 0 && (slices.ContainsFunc(b.Values[first:], isAtomic) ||
			slices.ContainsFunc(b.Succs, func(succ *ir.Block) bool { return leads[succ.ID] }))
	})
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
