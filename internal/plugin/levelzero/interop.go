package levelzero

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
)

func (d *device) Takes() ([]plugin.Format, string) {
	return []plugin.Format{plugin.IntelGPUBinary, plugin.SPIRV}, ""
}

type module struct {
	handle uintptr
	owned  bool
}

func (d *device) LoadModule(code []byte, format plugin.Format, options []string) (plugin.Module, error) {
	var given uint32 = moduleFormatILSPIRV
	if format == plugin.IntelGPUBinary {
		given, options = moduleFormatNative, nil
	}
	handle, err := d.module(code, given, strings.Join(options, " "))
	return &module{handle, true}, err
}

func (d *device) AdoptModule(handle uintptr, owned bool) (plugin.Module, error) {
	return &module{handle, owned}, nil
}

func (m *module) Handle() uintptr { return m.handle }
func (m *module) Binary() []byte  { return nil }

func (m *module) Names() (names []string, err error) {
	texts, err := list[*byte](ze.moduleGetKernelNames, nil, m.handle)
	for _, text := range texts {
		names = append(names, dynlib.GoString(text))
	}
	return names, err
}

func (m *module) Kernel(name string) (plugin.ForeignKernel, error) {
	k, err := newKernel(m.handle, name)
	return &foreignKernel{k, true}, err
}

func (m *module) Close() error {
	if !m.owned {
		return nil
	}
	return quick(ze.moduleDestroy, m.handle)
}

type foreignKernel struct {
	*kernel
	owned bool
}

func (d *device) AdoptKernel(handle uintptr, owned bool) (plugin.ForeignKernel, error) {
	k := &kernel{handle: handle}
	return &foreignKernel{k, owned}, k.setUp()
}

func (k *foreignKernel) Handle() uintptr { return k.handle }

func (k *foreignKernel) Info() plugin.KernelInfo {
	name, _ := output(ze.kernelGetName, k.handle) // it only labels the kernel
	return plugin.KernelInfo{
		Name: strings.TrimRight(string(name), "\x00"), Params: make([]plugin.Param, k.properties.numKernelArgs),
		GroupSize: k.requiredSize(), LocalBytes: int(k.properties.localMemSize),
	}
}

func (k *foreignKernel) Close() error {
	if !k.owned {
		return nil
	}
	return k.kernel.Close()
}

func (d *device) AdoptMemory(addr uint64, bytes int64) (func(), error) {
	if err := d.start(); err != nil {
		return nil, err
	}
	forget := func() { d.whileIdle(func() error { return nil }) } // after which its owner frees it
	return forget, quick(ze.makeMemoryResident, d.context, d.handle, uintptr(addr), uintptr(bytes))
}

func (s *stream) LaunchForeign(loaded plugin.ForeignKernel, l *plugin.ForeignLaunch) (err error) {
	hasOffsets := s.driver.has(globalOffsetExtension)
	if l.Offset != [3]int{} && (!hasOffsets || slices.Max(l.Offset[:]) > math.MaxUint32) {
		return fmt.Errorf("level_zero: an offset needs %s, and must fit 32 bits: %w",
			globalOffsetExtension, errors.ErrUnsupported)
	}
	s.beginKernels()
	defer s.endKernels()
	k := loaded.(*foreignKernel)
	k.mu.Lock()
	defer k.mu.Unlock()
	for i, a := range l.Args {
		switch {
		case a.Kind == plugin.ValueArg:
			err = call(ze.kernelSetArgumentValue, k.handle, uintptr(i),
				uintptr(len(a.Value)), uintptr(unsafe.Pointer(&a.Value[0])))
		case a.Kind == plugin.LocalArg:
			err = k.setLocal(i, int(a.Word))
		case a.Word == 0: // a null pointer is passed as no value
			err = quick(ze.kernelSetArgumentValue, k.handle, uintptr(i), 8, 0)
		default:
			err = k.setWord(i, 8, a.Word)
		}
		if err != nil {
			return fmt.Errorf("argument %d: %w", i, err)
		}
	}
	// Whoever else has the handle may have changed its shape, so have it set again.
	k.size = [3]int{}
	if hasOffsets {
		k.offset = [3]int{-1}
	}
	return s.launch(k.kernel, l.Groups, l.GroupSize, l.Offset)
}

func (s *stream) Lend(f func(plugin.Handles) error) error {
	s.beginKernels()
	defer s.endKernels()
	if err := s.next(); err != nil {
		return err
	}
	defer dynlib.GuardSignals()() // a library may build modules
	return f(plugin.Handles{Device: s.handle, Context: s.context, Stream: s.list})
}
