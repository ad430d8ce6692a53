// Package cuda is the plugin for NVIDIA GPUs. It needs only the driver.
package cuda

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
	"github.com/sickle/sickle/internal/target/ptx"
)

// Backend is the plugin.
var Backend = plugin.Backend{Name: "cuda", Open: open}

type device struct {
	info   plugin.Info
	handle int32
	sm     int
	// manages means that the host may touch managed memory while a kernel runs. Under Windows,
	// WSL and on Jetson that is a crash, so there SharedMemory is the host's pinned memory.
	manages bool

	primary    atomic.Uintptr // 0 until the device is first used
	retainLock sync.Mutex

	peers        sync.Map // the *devices that it has been given access to
	managedBytes atomic.Int64
	events       [2]eventPool // untimed, timed
}

func open() ([]plugin.Device, error) {
	if err := loadDriver(); err != nil {
		return nil, err
	}
	if err := call(cu.init, 0); err != nil {
		return nil, err
	}
	var count, version int32
	if err := errors.Join(
		call(cu.deviceCount, uintptr(unsafe.Pointer(&count))),
		call(cu.driverVersion, uintptr(unsafe.Pointer(&version))),
	); err != nil {
		return nil, err
	}
	var devices []plugin.Device
	reason := errors.New("the NVIDIA driver lists no GPU")
	for ordinal := range count {
		if d, err := describe(ordinal, version); err != nil {
			reason = err
		} else {
			devices = append(devices, d)
		}
	}
	if devices == nil {
		return nil, reason
	}
	return devices, nil
}

func describe(ordinal, version int32) (*device, error) {
	d := new(device)
	if err := call(cu.deviceGet, uintptr(unsafe.Pointer(&d.handle)), uintptr(ordinal)); err != nil {
		return nil, err
	}
	var name [256]byte
	err := errors.Join(
		call(cu.deviceName, uintptr(unsafe.Pointer(&name)), uintptr(len(name)-1), uintptr(d.handle)),
		call(cu.deviceMemory, uintptr(unsafe.Pointer(&d.info.MemoryBytes)), uintptr(d.handle)),
	)
	attribute := func(which uintptr) int {
		var value int32
		err = errors.Join(err, call(cu.deviceAttribute, uintptr(unsafe.Pointer(&value)), which, uintptr(d.handle)))
		return int(value)
	}
	d.sm = 10*attribute(deviceMajor) + attribute(deviceMinor)
	info := &d.info
	info.Name, info.Kind, info.Driver = dynlib.GoString(&name[0]), plugin.GPU, fmt.Sprint("cuda ", version)
	info.Target = ptx.Target(d.sm)
	if version < ptx.PanelDriver {
		isPanelMul := func(op ir.Op) bool { return op == ir.OpPanelMul }
		info.Target.OptionalOps = slices.DeleteFunc(info.Target.OptionalOps, isPanelMul)
	}
	info.Target.LocalBytes = attribute(deviceSharedOptIn)
	info.ComputeUnits = attribute(deviceMultiprocessors)
	info.Target.ResidentItems = info.ComputeUnits * attribute(deviceThreadsPerMP)
	info.Integrated, info.Watchdog = attribute(deviceIntegrated) != 0, attribute(deviceKernelTimeout) != 0
	info.HostAlloc, info.SharedAlloc, info.GroupsProgress = true, true, true
	d.manages = attribute(deviceConcurrentManaged) != 0
	if err == nil && d.sm < ptx.OldestSM {
		err = fmt.Errorf("%s is sm_%d, and Sickle needs sm_%d or later", info.Name, d.sm, ptx.OldestSM)
	}
	return d, err
}

func (d *device) Info() *plugin.Info { return &d.info }

