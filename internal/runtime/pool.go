package runtime

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
)

// pool keeps one kind of a device's memory for reuse, since drivers allocate
// slowly and stall the device to free. It gives idle memory back when there is
// too much of it, when it has not been used for a while, and when an allocation fails.
type pool struct {
	device *Device
	kind   plugin.MemoryKind
	limit  int64 // of idle

	mu      sync.Mutex
	open    map[int64][]*slab // those with a free chunk, by the size of their chunks
	idle    int64             // bytes in slabs that are wholly free
	sweeper *time.Timer       // set while a sweep is due
}

// slab is a driver's allocation, cut into equal chunks.
type slab struct {
	plugin.Memory
	pool      *pool
	size      int64   // of a chunk
	free      []int64 // offsets
	idleSince time.Time
}

// chunk is memory from a pool. The zero chunk is none.
type chunk struct {
	slab *slab
	addr uint64
	host unsafe.Pointer
}

// follows reports whether c is the next chunk of the same slab.
func (c chunk) follows(before chunk) bool {
	return c.slab == before.slab && c.addr == before.addr+uint64(c.slab.size)
}

const (
	alignment = 256
	slabBytes = 2 << 20
	idleLife  = 5 * time.Second
)

func roundUp(n, unit int64) int64 { return (n + unit - 1) &^ (unit - 1) }

// sizeClass wastes at most half of a small chunk, and an eighth of a large one.
func sizeClass(bytes int64) int64 {
	power := int64(1) << bits.Len64(uint64(max(bytes, alignment)-1))
	if power <= slabBytes {
		return power
	}
	return roundUp(bytes, power/16)
}

func (s *slab) isIdle() bool { return int64(len(s.free))*s.size == s.Bytes }

func (p *pool) init(d *Device, kind plugin.MemoryKind) {
	p.device, p.kind, p.open = d, kind, map[int64][]*slab{}
	p.limit = d.info.MemoryBytes / 4
	if kind != plugin.DeviceMemory {
		p.limit = min(p.limit, 256<<20)
	}
}

// alloc returns memory with unspecified contents. It may wait for submitted
// work to release some, so the caller holds no lock.
func (d *Device) alloc(kind plugin.MemoryKind, bytes int64) (chunk, error) {
	return d.allocUnless(endless, kind, bytes)
}

// allocUnless is alloc, but stops waiting once ctx ends.
func (d *Device) allocUnless(ctx context.Context, kind plugin.MemoryKind, bytes int64) (chunk, error) {
	if err := d.err(); err != nil {
		return chunk{}, err
	}
	if bytes > d.info.MemoryBytes {
		return chunk{}, d.outOfMemory(bytes)
	}
	p, size := &d.pools[kind], sizeClass(bytes)
	if c, ok := p.take(size); ok {
		return c, nil
	}
	if err := d.collectReleases(ctx); err != nil {
		return chunk{}, err
	}
	if c, ok := p.take(size); ok {
		return c, nil
	}
	c, err := p.grow(size, max(size, min(256*size, slabBytes)))
	if errors.Is(err, plugin.ErrOutOfMemory) {
		if err := runUnless(ctx, func() error { d.reclaim(); return nil }); err != nil {
			return chunk{}, err
		}
		if c, ok := p.take(size); ok {
			return c, nil
		}
		size = roundUp(bytes, alignment)
		if c, err = p.grow(size, size); errors.Is(err, plugin.ErrOutOfMemory) {
			return chunk{}, d.outOfMemory(bytes)
		}
	}
	if err != nil {
		return chunk{}, d.Failed(fmt.Sprintf("allocate %d bytes", bytes), err)
	}
	return c, nil
}

func (d *Device) outOfMemory(bytes int64) error {
	return fmt.Errorf("%w: no room for %d bytes on %s, which has %d in all",
		plugin.ErrOutOfMemory, bytes, d.id, d.info.MemoryBytes)
}

func (p *pool) take(size int64) (chunk, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	open := p.open[size]
	if len(open) == 0 {
		return chunk{}, false
	}
	s := open[len(open)-1]
	if s.isIdle() {
		p.idle -= s.Bytes
	}
	offset := s.free[len(s.free)-1]
	if s.free = s.free[:len(s.free)-1]; len(s.free) == 0 {
		p.open[size] = open[:len(open)-1]
	}
	return chunk{s, s.Addr + uint64(offset), unsafe.Add(s.Host, offset)}, true
}

