package runtime

import (
	"slices"
	"time"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/capture"
	"github.com/sickle/sickle/internal/runtime/radix"
)

// inlineBytes is the most ordinary memory that travels in the queue's own
// stream, packed into one copy each way. More takes a [transfer].
const inlineBytes = 128 << 10

// ordinaryCopy is the device's copy of an operation's ordinary memory.
type ordinaryCopy struct {
	base     uint64
	bytes    int64
	arena    chunk // the place itself, unless a copy goes straight to its other operand
	staging  chunk // with the same layout, if it travels inline
	up, down []piece
	patches  radix.List // words that the device must have in place of the host's, by address
}

func (s *ordinaryCopy) reset() {
	if s.bytes == 0 {
		return
	}
	s.arena.free()
	s.staging.free()
	clear(s.up)
	clear(s.down)
	s.patches.Reset(0)
	*s = ordinaryCopy{up: s.up[:0], down: s.down[:0], patches: s.patches}
}

// handOver gives the memory to a command that outlives the call.
func (s *ordinaryCopy) handOver(to *[2]chunk) {
	to[0], to[1] = s.arena, s.staging
	s.arena, s.staging = chunk{}, chunk{}
}

// placeOrdinary gives the ordinary regions addresses in one arena, where those that
// overlap keep their distance, and lists what must travel.
func (o *operation) placeOrdinary() error {
	kept, err := o.useKeptTables()
	if err != nil || !slices.Contains(o.places, nil) {
		return err
	}
	s := &o.ordinary
	var cluster extent
	var start int64
	for r := range o.ordinaryRegions {
		if e := extentOf(r.Span); cluster.overlaps(e) {
			cluster = cluster.hull(e)
		} else {
			cluster, start = e, roundUp(s.bytes, congruence)+int64(e.lo%congruence)
			if e.bytes() >= 16*alignment { // for whole cache lines
				start = roundUp(s.bytes, alignment) + int64(e.lo%congruence)
			}
		}
		r.Addr = uint64(start) + uint64(uintptr(r.Ptr)-cluster.lo)
		s.bytes = start + cluster.bytes()
	}
	if s.arena, err = o.queue.device.allocUnless(o.ctx, plugin.DeviceMemory, s.bytes); err != nil {
		return err
	}
	s.base = s.arena.addr
	for r := range o.ordinaryRegions {
		r.Addr += s.base
		s.list(r)
	}
	var patches []capture.Patch
	if !kept {
		patches = o.call.AllPatches()
	}
	s.patches.Reset(len(patches))
	for _, p := range patches {
		s.patches.Add(o.call.Regions[p.Region].Addr+uint64(p.Offset), o.call.Patched(p))
	}
	s.patches.Sort()
	return s.makeStaging(o.queue.device)
}

// ordinaryRegions yields the regions that lie in no block, by address.
func (o *operation) ordinaryRegions(yield func(*capture.Region) bool) {
	for _, sorted := range o.call.ByAddress() {
		if o.places[sorted.Value] == nil && !yield(&o.call.Regions[sorted.Value]) {
			return
		}
	}
}

// placeAt places one ordinary region on top of device memory, for a copy.
func (o *operation) placeAt(r *capture.Region, addr uint64) error {
	s := &o.ordinary
	r.Addr, s.base, s.bytes = addr, addr, r.Bytes
	s.list(r)
	return s.makeStaging(o.queue.device)
}

// list adds a region's pieces. Regions come in the order of their addresses.
func (s *ordinaryCopy) list(r *capture.Region) {
	p := ordinaryPiece(r.Span, r.Addr)
	p.padded = true
	if r.Read {
		s.up = appendPiece(s.up, p)
	}
	if r.Write {
		p.fields, p.stride = r.Written, r.Stride
		s.down = appendPiece(s.down, p)
	}
}

func appendPiece(pieces []piece, p piece) []piece {
	if n := len(pieces); n > 0 && p.fields == nil {
		if last := &pieces[n-1]; last.fields == nil && p.addr < last.end() {
			last.hi = max(last.hi, p.hi)
			return pieces
		}
	}
	return append(pieces, p)
}

func (s *ordinaryCopy) inline() bool { return s.bytes <= inlineBytes }

func (s *ordinaryCopy) makeStaging(d *Device) (err error) {
	if s.inline() {
		s.staging, err = d.alloc(plugin.HostMemory, s.bytes)
	}
	return err
}

func (s *ordinaryCopy) inStaging(addr uint64) unsafe.Pointer {
	return unsafe.Add(s.staging.host, addr-s.base)
}

// hull is the range of device addresses that some pieces cover.
func hull(pieces []piece) (addr uint64, bytes int64) {
	var end uint64
	for i := range pieces {
		end = max(end, pieces[i].end())
	}
	return pieces[0].addr, int64(end - pieces[0].addr)
}

// sendAhead takes the copy of what is read, before the stream is locked.
func (s *ordinaryCopy) sendAhead(o *operation) (err error) {
	if len(s.up) == 0 {
		return nil
	}
	t := transfer{device: o.queue.device, ctx: o.ctx, toDevice: true, pieces: s.up, patches: s.patches.Pairs}
	start := traceTime()
	if s.inline() {
		err = touch(func() {
			for i := range s.up {
				s.up[i].pack(s.inStaging(s.up[i].addr), s.up[i].extent, &t)
			}
		})
	} else {
		err = runTransfer(t)
	}
	if err == nil {
		o.queue.copied(&t, start, o)
	}
	return err
}

// runTransfer keeps the transfer of an inline operation off the heap.
func runTransfer(t transfer) error { return t.run() }

func (s *ordinaryCopy) sendInline(o *operation) error {
	if len(s.up) == 0 || !s.inline() {
		return nil
	}
	addr, bytes := hull(s.up)
	if err := o.queue.stream.ToDevice(addr, s.inStaging(addr), bytes); err != nil {
		return o.queue.device.Failed("copy", err)
	}
	return nil
}

func (s *ordinaryCopy) receiveInline(o *operation) error {
	if len(s.down) == 0 || !s.inline() {
		return nil
	}
	addr, bytes := hull(s.down)
	if err := o.queue.stream.ToHost(s.inStaging(addr), addr, bytes); err != nil {
		return o.queue.device.Failed("copy", err)
	}
	return nil
}

// receive brings back what a retired command wrote.
func (s *ordinaryCopy) receive(o *operation) (err error) {
	if len(s.down) == 0 {
		return nil
	}
	t, start := transfer{device: o.queue.device, pieces: s.down}, traceTime()
	if s.inline() {
		err = touch(func() {
			for i := range s.down {
				s.down[i].unpack(s.inStaging(s.down[i].addr), s.down[i].extent)
			}
		})
	} else {
		err = runTransfer(t)
	}
	if err == nil {
		o.queue.copied(&t, start, o)
	}
	return err
}

// copied counts a transfer, which was of an operation's ordinary memory, or with nil of buffers.
func (q *Queue) copied(t *transfer, start time.Time, o *operation) {
	if t.toDevice {
		q.bytesToDevice.Add(t.bytes())
	} else {
		q.bytesToHost.Add(t.bytes())
	}
	q.traceCopy(t, start, o)
}
