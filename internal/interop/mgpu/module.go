package mgpu

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/target/spirv"
)

// Module is a built SPIR-V module.
type Module struct {
	runtime *Runtime
	driver  plugin.Module
	entries []spirv.EntryPoint

	mu      sync.Mutex
	kernels map[string]*Kernel
}

// Kernel is an entry point. It lives as long as its module.
type Kernel struct {
	spirv.EntryPoint
	driver plugin.ForeignKernel
}

// Load builds a module.
func (r *Runtime) Load(code []byte) (*Module, error) {
	entries, err := spirv.Read(code)
	if err != nil {
		return nil, err
	}
	driver, err := r.interop.LoadModule(code, plugin.SPIRV, nil)
	if err != nil {
		return nil, err
	}
	return &Module{runtime: r, driver: driver, entries: entries, kernels: map[string]*Kernel{}}, nil
}

// Kernel returns the same kernel each time for a name. Lowered programs ask before every launch.
func (m *Module) Kernel(name string) (*Kernel, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if k := m.kernels[name]; k != nil {
		return k, nil
	}
	i := slices.IndexFunc(m.entries, func(e spirv.EntryPoint) bool { return e.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("the module has no kernel %q", name)
	}
	driver, err := m.driver.Kernel(name)
	if err != nil {
		return nil, err
	}
	m.kernels[name] = &Kernel{m.entries[i], driver}
	return m.kernels[name], nil
}

// Kernels returns those that have been asked for.
func (m *Module) Kernels() []*Kernel {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.kernels))
}

// Unload releases the module and its kernels once all submitted work is done.
func (m *Module) Unload() error {
	err := m.runtime.synchronize()
	if err != nil {
		return err
	}
	for _, k := range m.Kernels() {
		err = errors.Join(err, k.driver.Close())
	}
	return errors.Join(err, m.driver.Close())
}

// Launch submits a kernel. params points to each argument, whose size the
// module gives. A parameter in local memory gets localBytes.
func (s *Stream) Launch(k *Kernel, groups, size [3]int, localBytes int, params []unsafe.Pointer) error {
	switch least := min(slices.Min(groups[:]), slices.Min(size[:])); {
	case len(params) != len(k.Params):
		return fmt.Errorf("%s takes %d arguments, not %d", k.Name, len(k.Params), len(params))
	case least < 0:
		return fmt.Errorf("%s: %v groups of %v", k.Name, groups, size)
	case least == 0:
		return nil
	case k.GroupSize != [3]int{} && k.GroupSize != size:
		return fmt.Errorf("%s requires groups of %v, not %v", k.Name, k.GroupSize, size)
	}
	l := &plugin.ForeignLaunch{Groups: groups, GroupSize: size}
	for i, p := range k.Params {
		switch {
		case p.Kind == spirv.LocalPointer:
			l.Args = append(l.Args, plugin.Arg{Kind: plugin.LocalArg, Word: uint64(max(localBytes, 1))})
		case p.Kind == spirv.GlobalPointer:
			l.Args = append(l.Args, plugin.Arg{Kind: plugin.AddressArg, Word: *(*uint64)(params[i])})
		case p.Bytes == 0:
			return fmt.Errorf("%s: parameter %d has a type of no known size", k.Name, i)
		default:
			l.Args = append(l.Args, plugin.Arg{Kind: plugin.ValueArg, Value: unsafe.Slice((*byte)(params[i]), p.Bytes)})
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.driver.(plugin.InteropStream).LaunchForeign(k.driver, l)
}
