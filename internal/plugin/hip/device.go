package hip

import (
	"errors"
	"fmt"
	"regexp"
	"sync"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
	"github.com/sickle/sickle/internal/plugin/sys/pages"
	"github.com/sickle/sickle/internal/target/clike"
	"github.com/sickle/sickle/internal/target/legalize"
)

type device struct {
	ordinal  uintptr
	arch     string // with its features, such as gfx90a:xnack-
	compiler *compiler
	info     plugin.Info
	peers    sync.Map // the *devices that it has been given access to
}

func (d *device) Info() *plugin.Info { return &d.info }

const (
	nameBytes = 256
	// propertiesBytes is more than any version of hipDeviceProp_t takes.
	propertiesBytes = 8192
)

func (d *device) describe(v version) error {
	var errs []error
	attribute := func(which uintptr) int {
		var x int32
		errs = append(errs, call(api.deviceGetAttribute, uintptr(unsafe.Pointer(&x)), which, d.ordinal))
		return int(x)
	}
	var name [nameBytes + 1]byte
	var properties [propertiesBytes]byte
	errs = append(errs,
		call(api.deviceGetName, uintptr(unsafe.Pointer(&name)), nameBytes, d.ordinal),
		call(api.deviceTotalMem, uintptr(unsafe.Pointer(&d.info.MemoryBytes)), d.ordinal),
		call(api.getDeviceProperties, uintptr(unsafe.Pointer(&properties)), d.ordinal))
	// No attribute gives the architecture, and its place in the struct differs between versions.
	d.arch = string(regexp.MustCompile(`gfx[0-9a-f]{3,}(:\w+[+-])*`).Find(properties[nameBytes:]))
	wavefront := attribute(deviceAttributeWarpSize)

	t := clike.HIP(wavefront)
	t.MaxGroupSize = min(t.MaxGroupSize, attribute(deviceAttributeMaxThreadsPerBlock))
	t.LocalBytes = attribute(deviceAttributeMaxSharedMemoryPerBlock) - legalize.ReservedLocalBytes
	d.info.ComputeUnits = attribute(deviceAttributeMultiprocessorCount)
	d.info.Integrated = attribute(deviceAttributeIntegrated) != 0
	d.info.Watchdog = plugin.UnderWindows() // the attribute for it is always 0
	t.ResidentItems = d.info.ComputeUnits * attribute(deviceAttributeMaxThreadsPerMultiProcessor)
	d.info.Name, d.info.Target = dynlib.GoString(&name[0]), t
	d.info.Driver = fmt.Sprintf("HIP %d, %s, %s", v, d.compiler.library, d.arch)
	d.info.HostAlloc, d.info.SharedAlloc = true, attribute(deviceAttributeManagedMemory) != 0
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if d.arch == "" || wavefront != 32 && wavefront != 64 {
		return fmt.Errorf("%s is not a known kind of AMD GPU: architecture %q, wavefronts of %d",
			d.info.Name, d.arch, wavefront)
	}
	return nil
}

func (d *device) Alloc(kind plugin.MemoryKind, bytes int64) (plugin.Memory, error) {
	m := plugin.Memory{Kind: kind, Bytes: max(bytes, 1)}
	var err error
	switch kind {
	case plugin.DeviceMemory:
		if err = d.call(api.malloc, uintptr(unsafe.Pointer(&m.Addr)), uintptr(m.Bytes)); err == nil {
			if m.Host, err = pages.Reserve(m.Bytes); err != nil {
				err = errors.Join(err, d.quick(api.free, uintptr(m.Addr)))
			}
		}
	case plugin.HostMemory:
		if err = d.call(api.hostMalloc, uintptr(unsafe.Pointer(&m.Host)), uintptr(m.Bytes),
			hostMallocMapped|hostMallocCoherent); err == nil {
			if err = d.call(api.hostGetDevicePointer, uintptr(unsafe.Pointer(&m.Addr)), uintptr(m.Host), 0); err != nil {
				err = errors.Join(err, d.Free(m))
			}
		}
	case plugin.SharedMemory:
		err = d.call(api.mallocManaged, uintptr(unsafe.Pointer(&m.Host)), uintptr(m.Bytes), memAttachGlobal)
		m.Addr = uint64(uintptr(m.Host))
	}
	if err != nil {
		return plugin.Memory{}, err
	}
	return m, nil
}

func (d *device) Free(m plugin.Memory) error {
	if m.Kind == plugin.HostMemory {
		return d.quick(api.hostFree, uintptr(m.Host))
	}
	if err := d.quick(api.free, uintptr(m.Addr)); err != nil || m.Kind != plugin.DeviceMemory {
		return err
	}
	return pages.Free(m.Host, m.Bytes)
}