// grow allocates a slab, and returns its first chunk.
func (p *pool) grow(size, bytes int64) (chunk, error) {
	m, err := p.device.driver.Alloc(p.kind, bytes)
	if err != nil {
		return chunk{}, err
	}
	p.device.driverBytes.Add(bytes)
	s := &slab{Memory: m, pool: p, size: size}
	for offset := bytes - size; offset > 0; offset -= size {
		s.free = append(s.free, offset)
	}
	if len(s.free) > 0 {
		p.mu.Lock()
		p.open[size] = append(p.open[size], s)
		p.mu.Unlock()
	}
	return chunk{s, m.Addr, m.Host}, nil
}

// free returns a chunk that no submitted work can reach. mu is not held.
func (c chunk) free() {
	s := c.slab
	if s == nil {
		return
	}
	p := s.pool
	p.mu.Lock()
	if s.free = append(s.free, int64(c.addr-s.Addr)); len(s.free) == 1 {
		p.open[s.size] = append(p.open[s.size], s)
	}
	if s.isIdle() {
		p.noteIdle(s)
	}
	full := p.idle > p.limit
	p.mu.Unlock()
	if full {
		p.trim(func(idle *slab) bool { return idle != s || s.Bytes > p.limit })
	}
}

func (p *pool) noteIdle(s *slab) {
	s.idleSince = time.Now()
	p.idle += s.Bytes
	if p.sweeper == nil {
		p.sweeper = time.AfterFunc(idleLife, p.sweep)
	}
}

func (p *pool) sweep() {
	// A driver frees only once the device is idle, and meanwhile may hold up the copy that would stop a kernel.
	if p.device.stoppable.Load() == 0 {
		p.trim(func(s *slab) bool { return time.Since(s.idleSince) >= idleLife })
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.idle > 0 && p.device.err() == nil {
		p.sweeper.Reset(idleLife)
	} else {
		p.sweeper = nil
	}
}

// trim gives the chosen idle slabs back to the driver.
func (p *pool) trim(chosen func(*slab) bool) {
	var slabs []*slab
	p.mu.Lock()
	for size, open := range p.open {
		p.open[size] = slices.DeleteFunc(open, func(s *slab) bool {
			if !s.isIdle() || !chosen(s) {
				return false
			}
			slabs = append(slabs, s)
			p.idle -= s.Bytes
			return true
		})
	}
	maps.DeleteFunc(p.open, func(_ int64, open []*slab) bool { return len(open) == 0 })
	p.mu.Unlock()

	for _, s := range slabs {
		if p.device.driver.Free(s.Memory) == nil {
			p.device.driverBytes.Add(-s.Bytes)
		} else { // it is still ours
			p.mu.Lock()
			p.open[s.size] = append(p.open[s.size], s)
			p.noteIdle(s)
			p.mu.Unlock()
		}
	}
}

// reclaim gives the driver all the memory that no buffer or allocation needs.
func (d *Device) reclaim() {
	var submitted points
	mu.Lock()
	for q := range d.queues {
		submitted.add(q.tail())
	}
	mu.Unlock()
	submitted.await()
	for i := range d.pools {
		d.pools[i].trim(func(*slab) bool { return true })
	}
}

// release is memory that returns to a pool when a command is retired.
type release struct {
	point
	bytes int64
}

// willRelease makes sure that a large release is noticed soon after it can be.
// Small ones wait for the events that a queue records anyway.
func (d *Device) willRelease(p point, bytes int64) {
	if bytes <= inlineBytes {
		return
	}
	p.fence()
	mu.Lock()
	defer mu.Unlock()
	d.releases = append(slices.DeleteFunc(d.releases, release.retired), release{p, bytes})
}

// collectReleases retires the commands that are done with their memory. It waits
// for some if the host has run so far ahead that they hold too much.
func (d *Device) collectReleases(ctx context.Context) error {
	const mostPending = 256 << 20
	mu.Lock()
	releases := slices.Clone(d.releases)
	mu.Unlock()
	var pending int64
	for _, r := range slices.Backward(releases) {
		// The newest is never waited for, so that one upload can overlap one kernel.
		if pending >= mostPending {
			if err := (points{r.point}).awaitUnless(ctx); err != nil {
				return err
			}
		}
		r.poll()
		if !r.retired() {
			pending += r.bytes
		}
	}
	return nil
}
