package runtime

import (
	"context"
	"errors"
	"fmt"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/variant"
)

// reserve has the device set a private frame of that size aside for every thread that it holds, and reports whether it could.
// Its driver keeps them all, however few items run, so they may take only half of what is free.
func (d *Device) reserve(ctx context.Context, frameBytes int64) (bool, error) {
	driver, reserves := d.driver.(plugin.Reserver)
	more := frameBytes - d.reservedFrameBytes.Load()
	if !reserves || more <= 0 {
		return true, nil
	}
	free, err := driver.FreeBytes()
	if err != nil {
		return false, d.Failed("find the free memory", err)
	} else if more*int64(d.info.Target.ResidentItems) > free/2 {
		return false, nil
	}
	if err = runUnless(ctx, func() error { return d.reserveNow(driver, frameBytes) }); errors.Is(err, plugin.ErrOutOfMemory) {
		return false, nil
	}
	return err == nil, err
}

// reserveNow does not leave it to the launch, which would fail if another process had taken the memory meanwhile.
func (d *Device) reserveNow(driver plugin.Reserver, frameBytes int64) error {
	const forSpills = 4 << 10 // which the driver's compiler adds to a frame
	if err := driver.Reserve(frameBytes + forSpills); err != nil {
		return d.Failed("set the items' heaps aside", err)
	}
	d.reservedFrameBytes.Store(frameBytes)
	return nil
}

// pickVariant moves the kernel's heaps to the launch's own memory if the device cannot spare them.
func (o *operation) pickVariant() error {
	d := o.queue.device
	if err := d.variants().Prepare(o.prepared, &o.call); err != nil || o.prepared.Variant.HeapFrameBytes == 0 {
		return err
	}
	if fits, err := d.reserve(o.ctx, o.prepared.Variant.HeapFrameBytes); fits || err != nil {
		return err
	}
	d.variants().MoveHeapsToGlobal(o.call.Kernel)
	return d.variants().Prepare(o.prepared, &o.call)
}

// allocOutput makes room for the output, and after it for the frames of as many groups as a share of the memory holds.
func (o *operation) allocOutput() (chunk, error) {
	const shareOfMemory = 16
	d := o.queue.device
	for frames := o.prepared.PlaceFrames(d.info.MemoryBytes / shareOfMemory); ; {
		c, err := d.allocUnless(o.ctx, plugin.DeviceMemory, variant.OutputBytes+frames)
		if frames == 0 || !errors.Is(err, plugin.ErrOutOfMemory) {
			return c, err
		}
		fewer := o.prepared.PlaceFrames(frames / 2)
		if fewer == frames {
			return c, fmt.Errorf("%w, for the HeapBytes of the items that must run at once", err)
		}
		frames = fewer
	}
}
