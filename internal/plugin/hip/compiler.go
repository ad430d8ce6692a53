package hip

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
)

// compiler holds hiprtc's functions.
type compiler struct {
	library string

	create, compile, destroy, errorString, logSize, log, codeSize, code dynlib.Proc
}

// loadCompiler finds the hiprtc that belongs to a runtime. Some runtimes hold it themselves.
func loadCompiler(v version) (*compiler, error) {
	lib := api.library
	if _, inside := lib.Optional("hiprtcCreateProgram"); !inside {
		var err error
		if lib, err = dynlib.Open(compilerNames(v, runtime.GOOS)...); err != nil {
			return nil, err
		}
	}
	return newCompiler(lib)
}

// compilerNames lists where hiprtc may be, the best first. On Windows the runtime comes with the display driver,
// and hiprtc with the SDK, at a version of its own. Its code objects load in any runtime that is as new.
func compilerNames(v version, goos string) []string {
	if goos != "windows" {
		own := fmt.Sprintf("libhiprtc.so.%d", v.major())
		return []string{own, "libhiprtc.so", filepath.Join(rocmLibraries(), own)}
	}
	own := fmt.Sprintf("hiprtc%02d%02d.dll", v.major(), v.minor())
	var older, newer []string
	if sdk := os.Getenv("HIP_PATH"); filepath.IsAbs(sdk) {
		bin := filepath.Join(sdk, "bin")
		names, _ := fs.Glob(os.DirFS(bin), "hiprtc[0-9][0-9][0-9][0-9].dll") // the only error is a bad pattern
		for _, name := range names {
			if name <= own {
				older = slices.Insert(older, 0, filepath.Join(bin, name))
			} else {
				newer = append(newer, filepath.Join(bin, name))
			}
		}
	}
	return slices.Concat([]string{own}, older, newer)
}

func newCompiler(lib *dynlib.Library) (*compiler, error) {
	c := &compiler{
		library: lib.Name(),
		create:  lib.Proc("hiprtcCreateProgram"), compile: lib.Proc("hiprtcCompileProgram"),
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

// settle gets LLVM's one replacement of the signal handlers over with, so that no later build leaves a
// window in which a nil dereference is fatal. That happens when it first opens a file for its output.
// The absent header then ends the build before it reads hiprtc's own, which are slow.
func (c *compiler) settle(arch string) {
	if runtime.GOOS == "linux" {
		c.build([]byte("\n"), arch, []string{"-imacros", "/dev/null/absent.h"})
	}
}

func (c *compiler) output(program uintptr, size, get dynlib.Proc) ([]byte, error) {
	var n int
	if err := c.call(size, program, uintptr(unsafe.Pointer(&n))); err != nil {
		return nil, err
	}
	out := make([]byte, n+1) // versions differ on whether a log's size counts its NUL
	return out[:n], c.call(get, program, uintptr(unsafe.Pointer(&out[0])))
}
