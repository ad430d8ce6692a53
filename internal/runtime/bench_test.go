package runtime_test

import (
	"fmt"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/emu"
	"github.com/sickle/sickle/internal/runtime"
)

// idleDevice drops its launches, which leaves what the host spends on them.
type idleDevice struct{ plugin.Device }

type idleStream struct{ plugin.Stream }

func (d idleDevice) NewStream() (plugin.Stream, error) {
	s, err := d.Device.NewStream()
	return idleStream{s}, err
}

func (idleStream) Launch(plugin.Kernel, *plugin.Launch) error { return nil }

func BenchmarkLaunchWithoutDriver(b *testing.B) {
	needKernels(b)
	for _, inPlace := range []bool{false, true} {
		for _, others := range []int{0, 10_000} {
			b.Run(fmt.Sprintf("inPlace=%v/buffers=%d", inPlace, others), func(b *testing.B) {
				driver := emu.New()
				likeGPU(driver.Info())
				driver.Info().InPlace = inPlace
				q := (&rig{device: runtime.NewDevice("idle", idleDevice{driver}, abi.Embedded())}).queue(b)
				x, y := make([]float32, 256), make([]float32, 256)
				hold(b, x, y)
				for range others {
					hold(b, make([]float32, 256))
				}
				b.ReportAllocs()
				for b.Loop() {
					saxpy(b, q, 2, x, y)
				}
			})
		}
	}
}

func saxpy(b *testing.B, q *sickle.Queue, a float32, x, y []float32) {
	if err := q.For(len(y), func(i int) { y[i] += a * x[i] }); err != nil {
		b.Fatal(err)
	}
}
