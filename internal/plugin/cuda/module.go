package cuda

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
	"github.com/sickle/sickle/internal/target/ptx"
)

// Build leaves PTX as it is, for Load to compile and the driver's own disk cache
// to keep. Only the driver's linker hands out a cubin, and it compiles to
// relocatable code, which is slower: a division's slow path becomes an ABI call,
// and local addresses are not constants.
func (d *device) Build(module []byte) ([]byte, error) { return module, nil }

type module struct {
	device *device
	handle uintptr
	owned  bool
}

// loadModule loads PTX, a cubin or a fatbin, with more settings for the compiler.
func (d *device) loadModule(code []byte, settings map[uint32]uintptr) (*module, error) {
	log := new([16 << 10]byte)
	var pinner runtime.Pinner
	pinner.Pin(log)
	defer pinner.Unpin()
	keys := []uint32{jitErrorLog, jitErrorLogBytes, jitLineInfo}
	values := []uintptr{uintptr(unsafe.Pointer(log)), uintptr(len(log) - 1), 1}
	for key, value := range settings {
		keys, values = append(keys, key), append(values, value)
	}
	m, terminated := &module{device: d, owned: true}, append(slices.Clip(code), 0)
	if err := d.call(cu.moduleLoad, uintptr(unsafe.Pointer(&m.handle)), uintptr(unsafe.Pointer(&terminated[0])),
		uintptr(len(keys)), uintptr(unsafe.Pointer(&keys[0])), uintptr(unsafe.Pointer(&values[0]))); err != nil {
		if text := strings.TrimSpace(dynlib.GoString(&log[0])); text != "" {
			err = fmt.Errorf("%w\n%s", err, text)
		}
		return nil, err
	}
	return m, nil
}

func (m *module) Close() error {
	if !m.owned {
		return nil
	}
	return m.device.call(cu.moduleUnload, m.handle)
}

// function is an entry point.
type function struct {
	device          *device
	handle          uintptr
	staticLocal     int
	allowLargeLocal func() error
}

// defaultLocalBytes is all the local memory that a function gets unless it opts in.
const defaultLocalBytes = 48 << 10

// allow comes before a launch with that much dynamic local memory.
func (f *function) allow(localBytes int) error {
	if f.staticLocal+localBytes > defaultLocalBytes {
		return f.allowLargeLocal()
	}
	return nil
}

func (m *module) function(name string) (*function, error) {
	var handle uintptr
	if err := m.device.call(cu.moduleFunction, uintptr(unsafe.Pointer(&handle)), m.handle,
		uintptr(unsafe.Pointer(dynlib.CString(name)))); err != nil {
		return nil, fmt.Errorf("%w, for %q", err, name)
	}
	return m.device.newFunction(handle)
}

func (d *device) newFunction(handle uintptr) (*function, error) {
	var static int32
	if err := d.call(cu.funcGet, uintptr(unsafe.Pointer(&static)), funcStaticShared, handle); err != nil {
		return nil, err
	}
	return &function{d, handle, int(static), sync.OnceValue(func() error {
		return d.call(cu.funcSet, handle, funcMaxDynamicShared, uintptr(d.info.Target.LocalBytes-int(static)))
	})}, nil
}

// kernel is a function that package ptx wrote, alone in its module.
type kernel struct {
	*module
	entry *function
	sig   plugin.Signature
	// overlaps means that it waits for the kernel before it by itself, and so may start as that ends.
	overlaps bool
}

func (k *kernel) Resources() (registers, stackBytes int, err error) {
	var used, stack int32
	err = errors.Join(k.device.call(cu.funcGet, uintptr(unsafe.Pointer(&used)), funcRegisters, k.entry.handle),
		k.device.call(cu.funcGet, uintptr(unsafe.Pointer(&stack)), funcStackBytes, k.entry.handle))
	return int(used), int(stack), err
}

func (d *device) Load(binary []byte, sig plugin.Signature) (plugin.Kernel, error) {
	overlaps := sig.Brief && d.sm >= ptx.OverlapSM && cu.hasGraphs
	if overlaps {
		binary = ptx.Overlapping(binary)
	}
	m, err := d.loadModule(binary, nil)
	if err != nil {
		return nil, err
	}
	entry, err := m.function(sig.Name)
	if err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return &kernel{m, entry, sig, overlaps}, nil
}
