package opencl

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
	"github.com/sickle/sickle/internal/target/spirv"
)

// The forms in which a program can be given.
type form uint8

const (
	sourceForm form = iota // SPIR-V or OpenCL C
	binaryForm
)

// program returns a built program.
func (d *device) program(code []byte, f form, options string) (program uintptr, err error) {
	if len(code) == 0 {
		return 0, errors.New("opencl: the module is empty")
	}
	if err := d.start(); err != nil {
		return 0, err
	}
	defer dynlib.GuardSignals()()
	start, size := &code[0], len(code)
	switch {
	case f == binaryForm:
		program, err = create(cl.createProgramWithBinary, d.context, 1, uintptr(unsafe.Pointer(&d.id)),
			uintptr(unsafe.Pointer(&size)), uintptr(unsafe.Pointer(&start)), 0)
	case !spirv.IsModule(code):
		program, err = create(cl.createProgramWithSource, d.context, 1,
			uintptr(unsafe.Pointer(&start)), uintptr(unsafe.Pointer(&size)))
	case d.takesSPIRV():
		program, err = create(cl.createProgramWithIL, d.context, uintptr(unsafe.Pointer(start)), uintptr(size))
	default:
		err = fmt.Errorf("opencl: %s takes no SPIR-V: %w", d.info.Name, errors.ErrUnsupported)
	}
	if err != nil {
		return 0, err
	}
	if err := call(cl.buildProgram, program, 1, uintptr(unsafe.Pointer(&d.id)),
		uintptr(unsafe.Pointer(dynlib.CString(options))), 0, 0); err != nil {
		log, logErr := text(cl.getProgramBuildInfo, program, d.id, programBuildLog)
		return 0, errors.Join(fmt.Errorf("%w\n%s", err, log), logErr, quick(cl.releaseProgram, program))
	}
	return program, nil
}

func (d *device) Build(module []byte) ([]byte, error) {
	if d.buildsAtLoad() {
		return module, nil
	}
	defer dynlib.GuardSignals()()
	program, err := d.program(module, sourceForm, d.options)
	if err != nil {
		return nil, err
	}
	defer cl.releaseProgram.Quick(program)
	size, err := number(cl.getProgramInfo, program, programBinarySizes)
	if err != nil {
		return nil, err
	}
	if size == 0 {
		return nil, errors.New("opencl: the driver built an empty binary")
	}
	binary := make([]byte, size)
	start := &binary[0]
	return binary, call(cl.getProgramInfo, program, programBinaries, 8, uintptr(unsafe.Pointer(&start)), 0)
}

func (d *device) Load(binary []byte, sig plugin.Signature) (plugin.Kernel, error) {
	f := binaryForm
	if d.buildsAtLoad() {
		f = sourceForm
	}
	program, err := d.program(binary, f, d.options)
	if err != nil {
		return nil, err
	}
	defer cl.releaseProgram.Quick(program) // the kernel holds it
	k, err := d.newKernel(program, sig.Name)
	if err != nil {
		return nil, err
	}
	if err := d.checkGroup(k); err != nil {
		return nil, errors.Join(err, k.Close())
	}
	k.sig, k.localArg = sig, len(sig.Params)
	if d.usesArena() {
		k.localArg++
	}
	return k, nil
}

// checkGroup compares a kernel's group with its own limit, which its registers may put below the device's.
func (d *device) checkGroup(k *kernel) error {
	if !d.info.LimitsKernels {
		return nil
	}
	var limit int
	err := call(cl.getKernelWorkGroupInfo, k.handle, d.id, kernelWorkGroupSize,
		unsafe.Sizeof(limit), uintptr(unsafe.Pointer(&limit)), 0)
	if err == nil && 0 < limit && limit < k.required[0]*k.required[1]*k.required[2] {
		return plugin.GroupLimit(limit)
	}
	return err
}

type kernel struct {
	handle   uintptr
	sig      plugin.Signature
	required [3]int // its group size, or zeros
	localArg int    // the place of the local block, if the kernel has that many arguments

	// Arguments are state on the handle. mu is held from setting them until the launch is queued.
	mu      sync.Mutex
	args    []argument
	exposed uint64 // the heap's generation
	// The driver reads these.
	word                 uint64
	offset, items, group [3]int
}

// argument is the last value that was set.
type argument struct {
	word uint64
	set  bool
}

func (d *device) newKernel(program uintptr, name string) (*kernel, error) {
	defer dynlib.GuardSignals()()
	handle, err := create(cl.createKernel, program, uintptr(unsafe.Pointer(dynlib.CString(name))))
	if err != nil {
		return nil, fmt.Errorf("%w, for %q", err, name)
	}
	k, err := d.describeKernel(handle)
	if err != nil {
		return nil, errors.Join(err, quick(cl.releaseKernel, handle))
	}
	return k, nil
}

func (d *device) describeKernel(handle uintptr) (*kernel, error) {
	k := &kernel{handle: handle}
	count, err := number(cl.getKernelInfo, handle, kernelNumArgs)
	if err == nil {
		err = call(cl.getKernelWorkGroupInfo, handle, d.id, kernelCompileWorkGroupSize,
			unsafe.Sizeof(k.required), uintptr(unsafe.Pointer(&k.required)), 0)
	}
	k.args = make([]argument, count)
	return k, err
}

func (k *kernel) Close() error { return quick(cl.releaseKernel, k.handle) }

// setArg passes the low bytes of word. For the local block, word is its size.
func (k *kernel) setArg(i int, bytes int64, word uint64) error {
	if i >= len(k.args) {
		return fmt.Errorf("opencl: %s has only %d parameters", k.sig.Name, len(k.args))
	}
	if k.args[i] == (argument{word, true}) {
		return nil
	}
	k.word = word
	value := uintptr(unsafe.Pointer(&k.word))
	if i == k.localArg {
		value = 0
	}
	err := quick(cl.setKernelArg, k.handle, uintptr(i), uintptr(bytes), value)
	k.args[i] = argument{word, err == nil}
	return err
}

func (k *kernel) enqueue(queue uintptr, groups, size, offset [3]int) error {
	k.group, k.offset = size, offset
	for i, n := range groups {
		k.items[i] = n * size[i]
	}
	return quick(cl.enqueueNDRangeKernel, queue, k.handle, 3,
		uintptr(unsafe.Pointer(&k.offset)), uintptr(unsafe.Pointer(&k.items)), uintptr(unsafe.Pointer(&k.group)), 0, 0, 0)
}
