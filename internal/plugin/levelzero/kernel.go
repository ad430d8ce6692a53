package levelzero

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
)

// module builds SPIR-V, or loads a native binary.
func (d *device) module(code []byte, format uint32, options string) (module uintptr, err error) {
	if len(code) == 0 {
		return 0, errors.New("level_zero: the module is empty")
	}
	if err := d.start(); err != nil {
		return 0, err
	}
	defer dynlib.GuardSignals()()
	desc := &moduleDesc{
		stype: structureTypeModuleDesc, format: format,
		inputSize: uintptr(len(code)), pInputModule: &code[0], pBuildFlags: dynlib.CString(options),
	}
	var log uintptr
	err = call(ze.moduleCreate, d.context, d.handle, uintptr(unsafe.Pointer(desc)),
		uintptr(unsafe.Pointer(&module)), uintptr(unsafe.Pointer(&log)))
	if log == 0 {
		return module, err
	}
	defer ze.buildLogDestroy.Quick(log)
	if err != nil {
		text, logErr := output(ze.buildLogGetString, log)
		return 0, errors.Join(fmt.Errorf("%w\n%s", err, bytes.TrimRight(text, "\x00\n")), logErr)
	}
	return module, nil
}

// output calls a function that gives first the size of some bytes, and then the bytes.
func output(p dynlib.Proc, of uintptr) ([]byte, error) {
	var size int
	if err := call(p, of, uintptr(unsafe.Pointer(&size)), 0); err != nil || size == 0 {
		return nil, err
	}
	out := make([]byte, size)
	return out, call(p, of, uintptr(unsafe.Pointer(&size)), uintptr(unsafe.Pointer(&out[0])))
}

func (d *device) Build(code []byte) ([]byte, error) {
	module, err := d.module(code, moduleFormatILSPIRV, d.options)
	if err != nil {
		return nil, err
	}
	defer ze.moduleDestroy.Quick(module)
	return output(ze.moduleGetNativeBinary, module)
}

func (d *device) Load(binary []byte, sig plugin.Signature) (plugin.Kernel, error) {
	module, err := d.module(binary, moduleFormatNative, "")
	if err != nil {
		return nil, err
	}
	k, err := newKernel(module, sig.Name)
	if err != nil {
		return nil, errors.Join(err, quick(ze.moduleDestroy, module))
	}
	return &ownKernel{k, module, sig.Params}, nil
}

// ownKernel is one that package spirv wrote, alone in its module.
type ownKernel struct {
	*kernel
	module uintptr
	params []ir.Type
}

func (k *ownKernel) Close() error {
	return errors.Join(k.kernel.Close(), quick(ze.moduleDestroy, k.module))
}

type kernel struct {
	handle     uintptr
	properties kernelProperties

	// Arguments, group size and offset are state on the handle. mu is held from
	// setting them until the launch is appended.
	mu           sync.Mutex
	size, offset [3]int
	// The driver reads these.
	word   uint64
	groups groupCount
}

func newKernel(module uintptr, name string) (*kernel, error) {
	k := new(kernel)
	desc := &kernelDesc{stype: structureTypeKernelDesc, pKernelName: dynlib.CString(name)}
	if err := call(ze.kernelCreate, module, uintptr(unsafe.Pointer(desc)), uintptr(unsafe.Pointer(&k.handle))); err != nil {
		return nil, fmt.Errorf("%w, for %q", err, name)
	}
	if err := k.setUp(); err != nil {
		return nil, errors.Join(err, k.Close())
	}
	return k, nil
}

func (k *kernel) setUp() error {
	k.properties.stype = structureTypeKernelProperties
	return errors.Join(
		call(ze.kernelGetProperties, k.handle, uintptr(unsafe.Pointer(&k.properties))),
		quick(ze.kernelSetIndirectAccess, k.handle,
			kernelIndirectAccessFlagHost|kernelIndirectAccessFlagDevice|kernelIndirectAccessFlagShared),
	)
}

func (k *kernel) Close() error { return quick(ze.kernelDestroy, k.handle) }

func (k *kernel) requiredSize() [3]int {
	return [3]int{int(k.properties.requiredGroupSizeX), int(k.properties.requiredGroupSizeY),
		int(k.properties.requiredGroupSizeZ)}
}

// setWord passes the low bytes of word.
func (k *kernel) setWord(i int, bytes int64, word uint64) error {
	k.word = word
	return quick(ze.kernelSetArgumentValue, k.handle, uintptr(i), uintptr(bytes), uintptr(unsafe.Pointer(&k.word)))
}

func (k *kernel) setLocal(i, bytes int) error {
	return quick(ze.kernelSetArgumentValue, k.handle, uintptr(i), uintptr(bytes), 0)
}

// setShape sets what differs from the last launch.
func (k *kernel) setShape(groups, size, offset [3]int) error {
	k.groups = groupCount{uint32(groups[0]), uint32(groups[1]), uint32(groups[2])}
	if size != k.size {
		if err := quick(ze.kernelSetGroupSize, k.handle, uintptr(size[0]), uintptr(size[1]), uintptr(size[2])); err != nil {
			return err
		}
		k.size = size
	}
	if offset != k.offset {
		if err := quick(ze.kernelSetGlobalOffset, k.handle, uintptr(offset[0]),
			uintptr(offset[1]), uintptr(offset[2])); err != nil {
			return err
		}
		k.offset = offset
	}
	return nil
}
