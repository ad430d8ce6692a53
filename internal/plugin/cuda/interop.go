package cuda

import (
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
)

func (d *device) Takes() ([]plugin.Format, string) {
	return []plugin.Format{plugin.Cubin, plugin.Fatbin, plugin.PTX}, fmt.Sprint("sm_", d.sm)
}

// jitFlags are the options of ptxas that the driver's compiler shares. Images
// carry options for other tools too, so the rest are ignored.
var jitFlags = map[string]uint32{"maxrregcount=": jitMaxRegisters, "O": jitOptimisation}

func (d *device) LoadModule(code []byte, _ plugin.Format, options []string) (plugin.Module, error) {
	settings := map[uint32]uintptr{}
	for _, option := range options {
		for flag, key := range jitFlags {
			text, ok := strings.CutPrefix(strings.TrimLeft(option, "-"), flag)
			if n, err := strconv.ParseUint(text, 10, 16); ok && err == nil {
				settings[key] = uintptr(n)
			}
		}
	}
	return d.loadModule(code, settings)
}

func (d *device) AdoptModule(handle uintptr, owned bool) (plugin.Module, error) {
	return &module{d, handle, owned}, nil
}

// AdoptKernel owns nothing, since a function lasts as long as its module.
func (d *device) AdoptKernel(handle uintptr, _ bool) (plugin.ForeignKernel, error) {
	return d.newFunction(handle)
}

func (d *device) AdoptMemory(addr uint64, bytes int64) (func(), error) {
	var start uint64
	var size int64
	err := d.call(cu.pointerAttribute, uintptr(unsafe.Pointer(&start)), pointerRangeStart, uintptr(addr))
	if err == nil {
		err = d.call(cu.pointerAttribute, uintptr(unsafe.Pointer(&size)), pointerRangeSize, uintptr(addr))
	}
	if err != nil {
		return nil, fmt.Errorf("%#x is not in an allocation: %w", addr, err)
	}
	if left := size - int64(addr-start); bytes > left {
		return nil, fmt.Errorf("%d bytes at %#x pass the end of their allocation, which is %d away", bytes, addr, left)
	}
	return func() {}, nil
}

func (m *module) Handle() uintptr { return m.handle }
func (m *module) Binary() []byte  { return nil }

func (m *module) Names() ([]string, error) {
	if !cu.describes {
		return nil, fmt.Errorf("that takes a driver for CUDA 12.4 or later: %w", errors.ErrUnsupported)
	}
	var count uint32
	if err := m.device.call(cu.functionCount, uintptr(unsafe.Pointer(&count)), m.handle); err != nil || count == 0 {
		return nil, err
	}
	handles, names := make([]uintptr, count), make([]string, count)
	err := m.device.call(cu.functions, uintptr(unsafe.Pointer(&handles[0])), uintptr(count), m.handle)
	for i := 0; err == nil && i < len(handles); i++ {
		names[i], err = m.device.functionName(handles[i])
	}
	return names, err
}

func (d *device) functionName(handle uintptr) (string, error) {
	var name *byte
	err := d.call(cu.funcName, uintptr(unsafe.Pointer(&name)), handle)
	return dynlib.GoString(name), err
}

func (m *module) Kernel(name string) (plugin.ForeignKernel, error) { return m.function(name) }

func (f *function) Handle() uintptr { return f.handle }
func (f *function) Close() error    { return nil }

func (f *function) Info() plugin.KernelInfo {
	info := plugin.KernelInfo{LocalBytes: f.staticLocal}
	if !cu.describes {
		return info
	}
	var err error
	if info.Name, err = f.device.functionName(f.handle); err != nil {
		return info
	}
	// The driver gives no count, but refuses the first index past the last.
	for params := []plugin.Param{}; ; {
		var offset, size int
		if err := f.device.call(cu.funcParam, f.handle, uintptr(len(params)), uintptr(unsafe.Pointer(&offset)),
			uintptr(unsafe.Pointer(&size))); err != nil {
			if failed, ok := errors.AsType[*driverError](err); ok && failed.code == errInvalidValue {
				info.Params = params
			}
			return info
		}
		params = append(params, plugin.Param{Bytes: size})
	}
}

func (s *stream) LaunchForeign(k plugin.ForeignKernel, l *plugin.ForeignLaunch) error {
	s.args = s.args[:0]
	for i := range l.Args {
		s.args = append(s.args, l.Args[i].Pointer())
	}
	return s.launch(k.(*function), l.Groups, l.GroupSize, l.LocalBytes)
}

func (s *stream) Lend(f func(plugin.Handles) error) error {
	d := s.device
	if err := d.enter(); err != nil {
		return err
	}
	defer runtime.UnlockOSThread()
	return f(plugin.Handles{Device: uintptr(d.handle), Context: d.primary.Load(), Stream: s.handle})
}
