package runtime

import (
	"errors"
	"fmt"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/variant"
)

// mayReserve reports whether the device can spare a private frame of that size for every thread that it holds.
// Its driver would keep them all, however few items run, so they may take only half of what is free.
func (d *Device) mayReserve(frameBytes int64) (bool, error) {
	driver, reserves := d.driver.(plugin.Reserver)
	more := frameBytes - d.reservedFrameBytes.Load()
	if !reserves || more <= 0 {
		return true, nil
	}
	free, err := driver.FreeBytes()
	if err != nil {
		return false, d.Failed("find the free memory", err)
	}
	if more*int64(d.info.Target.ResidentItems) > free/2 {
		return false, nil
	}
	d.reservedFrameBytes.Store(frameBytes)
	return true, nil
}

// pickVariant moves the kernel's heaps to the launch's own memory if the device cannot spare them.
func (o *operation) pickVariant() error {
	d := o.queue.device
	if err := d.variants().Prepare(o.prepared, &o.call); err != nil || o.prepared.Variant.HeapFrameBytes == 0 {
		return err
	}
	if fits, err := d.mayReserve(o.prepared.Variant.HeapFrameBytes); fits || err != nil {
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
