package runtime

import (
	"encoding/binary"
	goruntime "runtime"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/capture"
)

// keptTables is a device's copy of a walk's tables, with the device's addresses in them. It serves
// every launch that recalls the walk: the rows are in blocks, which stay where they are for as long.
type keptTables struct {
	block   *block
	offsets map[int]uint64 // by region
}

// useKeptTables places a launch's tables where an earlier launch sent them, or sends them for later ones.
// It reports whether it has, which leaves nothing to patch.
func (o *operation) useKeptTables() (bool, error) {
	w := o.call.Recalled
	if w == nil || !o.mayKeepTables(w) {
		return false, nil
	}
	if w.Handle.Load() == nil {
		if err := o.keepTables(w); err != nil {
			return false, err
		}
	}
	kept := w.Handle.Load().(*keptTables)
	o.placeTables(w, kept)
	for _, t := range w.Tables {
		o.places[t.Region] = kept.block
	}
	o.accesses = append(o.accesses, access{extent: kept.block.extent, block: kept.block, read: true})
	return true, nil
}

func (o *operation) mayKeepTables(w *capture.Walk) bool {
	for r := range w.Leaves {
		if o.places[r] == nil {
			return false
		}
	}
	for _, t := range w.Tables {
		if r := &o.call.Regions[t.Region]; o.places[t.Region] != nil || o.turn.writes.overlaps(extentOf(r.Span)) {
			return false
		}
	}
	return !o.call.Kernel.ComparesPointers // or tables that overlap would have to keep their distance
}

func (o *operation) placeTables(w *capture.Walk, kept *keptTables) {
	for _, t := range w.Tables {
		o.call.Regions[t.Region].Addr = kept.block.alloc.chunk.addr + kept.offsets[t.Region]
	}
}

func (o *operation) keepTables(w *capture.Walk) error {
	d, kept := o.queue.device, &keptTables{offsets: map[int]uint64{}}
	var image []byte
	for _, t := range w.Tables {
		padding := (uintptr(o.call.Regions[t.Region].Ptr) - uintptr(len(image))) % congruence
		image = append(image, make([]byte, padding)...)
		kept.offsets[t.Region], image = uint64(len(image)), append(image, t.Copy...)
	}
	c, err := d.allocUnless(o.ctx, plugin.DeviceMemory, int64(len(image)))
	if err != nil {
		return err
	}
	kept.block = &block{extent: extent{0, 1}, alloc: &allocation{device: d, chunk: c}, refs: 1}
	o.placeTables(w, kept)
	for _, p := range o.call.AllPatches() {
		binary.NativeEndian.PutUint64(image[kept.offsets[p.Region]+uint64(p.Offset):], o.call.Patched(p))
	}
	if err := d.copyNow(image, c.addr, true); err != nil {
		c.free()
		return err
	}
	o.queue.bytesToDevice.Add(int64(len(image)))
	mu.Lock()
	allocsOffHost++
	mu.Unlock()
	w.Handle.CompareAndSwap(nil, kept)
	goruntime.AddCleanup(w, (*block).release, kept.block) // a call holds the walk until its command holds the block
	return nil
}

func (b *block) release() {
	var unused garbage
	mu.Lock()
	b.unref(&unused)
	mu.Unlock()
	unused.free()
}
