package runtime

import (
	"iter"
	"sort"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/capture"
)

// block is a piece of memory that kernels find by its host address: a buffer's
// slice or run of small slices, or an allocation. All that can change is guarded by mu.
type block struct {
	extent
	ptr   unsafe.Pointer // keeps Go's memory alive
	alloc *allocation    // nil for a buffer's
	// rows are the slices that it is made of, if it has several, and keep them alive.
	// Gaps between them are not the block's, though its extent and its accesses span them.
	rows    []capture.Span
	hasGaps bool
	// structure is set if the block is a deep buffer's image, whose addresses are not the host's.
	structure *structure

	uses  []use // by commands that may not be retired yet
	marks []mark
	refs  int // its entries in the registry, and the accesses of logged commands

	// The rest is for a buffer's block. Each byte is valid in at least one place.
	onHost     set
	replicas   []*replica
	guard      *guard  // once it has a replica
	deviceUses uint32  // counts commands, and may wrap
	locked     bool    // see lockBlocks
	origin     uintptr // the call of NewBuffer
}

// allocation is the memory behind Alloc or Scratch.
type allocation struct {
	device  *Device
	kind    plugin.MemoryKind
	chunk   chunk // with no slab on a device that works in place
	scratch bool
	spare   *capture.Span  // the memory of scratch on a device that works in place
	mapped  unsafe.Pointer // the memory on such a device, if it is not Go's
	release func()         // for memory that [Adopt] took in
}

// replica is a device's copy of a buffer's block.
type replica struct {
	device *Device
	chunk  chunk
	valid  set
	writer *Queue // the last, which the way back counts for
}

// congruence is the modulus in which device addresses equal host addresses.
const congruence = 16

// access is an operation's use of a part of a block.
type access struct {
	extent
	block       *block
	read, write bool
	// undefined means that the device has no value for some of it until the command writes one.
	undefined bool
}

// appendAccess adds an access to a part of an entry. It extends the last access, if that ends with the row before.
func appendAccess(all []access, found *entry, e extent, read, write bool) []access {
	if len(all) > 0 {
		last := &all[len(all)-1]
		isAlike := last.block == found.block && last.read == read && last.write == write
		if isAlike && found.gapBefore() == (extent{last.hi, e.lo}) {
			last.hi = e.hi
			return all
		}
	}
	all = append(all, access{})
	a := &all[len(all)-1]
	a.extent, a.block, a.read, a.write = e, found.block, read, write
	return all
}

// use is the latest access of one kind by one queue.
type use struct {
	point
	extent
	write bool
}

// rowsFrom returns the rows that end after an address.
func (b *block) rowsFrom(addr uintptr) []capture.Span {
	return b.rows[sort.Search(len(b.rows), func(i int) bool { return extentOf(b.rows[i]).hi > addr }):]
}

// runs yields the address and the host's bytes of each part of e that can change, and lies in no gap.
func (b *block) runs(e extent) iter.Seq2[uintptr, []byte] {
	if s := b.structure; s != nil {
		return s.Watched(e.lo, e.hi)
	}
	return func(yield func(uintptr, []byte) bool) {
		if !b.hasGaps {
			yield(e.lo, hostBytes(e))
			return
		}
		for _, row := range b.rowsFrom(e.lo) {
			if run := extentOf(row).clip(e); !extentOf(row).overlaps(e) || !yield(run.lo, hostBytes(run)) {
				return
			}
		}
	}
}

// onDevices returns the parts of e that some device has.
func (b *block) onDevices(e extent) (parts set) {
	for _, r := range b.replicas {
		for _, valid := range r.valid.within(e) {
			parts.add(valid)
		}
	}
	return parts
}

func (b *block) replicaOn(d *Device) *replica {
	for _, r := range b.replicas {
		if r.device == d {
			return r
		}
	}
	return nil
}

// address is where a device has the byte at a host address. The block is ready there.
func (b *block) address(d *Device, at uintptr) uint64 {
	if b.alloc != nil {
		return b.alloc.chunk.addr + uint64(at-b.lo)
	}
	return b.replicaOn(d).chunk.addr + uint64(b.lo%congruence+at-b.lo)
}

// readyOn reports whether a needs no fetch on a device, or with nil on the host.
func (a *access) readyOn(d *Device) bool {
	b := a.block
	switch {
	case len(b.replicas) == 0:
		return b.alloc != nil || d == nil
	case d == nil && a.write:
		return b.onDevices(a.extent) == nil // else it is stale, or guarded
	case d == nil:
		return b.onHost.contains(a.extent)
	case d.info.Checks:
		return false
	}
	r := b.replicaOn(d)
	return r != nil && (!a.read || r.valid.contains(a.extent))
}

// written leaves e valid only on a queue's device, or with nil only on the host.
func (b *block) written(e extent, q *Queue) {
	if len(b.replicas) == 0 {
		return
	}
	if q == nil {
		b.onHost.add(e)
	} else {
		b.onHost.remove(e)
	}
	for _, r := range b.replicas {
		if q != nil && r.device == q.device {
			r.valid.add(e)
			r.writer = q
		} else {
			r.valid.remove(e)
		}
	}
}

// conflicts adds the commands that a must come after, but for those of one queue.
func (a *access) conflicts(to *points, except *Queue) {
	for i := range a.block.uses {
		u := &a.block.uses[i]
		eitherWrites := u.write || a.write
		if u.queue != except && eitherWrites && u.overlaps(a.extent) {
			to.add(u.point)
		}
	}
}

// used notes that the command at p makes the access.
func (a *access) used(p point) {
	// Beyond this a queue's uses are merged, which can only add dependencies.
	const mostPerQueue = 16
	b := a.block
	own, alike := 0, -1
	for i := 0; i < len(b.uses); i++ {
		u := &b.uses[i]
		switch {
		case u.queue == p.queue && u.write == a.write && u.extent == a.extent:
			u.seq = p.seq
			return
		case u.retired():
			last := len(b.uses) - 1
			*u, b.uses[last] = b.uses[last], use{}
			b.uses = b.uses[:last]
			i--
		case u.queue == p.queue && u.write == a.write:
			own, alike = own+1, i
		}
	}
	if own < mostPerQueue {
		b.uses = append(b.uses, use{p, a.extent, a.write})
	} else {
		b.uses[alike] = use{p, b.uses[alike].hull(a.extent), a.write}
	}
}

// garbage is memory that nothing uses any more, to be freed once mu is not held.
type garbage struct {
	chunks      []chunk
	allocations []*block
}

func (g *garbage) free() {
	for _, c := range g.chunks {
		c.free()
	}
	for _, b := range g.allocations {
		switch a := b.alloc; {
		case a.release != nil:
			go a.release()
		case a.device.info.InPlace:
			a.freeInPlace(b.bytes())
		default:
			a.chunk.free()
		}
	}
}

// unref drops a reference. With the last, the block's memory joins the garbage.
func (b *block) unref(g *garbage) {
	b.refs--
	if b.refs > 0 {
		return
	}
	if b.alloc != nil {
		g.allocations = append(g.allocations, b)
		if !b.alloc.device.info.InPlace {
			allocsOffHost--
		}
	}
	for _, r := range b.replicas {
		g.chunks = append(g.chunks, r.chunk)
		r.device.bytesInUse.Add(-b.bytes())
	}
	delete(awayFromHost, b)
	delete(marked, b)
}

// awayFromHost holds the buffers' blocks that have a replica.
var awayFromHost = map[*block]struct{}{}
