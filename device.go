package sickle

import (
	"sync"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime"
	"github.com/sickle/sickle/internal/runtime/hidden"
)

// Device is a place where kernels run. The same device is always the same pointer.
type Device struct{ hiddenDevice }

type hiddenDevice = hidden.Field[*runtime.Device]

func (d *Device) impl() *runtime.Device { return hidden.Get(d.hiddenDevice) }

var wrappedDevices sync.Map // of *runtime.Device to *Device

func wrapDevice(d *runtime.Device) *Device {
	if d == nil {
		return nil
	}
	wrapped, ok := wrappedDevices.Load(d)
	if !ok {
		wrapped, _ = wrappedDevices.LoadOrStore(d, &Device{hidden.Of(d)})
	}
	return wrapped.(*Device)
}

// DeviceInfo describes a device. It may gain fields.
type DeviceInfo struct {
	Name         string // as the driver gives it
	MaxGroupSize int    // the most items in a group
	LocalBytes   int    // the most local memory for a group
	MemoryBytes  int64  // all that it has, in use or not

	SubGroupSize int  // the items in a sub-group, which is 1 without [SubGroups]
	ComputeUnits int  // multiprocessors or cores, as the driver counts them
	Integrated   bool // a GPU that shares the host's memory
}

// Aspect is a feature that only some devices have.
type Aspect int

// The aspects, for [Device.Has].
const (
	Float64     Aspect = iota // float64 arithmetic
	Atomic64                  // atomic operations on 8 bytes
	SubGroups                 // sub-groups of more than one item
	HostAlloc                 // Alloc of HostMemory
	SharedAlloc               // Alloc of SharedMemory
	Subnormals                // float32 subnormals are kept. A device without it is used only when it is named
)

// Devices lists the devices present, best first. It loads every driver that it
// finds. In a program built by plain go build, the only device is "host".
func Devices() []*Device {
	var devices []*Device
	for _, d := range runtime.Devices() {
		devices = append(devices, wrapDevice(d))
	}
	return devices
}

// ID is the name that selects d: "cuda:0", "hip:0", "level_zero:0", "opencl:1",
// "cpu", "host" or "emu".
func (d *Device) ID() string { return d.impl().ID() }

// Info describes d.
func (d *Device) Info() DeviceInfo {
	info := d.impl().Info()
	return DeviceInfo{
		Name:         info.Name,
		MaxGroupSize: info.Target.MaxGroupSize,
		LocalBytes:   info.Target.LocalBytes,
		MemoryBytes:  info.MemoryBytes,
		SubGroupSize: max(1, info.Target.SubGroupSize),
		ComputeUnits: info.ComputeUnits,
		Integrated:   info.Integrated,
	}
}

// Has reports whether d has a feature.
func (d *Device) Has(a Aspect) bool {
	info := d.impl().Info()
	switch a {
	case Float64:
		return info.Target.Float64
	case Atomic64:
		return info.Target.Atomic64
	case SubGroups:
		return info.Target.SubGroupSize > 1
	case HostAlloc:
		return d.impl().Allocates(plugin.HostMemory)
	case SharedAlloc:
		return d.impl().Allocates(plugin.SharedMemory)
	case Subnormals:
		return !info.FlushesSubnormals
	}
	return false
}
