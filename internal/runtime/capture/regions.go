package capture

import (
	"iter"
	"slices"
	"sort"
	"unsafe"

	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/runtime/radix"
)

// findRegions starts from the parameters, and follows the pointers that the kernel does.
func (call *Call) findRegions(held *Holdings) {
	k := call.Kernel
	call.SetRegions()
	for i := range k.Objects {
		if o := &k.Objects[i]; o.Param != nil {
			slot := call.slots[k.ParamSlot(int(o.Param.Imm))]
			call.addRegion(o, slot.Ptr, slot.Extent)
		}
	}
	call.followPointers(held)
}

// placesIn yields how far into a region those offsets of its object, or of each element, are.
func (call *Call) placesIn(region int, offsets []int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		o, bytes := call.objects[region], call.Regions[region].Bytes
		for base := -o.Start; base < bytes; base += o.Size {
			for _, offset := range offsets {
				if base+offset < bytes && !yield(base+offset) {
					return
				}
			}
		}
	}
}

// readCodes returns the types and functions that the kernel would meet in memory, and was not linked for.
func (call *Call) readCodes() (missed link.Seen, err error) {
	for r := range call.Regions {
		from, span := call.objects[r], call.Regions[r].Span
		for i := range from.Watches {
			w := &from.Watches[i]
			for at := range call.placesIn(r, w.Offsets) {
				code, err := w.Code(span.Ptr, at)
				if err != nil {
					return nil, err
				} else if code != 0 && !slices.Contains(w.Known, code) {
					missed.Add(w.Site, code)
				}
			}
		}
	}
	return missed, nil
}

// addRegion returns the number of the new region, or -1 if the object is nil or empty.
func (call *Call) addRegion(o *link.Object, p unsafe.Pointer, extent int64) int {
	r := Region{Span: Span{p, extent}, Read: o.Read, Write: o.Write, Stride: o.Size}
	if o.Written != nil {
		r.Written = call.entry.written[o]
	}
	if !o.Elements {
		r.Bytes, r.Stride = min(extent, o.Size)-o.Start, o.Size-o.Start
	}
	if p == nil || r.Bytes <= 0 {
		return -1
	}
	r.Ptr = unsafe.Add(p, o.Start)
	r.Read = r.Read || o.Cover == nil || !o.Cover.Whole(call.params, extent/o.Size)
	call.Regions, call.objects = append(call.Regions, r), append(call.objects, o)
	return len(call.Regions) - 1
}

// SetRegions replaces the regions, for work that no kernel describes.
func (call *Call) SetRegions(regions ...Region) {
	call.Regions, call.Patches, call.Read = append(call.Regions[:0], regions...), call.Patches[:0], call.Read[:0]
	call.objects, call.furthest = call.objects[:0], call.furthest[:0]
	call.sorted.Reset(0)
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
