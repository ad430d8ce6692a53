package variant

import (
	"iter"
	"slices"
	"sort"
	"unsafe"

	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/runtime/radix"
)

func (s Span) start() uintptr { return uintptr(s.Ptr) }
func (s Span) end() uintptr   { return uintptr(s.Ptr) + uintptr(s.Bytes) }

func (s Span) overlaps(t Span) bool { return s.start() < t.end() && t.start() < s.end() }

// findRegions starts from the parameters, and follows the pointers that the kernel does.
func (call *Call) findRegions(held *Holdings) {
	k := call.kernel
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
		r.Written = call.kernel.written[o]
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

func (call *Call) crowd(a, b uint16) {
	if a != b {
		call.crowded |= 1<<a | 1<<b
	}
}

// findOverlaps marks the classes whose memory overlaps that of another, where either is written.
func (call *Call) findOverlaps() {
	const few = 16
	regions := call.Regions
	mark := func(i, j int) {
		if (regions[i].Write || regions[j].Write) && regions[i].overlaps(regions[j].Span) {
			call.crowd(call.objects[i].Class, call.objects[j].Class)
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
	furthest := make([]int, len(call.kernel.Objects)) // 1 + the region of each object that has reached furthest so far
	for _, sorted := range call.ByAddress() {
		i, own := int(sorted.Value), 0
		for o, j := range furthest {
			if &call.kernel.Objects[o] == call.objects[i] {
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

// placeParams replaces the host's pointers among the parameters by the device's.
func (call *Call) placeParams() {
	k := call.kernel
	if k.ComparesPointers {
		for _, param := range k.pointers {
			call.params[param] = int64(call.translate(call.slots[k.ParamSlot(param)].Ptr, -1))
		}
	}
	for r := 0; r < len(call.Regions) && call.objects[r].Param != nil; r++ {
		o := call.objects[r]
		call.params[o.Param.Imm] = int64(call.Regions[r].Addr) - o.Start
	}
}
