package runtime_test

import (
	"fmt"
	goruntime "runtime"
	"sync"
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

// queueOn is for a test with a driver of its own.
func queueOn(t testing.TB, driver plugin.Device) *sickle.Queue {
	return (&rig{device: runtime.NewDevice("rig", driver, abi.Embedded())}).queue(t)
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

// callCounter counts a rig's driver calls.
type callCounter struct {
	sync.Mutex
	calls map[string]int
}

func countCalls(r *rig) *callCounter {
	c := &callCounter{calls: map[string]int{}}
	r.SetHook(func(call string) error {
		c.Lock()
		defer c.Unlock()
		if call != emu.Execute {
			c.calls[call]++
		}
		return nil
	})
	return c
}

func (c *callCounter) String() string {
	c.Lock()
	defer c.Unlock()
	return fmt.Sprint(c.calls)
}
