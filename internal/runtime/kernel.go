package runtime

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/diskcache"
	"github.com/sickle/sickle/internal/runtime/variant"
)

// kernel is a variant on a device. The compiler bounds their number, so they
// stay loaded for as long as the program runs.
type kernel struct {
	*variant.Code
	ready   atomic.Bool
	loading sync.Mutex

	loaded    plugin.Kernel
	constants chunk
	inPlace   []byte // the constants, for a device that works in place
}

// specialise picks the kernel for an operation whose regions have their addresses.
func (o *operation) specialise() error {
	q, start := o.queue, traceTime()
	if err := q.device.variants().Prepare(&o.prepared, &o.call); err != nil {
		return err
	}
	v := o.prepared.Variant
	if v.Handle.Load() == nil {
		v.Handle.CompareAndSwap(nil, &kernel{Code: v})
	}
	k := v.Handle.Load().(*kernel)
	if !k.ready.Load() {
		name := o.call.Request.Name // since o may be used again before the driver is done
		if err := runUnless(o.ctx, func() error { return k.load(q, name, start) }); err != nil {
			return err
		}
	}
	o.kernel, o.buffers.Constants = k, k.constants.addr
	return nil
}

// load may be tried again after a failure.
func (k *kernel) load(q *Queue, name string, start time.Time) (err error) {
	k.loading.Lock()
	defer k.loading.Unlock()
	if k.ready.Load() {
		return nil
	}
	d := q.device
	if err = k.placeConstants(d); err == nil {
		k.loaded, err = d.build(k.Code)
	}
	if err == nil {
		k.Loaded(k.loaded)
	}
	if err != nil {
		k.constants.free()
		k.constants = chunk{}
		return err
	}
	mu.Lock()
	d.kernels = append(d.kernels, k)
	mu.Unlock()
	k.ready.Store(true)
	q.compiles.Add(1)
	q.traceCompile(k, name, start)
	return nil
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
	cache := diskcache.Default()
	key := diskcache.KeyOf([]byte(d.info.Driver), []byte(d.info.Name), []byte(d.info.Target.Name), v.Module)
	if binary, ok := cache.Get(key); ok {
		if k, err := d.driver.Load(binary, v.Signature); err == nil {
			return k, nil
		}
	}
	binary, err := d.driver.Build(v.Module)
	if err != nil {
		return nil, d.Failed("build "+v.Name, err)
	}
	k, err := d.driver.Load(binary, v.Signature)
	if err != nil {
		return nil, d.Failed("load "+v.Name, err)
	}
	if !slices.Equal(binary, v.Module) {
		cache.Put(key, binary)
	}
	return k, nil
}
