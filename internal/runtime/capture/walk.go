package capture

import (
	"bytes"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/sickle/sickle/internal/compile/footprint"
)

// Walk is what a capture found behind long tables of pointers, such as a matrix's rows. Later
// launches only compare the tables with its copies, which is some 30 times as quick. It never changes.
type Walk struct {
	Tables []Table
	// Handle is for the runtime to keep the device's copy of the tables in.
	Handle atomic.Value

	holdings uint64 // their version
	roots    int    // how many of the regions parameters point to
	regions  []Region
	objects  []*footprint.Object
	patches  []Patch
	sums     []sum // by summary
	used     atomic.Bool
}

// Table is a region that the host reads to find a kernel's memory, types or lengths.
type Table struct {
	Region int
	Copy   []byte
}

// walkKey tells walks apart by their first table.
type walkKey struct {
	entry *entry
	table uintptr
}

const (
	fewestRemembered = 256 // pointers
	mostRemembered   = 64 << 20
	// walkLife is how long an unused walk may keep its rows from the collector.
	walkLife = time.Second
)

func isTable(o *footprint.Object) bool { return o.Edges != nil || o.Guards != nil || o.Summarised }

// walkKey is for a call that has its first regions. It is zero if they lead nowhere.
func (call *Call) walkKey() walkKey {
	for r, o := range call.objects {
		if o.Edges != nil {
			return walkKey{call.entry, call.Regions[r].start()}
		}
	}
	return walkKey{}
}

// recall adds the rest of the regions from an earlier walk, if nothing that it read has changed.
func (c *Cache) recall(call *Call, key walkKey, version uint64) bool {
	found, _ := c.walks.Load(key)
	w, _ := found.(*Walk)
	if w == nil || w.holdings != version || !slices.Equal(call.objects, w.objects[:w.roots]) {
		return false
	}
	// A table is compared only after those that lead to it.
	for _, t := range w.Tables {
		s := w.regions[t.Region].Span
		if t.Region < w.roots && call.Regions[t.Region].Span != s || !bytes.Equal(s.data(), t.Copy) {
			return false
		}
	}
	w.used.Store(true)
	call.Regions, call.objects = append(call.Regions, w.regions[w.roots:]...), append(call.objects, w.objects[w.roots:]...)
	call.Recalled = w
	return true
}

//go:nocheckptr
func (s Span) data() []byte { return unsafe.Slice((*byte)(s.Ptr), s.Bytes) }

// snapshot is hidden from the race detector, since a table may hold fields that the kernel leaves to others.
//
//go:norace
func (s Span) snapshot() []byte {
	snapshot := make([]byte, s.Bytes)
	copy(snapshot, s.data())
	return snapshot
}

// remember keeps the walk of a call that may run its kernel.
func (c *Cache) remember(call *Call, key walkKey, version uint64, roots int) {
	w := &Walk{holdings: version, roots: roots}
	var total int64
	for r, o := range call.objects {
		if !isTable(o) {
			continue
		}
		if total += call.Regions[r].Bytes; total > mostRemembered {
			return
		}
		w.Tables = append(w.Tables, Table{r, call.Regions[r].snapshot()})
	}
	w.regions, w.objects, w.patches = slices.Clone(call.Regions), slices.Clone(call.objects), slices.Clone(call.Patches)
	w.sums = call.sums()
	w.used.Store(true)
	c.walks.Store(key, w)
	c.expire(key)
}

// expire drops the key's walk once it goes unused. Its timer holds none, so one that is replaced is garbage at once.
func (c *Cache) expire(key walkKey) {
	if _, watched := c.expiring.LoadOrStore(key, true); watched {
		return
	}
	time.AfterFunc(walkLife, func() {
		c.expiring.Delete(key)
		if w, ok := c.walks.Load(key); ok && (w.(*Walk).used.Swap(false) || !c.walks.CompareAndDelete(key, w)) {
			c.expire(key)
		}
	})
}

// AllPatches are the call's own, or those of its walk.
func (call *Call) AllPatches() []Patch {
	if call.Recalled != nil {
		return call.Recalled.patches
	}
	return call.Patches
}

// Leaves calls f with each region that the walk's tables lead to, and that is none of them.
func (w *Walk) Leaves(f func(region int) bool) {
	for r := w.roots; r < len(w.objects); r++ {
		if !isTable(w.objects[r]) && !f(r) {
			return
		}
	}
}
