package cpu

import (
	"fmt"
	"runtime"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/pages"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/spmd"
)

// thread is the memory that one goroutine gives to kernels.
type thread struct {
	memory  *mapping
	control *spmd.Control // in memory, for the current work
}

// mapping is pages that last as long as it does. Go's heap would end the process when it had no room for a large frame.
type mapping struct {
	start unsafe.Pointer
	bytes int64
}

func newMapping(bytes int64) (*mapping, error) {
	start, err := pages.Alloc(bytes)
	if err != nil {
		return nil, fmt.Errorf("%w: %d bytes for a thread's variables: %w", plugin.ErrOutOfMemory, bytes, err)
	}
	m := &mapping{start, bytes}
	runtime.AddCleanup(m, func(m mapping) { _ = pages.Free(m.start, m.bytes) }, *m)
	return m, nil
}

// prepare readies the thread for the work's entries.
func (t *thread) prepare(w *work) (err error) {
	var below, above int64
	for _, e := range w.kernel.Entries {
		below, above = max(below, int64(e.Below)), max(above, int64(e.Above))
	}
	if need := below + above + int64(w.LocalBytes); t.memory == nil || t.memory.bytes < need {
		const least = 64 << 10 // serves most kernels
		if t.memory, err = newMapping(max(need, least)); err != nil {
			return err
		}
	}
	t.control = (*spmd.Control)(unsafe.Add(t.memory.start, below))
	*t.control = spmd.Control{Groups: [2]int32{int32(w.Groups[0]), int32(w.Groups[1])}, Items: int32(w.Items[0])}
	copy(unsafe.Slice((*uint64)(unsafe.Add(unsafe.Pointer(t.control), spmd.ControlBytes)), len(w.Args)), w.Args)
	return nil
}

func (t *thread) runEntry(w *work, entry *simd.Entry, first, count int64) (ok bool, err error) {
	c := t.control
	row, group, item := w.place(first)
	lastRow, lastGroup, lastItem := w.place(first + count - 1)
	c.Group = [3]int32{int32(group), int32(row % int64(w.Groups[1])), int32(row / int64(w.Groups[1]))}
	c.Count = (lastRow-row)*int64(w.Groups[0]) + int64(lastGroup-group) + 1
	c.Begin, c.End = int32(item), int32(min(lastItem+w.unitItems, w.kernel.GroupSize[0]))

	if code := unsafe.Add(w.kernel.code, entry.Offset); w.kernel.Loops {
		callLong(code, unsafe.Pointer(c))
	} else {
		call(code, unsafe.Pointer(c)) // the size of a chunk bounds its time
	}
	if c.Status == spmd.Diverged {
		err = &plugin.Fault{Group: [3]int{int(c.Group[0]), int(c.Group[1]), int(c.Group[2])},
			Msg: "barrier not reached by all items of the group"}
	}
	ok = c.Status == spmd.Finished
	runtime.KeepAlive(t.memory)
	return ok, err
}
