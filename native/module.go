package native

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"unsafe"

	"github.com/sickle/sickle"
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
	closed  bool    // set with both locks held
	parts   []*part // best first
	kernels map[string]*Kernel
}

// part is one image of a module.
type part struct {
	devcode.Image
	built plugin.Module // nil until it is needed
}

var errClosed = errors.New("sickle: the module is closed")

// Load loads code on a device: PTX, a cubin or a fatbin on cuda; HIP source, a
// code object or a bundle of them on hip; SPIR-V on level_zero; SPIR-V or OpenCL
// C on opencl. The options are for the driver's compiler, whose log an error holds.
//
// The code may also be LLVM's offloading container. Each kernel then comes from
// the image that suits the device best, built with that image's options too
// when the kernel is first asked for.
func Load(d *sickle.Device, code []byte, options ...string) (*Module, error) {
	images, err := devcode.Read(bytes.Clone(code))
	if err != nil {
		return nil, fmt.Errorf("sickle: Load: %w", err)
	}
	return load(d, images, options)
}

// LoadSYCL is [Load] for the images of a __sycl.tgt_bin_desc, which the SYCL
// offload wrapper passes to __sycl_register_lib. It keeps no pointer into them.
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
	formats, arch := m.driver.Takes()
	for _, image := range devcode.Usable(images, formats, arch) {
		image.Options = slices.Concat(image.Options, options)
		m.parts = append(m.parts, &part{Image: image})
	}
	switch len(m.parts) {
	case 0:
		return nil, fmt.Errorf("sickle: %s (%s) takes %v, and the code is %v: %w",
			d.ID(), cmp.Or(arch, d.Info().Name), formats, images, errors.ErrUnsupported)
	case 1:
		if err := m.build(m.parts[0]); err != nil {
			return nil, err
		}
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
	m.parts = []*part{{built: built}}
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
	k := &Kernel{module: m, loaded: loaded, info: loaded.Info()}
	m.kernels[k.info.Name] = k
	return k, nil
}

func (m *Module) build(p *part) error {
	if p.built != nil {
		return nil
	}
	built, err := m.driver.LoadModule(p.Code, p.Format, p.Options)
	if err != nil {
		return m.device.Failed("load "+p.String(), err)
	}
	if compiled, err := devcode.ReadImage(built.Binary()); err == nil && p.Kernels == nil {
		p.Kernels = compiled.Kernels
	}
	p.built = built
	return nil
}

// names lists a part's kernels, or gives errors.ErrUnsupported.
func (m *Module) names(p *part) (names []string, err error) {
	if p.Kernels == nil {
		if err := m.build(p); err != nil {
			return nil, err
		}
	}
	if p.Kernels == nil {
		if names, err = p.built.Names(); err != nil {
			return nil, m.device.Failed("list kernels", err)
		}
	}
	for _, k := range p.Kernels {
		names = append(names, k.Name)
	}
	return names, nil
}

// Kernels returns the names of the module's kernels, sorted.
func (m *Module) Kernels() ([]string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.allNames()
}

func (m *Module) allNames() ([]string, error) {
	if m.closed {
		return nil, errClosed
	}
	all := slices.Collect(maps.Keys(m.kernels))
	for _, p := range m.parts {
		names, err := m.names(p)
		if err != nil {
			return nil, err
		}
		all = append(all, names...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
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
	var failure error
	for _, p := range m.parts {
		if names, err := m.names(p); err == nil && !slices.Contains(names, name) {
			continue
		}
		// An image that the driver is too old for may have a simpler one behind it.
		k, err := m.open(p, name)
		if err == nil {
			m.kernels[name] = k
			return k, nil
		}
		failure = cmp.Or(failure, err)
	}
	if failure != nil {
		return nil, failure
	}
	const shown = 20
	names, err := m.allNames()
	return nil, errors.Join(fmt.Errorf("sickle: no kernel %q among the module's %d: %q",
		name, len(names), names[:min(len(names), shown)]), err)
}

func (m *Module) open(p *part, name string) (*Kernel, error) {
	if err := m.build(p); err != nil {
		return nil, err
	}
	loaded, err := p.built.Kernel(name)
	if err != nil {
		return nil, m.device.Failed("get kernel "+name, err)
	}
	info := loaded.Info()
	if i := slices.IndexFunc(p.Kernels, func(k plugin.KernelInfo) bool { return k.Name == name }); i >= 0 {
		own := p.Kernels[i]
		info.GroupSize, info.LocalBytes = cmp.Or(own.GroupSize, info.GroupSize), cmp.Or(own.LocalBytes, info.LocalBytes)
		if own.Params != nil {
			info.Params = own.Params
		}
	}
	info.Name = name
	return &Kernel{module: m, loaded: loaded, info: info}, nil
}

// Handle returns the driver's module, of the type that [WrapModule] takes. It is
// valid until Close. For a container it is that of the best image.
func (m *Module) Handle() (uintptr, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.closed:
		return 0, errClosed
	case len(m.parts) == 0:
		return 0, errors.New("sickle: a wrapped kernel's module has no handle")
	}
	if err := m.build(m.parts[0]); err != nil {
		return 0, err
	}
	return m.parts[0].built.Handle(), nil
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
		err = errors.Join(err, k.loaded.Close())
	}
	for _, p := range m.parts {
		if p.built != nil {
			err = errors.Join(err, p.built.Close())
		}
	}
	m.closed, m.kernels, m.parts = true, nil, nil
	if err != nil {
		return m.device.Failed("close a module", err)
	}
	return nil
}
