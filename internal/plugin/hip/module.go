package hip

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
)

// module is a loaded code object.
type module struct {
	device *device
	handle uintptr
	image  []byte // the runtime reads it again at the first launch
	owned  bool
}

func (d *device) loadModule(code []byte) (*module, error) {
	if len(code) == 0 {
		return nil, errors.New("hip: the code object is empty")
	}
	defer dynlib.GuardSignals()()
	m := &module{device: d, image: slices.Clone(code), owned: true}
	return m, d.call(api.moduleLoadData, uintptr(unsafe.Pointer(&m.handle)), uintptr(unsafe.Pointer(&m.image[0])))
}

func (m *module) function(name string) (f function, err error) {
	defer dynlib.GuardSignals()()
	if err := m.device.call(api.moduleGetFunction, uintptr(unsafe.Pointer(&f)), m.handle,
		uintptr(unsafe.Pointer(dynlib.CString(name)))); err != nil {
		return 0, fmt.Errorf("%w, for %q", err, name)
	}
	return f, nil
}

func (m *module) Close() error {
	if !m.owned {
		return nil
	}
	defer runtime.KeepAlive(m.image)
	return m.device.quick(api.moduleUnload, m.handle)
}

// function is a hipFunction_t. It lasts as long as its module, and only its code object describes it.
type function uintptr

func (d *device) Build(module []byte) ([]byte, error) {
	return d.compiler.build(module, d.arch, exactOptions)
}

// kernel is one that package clike wrote, alone in its module.
type kernel struct {
	*module
	entry function
	size  [3]int
}

func (d *device) Load(binary []byte, sig plugin.Signature) (plugin.Kernel, error) {
	m, err := d.loadModule(binary)
	if err != nil {
		return nil, err
	}
	entry, err := m.function(sig.Name)
	if err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return &kernel{m, entry, sig.GroupSize}, nil
}
