package runtime_test

import (
	"fmt"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/emu"
	"github.com/sickle/sickle/internal/test/conformance"
)

// idleDevice drops its launches, which leaves what the host spends on them.
type idleDevice struct{ plugin.Device }

type idleStream struct{ plugin.Stream }

func (d idleDevice) NewStream() (plugin.Stream, error) {
	s, err := d.Device.NewStream()
	return idleStream{s}, err
}

func (idleStream) Launch(plugin.Kernel, *plugin.Launch) error { return nil }

func idleQueue(b testing.TB, inPlace bool) *sickle.Queue {
	driver := emu.New()
	likeGPU(driver.Info())
	driver.Info().InPlace = inPlace
	return queueOn(b, idleDevice{driver})
}

func BenchmarkLaunchWithoutDriver(b *testing.B) {
	conformance.NeedKernels(b)
	for _, inPlace := range []bool{false, true} {
		for _, others := range []int{0, 10_000} {
			b.Run(fmt.Sprintf("inPlace=%v/buffers=%d", inPlace, others), func(b *testing.B) {
				q := idleQueue(b, inPlace)
				x, y := make([]float32, 256), make([]float32, 256)
				conformance.Hold(b, x, y)
				for range others {
					conformance.Hold(b, make([]float32, 256))
				}
				b.ReportAllocs()
				for b.Loop() {
					saxpy(b, q, 2, x, y)
				}
			})
		}
	}
}

// BenchmarkLaunchOverRows follows 100,000 pointers a launch.
func BenchmarkLaunchOverRows(b *testing.B) {
	conformance.NeedKernels(b)
	const n, width = 100_000, 8
	all := make([]float32, n*width)
	inOrder := conformance.Table(n, func(i int) []float32 { return all[i*width:][:width] })
	scattered := conformance.Table(n, func(i int) []float32 { return inOrder[i*7919%n][:width-1] })
	for name, rows := range map[string][][]float32{"in order": inOrder, "scattered": scattered} {
		for _, held := range []bool{false, true} {
			b.Run(fmt.Sprintf("%s/held=%v", name, held), func(b *testing.B) {
				q := idleQueue(b, false)
				if held {
					conformance.Hold(b, rows)
				}
				for b.Loop() {
					must(b, q.For(n, func(i int) { rows[i][0]++ }))
				}
			})
		}
	}
}

func saxpy(b testing.TB, q *sickle.Queue, a float32, x, y []float32) {
	if err := q.For(len(y), func(i int) { y[i] += a * x[i] }); err != nil {
		b.Fatal(err)
	}
}

// BenchmarkBatchWithoutDriver times a launch that has new arguments, and needs all of the last one's results.
func BenchmarkBatchWithoutDriver(b *testing.B) {
	conformance.NeedKernels(b)
	q := idleQueue(b, false)
	x, y := make([]float32, 1024), make([]float32, 1024)
	conformance.Hold(b, x, y)
	b.ReportAllocs()
	must(b, q.Batch(func() error {
		for n := 0; b.Loop(); n++ {
			x, y = y, x
			if err := q.For(1+n%1024, func(i int) { y[i] += x[n%1024-i] }); err != nil {
				return err
			}
		}
		return nil
	}))
}
