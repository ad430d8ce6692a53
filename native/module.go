package native

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"unsafe"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/interop/bundle"
	"github.com/sickle/sickle/internal/interop/devcode"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime"
	"github.com/sickle/sickle/internal/runtime/opaque"
)

// Module is foreign code on one device. It is safe for concurrent use.
type Module struct {
	device *runtime.Device
	driver plugin.Interop

	launching sync.RWMutex // launches hold it for reading, and Close for writing
	users     runtime.Users

	mu      sync.Mutex
	closed  bool // set with both locks held
	images  *bundle.Bundle
	kernels map[string]*Kernel
}

var errClosed = errors.New("sickle: the module is closed")

// Load loads code on a device: PTX, a cubin or a fatbin on cuda; HIP source, a
// code object or a bundle of them on hip; SPIR-V on level_zero; SPIR-V or OpenCL
// C on opencl. The options are for the driver's compiler, whose log an error holds.
//
// The code may also be LLVM's offloading container. Each kernel then comes from
// the image that suits the device best, built with that image's options too
// when the kernel is first asked for. A broken image fails only its own kernels.
func Load(d *sickle.Device, code []byte, options ...string) (*Module, error) {
	images, err := devcode.Read(bytes.Clone(code))
	if err != nil {
		return nil, fmt.Errorf("sickle: Load: %w", err)
	}
	return load(d, images, options)
}

// LoadSYCL is [Load] for the images of a __sycl.tgt_bin_desc, which the SYCL
// offload wrapper of LLVM or DPC++ passes to __sycl_register_lib. It keeps no pointer into them.
// Launches take the arguments of the source, including those that DPC++ has removed.
func LoadSYCL(d *sickle.Device, descriptor unsafe.Pointer, options ...string) (*Module, error) {
	images, err := devcode.ReadSYCL(descriptor)
	if err != nil {
		return nil, fmt.Errorf("sickle: LoadSYCL: %w", err)
	}
	return load(d, images, options)
}

func newModule(d *sickle.Device) (m *Module, err error) {
	m = &Module{device: opaque.Device(d), kernels: map[string]*Kernel{}}
	m.driver, err = m.device.Interop()
	return m, err
}

func load(d *sickle.Device, images []devcode.Image, options []string) (*Module, error) {
	m, err := newModule(d)
	if err != nil {
		return nil, err
	}
	if m.images, err = bundle.New(m.device, images, options); err != nil {
		return nil, err
	}
	return m, nil
}

// WrapModule wraps a CUmodule, a hipModule_t, a ze_module_handle_t or a built
// cl_program, of the device's context. Close releases it only if it is owned.
func WrapModule(d *sickle.Device, handle uintptr, owned bool) (*Module, error) {
	m, err := newModule(d)
	if err != nil {
		return nil, err
	}
	if handle == 0 {
		return nil, errors.New("sickle: WrapModule: the handle is nil")
	}
	built, err := m.driver.AdoptModule(handle, owned)
	if err != nil {
		return nil, m.device.Failed("wrap a module", err)
	}
	m.images = bundle.Of(m.device, built)
	return m, nil
}

// WrapKernel wraps a CUfunction, a hipFunction_t, a ze_kernel_handle_t or a
// cl_kernel, of the device's context. Its [Kernel.Module] holds nothing else.
// Closing that releases the kernel if it is owned and the driver counts kernels.
func WrapKernel(d *sickle.Device, handle uintptr, owned bool) (*Kernel, error) {
	m, err := newModule(d)
	if err != nil {
		return nil, err
	}
	if handle == 0 {
		return nil, errors.New("sickle: WrapKernel: the handle is nil")
	}
	loaded, err := m.driver.AdoptKernel(handle, owned)
	if err != nil {
		return nil, m.device.Failed("wrap a kernel", err)
	}
	k := &Kernel{m, &bundle.Kernel{Loaded: loaded, Info: loaded.Info()}}
	m.images, m.kernels[k.code.Info.Name] = bundle.Of(m.device), k
	return k, nil
}

// Kernels returns the names of the module's kernels, sorted.
func (m *Module) Kernels() ([]string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return nil, errClosed
	}
	all, err := m.images.Names()
	if err != nil {
		return nil, err
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(all, maps.Keys(m.kernels))))), nil
}

// Kernel returns a kernel by its name in the code, which for C++ is mangled.
func (m *Module) Kernel(name string) (*Kernel, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return nil, errClosed
	}
	if k := m.kernels[name]; k != nil {
		return k, nil
	}
	code, err := m.images.Open(name)
	if err != nil {
		return nil, err
	}
	m.kernels[name] = &Kernel{m, code}
	return m.kernels[name], nil
}

// Handle returns the driver's module, of the type that [WrapModule] takes. It is
// valid until Close. For a container it is that of the best image.
func (m *Module) Handle() (uintptr, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return 0, errClosed
	}
	return m.images.Handle()
}

// Close waits for the launches of the module's kernels, and releases it. It is safe to repeat.
func (m *Module) Close() error {
	m.launching.Lock()
	defer m.launching.Unlock()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.users.Wait()
	var err error
	for _, k := range m.kernels {
		err = errors.Join(err, k.code.Loaded.Close())
	}
	m.closed, m.kernels = true, nil
	if err = errors.Join(err, m.images.Close()); err != nil {
		return m.device.Failed("close a module", err)
	}
	return nil
}
