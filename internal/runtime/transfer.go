package runtime

import (
	"cmp"
	"context"
	goruntime "runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
)

// transfer moves pieces through pinned staging memory, and returns when they
// have arrived. It uses streams of its own, so it overlaps the queues' kernels.
// One core cannot fill the bus, so several workers work at once, and each fills
// one staging chunk while the device drains another.
type transfer struct {
	device   *Device
	ctx      context.Context // stops it between parcels
	toDevice bool
	pieces   []piece
	patches  []patch // sorted
	parcels  []parcel
}

const (
	mostWorkers    = 16
	smallestParcel = 256 << 10
	largestParcel  = 2 << 20
)

// parcel is what one staging chunk carries.
type parcel struct {
	parts []part
	runs  []run
	// handled counts the parts that the host has packed or unpacked.
	handled int
}

// part is a copy between a piece and the staging chunk.
type part struct {
	piece *piece
	extent
	at int64 // in the chunk
}

// run is a copy between the staging chunk and the device.
type run struct {
	addr      uint64
	at, bytes int64
}

func (t *transfer) bytes() (n int64) {
	for i := range t.pieces {
		n += t.pieces[i].bytes()
	}
	return n
}

// handled yields the transitions of buffers that the transfer has applied, even if it failed.
func (t *transfer) handled(yield func(transition) bool) {
	for _, b := range t.parcels {
		for _, p := range b.parts[:b.handled] {
			done := p.piece.transition
			done.extent = p.extent
			if !yield(done) {
				return
			}
		}
	}
}

func (t *transfer) run() error {
	if len(t.pieces) == 0 {
		return nil
	}
	// Guarding a buffer's bytes about doubles a worker's work.
	workers, parcelsPerWorker := mostWorkers/2, 2
	if t.pieces[0].block != nil {
		workers, parcelsPerWorker = mostWorkers, 1
	}
	size := min(max(sizeClass(t.bytes()/int64(2*workers)), smallestParcel), largestParcel)
	parcels := t.cut(size)
	t.parcels = parcels
	var taken atomic.Int64
	next := func() *parcel {
		if i := int(taken.Add(1)) - 1; i < len(parcels) {
			return &parcels[i]
		}
		return nil
	}
	workers = min(workers, goruntime.GOMAXPROCS(0), (len(parcels)+parcelsPerWorker-1)/parcelsPerWorker)
	if slices.ContainsFunc(t.pieces, func(p piece) bool { return p.fields != nil }) {
		workers = 1 // such pieces may overlap
	}
	errs := make([]error, workers)
	var others sync.WaitGroup
	for i := 1; i < workers; i++ {
		others.Go(func() { errs[i] = t.work(size, next) })
	}
	errs[0] = t.work(size, next)
	others.Wait()
	return cmp.Or(errs...)
}

// copyNow transfers some of the runtime's own data.
func (d *Device) copyNow(data []byte, addr uint64, toDevice bool) error {
	return (&transfer{device: d, toDevice: toDevice, pieces: []piece{ordinaryPiece(spanOf(data), addr)}}).run()
}

// cut deals the pieces into parcels of at most size bytes.
func (t *transfer) cut(size int64) []parcel {
	const widestGap = 4 << 10
	parcels := make([]parcel, 1)
	for i := range t.pieces {
		p := &t.pieces[i]
		for offset := int64(0); offset < p.bytes(); {
			b, addr := &parcels[len(parcels)-1], p.addr+uint64(offset)
			at, joins := int64(addr%congruence), false
			if n := len(b.runs); n > 0 {
				last := b.runs[n-1]
				joins = p.padded && last.addr <= addr && addr <= last.addr+uint64(last.bytes)+widestGap
				at += roundUp(last.at+last.bytes, congruence)
				if joins {
					at = last.at + int64(addr-last.addr)
				}
			}
			// Staging offsets are congruent to addresses, so no cut divides a patch.
			n := min(p.bytes()-offset, size-at)
			if n <= 0 {
				parcels = append(parcels, parcel{})
				continue
			}
			if !joins {
				b.runs = append(b.runs, run{addr: addr, at: at})
			}
			last := &b.runs[len(b.runs)-1]
			last.bytes = max(last.bytes, at+n-last.at)
			b.parts = append(b.parts, part{p, extent{p.lo + uintptr(offset), p.lo + uintptr(offset+n)}, at})
			offset += n
		}
	}
	return parcels
}

// slot is a staging chunk, and the parcel that is on its way through it.
type slot struct {
	staging chunk
	parcel  *parcel
	event   plugin.Event
}

func (t *transfer) work(size int64, next func() *parcel) error {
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
		if err = ended(t.ctx); err != nil {
			break
		}
		if s.staging.slab == nil {
			if s.staging, err = t.device.allocUnless(t.ctx, plugin.HostMemory, size); err != nil {
				break
			}
		}
		err = t.send(stream, s, b)
	}
	for i := range slots {
		err = t.land(&slots[i], err)
		slots[i].staging.free()
	}
	return err
}

func (t *transfer) send(stream plugin.Stream, s *slot, b *parcel) (err error) {
	if t.toDevice {
		err = touch(func() {
			for _, p := range b.parts {
				p.piece.pack(unsafe.Add(s.staging.host, p.at), p.extent, t)
				b.handled++
			}
		})
		if err != nil {
			return err
		}
	}
	for _, r := range b.runs {
		staging := unsafe.Add(s.staging.host, r.at)
		if t.toDevice {
			err = stream.ToDevice(r.addr, staging, r.bytes)
		} else {
			err = stream.ToHost(staging, r.addr, r.bytes)
		}
		if err != nil {
			err = t.device.Failed("copy", err)
			break
		}
	}
	s.parcel, s.event = b, t.device.record(stream, false)
	return err
}

// land waits for a slot's parcel, and completes it unless the worker has failed.
func (t *transfer) land(s *slot, failed error) error {
	b := s.parcel
	if b == nil {
		return failed
	}
	s.parcel = nil
	err := t.device.wait(s.event)
	if s.event != nil {
		s.event.Release()
	}
	if err = cmp.Or(failed, err); err != nil || t.toDevice {
		return err
	}
	return touch(func() {
		for _, p := range b.parts {
			p.piece.unpack(unsafe.Add(s.staging.host, p.at), p.extent)
			b.handled++
		}
	})
}
