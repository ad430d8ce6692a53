package link

import (
	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// findFootprint gives each access its space and its class, and lists the objects that the kernel touches.
func (k *linking) findFootprint() {
	a := footprint.Analyse(k.f, k)
	k.checkLifetimes(a)
	k.checkStores(a)
	k.findMissedCodes(a)
	if k.err != nil {
		return
	}
	found := a.Find(k.Target.VectorAccess)
	k.Footprint = found.Footprint
	for i, l := range k.locals {
		k.locals[i].class = found.LocalClasses[k.params[l.offset]]
	}
	k.addSummaries(found.SummaryOf)
	k.useLengthForCapacity()
	k.translateCodes(found.CodeLoads)
	k.dropViews()
}

// addSummaries gives each summary its two parameters, and bounds its loads by them.
func (k *linking) addSummaries(summaryOf map[*ir.Value]int) {
	for i := range k.Summaries {
		k.Summaries[i].Param = len(k.f.Params)
		bound := operation{kind: stepSet, imm: int64(i), access: ir.Access{Cell: ir.CellI64, Role: ir.RoleLen}}
		k.param(k.add(place{path: k.pathOf(bound, "least")}), ir.I64)
		k.param(k.add(place{path: k.pathOf(bound, "greatest")}), ir.I64)
	}
	for load, i := range summaryOf {
		load.Imm = int64(k.Summaries[i].Param)
	}
}

// useLengthForCapacity keeps a kernel from slicing past what was copied of a slice in the host's memory.
func (k *linking) useLengthForCapacity() {
	edit.Rebuild(k.f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op != ir.OpLoad || v.Access.Role != ir.RoleCap || v.Access.Space == ir.SpacePrivate {
			return nil
		}
		length := b.Offset(v.Args[0], -8)
		if v.Access.Space == ir.SpaceUnknown {
			length = b.Op(ir.OpSelect, launch.InSpace(b, v.Args[0], ir.SpacePrivate), v.Args[0], length)
		}
		v.Args[0] = length
		return nil
	})
}
