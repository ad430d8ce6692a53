package runtime

import (
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/clock"
	"github.com/sickle/sickle/internal/runtime/diskcache"
	"github.com/sickle/sickle/internal/runtime/fusion"
	"github.com/sickle/sickle/internal/runtime/trace"
	"github.com/sickle/sickle/internal/runtime/variant"
)

// kernel is a variant on a device. The compiler bounds their number, so they
// stay loaded for as long as the program runs.
type kernel struct {
	*variant.Code
	ready atomic.Bool

	starting sync.Mutex
	attempt  atomic.Pointer[attempt] // the latest

	analysing sync.Once
	part      *fusion.Part // nil if it cannot be fused

	pace      pace
	loaded    plugin.Kernel
	constants chunk
	inPlace   []byte // the constants, for a device that works in place
}

// attempt is one try at building and loading a kernel.
type attempt struct {
	over chan struct{}
	err  error
}

// specialise picks the kernel for an operation whose regions have their addresses.
// That of a deferred launch may still be loading, side by side with others, when it returns.
func (o *operation) specialise() error {
	for before := math.MaxInt; ; {
		err := o.pickKernel()
		if err == nil {
			return nil
		}
		// Unless the launch names its groups' size, smaller ones will do.
		limit, isLimit := errors.AsType[plugin.GroupLimit](err)
		if !isLimit || o.call.Request.Kind == ir.ForGroups || int(limit) >= before {
			return err
		}
		before = int(limit)
		o.queue.device.variants().LimitGroups(o.call.Kernel, before)
	}
}

func (o *operation) pickKernel() error {
	q := o.queue
	err := o.pickVariant()
	ownTime := q.countCompiling(&o.call.Linking) + q.countCompiling(&o.prepared.Compiling)
	if err != nil {
		return err
	}
	k := kernelOf(o.prepared.Variant)
	o.kernel = k
	o.planGrids()
	if o.deferred && (o.mustWait() || o.pacer.next > 0) {
		o.deferred = false
		q.submitDeferred()
	}
	if !k.ready.Load() {
		// These are copied, since o may be used again before the driver is done.
		span, waits := o.span(), !o.deferred || q.device.info.LimitsKernels
		err := runUnless(o.ctx, func() error {
			if err := k.startLoading(q, span, ownTime); err != nil || !waits {
				return err
			}
			return k.await()
		})
		if err != nil {
			return err
		}
	}
	o.buffers.Constants = k.constants.addr
	return nil
}

// countCompiling moves time that the compiler has spent to the queue's count, and returns it.
func (q *Queue) countCompiling(spent *time.Duration) (moved time.Duration) {
	moved, *spent = *spent, 0
	if moved > 0 {
		q.compileTime.Add(int64(moved))
	}
	return moved
}

func kernelOf(v *variant.Code) *kernel {
	if v.Handle.Load() == nil {
		v.Handle.CompareAndSwap(nil, &kernel{Code: v})
	}
	return v.Handle.Load().(*kernel)
}

// startLoading places the constants, which may wait for the device, and starts an attempt unless one is under way.
func (k *kernel) startLoading(q *Queue, span trace.Span, ownTime time.Duration) error {
	k.starting.Lock()
	defer k.starting.Unlock()
	if a := k.attempt.Load(); a != nil && !a.failed() {
		return nil
	} else if a == nil {
		if err := k.placeConstants(q.device); err != nil {
			k.constants.free()
			k.constants = chunk{}
			return err
		}
		mu.Lock()
		q.device.kernels = append(q.device.kernels, k)
		mu.Unlock()
	}
	a := &attempt{over: make(chan struct{})}
	k.attempt.Store(a)
	go func() {
		defer close(a.over)
		start := clock.Now()
		if k.loaded, a.err = q.device.build(k.Code); a.err == nil {
			k.Loaded(k.loaded)
			q.noteCompile(span, ownTime, start)
			k.ready.Store(true)
		}
	}()
	return nil
}

func (a *attempt) failed() bool {
	select {
	case <-a.over:
		return a.err != nil
	default:
		return false
	}
}

// await returns the result of the latest attempt, which needs no lock of the runtime's to end.
func (k *kernel) await() error {
	if k.ready.Load() {
		return nil
	}
	a := k.attempt.Load()
	<-a.over
	return a.err
}

func (k *kernel) placeConstants(d *Device) (err error) {
	if len(k.Constants) == 0 {
		return nil
	}
	if d.info.InPlace {
		k.inPlace = alignedBytes(int64(len(k.Constants)))
		copy(k.inPlace, k.Constants)
		k.constants.addr = addressOf(&k.inPlace[0])
		return nil
	}
	if k.constants, err = d.alloc(plugin.DeviceMemory, int64(len(k.Constants))); err != nil {
		return err
	}
	return d.copyNow(k.Constants, k.constants.addr, true)
}

// build loads a variant, through the disk cache if the driver has work to save.
func (d *Device) build(v *variant.Code) (plugin.Kernel, error) {
	module, err := v.Module()
	if err != nil {
		return nil, err
	}
	cache := diskcache.Default()
	key := diskcache.KeyOf([]byte(d.info.Driver), []byte(d.info.Name), []byte(d.info.Target.Name), module)
	if binary, ok := cache.Get(key); ok {
		if k, err := d.driver.Load(binary, v.Signature); err == nil {
			return k, nil
		}
	}
	binary, err := d.driver.Build(module)
	if err != nil {
		return nil, d.Failed("build "+v.Name, err)
	}
	k, err := d.driver.Load(binary, v.Signature)
	if err != nil {
		return nil, d.Failed("load "+v.Name, err)
	}
	if !slices.Equal(binary, module) {
		cache.Put(key, binary)
	}
	return k, nil
}
