// Package fuse makes one linked kernel of several, whose items each run the parts in turn.
//
// It works before the optimiser, which then forwards what one part stores to the next, and
// schedules a loop with whatever stands before and after it. The linker has already
// made every fused multiply-add that there will be, so each part keeps its bits.
//
// Whether launches may be fused depends on their values. Package fusion decides that, from the [Part]s.
package fuse

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/poly"
)

// Part is a linked kernel that can be fused.
type Part struct {
	*link.Kernel
	Size  int
	Loops bool
	// Patterns has one for each object, which is nil if an item may touch any of it.
	Patterns []*Pattern
	// Indexes tells, by parameter, whether a pattern depends on it.
	Indexes []bool
}

// Pattern says that the item (x, y, z) touches only Bytes bytes of an object, from
// first + x*steps[0] + y*steps[1] + z*steps[2] on. Those are polynomials in the parameters.
type Pattern struct {
	Bytes int64
	first poly.Poly
	steps [3]poly.Poly
}

// First and Step give the pattern's numbers in one launch.
func (p *Pattern) First(params []int64) int64         { return valueOf(&p.first, params) }
func (p *Pattern) Step(dim int, params []int64) int64 { return valueOf(&p.steps[dim], params) }

func valueOf(p *poly.Poly, params []int64) int64 {
	return p.Value(func(v *ir.Value) int64 { return params[v.Imm] })
}

// Analyse returns nil for a kernel whose items work together, or that touches memory which no parameter points to.
func Analyse(k *link.Kernel) *Part {
	f := k.Func
	if f.Launch == ir.ForGroups || k.Summaries != nil || k.ComparesPointers || analysis.Any(f.Blocks, resistsFusion) {
		return nil
	}
	p := &Part{Kernel: k, Size: analysis.Size(f), Loops: len(f.Flow().Loops) > 0, Indexes: make([]bool, len(f.Params))}
	polys := poly.Table{}
	for _, o := range k.Objects {
		if o.Param == nil {
			return nil
		}
		p.Patterns = append(p.Patterns, p.patternOf(o.Param, o.Class, polys))
	}
	return p
}

// resistsFusion matches what may wait for another item, and what needs more of a launch than its offsets.
func resistsFusion(v *ir.Value) bool {
	isOtherInput := func(x *ir.Value) bool {
		isOffset := launch.InputOffset <= x.Imm && x.Imm < launch.InputOffset+3
		return x.Op == ir.OpParam && x.Imm < launch.NumInputs && !isOffset
	}
	if v.Op.Effect() == ir.Syncs {
		return !v.Op.IsAtomicUpdate() || v.Access.Flags&ir.Ordered != 0 || slices.ContainsFunc(v.Args, isOtherInput)
	}
	if v.Op == ir.OpPrint || launch.IsHeap(v) {
		return true
	}
	return v.Op.IsMemory() && v.Access.Class == 0 || slices.ContainsFunc(v.Args, isOtherInput)
}

// patternOf matches accesses that lie a constant apart, at an address that is linear in the item's indexes:
//
//	i = add (mul y n) x
//	v1 = load (index a i imm=8)
//	store (offset (index a i imm=8) imm=4) v2
func (p *Part) patternOf(param *ir.Value, class uint16, polys poly.Table) *Pattern {
	var ids [3]*ir.Value
	var lowest poly.Poly
	var bytes int64
	for v := range p.Func.Values {
		if v.Op == ir.OpGlobalID {
			ids[v.Imm] = v
		}
		if !v.Op.IsMemory() || v.Access.Class != class {
			continue
		}
		base, at := analysis.Decompose(v.Args[0], polys)
		if bytes == 0 {
			lowest = at
		}
		if base != param || !at.SameTerms(lowest) {
			return nil
		}
		end := max(lowest.Const+bytes, at.Const+analysis.AccessBytes(v))
		lowest.Const = min(lowest.Const, at.Const)
		bytes = end - lowest.Const
	}
	first, steps, ok := lowest.Linear(ids)
	if !ok || bytes <= 0 {
		return nil
	}
	for _, index := range append(steps[:], first) {
		for i := range index.Terms {
			for _, factor := range index.Terms[i].Factors() {
				if factor.Type != ir.I64 { // whose arithmetic wraps sooner
					return nil
				}
				p.Indexes[factor.Imm] = true
			}
		}
	}
	return &Pattern{bytes, first, steps}
}
