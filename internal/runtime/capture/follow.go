package capture

import (
	"slices"
	"unsafe"

	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/ir"
)

// follower finds the regions that pointers in memory lead to.
//
// There may be millions, as in a []string, and every later step of a launch
// costs something for each region. But what was allocated in a row mostly lies
// in a row, so neighbours become one region where that does no harm.
type follower struct {
	*Call
	held *Holdings
	left int64            // how many more pointers it may follow
	seen map[instance]int // the regions of objects that lead further, and so may form a cycle

	// The regions that a leaf may join, each plus 1: the last, and the last in a page, by its hash.
	last   int
	inPage [64]int

	sawHeld            bool    // on this edge, whose other targets are then likely to be held too
	heldStart, heldEnd uintptr // the last held range found
}

// instance is where one pointer leads.
type instance struct {
	object  int
	pointer unsafe.Pointer
	extent  int64
}

const (
	// widestGap is the most bytes between neighbours. It is under a page, so a gap can be read.
	widestGap = 64
	// widestHeldGap is the same for the rows of one buffer, whose gaps are never read.
	widestHeldGap = 256
	pageBytes     = 8 << 10
)

// followPointers adds the regions that those so far lead to, and the patches. It counts the pointers.
func (call *Call) followPointers(held *Holdings) int64 {
	for r := 0; r < len(call.Regions); r++ {
		if call.objects[r].Edges != nil {
			f := &follower{Call: call, held: held, left: call.mostPointers()}
			f.followFrom(r)
			return call.mostPointers() - f.left
		}
	}
	return 0
}

func (f *follower) followFrom(first int) {
	roots := len(f.Regions)
	for r := first; r < len(f.Regions) && f.left >= 0; r++ {
		for i := 0; i < len(f.objects[r].Edges) && !f.Regions[r].isInImage(); i++ {
			f.followEdge(r, &f.objects[r].Edges[i])
		}
	}
	if f.Shallow = f.left < 0; f.Shallow {
		clear(f.Regions[roots:])
		f.Regions, f.objects = f.Regions[:roots], f.objects[:roots]
	}
}

func (f *follower) followEdge(region int, edge *footprint.Edge) {
	if edge.Text && f.InPlace { // the bytes are there already, and no call can conflict over them
		return
	}
	if f.left -= max(1, f.Regions[region].Bytes/max(1, f.objects[region].Size)); f.left < 0 {
		return
	}
	start := f.Regions[region].Ptr
	f.sawHeld = false
	if o := f.objects[region]; o.Elements && !f.InPlace && edge.TypeWord == 0 && edge.FuncID == 0 {
		f.Patches = slices.Grow(f.Patches, int(f.Regions[region].Bytes/o.Size))
	}
	for offset := range placesIn(f.objects[region], f.Regions[region].Bytes, &edge.Field) {
		at := unsafe.Add(start, offset)
		pointer, target := *(*unsafe.Pointer)(at), -1
		if pointer == nil || !applies(edge, at) {
			continue
		}
		if edge.Map != "" {
			f.addTable(pointer, edge.Map, edge.Target)
			continue
		}
		if edge.Target >= 0 {
			target = f.reach(edge.Target, at)
		}
		if !f.InPlace {
			f.Patches = append(f.Patches, Patch{region, offset, pointer, target})
		}
	}
}

// applies reports whether the pointer at one of an edge's addresses, which is not nil, is of the kind that it follows.
func applies(e *footprint.Edge, at unsafe.Pointer) bool {
	if e.TypeWord != 0 && link.CodeAt(unsafe.Add(at, -8), e.TypeRole) != e.TypeWord {
		return false
	}
	return e.FuncID == 0 || link.CodeAt(*(*unsafe.Pointer)(at), ir.RoleCode) == e.FuncID
}

// extentAt is the size of the instance of an object that the pointer, slice or string at an address leads to.
func extentAt(o *footprint.Object, at unsafe.Pointer) int64 {
	if o.Elements {
		return o.Size * *(*int64)(unsafe.Add(at, 8))
	}
	return o.Size
}

// reach returns the region of that instance, or -1 if it has none of its own.
func (f *follower) reach(object int, at unsafe.Pointer) int {
	o := &f.Kernel.Objects[object]
	to := instance{object, *(*unsafe.Pointer)(at), extentAt(o, at)}
	if len(f.images) > 0 && f.enters(o, to.pointer, to.extent) {
		return -1
	}
	if o.Edges == nil {
		return f.reachLeaf(o, Span{to.pointer, to.extent})
	}
	region, ok := f.seen[to]
	if !ok {
		if f.seen == nil {
			f.seen = map[instance]int{}
		}
		region = f.addRegion(o, to.pointer, to.extent)
		f.seen[to] = region
	}
	return region
}

// reachLeaf returns the region of an object that leads no further.
func (f *follower) reachLeaf(o *footprint.Object, s Span) int {
	if s.Bytes <= 0 {
		return -1
	}
	inPage := &f.inPage[s.start()/pageBytes%uintptr(len(f.inPage))]
	switch {
	case f.join(f.last-1, o, s):
	case *inPage != f.last && f.join(*inPage-1, o, s):
		f.last = *inPage
	default:
		f.last = 1 + f.addRegion(o, s.Ptr, s.Bytes)
	}
	*inPage = f.last
	return f.last - 1
}

// join makes a region cover another instance of its object, if it may.
func (f *follower) join(region int, o *footprint.Object, s Span) bool {
	if region < 0 || f.objects[region] != o || o.Guards != nil || o.Summarised {
		return false
	}
	r := &f.Regions[region]
	both := r.Span
	if s.start() < r.start() {
		both.Ptr = s.Ptr
	}
	both.Bytes = int64(max(r.end(), s.end()) - both.start())
	gap := both.Bytes - r.Bytes - s.Bytes
	switch {
	case !r.Read || r.Written != nil || gap > widestHeldGap:
		return false
	case gap > 0 && f.bridges(r.Span, s):
	case gap > widestGap:
		return false
	case gap > 0 && (f.sawHeld || o.Write && !f.InPlace): // it would be marked as used, or copied back
		return false
	case both != r.Span && !f.ofOneKind(both, gap > 0):
		return false
	}
	r.Joined = r.Joined || both != r.Span
	r.Span = both
	return true
}

// bridges reports whether two spans, in either order, end and start neighbouring rows of a buffer.
func (f *follower) bridges(a, b Span) bool {
	if b.start() < a.start() {
		a, b = b, a
	}
	return f.held.Bridges != nil && !f.Kernel.ComparesPointers && f.held.Bridges(a, b)
}

// ofOneKind reports whether s is all ordinary memory, or has no gap and lies in one held range.
func (f *follower) ofOneKind(s Span, hasGap bool) bool {
	if s.start() < f.heldStart || s.end() > f.heldEnd {
		if f.heldStart, f.heldEnd = f.held.First(s); f.heldStart == f.heldEnd {
			return true
		}
	}
	f.sawHeld = true
	return !hasGap && f.heldStart <= s.start() && s.end() <= f.heldEnd
}
