package cpu

import (
	"fmt"
	"runtime"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/target/amd64"
	"github.com/sickle/sickle/internal/target/amd64/spmd"
)

// work is a launch, cut into numbered units. A unit is a vector of items if the
// kernel is divisible, and else a group.
type work struct {
	*plugin.Launch
	kernel *kernel
	entry  *amd64.Entry
	pace   *pace

	unitItems, groupUnits, rowUnits int
	units                           int64
}

func ceilDiv(x, y int) int { return (x + y - 1) / y }

// newWork picks the entry that should finish first.
func newWork(k *kernel, l *plugin.Launch) (best work, err error) {
	for dim, size := range k.GroupSize {
		if l.Items[dim] != l.Groups[dim]*size && !(k.Divisible && dim == 0 && ceilDiv(l.Items[0], size) == l.Groups[0]) {
			return work{}, fmt.Errorf("%v items do not fill %v groups of %v", l.Items, l.Groups, k.GroupSize)
		}
	}
	// Wide vectors lose where rows are much shorter, or a few long items would leave threads idle.
	threads := 1
	if k.Loops && k.Count > 1 {
		threads = runtime.GOMAXPROCS(0)
	}
	var least float32
	for i := range k.Count {
		w := work{Launch: l, kernel: k, entry: &k.Entries[i], pace: &k.paces[i]}
		w.cut()
		if cost := w.entry.Cost * float32(ceilDiv(int(w.units), threads)); i == 0 || cost < least {
			best, least = w, cost
		}
	}
	return best, nil
}

func (w *work) cut() {
	size := w.kernel.GroupSize[0]
	w.unitItems, w.groupUnits, w.rowUnits = size, 1, w.Groups[0]
	if w.kernel.Divisible {
		whole := w.Groups[0] - 1
		w.unitItems = int(w.entry.Lanes)
		w.groupUnits = ceilDiv(size, w.unitItems)
		w.rowUnits = whole*w.groupUnits + ceilDiv(w.Items[0]-whole*size, w.unitItems)
	}
	w.units = int64(w.rowUnits) * int64(w.Groups[1]) * int64(w.Groups[2])
}

// place finds a unit's row, its group in that row, and its first item in that group.
func (w *work) place(unit int64) (row int64, group, item int) {
	inRow := int(unit % int64(w.rowUnits))
	return unit / int64(w.rowUnits), inRow / w.groupUnits, inRow % w.groupUnits * w.unitItems
}

// thread is the memory that one goroutine gives to kernels.
type thread struct {
	memory  []byte
	control *spmd.Control // in memory, for the current work
}

func (t *thread) prepare(w *work) {
	const align = 64
	below := int(w.entry.Below)
	if need := align + below + int(w.entry.Above) + w.LocalBytes; len(t.memory) < need {
		t.memory = make([]byte, need)
	}
	at := below + int(-uintptr(unsafe.Pointer(&t.memory[0]))%align)
	t.control = (*spmd.Control)(unsafe.Pointer(&t.memory[at]))
	*t.control = spmd.Control{Groups: [2]int32{int32(w.Groups[0]), int32(w.Groups[1])}, Items: int32(w.Items[0])}
	copy(unsafe.Slice((*uint64)(unsafe.Add(unsafe.Pointer(t.control), spmd.ControlBytes)), len(w.Args)), w.Args)
}

// run runs some units of the prepared work. It reports whether the launch should go on.
func (t *thread) run(w *work, first, count int64) (ok bool, err error) {
	c := t.control
	row, group, item := w.place(first)
	lastRow, lastGroup, lastItem := w.place(first + count - 1)
	c.Group = [3]int32{int32(group), int32(row % int64(w.Groups[1])), int32(row / int64(w.Groups[1]))}
	c.Count = (lastRow-row)*int64(w.Groups[0]) + int64(lastGroup-group) + 1
	c.Begin, c.End = int32(item), int32(min(lastItem+w.unitItems, w.kernel.GroupSize[0]))

	if entry := unsafe.Add(w.kernel.code, w.entry.Offset); w.kernel.Loops {
		callLong(entry, unsafe.Pointer(c))
	} else {
		call(entry, unsafe.Pointer(c)) // the size of a chunk bounds its time
	}
	if c.Status == spmd.Diverged {
		err = &plugin.Fault{Group: [3]int{int(c.Group[0]), int(c.Group[1]), int(c.Group[2])},
			Msg: "the items of a group did not all reach the same barrier"}
	}
	return c.Status == spmd.Finished, err
}

func (w *work) cancelled() bool {
	select {
	case <-w.Cancel:
		return true
	default:
		return false
	}
}
