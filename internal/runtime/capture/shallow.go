package capture

import (
	"math"
	"slices"

	"github.com/sickle/sickle/internal/compile/footprint"
)

// Depth says whether a capture may leave out what a long table of pointers leads to, such as the rows of a [][]T.
// A device that works in place needs no patches, so a walk only tells it what overlaps and how long the rows are.
type Depth uint8

const (
	Whole Depth = iota
	// IfItPays leaves it out unless the kernel may do much with each row, and so gain more from proofs than they cost.
	IfItPays
	// IfLong is for a caller that runs the Go function itself.
	IfLong
)

const (
	longTable = 1 << 10
	// A kernel with loops is taken to visit few of so many pointers, if there are so many for each item.
	hugeTable, pointersPerItem = 1 << 14, 16
)

// mostPointers is how many a capture follows before it gives up.
func (call *Call) mostPointers() int64 {
	e, r := call.entry, &call.Request
	switch {
	case call.Depth == Whole || e.hasGuards || e.Directory != nil: // only a walk finds the types, funcs and maps
		return math.MaxInt64
	case call.Depth == IfLong || !e.hasLoops:
		return longTable
	}
	items := float64(pointersPerItem)
	for d := range 3 {
		items *= float64(r.Count[d]) * float64(max(1, r.Group[d]))
	}
	return int64(min(max(hugeTable, items), math.MaxInt64/2))
}

func isReached(o footprint.Object) bool { return o.Param == nil }

// assumeOverlaps takes what was left out to overlap anything.
func (call *Call) assumeOverlaps() {
	for _, a := range call.Kernel.Objects {
		for _, b := range call.Kernel.Objects {
			if isReached(a) && (a.Write || b.Write) {
				call.alias(a.Class, b.Class)
			}
		}
	}
}

// mayWriteAnything reports whether the kernel might change a variable that the host has read for it.
func (call *Call) mayWriteAnything() bool {
	writes := func(o footprint.Object) bool { return isReached(o) && o.Write }
	return call.Shallow && call.Depth != IfLong && slices.ContainsFunc(call.Kernel.Objects, writes)
}

// assumeSummaries allows rows of any length, anywhere.
func (call *Call) assumeSummaries(params []int64) {
	const longest = 1 << 48
	for _, s := range call.Kernel.Summaries {
		if s.Addresses {
			params[s.Param] = lowBits
		} else {
			params[s.Param], params[s.Param+1] = 0, longest
		}
	}
}

// Deepened returns a call with all the regions of a shallow one, which it only reads.
func (call *Call) Deepened(held *Holdings) *Call {
	deep := &Call{InPlace: call.InPlace, Request: call.Request, Kernel: call.Kernel}
	deep.entry, deep.slots, deep.params = call.entry, call.slots, call.params
	deep.findRoots()
	deep.Relocate(held) // the kernel is running, so an error comes too late
	deep.followPointers(held)
	deep.tourImages(held)
	deep.Read = slices.Clone(call.Read)
	return deep
}
