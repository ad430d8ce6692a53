package mgpu

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"unsafe"

	"github.com/sickle/sickle/internal/interop/bundle"
	"github.com/sickle/sickle/internal/interop/devcode"
	"github.com/sickle/sickle/internal/plugin"
)

// Module is some images on the device.
type Module struct {
	runtime *Runtime

	mu      sync.Mutex
	images  *bundle.Bundle
	kernels map[string]*Kernel
}

// Kernel is an entry point. It lives as long as its module.
type Kernel = bundle.Kernel

// Load builds a module.
func (r *Runtime) Load(code []byte) (*Module, error) {
	images, err := devcode.Read(bytes.Clone(code))
	if err != nil {
		return nil, err
	}
	return r.load(images)
}

func (r *Runtime) load(images []devcode.Image) (*Module, error) {
	b, err := bundle.New(r.selected, images, nil)
	if err != nil {
		return nil, err
	}
	return &Module{runtime: r, images: b, kernels: map[string]*Kernel{}}, nil
}

// Kernel returns the same kernel each time for a name. Lowered programs ask before every launch.
func (m *Module) Kernel(name string) (*Kernel, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if k := m.kernels[name]; k != nil {
		return k, nil
	}
	k, err := m.images.Open(name)
	if err == nil {
		m.kernels[name] = k
	}
	return k, err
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
		err = errors.Join(err, k.Loaded.Close())
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return errors.Join(err, m.images.Close())
}

// Launch submits a kernel. params points to each argument of its source. Their sizes come from
// the module, or else are a pointer's, as MLIR's own wrapper has it. A parameter in local memory gets localBytes.
func (s *Stream) Launch(k *Kernel, groups, size [3]int, localBytes int, params []unsafe.Pointer) error {
	name := k.Info.Name
	if least := min(slices.Min(groups[:]), slices.Min(size[:])); least < 0 {
		return fmt.Errorf("%s: %v groups of %v", name, groups, size)
	} else if least == 0 {
		return nil
	}
	if err := k.Check(len(params), size); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	l := &plugin.ForeignLaunch{Groups: groups, GroupSize: size}
	for i, value := range devcode.Arrange(&k.Convention, params, nil) {
		var p plugin.Param
		if i < len(k.Info.Params) {
			p = k.Info.Params[i]
		}
		switch {
		case p.Kind == plugin.LocalArg || i+1 == k.Convention.Scratch:
			l.Args = append(l.Args, plugin.Arg{Kind: plugin.LocalArg, Word: uint64(max(localBytes, 1))})
		case p.Kind == plugin.AddressArg || p.Kind == 0:
			l.Args = append(l.Args, plugin.Arg{Kind: plugin.AddressArg, Word: *(*uint64)(value)})
		case p.Bytes == 0:
			return fmt.Errorf("%s: parameter %d has a type of no known size", name, i)
		default:
			l.Args = append(l.Args, plugin.Arg{Kind: plugin.ValueArg, Value: unsafe.Slice((*byte)(value), p.Bytes)})
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.driver.(plugin.InteropStream).LaunchForeign(k.Loaded, l)
}
