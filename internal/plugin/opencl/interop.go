package opencl

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
)

func (d *device) Takes() (formats []plugin.Format, arch string) {
	if d.vendor == intelGPU {
		formats = append(formats, plugin.IntelGPUBinary)
	} else if d.isIntelCPU {
		formats = append(formats, plugin.IntelCPUBinary)
	}
	if d.takesSPIRV() {
		formats = append(formats, plugin.SPIRV)
	}
	return append(formats, plugin.Source), ""
}

// startInterop refuses a device on which memory has no address that foreign code could use.
func (d *device) startInterop() error {
	if d.usesArena() {
		return fmt.Errorf("opencl: foreign code needs shared virtual memory, which %s lacks: %w",
			d.info.Name, errors.ErrUnsupported)
	}
	return d.start()
}

type module struct {
	device  *device
	program uintptr
	owned   bool
}

func (d *device) LoadModule(code []byte, format plugin.Format, options []string) (plugin.Module, error) {
	if err := d.startInterop(); err != nil {
		return nil, err
	}
	given := sourceForm
	switch format {
	case plugin.Source:
		options = slices.Concat(options, []string{"-cl-kernel-arg-info"})
	case plugin.IntelGPUBinary, plugin.IntelCPUBinary:
		given, options = binaryForm, nil
	}
	program, err := d.program(code, given, strings.Join(options, " "))
	return &module{d, program, true}, err
}

func (d *device) AdoptModule(handle uintptr, owned bool) (plugin.Module, error) {
	return &module{d, handle, owned}, d.startInterop()
}

func (m *module) Handle() uintptr { return m.program }
func (m *module) Binary() []byte  { return nil }

func (m *module) Names() ([]string, error) {
	names, err := text(cl.getProgramInfo, m.program, programKernelNames)
	return strings.FieldsFunc(names, func(r rune) bool { return r == ';' }), err
}

func (m *module) Kernel(name string) (plugin.ForeignKernel, error) {
	k, err := m.device.newKernel(m.program, name)
	if err != nil {
		return nil, err
	}
	return &foreignKernel{k, m.device, true}, nil
}

func (m *module) Close() error {
	if !m.owned {
		return nil
	}
	return quick(cl.releaseProgram, m.program)
}

type foreignKernel struct {
	*kernel
	device *device
	owned  bool
}

func (d *device) AdoptKernel(handle uintptr, owned bool) (plugin.ForeignKernel, error) {
	if err := d.startInterop(); err != nil {
		return nil, err
	}
	k, err := d.describeKernel(handle)
	return &foreignKernel{k, d, owned}, err
}

func (k *foreignKernel) Handle() uintptr { return k.handle }

var argKinds = map[uint64]plugin.ArgKind{
	kernelArgAddressGlobal: plugin.AddressArg, kernelArgAddressConstant: plugin.AddressArg,
	kernelArgAddressLocal: plugin.LocalArg, kernelArgAddressPrivate: plugin.ValueArg,
}

// Info leaves zero what the driver will not tell. The driver itself checks the sizes of values.
func (k *foreignKernel) Info() plugin.KernelInfo {
	defer dynlib.GuardSignals()()
	info := plugin.KernelInfo{GroupSize: k.required, Params: make([]plugin.Param, len(k.args))}
	info.Name, _ = text(cl.getKernelInfo, k.handle, kernelFunctionName)
	_ = call(cl.getKernelWorkGroupInfo, k.handle, k.device.id, kernelLocalMemSize,
		8, uintptr(unsafe.Pointer(&info.LocalBytes)), 0)
	for i := range info.Params {
		var space uint64
		if call(cl.getKernelArgInfo, k.handle, uintptr(i), kernelArgAddressQualifier,
			4, uintptr(unsafe.Pointer(&space)), 0) == nil {
			info.Params[i].Kind = argKinds[space]
		}
	}
	return info
}

func (k *foreignKernel) Close() error {
	if !k.owned {
		return nil
	}
	return k.kernel.Close()
}

// AdoptMemory takes shared virtual memory, which must be announced to kernels like our own.
func (d *device) AdoptMemory(addr uint64, _ int64) (func(), error) {
	if err := d.startInterop(); err != nil {
		return nil, err
	}
	h := d.heap.(*svmHeap)
	change := func(edit func()) {
		d.mu.Lock()
		defer d.mu.Unlock()
		edit()
		h.generation++
	}
	change(func() { h.live = append(h.live, uintptr(addr)) })
	return func() {
		change(func() {
			if i := slices.Index(h.live, uintptr(addr)); i >= 0 {
				h.live = slices.Delete(h.live, i, i+1)
			}
		})
	}, nil
}

func (s *stream) LaunchForeign(loaded plugin.ForeignKernel, l *plugin.ForeignLaunch) error {
	k := loaded.(*foreignKernel)
	return s.submit(func() (err error) {
		k.mu.Lock()
		defer k.mu.Unlock()
		for i, a := range l.Args {
			switch a.Kind {
			case plugin.ValueArg:
				err = call(cl.setKernelArg, k.handle, uintptr(i),
					uintptr(len(a.Value)), uintptr(unsafe.Pointer(&a.Value[0])))
			case plugin.AddressArg:
				err = quick(cl.setKernelArgSVMPointer, k.handle, uintptr(i), uintptr(a.Word))
			case plugin.LocalArg:
				err = quick(cl.setKernelArg, k.handle, uintptr(i), uintptr(a.Word), 0)
			}
			if err != nil {
				return fmt.Errorf("argument %d: %w", i, err)
			}
		}
		if err := s.heap.expose(k.kernel); err != nil {
			return err
		}
		return k.enqueue(s.queue, l.Groups, l.GroupSize, l.Offset)
	})
}

func (s *stream) Lend(f func(plugin.Handles) error) error {
	if err := s.startInterop(); err != nil {
		return err
	}
	defer dynlib.GuardSignals()() // a library may build programs
	if err := f(plugin.Handles{Device: s.id, Context: s.context, Stream: s.queue}); err != nil {
		return err
	}
	return quick(cl.flush, s.queue)
}
