package runtime

import (
	"cmp"
	"errors"
	"runtime/debug"
	"slices"
	"unsafe"

	"github.com/sickle/sickle/internal/runtime/capture"
	"github.com/sickle/sickle/internal/runtime/radix"
)

// piece is host memory and its place on a device.
//
// It may be several objects that lie in a row. A pointer into a gap between two
// would upset the garbage collector, so its host addresses are integers.
type piece struct {
	transition                // with no block for ordinary memory
	start      unsafe.Pointer // keeps ordinary memory on the heap
	addr       uint64
	// fields, if not nil, are the only parts of every stride bytes that come back.
	fields []capture.Field
	stride int64
	// padded means that it lies in one allocation with the piece before it, with
	// nothing of value between them, so that one driver call can move both.
	padded bool
}

func ordinaryPiece(s capture.Span, addr uint64) piece {
	return piece{transition: transition{extent: extentOf(s)}, start: s.Ptr, addr: addr}
}

func (p *piece) end() uint64 { return p.addr + uint64(p.bytes()) }

// patch is the address of a word on the device, and the value that it must have in place of the host's.
type patch = radix.Pair

// memmove is copy, unseen by the race detector. A kernel's view of a struct or
// a slice may include neighbouring data that it never uses, and that others write.
//
//go:linkname memmove runtime.memmove
func memmove(to, from, n uintptr)

// pack copies a part of the piece to staging memory.
func (p *piece) pack(staging unsafe.Pointer, part extent, t *transfer) {
	if p.block != nil {
		p.packPages(staging, part, t.device)
		return
	}
	memmove(uintptr(staging), part.lo, uintptr(part.bytes()))
	patches, start := t.patches, p.addr+uint64(part.lo-p.lo)
	end := start + uint64(part.bytes())
	if len(patches) == 0 || end <= patches[0].Key || patches[len(patches)-1].Key < start {
		return
	}
	i, _ := slices.BinarySearchFunc(patches, start, func(p patch, addr uint64) int { return cmp.Compare(p.Key, addr) })
	for ; i < len(patches) && patches[i].Key < end; i++ {
		*(*uint64)(unsafe.Add(staging, patches[i].Key-start)) = patches[i].Value
	}
}

// packPages guards each page of a buffer while it is in the cache.
func (p *piece) packPages(staging unsafe.Pointer, part extent, d *Device) {
	t := p.transition
	t.extent = part
	for page, end := t.block.pagesOf(part); page < end; page++ {
		e := part.clip(t.block.page(page))
		if s := t.block.structure; s != nil {
			s.pack(unsafe.Add(staging, e.lo-part.lo), e, d, p.addr-uint64(p.lo-s.Start))
		} else {
			memmove(uintptr(staging)+e.lo-part.lo, e.lo, uintptr(e.bytes()))
		}
		if t.from != t.to {
			t.applyTo(page)
		}
	}
}

// unpack is the reverse of pack.
func (p *piece) unpack(staging unsafe.Pointer, part extent) {
	arrived := bytesAt(staging, part.bytes())
	store := func(e extent) { copy(hostBytes(e), arrived[e.lo-part.lo:]) }
	switch b := p.block; {
	case b != nil:
		for page, end := b.pagesOf(part); page < end; page++ {
			e := part.clip(b.page(page))
			b.toggle(page, e, p.from)
			if b.structure != nil {
				b.structure.Unpack(arrived[e.lo-part.lo:e.hi-part.lo], e.lo)
			} else {
				for at, data := range b.runs(e) {
					copy(data, arrived[at-part.lo:])
				}
			}
			b.toggle(page, e, p.to)
		}
	case p.fields == nil:
		store(part)
	default:
		stride := uintptr(p.stride)
		for element := part.lo - (part.lo-p.lo)%stride; element < part.hi; element += stride {
			from, to := int64(max(part.lo, element)-element), int64(part.hi-element)
			for i := range p.fields {
				for lo, hi := range p.fields[i].Runs(from, to) {
					store(extent{element + uintptr(lo), element + uintptr(hi)})
				}
			}
		}
	}
}

var errUnmapped = errors.New("sickle: a slice points to memory that was freed")

// touch runs a copy of memory that the user named, and may have freed.
func touch(copy func()) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if r := recover(); r != nil {
			if _, fault := r.(interface{ Addr() uintptr }); !fault {
				panic(r)
			}
			err = errUnmapped
		}
	}()
	copy()
	return nil
}
