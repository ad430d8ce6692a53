package levelzero

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
	"github.com/sickle/sickle/internal/plugin/sys/pages"
)

const alignment = 256

type device struct {
	driver     *driver
	handle     uintptr
	properties deviceProperties
	info       plugin.Info
	queueGroup int
	options    string // for building our kernels

	start   func() error // sets context, once
	context uintptr
	events  eventPool
	kernelsInFlight
}

func newDevice(owner *driver, handle uintptr) *device {
	d := &device{driver: owner, handle: handle}
	d.events.device = d
	d.start = sync.OnceValue(func() error {
		return call(ze.contextCreate, owner.handle,
			uintptr(unsafe.Pointer(&contextDesc{stype: structureTypeContextDesc})), uintptr(unsafe.Pointer(&d.context)))
	})
	return d
}

func (d *device) Info() *plugin.Info { return &d.info }

func (d *device) Alloc(kind plugin.MemoryKind, bytes int64) (plugin.Memory, error) {
	if kind != plugin.HostMemory && bytes > d.info.MemoryBytes {
		return plugin.Memory{}, fmt.Errorf("level_zero: %d bytes asked for, of %d: %w",
			bytes, d.info.MemoryBytes, plugin.ErrOutOfMemory)
	}
	m := plugin.Memory{Kind: kind, Bytes: max(bytes, 1)}
	addr, err := d.allocate(kind, uintptr(m.Bytes))
	if err != nil {
		return plugin.Memory{}, err
	}
	m.Addr = uint64(addr)
	// A kernel takes addresses as integers, so the driver cannot tell which memory it uses.
	err = quick(ze.makeMemoryResident, d.context, d.handle, addr, uintptr(m.Bytes))
	if kind != plugin.DeviceMemory {
		m.Host = dynlib.Pointer(addr)
	} else if err == nil {
		m.Host, err = pages.Reserve(m.Bytes)
	}
	if err != nil {
		return plugin.Memory{}, errors.Join(err, d.free(addr))
	}
	return m, nil
}

func (d *device) allocate(kind plugin.MemoryKind, bytes uintptr) (addr uintptr, err error) {
	if err := d.start(); err != nil {
		return 0, err
	}
	if kind == plugin.SharedMemory && !d.info.Integrated {
		// The driver would move its pages in a handler of SIGSEGV, on a stack that is too small in Go.
		kind = plugin.HostMemory
	}
	var large *relaxedAllocationLimitsExpDesc
	if uint64(bytes) > d.properties.maxMemAllocSize && d.driver.has(relaxedLimitsExtension) {
		large = &relaxedAllocationLimitsExpDesc{stype: structureTypeRelaxedAllocationLimitsExpDesc,
			flags: relaxedAllocationLimitsExpFlagMaxSize}
	}
	onDevice := &deviceMemAllocDesc{stype: structureTypeDeviceMemAllocDesc, pNext: large}
	onHost := &hostMemAllocDesc{stype: structureTypeHostMemAllocDesc}
	switch kind {
	case plugin.DeviceMemory:
		err = call(ze.memAllocDevice, d.context, uintptr(unsafe.Pointer(onDevice)), bytes,
			alignment, d.handle, uintptr(unsafe.Pointer(&addr)))
	case plugin.HostMemory:
		onHost.pNext = large
		err = call(ze.memAllocHost, d.context, uintptr(unsafe.Pointer(onHost)),
			bytes, alignment, uintptr(unsafe.Pointer(&addr)))
	case plugin.SharedMemory:
		err = call(ze.memAllocShared, d.context, uintptr(unsafe.Pointer(onDevice)), uintptr(unsafe.Pointer(onHost)),
			bytes, alignment, d.handle, uintptr(unsafe.Pointer(&addr)))
	}
	return addr, err
}

func (d *device) free(addr uintptr) error {
	return d.whileIdle(func() error { return quick(ze.memFree, d.context, addr) })
}

func (d *device) Free(m plugin.Memory) error {
	if err := d.free(uintptr(m.Addr)); err != nil || m.Kind != plugin.DeviceMemory {
		return err
	}
	return pages.Free(m.Host, m.Bytes)
}
