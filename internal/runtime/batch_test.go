package runtime_test

import (
	"cmp"
	"errors"
	"fmt"
	goruntime "runtime"
	"slices"
	"strings"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/emu"
	"github.com/sickle/sickle/internal/runtime/opaque"
	"github.com/sickle/sickle/internal/test/conformance"
	"github.com/sickle/sickle/internal/test/testenv"
)

var errInjected = errors.New("injected")

// fussyDevice cannot load, or else launch, the kernels with a word in their names.
type fussyDevice struct {
	plugin.Device
	word  string
	loads bool
}

type fussyStream struct{ plugin.Stream }

type doomedKernel struct{ plugin.Kernel }

func (d fussyDevice) Load(binary []byte, sig plugin.Signature) (plugin.Kernel, error) {
	k, err := d.Device.Load(binary, sig)
	switch {
	case err != nil || !strings.Contains(sig.Name, d.word):
		return k, err
	case d.loads:
		return doomedKernel{k}, nil
	}
	return nil, errors.Join(errInjected, k.Close())
}

func (d fussyDevice) NewStream() (plugin.Stream, error) {
	s, err := d.Device.NewStream()
	return fussyStream{s}, err
}

func (s fussyStream) Launch(k plugin.Kernel, l *plugin.Launch) error {
	if _, doomed := k.(doomedKernel); doomed {
		return errInjected
	}
	return s.Stream.Launch(k, l)
}

func doomed(q *sickle.Queue, x []int32) error { return q.For(len(x), func(i int) { x[i] = -1 }) }

func TestBatchGoesOnPastAKernelThatCannotRun(t *testing.T) {
	conformance.NeedKernels(t)
	for _, loads := range []bool{false, true} {
		driver := emu.New()
		likeGPU(driver.Info())
		q := queueOn(t, fussyDevice{driver, "doomed", loads})
		x := make([]int32, 8)
		b := conformance.Hold(t, x)
		launches := func() error {
			add := func(k int32) error { return q.For(len(x), func(i int) { x[i] += k }) }
			return cmp.Or(add(1), add(2), doomed(q, x), add(4))
		}
		alone := launches()
		testenv.ErrorIs(t, alone, errInjected)
		for round := range int32(4) { // the later ones are fused
			conformance.Equal(t, fmt.Sprint(q.Batch(launches)), fmt.Sprint(alone))
			must(t, q.Wait())
			must(t, b.View(func() { conformance.Equal(t, x, slices.Repeat([]int32{7 * (round + 2)}, len(x))) }))
		}
	}
}

func TestDeviceIsLostInABatch(t *testing.T) {
	conformance.NeedKernels(t)
	r := newRig(t, likeGPU)
	q, done, x := r.queue(t), make([]int32, 8), make([]int32, 8)
	b := conformance.Hold(t, done, x)
	increment := func(s []int32) error { return q.For(len(s), func(i int) { s[i]++ }) }
	testenv.ErrorIs(t, q.Batch(func() error {
		must(t, cmp.Or(increment(done), b.View(func() {}, done), increment(x)))
		r.Lose()
		return increment(x)
	}), sickle.ErrDeviceLost)
	testenv.ErrorIs(t, q.Wait(), sickle.ErrDeviceLost)
	testenv.ErrorIs(t, b.Close(), sickle.ErrDeviceLost)
	conformance.Equal(t, done[7], 1)
}

func TestLongBatchKeepsNothingPerLaunch(t *testing.T) {
	conformance.NeedKernels(t)
	q, x, y := idleQueue(t, false), make([]float32, 64), make([]float32, 64)
	conformance.Hold(t, x, y)
	heapAfter := func(launches int) int64 {
		for k := range launches {
			saxpy(t, q, float32(k), x[:1+k/3%64], y[:1+k/3%64])
		}
		var stats goruntime.MemStats
		goruntime.GC()
		goruntime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	must(t, q.Batch(func() error {
		const launches = 100_000
		if before := heapAfter(launches / 10); heapAfter(launches)-before > 16*launches {
			t.Error("the heap grows with the batch")
		}
		return nil
	}))
}

func TestAllocInPlaceWaitsForWhatABatchHasFreed(t *testing.T) {
	conformance.NeedKernels(t)
	q := idleQueue(t, true)
	const bytes = 1 << 19
	opaque.Queue(q).Device().Info().MemoryBytes = bytes * 3 / 2
	must(t, q.Batch(func() error {
		for range 20 {
			s, err := sickle.Alloc[float32](q, sickle.DeviceMemory, bytes/4)
			must(t, err)
			saxpy(t, q, 2, s, s)
			must(t, sickle.Free(q, s))
		}
		return nil
	}))
}
