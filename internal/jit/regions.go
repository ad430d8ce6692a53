package jit

import (
	"cmp"
	"slices"
	"sort"
	"unsafe"

	"github.com/sickle/sickle/internal/link"
)

// reached ties a region to the kernel's object that it is an instance of.
type reached struct {
	object *link.Object
	// furthest is the region that ends last, of those up to this one in the order of Call.sorted.
	furthest int32
}

func (s Span) start() uintptr { return uintptr(s.Ptr) }
func (s Span) end() uintptr   { return uintptr(s.Ptr) + uintptr(s.Bytes) }

func (s Span) overlaps(t Span) bool { return s.start() < t.end() && t.start() < s.end() }

// findRegions starts from the parameters, and follows the pointers that the kernel does.
func (call *Call) findRegions() {
	k := call.kernel
	call.Regions, call.Patches, call.reached, call.sorted = call.Regions[:0], call.Patches[:0], call.reached[:0], call.sorted[:0]
	for i := range k.Objects {
		if o := &k.Objects[i]; o.Param != nil {
			slot := call.slots[k.ParamSlot(int(o.Param.Imm))]
			call.addRegion(o, slot.Ptr, slot.Extent)
		}
	}
	type instance struct {
		object  int
		pointer unsafe.Pointer
		extent  int64
	}
	var seen map[instance]int // only objects that lead further can form a cycle
	for r := 0; r < len(call.Regions); r++ {
		from, span := call.reached[r].object, call.Regions[r].Span
		for i := range from.Edges {
			edge := &from.Edges[i]
			for base := -from.Start; base < span.Bytes; base += from.Size {
				for _, offset := range edge.Offsets {
					at := unsafe.Add(span.Ptr, base+offset)
					if !edge.Applies(at) {
						continue
					}
					to := instance{object: edge.Target, pointer: *(*unsafe.Pointer)(at)}
					region, ok := -1, to.pointer == nil || to.object < 0
					if !ok {
						o := &k.Objects[to.object]
						if to.extent = o.Size; o.Elements {
							to.extent *= *(*int64)(unsafe.Add(at, 8))
						}
						if region, ok = seen[to]; !ok {
							region = call.addRegion(o, to.pointer, to.extent)
						}
						if !ok && o.Edges != nil {
							if seen == nil {
								seen = map[instance]int{}
							}
							seen[to] = region
						}
					}
					if to.pointer != nil {
						call.Patches = append(call.Patches, Patch{r, base + offset, to.pointer, region})
					}
				}
			}
		}
	}
}

// readCodes returns the types and functions that the kernel would meet in memory, and was not linked for.
func (call *Call) readCodes() (missed link.Seen, err error) {
	for r := range call.Regions {
		from, span := call.reached[r].object, call.Regions[r].Span
		for i := range from.Watches {
			w := &from.Watches[i]
			for base := -from.Start; base < span.Bytes; base += from.Size {
				for _, offset := range w.Offsets {
					code, err := w.Code(span.Ptr, base+offset)
					if err != nil {
						return nil, err
					} else if code != 0 && !slices.Contains(w.Known, code) {
						missed.Add(w.Site, code)
					}
				}
			}
		}
	}
	return missed, nil
}

// addRegion returns the number of the new region, or -1 if the object is nil or empty.
func (call *Call) addRegion(o *link.Object, p unsafe.Pointer, extent int64) int {
	r := Region{Span: Span{p, extent}, Read: o.Read, Write: o.Write, Written: call.kernel.written[o], Stride: o.Size}
	if !o.Elements {
		r.Bytes, r.Stride = min(extent, o.Size)-o.Start, o.Size-o.Start
	}
	if p == nil || r.Bytes <= 0 {
		return -1
	}
	r.Ptr = unsafe.Add(p, o.Start)
	r.Read = r.Read || o.Cover == nil || !o.Cover.Whole(call.params, extent/o.Size)
	call.Regions, call.reached = append(call.Regions, r), append(call.reached, reached{object: o})
	return len(call.Regions) - 1
}

// byAddress sorts the regions, once.
func (call *Call) byAddress() []int32 {
	if len(call.sorted) == len(call.Regions) {
		return call.sorted
	}
	for i := range call.Regions {
		call.sorted = append(call.sorted, int32(i))
	}
	slices.SortFunc(call.sorted, func(a, b int32) int { return cmp.Compare(call.Regions[a].start(), call.Regions[b].start()) })
	furthest := call.sorted[0]
	for _, i := range call.sorted {
		if call.Regions[i].end() > call.Regions[furthest].end() {
			furthest = i
		}
		call.reached[i].furthest = furthest
	}
	return call.sorted
}

// regionAt is a region that holds the address, or -1.
func (call *Call) regionAt(address uintptr) int {
	sorted := call.byAddress()
	if n := sort.Search(len(sorted), func(i int) bool { return call.Regions[sorted[i]].start() > address }); n > 0 {
		if r := call.reached[sorted[n-1]].furthest; address < call.Regions[r].end() {
			return int(r)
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
			call.crowd(call.reached[i].object.Class, call.reached[j].object.Class)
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
	for _, sorted := range call.byAddress() {
		i, own := int(sorted), 0
		for o, j := range furthest {
			if &call.kernel.Objects[o] == call.reached[i].object {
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
	for r := 0; r < len(call.Regions) && call.reached[r].object.Param != nil; r++ {
		o := call.reached[r].object
		call.params[o.Param.Imm] = int64(call.Regions[r].Addr) - o.Start
	}
}
