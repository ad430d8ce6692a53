package cpu

import (
	"fmt"
	"math/bits"
	"runtime"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/target/simd"
)

// work is a launch, cut into numbered units. A unit is a vector of items if the
// kernel is divisible, and else a group.
type work struct {
	*plugin.Launch
	kernel *kernel
	entry  *simd.Entry
	pace   *pace

	// The entries in the kernel's contest, if this launch is fit for one.
	rivals     [simd.MaxEntries]uint8
	rivalCount int

	unitItems, groupUnits, rowUnits int
	units                           int64
}

func ceilDiv(x, y int) int { return (x + y - 1) / y }

// plan picks the entry that should finish first, and any that might beat it.
func (w *work) plan() error {
	k, l := w.kernel, w.Launch
	for dim, size := range k.GroupSize {
		ragged := k.Divisible && dim == 0 && ceilDiv(l.Items[0], size) == l.Groups[0]
		if l.Items[dim] != l.Groups[dim]*size && !ragged {
			return fmt.Errorf("%v items do not fill %v groups of %v", l.Items, l.Groups, k.GroupSize)
		}
	}
	// Wide vectors lose where rows are much shorter, or a few long items would leave threads idle.
	threads := 1
	if k.Loops && k.Count > 1 {
		threads = runtime.GOMAXPROCS(0)
	}
	var costs [simd.MaxEntries]float32
	var best uint8
	for i := range k.Count {
		w.cut(i)
		costs[i] = k.Entries[i].Cost * float32(ceilDiv(int(w.units), threads))
		if costs[i] < costs[best] {
			best = i
		}
	}
	for i := range k.Count {
		// Full rows only, since the winner serves every later launch.
		if costs[i] < doubt*costs[best] && l.Items[0] >= int(k.Entries[0].Lanes) {
			w.rivals[w.rivalCount] = i
			w.rivalCount++
		}
	}
	w.cut(w.rivals[0])
	if w.rivalCount < 2 || w.units < int64(contestUnits*threads) || TrustsEstimates {
		w.rivalCount = 0
		w.cut(best)
	} else {
		k.contest.enter()
	}
	w.entry = &k.Entries[best]
	return nil
}

// cut makes units for that entry, which the narrower ones can run too.
func (w *work) cut(entry uint8) {
	size := w.kernel.GroupSize[0]
	w.unitItems, w.groupUnits, w.rowUnits, w.pace = size, 1, w.Groups[0], &w.kernel.paces[entry]
	if w.kernel.Divisible {
		whole, shift := w.Groups[0]-1, bits.TrailingZeros32(uint32(w.kernel.Entries[entry].Lanes))
		w.unitItems = 1 << shift
		w.groupUnits = (size + w.unitItems - 1) >> shift
		w.rowUnits = whole*w.groupUnits + (w.Items[0]-whole*size+w.unitItems-1)>>shift
	}
	w.units = int64(w.rowUnits) * int64(w.Groups[1]) * int64(w.Groups[2])
}

// place finds a unit's row, its group in that row, and its first item in that group.
func (w *work) place(unit int64) (row int64, group, item int) {
	inRow := int(unit % int64(w.rowUnits))
	return unit / int64(w.rowUnits), inRow / w.groupUnits, inRow % w.groupUnits * w.unitItems
}
