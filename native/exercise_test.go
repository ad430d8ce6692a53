package native_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
	"github.com/sickle/sickle/internal/test/testenv"
	"github.com/sickle/sickle/native"
)

var one = sickle.Size(1)

// exercise runs the kernels of testdata, whatever their language.
func exercise(t *testing.T, q *sickle.Queue, load func() *native.Module) {
	m := load()
	for name, test := range map[string]func(*testing.T, *sickle.Queue, *native.Module){
		"saxpy": testSaxpy, "buffers": testBuffers, "values": testValues, "local": testLocal, "offset": testOffset, "handles": testHandles,
	} {
		t.Run(name, func(t *testing.T) { test(t, q, m) })
	}
	t.Run("memory", func(t *testing.T) { testDoAndWrapMemory(t, q) })
	t.Run("close", func(t *testing.T) { testCloseWaits(t, q, load()) })
}

func saxpy(q *sickle.Queue, k *native.Kernel, a float32, x, y []float32, opts ...sickle.LaunchOption) error {
	args := []native.Arg{native.Value(int32(len(y))), native.Value(a), native.In(x), native.InOut(y)}
	return k.Launch(q, sickle.Size((len(y)+63)/64), sickle.Size(64), args, opts...)
}

func ramp(n int, scale float32) []float32 {
	return conformance.Table(n, func(i int) float32 { return scale * float32(i) })
}

func testSaxpy(t *testing.T, q *sickle.Queue, m *native.Module) {
	names := slices.DeleteFunc(must(m.Kernels()), func(name string) bool { return name == "place_with_offset" })
	conformance.Equal(t, names, []string{"churn", "evaluate", "place", "reverse", "saxpy"})
	_, err := m.Kernel("daxpy")
	testenv.ErrorSays(t, err, `"saxpy"`)

	k := must(m.Kernel("saxpy"))
	conformance.Equal(t, k.Info(), native.KernelInfo{Name: "saxpy", Args: 4})
	for _, n := range []int{0, 100, 100_000} {
		y := ramp(n, 1)
		conformance.Must(t, saxpy(q, k, 2, ramp(n, 3), y))
		if !slices.Equal(y, ramp(n, 7)) {
			t.Errorf("wrong results for %d elements", n)
		}
	}
	testenv.ErrorSays(t, k.Launch(q, one, one, nil), "takes 4 arguments, not 0")

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := saxpy(q, k, 2, ramp(1, 1), ramp(1, 1), sickle.Context(cancelled)); !errors.Is(err, context.Canceled) {
		t.Errorf("with a cancelled context: %v", err)
	}
}

// testBuffers has queues take turns on one buffer, and share one kernel.
func testBuffers(t *testing.T, q *sickle.Queue, m *native.Module) {
	const n, queues, rounds = 500, 4, 10
	k, x, y := must(m.Kernel("saxpy")), ramp(n, 1), make([]float32, n)
	b := must(sickle.NewBuffer(x, y))
	var wg sync.WaitGroup
	var sent [queues]int64
	for i := range queues {
		own := open(t, q.Device().ID())
		wg.Go(func() {
			for range rounds {
				if err := saxpy(own, k, float32(i), x, y); err != nil {
					t.Error(err)
				}
			}
			sent[i] = own.Stats().BytesToDevice
		})
	}
	wg.Wait()
	conformance.Must(t, b.Close())
	conformance.Equal(t, y, ramp(n, rounds*(0+1+2+3)))
	conformance.Equal(t, sent[0]+sent[1]+sent[2]+sent[3], 2*4*n)
}

func testValues(t *testing.T, q *sickle.Queue, m *native.Module) {
	type polynomial struct {
		scale int64
		terms [5]int32
	}
	out := make([]int64, 5)
	args := []native.Arg{native.Value(int8(-3)), native.Value(polynomial{1 << 40, [5]int32{0, 1, 2, 3, -1}}), native.Out(out), native.In[int32](nil)}
	conformance.Must(t, must(m.Kernel("evaluate")).Launch(q, one, sickle.Size(5), args))
	args[0] = native.Value(-3)
	testenv.ErrorSays(t, must(m.Kernel("evaluate")).Launch(q, one, sickle.Size(5), args), "argument 0")
	conformance.Equal(t, out, []int64{-3, 1<<40 - 3, 2<<40 - 3, 3<<40 - 3, -1<<40 - 3})
}

