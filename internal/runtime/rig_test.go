package runtime_test

import (
	"errors"
	goruntime "runtime"
	"testing"
	"time"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/emu"
	"github.com/sickle/sickle/internal/runtime"
	"github.com/sickle/sickle/internal/runtime/opaque"
	"github.com/sickle/sickle/internal/test/conformance"
)

var must = conformance.Must

// compiled reports whether the test has device code. Under plain go test,
// devices still copy and fill.
func compiled() bool { return len(plugin.Backends) > 0 }

func needKernels(t testing.TB) {
	if !compiled() {
		t.Skip("kernels need sickle test")
	}
}

// rig is an emulated device of a test's own, which must not leak.
type rig struct {
	*emu.Device
	device *runtime.Device
}

// likeGPU makes the runtime record events only when it needs them.
func likeGPU(info *plugin.Info) { info.Kind, info.FindsFaults, info.Checks = plugin.GPU, false, false }

func newRig(t testing.TB, changes ...func(*plugin.Info)) *rig {
	r := &rig{Device: emu.New()}
	for _, change := range changes {
		change(r.Info())
	}
	r.device = runtime.NewDevice("rig", r.Device, abi.Embedded())
	t.Cleanup(func() {
		r.SetHook(nil)
		// Timed events are released after a collection, and Done's goroutines in their own time.
		for deadline := time.Now().Add(5 * time.Second); !t.Failed(); goruntime.GC() {
			if r.device.Drop(); r.Live() == (emu.Live{}) {
				return
			}
			if time.Now().After(deadline) {
				t.Errorf("leaked %+v", r.Live())
			}
		}
	})
	return r
}

func (r *rig) newQueue() (*sickle.Queue, error) {
	q, err := r.device.NewQueue(runtime.Config{
		Profiling:  true,
		PanicError: func(p plugin.Panic) error { return &sickle.KernelError{Kernel: p.Kernel, Msg: p.Msg} },
	})
	return opaque.WrapQueue(q), err
}

func (r *rig) queue(t testing.TB) *sickle.Queue {
	q, err := r.newQueue()
	must(t, err)
	t.Cleanup(func() { q.Close() })
	return q
}

// stall holds up the device's work until the returned func is called.
func (r *rig) stall() (resume func()) {
	gate := make(chan struct{})
	r.SetHook(func(call string) error {
		if call == emu.Execute {
			<-gate
		}
		return nil
	})
	return func() { close(gate) }
}

func hold(t testing.TB, roots ...any) *sickle.Buffer {
	b, err := sickle.NewBuffer(roots...)
	must(t, err)
	t.Cleanup(func() { b.Discard() })
	return b
}

func wantIs(t testing.TB, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Errorf("got the error %v, want %v", err, target)
	}
}
