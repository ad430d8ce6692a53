package mach

import (
	"cmp"
	"slices"
)

// The allocator's work is the sum, over blocks, of the registers that are live there. These bound it.
const (
	freeLiveness     = 1 << 16 // which any function may have
	livenessPerBlock = 32      // beyond this, most long-lived registers would be spilled anyway
	longRange        = 32      // blocks; shorter ranges are not counted
)

// blockRange is a rough live range: the blocks, by index, from a register's first mention to its last.
type blockRange struct {
	first, last int32
	uses        float64 // weighted by their blocks
}

func (r blockRange) blocks() int { return int(r.last - r.first) }

// limitPressure spills the least used of the long-lived registers, where there are so many that
// liveness would grow with the square of the function. The blocks are still in the builder's order.
func (f *Func) limitPressure() {
	ranges := f.blockRanges()
	var long, excess []Reg
	for v, r := range ranges {
		if r.blocks() > longRange {
			long = append(long, firstVirtual+Reg(v))
		}
	}
	density := func(r Reg) float64 { return ranges[r-firstVirtual].uses / float64(ranges[r-firstVirtual].blocks()) }
	slices.SortStableFunc(long, func(a, b Reg) int { return cmp.Compare(density(b), density(a)) })
	budget := freeLiveness + livenessPerBlock*len(f.blocks)
	for _, r := range long {
		budget -= ranges[r-firstVirtual].blocks()
		if budget < 0 {
			excess = append(excess, r)
		}
	}
	if excess != nil {
		f.spill(excess)
	}
}

// blockRanges gives each virtual register's range, which lasts to the end of any loop that it enters.
func (f *Func) blockRanges() []blockRange {
	f.number()
	loopEnds := make([]int32, len(f.blocks)) // by header
	for _, b := range f.blocks {
		for _, succ := range b.Succs {
			if succ.index <= b.index {
				loopEnds[succ.index] = b.index
			}
		}
	}
	ranges := make([]blockRange, len(f.regs))
	var headers []int32 // of the loops around the block, outermost first
	for _, b := range f.blocks {
		headers = slices.DeleteFunc(append(headers, b.index), func(header int32) bool { return loopEnds[header] < b.index })
		mention := func(reg Reg) {
			if !reg.virtual() {
				return
			}
			r := &ranges[reg-firstVirtual]
			if r.uses == 0 {
				r.first = b.index
			}
			r.last, r.uses = max(r.last, b.index), r.uses+b.weight
			if entered, _ := slices.BinarySearch(headers, r.first+1); entered < len(headers) {
				r.last = max(r.last, loopEnds[headers[entered]])
			}
		}
		for i := range b.Insts {
			mention(b.Insts[i].Dst)
			for _, r := range b.Insts[i].sources() {
				mention(*r)
			}
		}
	}
	return ranges
}