// context is the device's primary context, which vendor libraries share. A
// failure to make it, as when another process holds the memory, is not kept.
func (d *device) context() (uintptr, error) {
	if context := d.primary.Load(); context != 0 {
		return context, nil
	}
	d.retainLock.Lock()
	defer d.retainLock.Unlock()
	context := new(d.primary.Load())
	if *context == 0 {
		if err := call(cu.primaryRetain, uintptr(unsafe.Pointer(context)), uintptr(d.handle)); err != nil {
			return 0, err
		}
		d.primary.Store(*context)
	}
	return *context, nil
}

// Alloc relies on unified addressing: the driver keeps a device address from
// all other use in the process, so it can serve as the host's too.
func (d *device) Alloc(kind plugin.MemoryKind, bytes int64) (plugin.Memory, error) {
	if bytes > d.info.MemoryBytes {
		return plugin.Memory{}, fmt.Errorf("%w: %d bytes wanted of %d", plugin.ErrOutOfMemory, bytes, d.info.MemoryBytes)
	}
	var host, addr uintptr
	var err error
	switch d.actual(kind) {
	case plugin.DeviceMemory:
		err = d.call(cu.memAlloc, uintptr(unsafe.Pointer(&addr)), uintptr(bytes))
		host = addr
	case plugin.SharedMemory:
		addr, err = d.allocManaged(bytes)
		host = addr
	case plugin.HostMemory:
		if err = d.call(cu.hostAlloc, uintptr(unsafe.Pointer(&host)), uintptr(bytes),
			hostAllocPortable|hostAllocDeviceMap); err != nil {
			break
		}
		if err = d.call(cu.hostAddress, uintptr(unsafe.Pointer(&addr)), host, 0); err != nil {
			err = errors.Join(err, d.call(cu.hostFree, host))
		}
	}
	if err != nil {
		return plugin.Memory{}, err
	}
	return plugin.Memory{Kind: kind, Bytes: bytes, Addr: uint64(addr), Host: dynlib.Pointer(host)}, nil
}

// actual is the driver's kind of memory for one of ours.
func (d *device) actual(kind plugin.MemoryKind) plugin.MemoryKind {
	if kind == plugin.SharedMemory && !d.manages {
		return plugin.HostMemory
	}
	return kind
}

func (d *device) FreeBytes() (int64, error) {
	var free, total int64
	err := d.call(cu.memInfo, uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total)))
	if d.info.Integrated {
		free = total // what the driver calls free leaves out the page cache, which the system would give up
	}
	return free, err
}

// Reserve never lowers the limit, which other code in the process may rely on.
func (d *device) Reserve(frameBytes int64) error {
	var limit int64
	if err := d.call(cu.getLimit, uintptr(unsafe.Pointer(&limit)), limitStackBytes); err != nil || limit >= frameBytes {
		return err
	}
	return d.call(cu.setLimit, limitStackBytes, uintptr(frameBytes))
}

// allocManaged refuses what does not fit the device. The driver would grant
// it, and then thrash or hang when it is used.
func (d *device) allocManaged(bytes int64) (addr uintptr, err error) {
	free, err := d.FreeBytes()
	if err != nil {
		return 0, err
	}
	total := d.info.MemoryBytes
	if granted := d.managedBytes.Add(bytes); bytes > free || granted > total {
		err = fmt.Errorf("%w: %d bytes wanted, %d free", plugin.ErrOutOfMemory, bytes, min(free, total-granted+bytes))
	} else {
		err = d.call(cu.memAllocManaged, uintptr(unsafe.Pointer(&addr)), uintptr(bytes), attachGlobal)
	}
	if err != nil {
		d.managedBytes.Add(-bytes)
	}
	return addr, err
}

func (d *device) Free(m plugin.Memory) error {
	if d.actual(m.Kind) == plugin.HostMemory {
		return d.call(cu.hostFree, uintptr(m.Host))
	}
	err := d.call(cu.memFree, uintptr(m.Addr))
	if err == nil && m.Kind == plugin.SharedMemory {
		d.managedBytes.Add(-m.Bytes)
	}
	return err
}
