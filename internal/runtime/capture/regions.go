package capture

import (
	"iter"
	"slices"
	"sort"
	"unsafe"

	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/runtime/radix"
)

// findRoots starts the regions with what the parameters point to.
func (call *Call) findRoots() {
	k := call.Kernel
	call.SetRegions()
	for i := range k.Objects {
		if o := &k.Objects[i]; o.Param != nil {
			slot := call.slots[k.ParamSlot(int(o.Param.Imm))]
			call.addRegion(o, slot.Ptr, slot.Extent)
		}
	}
	call.findTables()
}

// placesIn yields how far into so many bytes of an object each word of its field, or of each element's, is.
func placesIn(o *footprint.Object, bytes int64, words *Field) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for base := -o.Start; base < bytes; base += o.Size {
			for offset := range words.Runs(0, bytes-base) {
				if !yield(base + offset) {
					return
				}
			}
		}
	}
}

// spanOf is what a kernel touches of the instance of an object at p.
func spanOf(o *footprint.Object, p unsafe.Pointer, extent int64) Span {
	if !o.Elements {
		extent = min(extent, o.Size) - o.Start
	}
	if p == nil || extent <= 0 {
		return Span{}
	}
	return Span{unsafe.Add(p, o.Start), extent}
}

// addRegion returns the number of the new region, or -1 if the object is nil or empty.
func (call *Call) addRegion(o *footprint.Object, p unsafe.Pointer, extent int64) int {
	span := spanOf(o, p, extent)
	if span.Bytes <= 0 {
		return -1
	}
	call.Regions, call.objects = append(call.Regions, Region{}), append(call.objects, o)
	r := &call.Regions[len(call.Regions)-1]
	r.Span, r.Write, r.Written, r.Stride = span, o.Write, o.Written, o.Size-o.Start
	r.Read = o.Read || o.Overwrite == nil || !o.Overwrite.Whole(call.params, extent/o.Size)
	return len(call.Regions) - 1
}

// HasLostStores reports whether the source may write ordinary memory though no region says so: folding has
// removed the store, or all that the kernel writes is nil or empty. No mark would then tell of a panic.
func (call *Call) HasLostStores() bool {
	if call.Kernel.LostStores {
		return true
	}
	return call.entry.writes && !slices.ContainsFunc(call.Regions, func(r Region) bool { return r.Write })
}

// SetRegions replaces the regions, for work that no kernel describes.
func (call *Call) SetRegions(regions ...Region) {
	call.Regions, call.Patches, call.Read = append(call.Regions[:0], regions...), call.Patches[:0], call.Read[:0]
	call.objects, call.furthest = call.objects[:0], call.furthest[:0]
	call.sorted.Reset(0)
	call.Shallow, call.Recalled = false, nil
	call.imageUse.reset()
}

// ByAddress lists each region's address and number, in the order of the addresses.
func (call *Call) ByAddress() []radix.Pair {
	if len(call.sorted.Pairs) != len(call.Regions) {
		call.sorted.Reset(len(call.Regions))
		for i := range call.Regions {
			call.sorted.Add(uint64(call.Regions[i].start()), uint64(i))
		}
		call.sorted.Sort()
	}
	return call.sorted.Pairs
}

// regionAt is a region that holds the address, or -1.
func (call *Call) regionAt(address uintptr) int {
	sorted := call.ByAddress()
	for i := len(call.furthest); i < len(sorted); i++ {
		r := int(sorted[i].Value)
		if i > 0 && call.Regions[call.furthest[i-1]].end() >= call.Regions[r].end() {
			r = call.furthest[i-1]
		}
		call.furthest = append(call.furthest, r)
	}
	if n := sort.Search(len(sorted), func(i int) bool { return sorted[i].Key > uint64(address) }); n > 0 {
		if r := call.furthest[n-1]; address < call.Regions[r].end() {
			return r
		}
	}
	return -1
}
