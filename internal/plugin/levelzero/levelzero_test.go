package levelzero

import (
	"errors"
	"testing"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/target"
	"github.com/sickle/sickle/internal/test/drivertest"
	"github.com/sickle/sickle/internal/test/headertest"
	"github.com/sickle/sickle/internal/test/plugintest"
	"github.com/sickle/sickle/internal/test/testenv"
)

func TestHeader(t *testing.T) {
	headertest.Compare(t, "header.go", "#include <level_zero/ze_api.h>", "ZE_")
}

func TestDriver(t *testing.T) {
	drivertest.Slow(t)
	drivertest.Under(t, "level_zero", func(t *testing.T) {
		plugintest.Run(t, drivertest.Open(t, Backend))
		drivertest.NilDereferencePanics(t)
	})
}

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

// TestEventReuse releases events that another stream still waits for. The driver refuses to reset one of those.
func TestEventReuse(t *testing.T) {
	drivertest.Under(t, "level_zero", func(t *testing.T) {
		d := drivertest.Open(t, Backend)
		streams := []plugin.Stream{must(d.NewStream()), must(d.NewStream())}
		memory := must(d.Alloc(plugin.HostMemory, 100<<20)) // past the device's ordinary limit
		seen := map[plugin.Event]bool{}
		for round := range 50 * eventsPerPool {
			from, to := streams[round%2], streams[1-round%2]
			if err := from.Fill(memory.Addr, []byte{byte(round)}, 4096); err != nil {
				t.Fatal(err)
			}
			e := must(from.Record(false))
			seen[e] = true
			err := to.After(e)
			if round%100 == 99 && err == nil {
				err = e.Wait()
			}
			if err != nil {
				t.Fatal(err)
			}
			e.Release()
		}
		for _, s := range streams {
			if err := s.Close(); err != nil {
				t.Error(err)
			}
		}
		if got := *(*byte)(memory.Host); got != (50*eventsPerPool-1)%256 || len(seen) > 10*eventsPerPool {
			t.Errorf("the last fill left %d, and %d events were made", got, len(seen))
		}
	})
}

// A barrier with an event to wait for does not order the commands on either side of it.
func TestOrderAcrossAfter(t *testing.T) {
	drivertest.Under(t, "level_zero", func(t *testing.T) {
		d := drivertest.Open(t, Backend)
		s, memory := must(d.NewStream()), must(d.Alloc(plugin.HostMemory, 1))
		other := must(must(d.NewStream()).Record(false))
		err := errors.Join(s.Fill(memory.Addr, []byte{1}, 1), s.After(other), s.Fill(memory.Addr, []byte{2}, 1), s.Close())
		if got := *(*byte)(memory.Host); err != nil || got != 2 {
			t.Errorf("the fills left %d and the error %v, want 2", got, err)
		}
	})
}

func TestSharedMemoryOfADiscreteGPU(t *testing.T) {
	drivertest.Under(t, "level_zero", func(t *testing.T) {
		t.Setenv("ZE_TEST_DISCRETE", "1")
		d := drivertest.Open(t, Backend)
		s, memory := must(d.NewStream()), must(d.Alloc(plugin.SharedMemory, 1))
		if err := errors.Join(s.Fill(memory.Addr, []byte{7}, 1), s.Close()); err != nil || *(*byte)(memory.Host) != 7 {
			t.Errorf("the fill left %d and the error %v, want 7", *(*byte)(memory.Host), err)
		}
		if err := d.Free(memory); err != nil {
			t.Error(err)
		}
	})
}

func TestErrors(t *testing.T) {
	drivertest.Under(t, "level_zero", func(t *testing.T) {
		_, err := drivertest.Open(t, Backend).Build([]byte("no module"))
		testenv.ErrorSays(t, err, "OpenCL refused")
		t.Setenv("ZE_TEST_VERSION", "0x10000")
		_, err = Backend.Open()
		testenv.ErrorSays(t, err, "Level Zero 1.0")
	})
}

func TestFailedFree(t *testing.T) {
	drivertest.Under(t, "level_zero", func(t *testing.T) {
		drivertest.FailedFreeKeepsMemory(t, drivertest.Open(t, Backend), plugin.DeviceMemory, &ze.memFree)
	})
}

// The driver refuses to free any memory under a kernel, and long fills keep this one waiting.
func TestMemoryOutlivesKernelsThatCouldReachIt(t *testing.T) {
	drivertest.Under(t, "level_zero", func(t *testing.T) {
		d := drivertest.Open(t, Backend)
		s, large, unused := must(d.NewStream()), must(d.Alloc(plugin.HostMemory, 32<<20)), must(d.Alloc(plugin.DeviceMemory, 1))
		f := ir.NewFunc("idle")
		f.Stage, f.Kernel = ir.Lowered, &ir.Kernel{GroupSize: [3]int{1, 1, 1}}
		f.Entry().Return()
		binary := must(d.Build(must(d.Info().Target.Generate(f, nil))))
		k := must(d.Load(binary, plugin.Signature{Name: target.Entry(f), GroupSize: f.Kernel.GroupSize}))
		err := errors.Join(s.Fill(large.Addr, []byte{1}, large.Bytes), s.Launch(k, &plugin.Launch{Groups: [3]int{1, 1, 1}}),
			d.Free(unused))
		testenv.Must(t, err)

		// With no event to wait for, it must not free at all.
		testenv.Must(t, s.Launch(k, &plugin.Launch{Groups: [3]int{1, 1, 1}}))
		drivertest.FailedFreeKeepsMemory(t, d, plugin.DeviceMemory, &ze.appendBarrier)
		testenv.Must(t, s.Close())
	})
}
