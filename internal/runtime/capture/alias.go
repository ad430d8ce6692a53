package capture

import "slices"

func (call *Call) alias(a, b uint16) {
	if a != b {
		call.MayAlias |= 1<<a | 1<<b
	}
}

// findOverlaps marks the classes whose memory overlaps that of another, where either is written.
func (call *Call) findOverlaps() {
	const few = 16
	regions := call.Regions
	mark := func(i, j int) {
		if (regions[i].Write || regions[j].Write) && regions[i].overlaps(regions[j].Span) {
			call.alias(call.objects[i].Class, call.objects[j].Class)
		}
	}
	if len(regions) <= few {
		for i := range regions {
			for j := range i {
				mark(i, j)
			}
		}
		return
	}
	furthest := make([]int, len(call.Kernel.Objects)) // 1 + the region of each object that has reached furthest so far
	for _, sorted := range call.ByAddress() {
		i, own := int(sorted.Value), 0
		for o, j := range furthest {
			if &call.Kernel.Objects[o] == call.objects[i] {
				own = o
			} else if j > 0 {
				mark(i, j-1)
			}
		}
		if furthest[own] == 0 || regions[i].end() > regions[furthest[own]-1].end() {
			furthest[own] = i + 1
		}
	}
}

func (call *Call) writes(s Span) bool {
	return slices.ContainsFunc(call.Regions, func(r Region) bool { return r.Write && r.overlaps(s) })
}
