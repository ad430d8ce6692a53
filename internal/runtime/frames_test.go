package runtime_test

import (
	"testing"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime"
	"github.com/sickle/sickle/internal/test/conformance"
)

// crowded is a device of which others hold all but some bytes. It notes its largest allocation.
type crowded struct {
	plugin.Device
	free, seemsFree, largest int64
}

func (d *crowded) FreeBytes() (int64, error) { return d.seemsFree, nil }

func (d *crowded) Reserve(frameBytes int64) error {
	if frameBytes*int64(d.Info().Target.ResidentItems) > d.free {
		return plugin.ErrOutOfMemory
	}
	return nil
}

func (d *crowded) Alloc(kind plugin.MemoryKind, bytes int64) (plugin.Memory, error) {
	if kind == plugin.DeviceMemory && bytes > d.free {
		return plugin.Memory{}, plugin.ErrOutOfMemory
	}
	d.largest = max(d.largest, bytes)
	return d.Device.Alloc(kind, bytes)
}

func TestHeapsTakeTurnsOnACrowdedDevice(t *testing.T) {
	conformance.NeedKernels(t)
	const items, heapsOfAGroup = 1000, 64 * 64 << 10
	var steps func(n int) int
	steps = func(n int) int {
		if n == 0 {
			return 1
		}
		return n - steps(n/2)
	}
	largestAllocation := func(free, seemsFree int64) int64 {
		r := newRig(t, likeGPU)
		d := &crowded{Device: r.Device, free: free, seemsFree: seemsFree}
		r.device = runtime.NewDevice("rig", d, abi.Embedded())
		out := make([]int, items)
		must(t, r.queue(t).For(items, func(i int) { out[i] = steps(i) }))
		conformance.Equal(t, out, conformance.Table(items, steps))
		return d.largest
	}
	const plenty, little = 1 << 40, 40 << 20
	roomy := largestAllocation(plenty, plenty)
	for _, seemsFree := range []int64{little, plenty} { // another process may be quicker
		if largest := largestAllocation(little, seemsFree); largest < roomy+heapsOfAGroup/2 {
			t.Errorf("only a crowded device should allocate the heaps, but it allocates %d bytes and a roomy one %d", largest, roomy)
		}
	}
}
