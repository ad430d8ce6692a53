package runtime

import (
	"slices"
	"unsafe"

	"github.com/sickle/sickle/internal/jit"
	"github.com/sickle/sickle/internal/plugin"
)

// block is a piece of memory that kernels find by its host address: a buffer's
// slice or run of small slices, or an allocation. All that can change is guarded by mu.
type block struct {
	extent
	ptr   unsafe.Pointer // keeps Go's memory alive
	rows  []jit.Span     // does so too, if it is made of several slices
	alloc *allocation    // nil for a buffer's

	uses   []use    // by commands that may not be retired yet
	poison []poison // what failed commands wrote
	refs   int      // its entries in the registry, and the accesses of logged commands

	// The rest is for a buffer's block. Each byte is valid in at least one place.
	onHost   set
	replicas []*replica
	moving   bool    // a fetch has it
	shadow   []byte  // see check.go
	origin   uintptr // the call of NewBuffer
}

// allocation is the memory behind Alloc or Scratch.
type allocation struct {
	device  *Device
	kind    plugin.MemoryKind
	chunk   chunk // with no slab on a device that works in place
	scratch bool
	spare   *jit.Span // the memory of scratch on a device that works in place
	release func()    // for memory that [Adopt] took in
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
}

// use is the latest access of one kind by one queue.
type use struct {
	point
	extent
	write bool
}

type poison struct {
	extent
	err error
}

func (b *block) span(e extent) jit.Span {
	return jit.Span{Ptr: unsafe.Add(b.ptr, e.lo-b.lo), Bytes: e.bytes()}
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
	case b.alloc != nil:
		return true
	case b.shadow != nil || d != nil && d.info.Checks:
		return false
	case d == nil:
		return !a.read || b.onHost.contains(a.extent)
	}
	r := b.replicaOn(d)
	return r != nil && (!a.read || r.valid.contains(a.extent))
}

// written leaves e valid only on a queue's device, or with nil only on the host.
func (b *block) written(e extent, q *Queue) {
	if b.alloc != nil {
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
		if u := &a.block.uses[i]; u.queue != except && (u.write || a.write) && u.overlaps(a.extent) {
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

// failure returns the error of a failed command that wrote some of e.
func (b *block) failure(e extent) error {
	for _, p := range b.poison {
		if p.overlaps(e) {
			return p.err
		}
	}
	return nil
}

// fail marks e as no result, until [block.forgive].
func (b *block) fail(e extent, err error) {
	if !slices.ContainsFunc(b.poison, func(p poison) bool { return p.contains(e) }) {
		b.poison = append(b.poison, poison{e, err})
	}
}

func (b *block) forgive(e extent) {
	var kept []poison
	for _, p := range b.poison {
		for _, rest := range (set{e}).missing(p.extent) {
			kept = append(kept, poison{rest, p.err})
		}
	}
	b.poison = kept
}

// propagate passes a command's own failure, or that of its inputs, on to what it
// wrote. It returns the inputs' failure if that went where no mark can be kept:
// to ordinary memory, which the caller tells of, or to the user's allocations.
func propagate(accesses []access, own error, writesOrdinary bool) (escaped error) {
	var inherited error
	for i := range accesses {
		if a := &accesses[i]; a.read && inherited == nil {
			inherited = a.block.failure(a.extent)
		}
	}
	err := inherited
	if err == nil {
		if err = own; err == nil {
			return nil
		}
	}
	escapes := writesOrdinary
	for _, a := range accesses {
		switch {
		case !a.write:
		case a.block.alloc == nil || a.block.alloc.scratch:
			a.block.fail(a.extent, err)
		default:
			escapes = true
		}
	}
	if escapes {
		return inherited
	}
	return nil
}

// unref drops a reference. With the last, the block's memory joins the garbage.
func (b *block) unref(garbage *[]chunk) {
	if b.refs--; b.refs > 0 {
		return
	}
	if b.alloc != nil {
		*garbage = append(*garbage, b.alloc.chunk)
		if b.alloc.release != nil {
			go b.alloc.release()
		}
	}
	for _, r := range b.replicas {
		*garbage = append(*garbage, r.chunk)
	}
	delete(awayFromHost, b)
}

// awayFromHost holds the buffers' blocks that have a replica or a shadow.
var awayFromHost = map[*block]struct{}{}
