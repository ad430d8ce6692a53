package hip

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
)

// compiler holds hiprtc's functions.
type compiler struct {
	create, compile, destroy, errorString, logSize, log, codeSize, code dynlib.Proc
}

// loadCompiler finds the hiprtc that belongs to a runtime. Some runtimes hold it themselves.
func loadCompiler(v version) (*compiler, error) {
	lib := api.library
	if _, inside := lib.Optional("hiprtcCreateProgram"); !inside {
		names := []string{fmt.Sprintf("libhiprtc.so.%d", v.major()), "libhiprtc.so"}
		if runtime.GOOS == "windows" {
			names = []string{fmt.Sprintf("hiprtc%02d%02d.dll", v.major(), v.minor())}
		}
		var err error
		if lib, err = dynlib.Open(names...); err != nil {
			return nil, err
		}
	}
	return newCompiler(lib)
}

func newCompiler(lib *dynlib.Library) (*compiler, error) {
	c := &compiler{
		create: lib.Proc("hiprtcCreateProgram"), compile: lib.Proc("hiprtcCompileProgram"),
		destroy: lib.Proc("hiprtcDestroyProgram"), errorString: lib.Proc("hiprtcGetErrorString"),
		logSize: lib.Proc("hiprtcGetProgramLogSize"), log: lib.Proc("hiprtcGetProgramLog"),
		codeSize: lib.Proc("hiprtcGetCodeSize"), code: lib.Proc("hiprtcGetCode"),
	}
	return c, lib.Err()
}

//go:uintptrescapes
func (c *compiler) call(p dynlib.Proc, args ...uintptr) error {
	if result := int32(p.Quick(args...)); result != 0 {
		return fmt.Errorf("hip: %s: %s", p.Name, resultText(c.errorString, uintptr(result)))
	}
	return nil
}

// exactOptions keep float arithmetic as Go defines it.
var exactOptions = []string{"-O3", "-ffp-contract=off", "-fno-gpu-flush-denormals-to-zero",
	"-fhip-fp32-correctly-rounded-divide-sqrt"}

// build returns a code object for the architecture.
func (c *compiler) build(source []byte, arch string, options []string) ([]byte, error) {
	defer dynlib.GuardSignals()()
	var program uintptr
	if err := c.call(c.create, uintptr(unsafe.Pointer(&program)), uintptr(unsafe.Pointer(dynlib.CString(string(source)))),
		uintptr(unsafe.Pointer(dynlib.CString("kernel.hip"))), 0, 0, 0); err != nil {
		return nil, err
	}
	defer func() { c.destroy.Call(uintptr(unsafe.Pointer(&program))) }()
	var list []*byte
	for _, option := range slices.Concat([]string{"--gpu-architecture=" + arch}, options) {
		list = append(list, dynlib.CString(option))
	}
	if err := c.call(c.compile, program, uintptr(len(list)), uintptr(unsafe.Pointer(&list[0]))); err != nil {
		log, logErr := c.output(program, c.logSize, c.log)
		return nil, errors.Join(fmt.Errorf("%w\n%s", err, strings.TrimRight(string(log), "\x00\n")), logErr)
	}
	return c.output(program, c.codeSize, c.code)
}

func (c *compiler) output(program uintptr, size, get dynlib.Proc) ([]byte, error) {
	var n int
	if err := c.call(size, program, uintptr(unsafe.Pointer(&n))); err != nil {
		return nil, err
	}
	out := make([]byte, n+1) // versions differ on whether a log's size counts its NUL
	return out[:n], c.call(get, program, uintptr(unsafe.Pointer(&out[0])))
}
