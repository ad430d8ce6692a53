package fusion

import (
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sickle/sickle/internal/compile/fuse"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/target"
)

// Name turns fusion off, as that of an optional pass does.
const Name = fuse.Name

// Cache holds the fused kernels of one device. It is safe for concurrent use.
type Cache struct {
	costs costs

	mu      sync.Mutex
	parts   map[*link.Kernel]*Part
	kernels map[string]*Kernel // by a wiring's key
	fused   int
}

// costs are rough. They only decide how long a run must repeat within one batch.
type costs struct {
	compile            time.Duration
	bytesPerNanosecond int64
}

const (
	maxFused = 256
	maxSeen  = 4096
	// launchCost is what a launch less saves.
	launchCost = time.Microsecond / 2
)

// NewCache returns an empty cache.
func NewCache(t *target.Target) *Cache {
	c := &Cache{costs: costs{100 * time.Millisecond, 1000}, parts: map[*link.Kernel]*Part{}, kernels: map[string]*Kernel{}}
	if t.Lanes {
		c.costs = costs{20 * time.Millisecond, 20}
	}
	return c
}

// Part is a kernel that can be fused.
type Part struct {
	*fuse.Part
	id     uint32
	slices []slice // by object
}

// slice has the parameters of an object. One that is no slice has only data, and a slice may lack a length.
type slice struct {
	data, length int
	elementBytes int64
}

func (p *Part) ownParams() int { return len(p.Func.Params) - launch.NumInputs }

// PartOf returns nil if no launch of the kernel can be fused.
func (c *Cache) PartOf(k *link.Kernel) *Part {
	c.mu.Lock()
	defer c.mu.Unlock()
	p, known := c.parts[k]
	if known {
		return p
	}
	if analysed := fuse.Analyse(k); analysed != nil {
		p = &Part{Part: analysed, id: uint32(len(c.parts))}
		for _, o := range k.Objects {
			s := slice{data: int(o.Param.Imm)}
			if o.Elements {
				s.length, s.elementBytes = k.Slices[s.data].Length, o.Size
			}
			p.slices = append(p.slices, s)
		}
	}
	c.parts[k] = p
	return p
}

// Kernel is a run's fused kernel, or the case for making it.
type Kernel struct {
	Linked   *link.Kernel
	rejected atomic.Bool

	batch uint64 // that it was first seen in
	saved time.Duration
}

// Reject keeps the kernel from further use, because it cannot be built or would be slower.
func (k *Kernel) Reject() { k.rejected.Store(true) }

// Kernel returns the kernel for a run of several launches, or nil. A run that may never come again
// is not worth compiling: it must be in a second batch, or have repeated for as long as that takes.
func (c *Cache) Kernel(r *Run, batch uint64) *Kernel {
	r.wire()
	c.mu.Lock()
	defer c.mu.Unlock()
	k := c.kernels[string(r.key)]
	if k == nil {
		if len(c.kernels) >= maxSeen {
			maps.DeleteFunc(c.kernels, func(_ string, k *Kernel) bool { return k.Linked == nil })
		}
		c.kernels[string(r.key)] = &Kernel{batch: batch}
		return nil
	}
	if k.Linked == nil && !k.rejected.Load() {
		k.saved += time.Duration(len(r.launches)-1)*launchCost + time.Duration(r.sharedBytes/c.costs.bytesPerNanosecond)
		if k.batch == batch && k.saved < c.costs.compile || c.fused == maxFused {
			return nil
		}
		linked, err := fuse.Fuse(&r.plan)
		k.Linked, c.fused = linked, c.fused+1
		k.rejected.Store(err != nil)
	}
	if k.rejected.Load() {
		return nil
	}
	return k
}
