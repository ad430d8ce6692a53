package hip

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
)

func (d *device) Takes() ([]plugin.Format, string) {
	return []plugin.Format{plugin.CodeObject, plugin.Source}, d.arch
}

func (d *device) LoadModule(code []byte, format plugin.Format, options []string) (m plugin.Module, err error) {
	if format == plugin.Source {
		if code, err = d.compiler.build(code, d.arch, options); err != nil {
			return nil, err
		}
	}
	return d.loadModule(code)
}

func (d *device) AdoptModule(handle uintptr, owned bool) (plugin.Module, error) {
	return &module{device: d, handle: handle, owned: owned}, nil
}

func (m *module) Handle() uintptr { return m.handle }
func (m *module) Binary() []byte  { return m.image }

func (m *module) Names() ([]string, error) {
	return nil, fmt.Errorf("hip: the runtime cannot list a module's kernels: %w", errors.ErrUnsupported)
}

func (m *module) Kernel(name string) (plugin.ForeignKernel, error) { return m.function(name) }

func (d *device) AdoptKernel(handle uintptr, _ bool) (plugin.ForeignKernel, error) {
	return function(handle), nil
}

func (f function) Handle() uintptr         { return uintptr(f) }
func (f function) Info() plugin.KernelInfo { return plugin.KernelInfo{} }
func (f function) Close() error            { return nil }

func (d *device) AdoptMemory(uint64, int64) (func(), error) { return func() {}, nil }

func (s *stream) LaunchForeign(k plugin.ForeignKernel, l *plugin.ForeignLaunch) error {
	pointers := make([]unsafe.Pointer, len(l.Args))
	for i := range l.Args {
		pointers[i] = l.Args[i].Pointer()
	}
	return s.call(api.moduleLaunchKernel, k.Handle(),
		uintptr(l.Groups[0]), uintptr(l.Groups[1]), uintptr(l.Groups[2]), uintptr(l.GroupSize[0]),
		uintptr(l.GroupSize[1]), uintptr(l.GroupSize[2]),
		uintptr(l.LocalBytes), s.handle, uintptr(unsafe.Pointer(unsafe.SliceData(pointers))), 0)
}

func (s *stream) Lend(f func(plugin.Handles) error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := call(api.setDevice, s.ordinal); err != nil {
		return err
	}
	return f(plugin.Handles{Device: s.ordinal, Stream: s.handle})
}
