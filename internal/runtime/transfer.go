package runtime

import (
	"cmp"
	"errors"
	goruntime "runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/sickle/sickle/internal/jit"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/radix"
)

// piece is host memory and its place on a device.
type piece struct {
	jit.Span
	addr uint64
	// fields, if not nil, are the only parts of every stride bytes that come back.
	fields []jit.Field
	stride int64
	// padded means that it lies in one allocation with the piece before it, with
	// nothing of value between them, so that one driver call can move both.
	padded bool
}

func (p *piece) end() uint64 { return p.addr + uint64(p.Bytes) }

// patch is the address of a word on the device, and the value that it must have in place of the host's.
type patch = radix.Pair

// memmove is copy, unseen by the race detector. A kernel's view of a struct or
// a slice may include neighbouring data that it never uses, and that others write.
//
//go:linkname memmove runtime.memmove
func memmove(to, from unsafe.Pointer, n uintptr)

// pack copies n bytes from an offset in the piece to staging memory.
func (p *piece) pack(stage unsafe.Pointer, offset, n int64, patches []patch) {
	memmove(stage, unsafe.Add(p.Ptr, offset), uintptr(n))
	start, end := p.addr+uint64(offset), p.addr+uint64(offset+n)
	if len(patches) == 0 || end <= patches[0].Key || patches[len(patches)-1].Key < start {
		return
	}
	i, _ := slices.BinarySearchFunc(patches, start, func(p patch, addr uint64) int { return cmp.Compare(p.Key, addr) })
	for ; i < len(patches) && patches[i].Key < end; i++ {
		*(*uint64)(unsafe.Add(stage, patches[i].Key-start)) = patches[i].Value
	}
}

// unpack is the reverse of pack.
func (p *piece) unpack(stage unsafe.Pointer, offset, n int64) {
	staged := bytesAt(stage, n)
	if p.fields == nil {
		copy(bytesAt(unsafe.Add(p.Ptr, offset), n), staged)
		return
	}
	for element := offset - offset%p.stride; element < offset+n; element += p.stride {
		for _, f := range p.fields {
			if lo, hi := max(element+f.Offset, offset), min(element+f.Offset+f.Bytes, offset+n); lo < hi {
				copy(bytesAt(unsafe.Add(p.Ptr, lo), hi-lo), staged[lo-offset:])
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

// transfer moves pieces through pinned staging memory, and returns when they
// have arrived. It uses streams of its own, so it overlaps the queues' kernels.
// One core cannot fill the bus, so several lanes work at once, and each fills
// one staging chunk while the device drains another.
type transfer struct {
	device   *Device
	toDevice bool
	pieces   []piece
	patches  []patch // sorted
}

const (
	mostLanes    = 8
	largestBatch = 2 << 20
)

// batch is what one staging chunk carries.
type batch struct {
	parts []part
	runs  []run
}

// part is a copy between a piece and the staging chunk.
type part struct {
	piece             *piece
	offset, at, bytes int64
}

// run is a copy between the staging chunk and the device.
type run struct {
	addr      uint64
	at, bytes int64
}

func (t *transfer) bytes() (n int64) {
	for i := range t.pieces {
		n += t.pieces[i].Bytes
	}
	return n
}

func (t *transfer) run() error {
	if len(t.pieces) == 0 {
		return nil
	}
	size := min(max(sizeClass(t.bytes()/(2*mostLanes)), 256<<10), largestBatch)
	batches := t.cut(size)
	var taken atomic.Int64
	next := func() *batch {
		if i := int(taken.Add(1)) - 1; i < len(batches) {
			return &batches[i]
		}
		return nil
	}
	lanes := min(mostLanes, goruntime.GOMAXPROCS(0), (len(batches)+1)/2)
	if slices.ContainsFunc(t.pieces, func(p piece) bool { return p.fields != nil }) {
		lanes = 1 // such pieces may overlap
	}
	errs := make([]error, lanes)
	var others sync.WaitGroup
	for i := 1; i < lanes; i++ {
		others.Go(func() { errs[i] = t.lane(size, next) })
	}
	errs[0] = t.lane(size, next)
	others.Wait()
	return cmp.Or(errs...)
}

// cut deals the pieces into batches of at most size bytes.
func (t *transfer) cut(size int64) []batch {
	const widestGap = 4 << 10
	batches := make([]batch, 1)
	for i := range t.pieces {
		p := &t.pieces[i]
		for offset := int64(0); offset < p.Bytes; {
			b, addr := &batches[len(batches)-1], p.addr+uint64(offset)
			at, joins := int64(addr%congruence), false
			if n := len(b.runs); n > 0 {
				last := b.runs[n-1]
				joins = p.padded && last.addr <= addr && addr <= last.addr+uint64(last.bytes)+widestGap
				if at += roundUp(last.at+last.bytes, congruence); joins {
					at = last.at + int64(addr-last.addr)
				}
			}
			// Staging offsets are congruent to addresses, so no cut divides a patch.
			n := min(p.Bytes-offset, size-at)
			if n <= 0 {
				batches = append(batches, batch{})
				continue
			}
			if !joins {
				b.runs = append(b.runs, run{addr: addr, at: at})
			}
			last := &b.runs[len(b.runs)-1]
			last.bytes = max(last.bytes, at+n-last.at)
			b.parts = append(b.parts, part{p, offset, at, n})
			offset += n
		}
	}
	return batches
}

// slot is a staging chunk, and the batch that is on its way through it.
type slot struct {
	stage chunk
	batch *batch
	event plugin.Event
}

func (t *transfer) lane(size int64, next func() *batch) error {
	stream, err := t.device.takeStream()
	if err != nil {
		return err
	}
	defer t.device.putStream(stream)
	var slots [2]slot
	for i := 0; err == nil; i ^= 1 {
		s := &slots[i]
		if err = t.land(s, nil); err != nil {
			break
		}
		b := next()
		if b == nil {
			break
		}
		if s.stage.slab == nil {
			if s.stage, err = t.device.alloc(plugin.HostMemory, size); err != nil {
				break
			}
		}
		err = t.send(stream, s, b)
	}
	for i := range slots {
		err = t.land(&slots[i], err)
		slots[i].stage.free()
	}
	return err
}

func (t *transfer) send(stream plugin.Stream, s *slot, b *batch) (err error) {
	if t.toDevice {
		err = touch(func() {
			for _, p := range b.parts {
				p.piece.pack(unsafe.Add(s.stage.host, p.at), p.offset, p.bytes, t.patches)
			}
		})
		if err != nil {
			return err
		}
	}
	for _, r := range b.runs {
		if stage := unsafe.Add(s.stage.host, r.at); t.toDevice {
			err = stream.ToDevice(r.addr, stage, r.bytes)
		} else {
			err = stream.ToHost(stage, r.addr, r.bytes)
		}
		if err != nil {
			err = t.device.Failed("copy", err)
			break
		}
	}
	s.batch, s.event = b, t.device.record(stream, false)
	return err
}

// land waits for a slot's batch, and completes it unless the lane has failed.
func (t *transfer) land(s *slot, failed error) error {
	b := s.batch
	if b == nil {
		return failed
	}
	s.batch = nil
	err := t.device.wait(s.event)
	if s.event != nil {
		s.event.Release()
	}
	if err = cmp.Or(failed, err); err != nil || t.toDevice {
		return err
	}
	return touch(func() {
		for _, p := range b.parts {
			p.piece.unpack(unsafe.Add(s.stage.host, p.at), p.offset, p.bytes)
		}
	})
}