func testLocal(t *testing.T, q *sickle.Queue, m *native.Module) {
	k := must(m.Kernel("reverse"))
	conformance.Equal(t, k.Info(), native.KernelInfo{Name: "reverse", Args: 3, GroupSize: sickle.Dim{X: 64, Y: 1, Z: 1}, LocalBytes: 400})
	launch := func(size, elements int, data []int64) error {
		return k.Launch(q, sickle.Size(2), sickle.Size(size), []native.Arg{native.InOut(data), native.Local[byte](3), native.Local[int64](elements)})
	}
	limit := q.Device().Info().LocalBytes
	for _, elements := range []int{64, (limit - 1024) / 8} {
		data := conformance.Table(128, func(i int) int64 { return int64(i) })
		conformance.Must(t, launch(64, elements, data))
		conformance.Equal(t, data, conformance.Table(128, func(i int) int64 { return int64(i^63) + 2 }))
	}
	testenv.ErrorSays(t, launch(32, 64, make([]int64, 128)), "requires groups of size [64 1 1], not [32 1 1]")
	testenv.ErrorSays(t, launch(64, limit/8, make([]int64, 128)), "LocalBytes")
}

func testOffset(t *testing.T, q *sickle.Queue, m *native.Module) {
	for _, offset := range [][2]int{{7, 20}, {0, 0}} {
		out := make([]int32, 6*4)
		conformance.Must(t, must(m.Kernel("place")).Launch(q, sickle.Size(2, 2), sickle.Size(3, 2), []native.Arg{native.Out(out)}, sickle.Offset(offset[0], offset[1])))
		conformance.Equal(t, out, conformance.Table(len(out), func(i int) int32 { return int32(i%6 + offset[0] + 1000*(i/6+offset[1])) }))
	}
}

// testHandles wraps our own handles, as if another library had made them.
func testHandles(t *testing.T, q *sickle.Queue, m *native.Module) {
	wrapped := must(native.WrapModule(q.Device(), must(m.Handle()), false))
	testSaxpy(t, q, wrapped)
	conformance.Must(t, wrapped.Close())

	k := must(native.WrapKernel(q.Device(), must(m.Kernel("saxpy")).Handle(), false))
	testSaxpyOnce := func(k *native.Kernel) {
		y := ramp(9, 1)
		conformance.Must(t, saxpy(q, k, 1, y, y))
		conformance.Equal(t, y, ramp(9, 2))
	}
	conformance.Equal(t, k.Info(), native.KernelInfo{Name: "saxpy", Args: 4})
	testSaxpyOnce(k)
	conformance.Must(t, k.Module().Close())
	testSaxpyOnce(must(m.Kernel("saxpy")))
}

func testDoAndWrapMemory(t *testing.T, q *sickle.Queue) {
	own := must(sickle.Alloc[float32](q, sickle.DeviceMemory, 100))
	conformance.Must(t, sickle.Copy(q, own, ramp(100, 1)))
	var h native.Handles
	conformance.Must(t, native.Do(q, func(lent native.Handles) error { h = lent; return nil }, native.In(own[3:]), native.In(own[:0]), native.In(own)))
	if h.Stream == 0 || h.Pointers[0] != h.Pointers[2]+12 || h.Pointers[1] != 0 {
		t.Fatalf("got %+v", h)
	}
	released, got := make(chan struct{}), make([]float32, 50)
	wrapped := must(native.WrapMemory[float32](q.Device(), h.Pointers[0], 50, func() { close(released) }))
	conformance.Must(t, sickle.Copy(q, got, wrapped))
	conformance.Equal(t, got, ramp(100, 1)[3:53])
	conformance.Must(t, errors.Join(sickle.Fill(q, wrapped, 1), sickle.Free(q, wrapped), q.Wait()))
	<-released
	conformance.Must(t, errors.Join(sickle.Copy(q, got[:2], own[2:4]), sickle.Free(q, own)))
	conformance.Equal(t, got[:2], []float32{2, 1})
}

func testCloseWaits(t *testing.T, q *sickle.Queue, m *native.Module) {
	const rounds = 3_000_000
	k, x := must(m.Kernel("churn")), []uint32{5}
	b := must(sickle.NewBuffer(x))
	args := []native.Arg{native.InOut(x), native.Value(int32(rounds))}
	conformance.Must(t, errors.Join(k.Launch(q, one, one, args), m.Close(), b.Close()))
	want := uint32(5)
	for range rounds {
		want = want*want + 1
	}
	conformance.Equal(t, x[0], want)
	testenv.ErrorSays(t, k.Launch(q, one, one, args), "closed")
}
