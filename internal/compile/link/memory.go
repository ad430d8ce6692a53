package link

import (
	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/ir"
)

// findFootprint gives each access its space and its class, and lists the objects that the kernel touches.
func (k *linking) findFootprint() {
	a := footprint.Analyse(k.f, k)
	maps := k.classifyMaps(a) // first, since changing a map also stores pointers
	unsure := k.checkStores(a)
	k.checkCasts(a)
	k.findMissedCodes(a)
	if k.err != nil {
		return
	}
	heap := k.planHeap(a)
	found := a.Find(k.Target.VectorAccess)
	k.Footprint = found.Footprint
	for i, l := range k.locals {
		k.locals[i].class = found.LocalClasses[k.params[l.offset]]
	}
	k.addSummaries(found.SummaryOf)
	k.translateCodes(found.CodeLoads)
	k.dropViews()
	checkPrivacy(k.f, unsure)
	k.lowerOwnMaps(maps)
	if heap != nil {
		heap.lower()
	}
	k.lookUpHostMaps()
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
