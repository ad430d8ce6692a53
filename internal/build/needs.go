package build

import (
	"cmp"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/build/frontend"
	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin/emu"
)

// needs is the features without which some kernel of the program may be refused. They steer the choice
// of the default device. A function counts as it is once inlined, since folding removes many uses of float64.
func (u *unit) needs(program abi.Program) (needs ir.Features) {
	least := *emu.Target
	least.Float64, least.Atomic64 = false, false
	linker := &link.Linker{Program: program, Target: &least}
	reached, callers := u.reachedFeatures()
	for _, f := range u.Funcs {
		open := reached[f.ID] &^ needs
		if isOfAlgo(f) {
			open &^= ir.FeatureAtomic64 // it asks the device first
		}
		if open != 0 && (callers[f.ID] == nil || u.byID[f.ID] != nil) {
			needs |= linker.Features(f.ID) & open
		}
	}
	return needs
}

// reachedFeatures gives, by ID, the features in each function and its static callees, and its static callers.
func (u *unit) reachedFeatures() (reached map[uint64]ir.Features, callers map[uint64][]uint64) {
	reached, callers = map[uint64]ir.Features{}, map[uint64][]uint64{}
	for _, f := range u.Funcs {
		for v := range f.IR.Values {
			if v.Op == ir.OpCall {
				callers[uint64(v.Imm)] = append(callers[uint64(v.Imm)], f.ID)
			}
		}
	}
	var spread func(id uint64, features ir.Features)
	spread = func(id uint64, features ir.Features) {
		if features&^reached[id] != 0 {
			reached[id] |= features
			for _, caller := range callers[id] {
				spread(caller, features)
			}
		}
	}
	for _, f := range u.Funcs {
		spread(f.ID, f.IR.Features())
	}
	return reached, callers
}

func isOfAlgo(f *frontend.Func) bool {
	if f.Source == nil {
		return false
	}
	pkg := cmp.Or(f.Source.Origin(), f.Source).Pkg
	return pkg != nil && pkg.Pkg.Path() == algo
}
