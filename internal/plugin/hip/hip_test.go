package hip

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/opencl"
	"github.com/sickle/sickle/internal/target"
	"github.com/sickle/sickle/internal/target/clike"
	"github.com/sickle/sickle/internal/test/drivertest"
	"github.com/sickle/sickle/internal/test/headertest"
	"github.com/sickle/sickle/internal/test/plugintest"
	"github.com/sickle/sickle/internal/test/testenv"
)

func TestHeader(t *testing.T) {
	headertest.Compare(t, "header.go", "#define __HIP_PLATFORM_AMD__\n#include <hip/hip_runtime_api.h>", "hip")
}

func TestDriver(t *testing.T) {
	drivertest.Slow(t)
	drivertest.Under(t, "hip", func(t *testing.T) {
		devices, err := Backend.Open()
		if err != nil || len(devices) != 2 {
			t.Fatal(devices, err)
		}
		for i, wavefront := range []int{64, 32} {
			if got := devices[i].Info().Target.SubGroupSize; got != wavefront {
				t.Errorf("device %d has sub-groups of %d, want %d", i, got, wavefront)
			}
			t.Run(fmt.Sprint(wavefront), func(t *testing.T) {
				t.Parallel()
				plugintest.Run(t, devices[i])
			})
		}
	})
}

func TestErrors(t *testing.T) {
	drivertest.Under(t, "hip", func(t *testing.T) {
		d := drivertest.Open(t, Backend)
		_, err := d.Build([]byte("int x = undeclared_name;"))
		testenv.ErrorSays(t, err, "undeclared_name")
		if _, err := d.Load([]byte("not a code object\x00"), plugin.Signature{Name: "k"}); err == nil {
			t.Error("a corrupt code object was loaded")
		}
		t.Setenv("HIP_TEST_VERSION", "40421401")
		_, err = Backend.Open()
		testenv.ErrorSays(t, err, "version 4.4")
	})
}

func TestFailedFree(t *testing.T) {
	drivertest.Under(t, "hip", func(t *testing.T) {
		drivertest.FailedFreeKeepsMemory(t, drivertest.Open(t, Backend), plugin.DeviceMemory, &api.free)
	})
}

// Whichever of ROCm and PoCL comes second would abort the process.
func TestBesidePoCL(t *testing.T) {
	for _, order := range [][2]plugin.Backend{{Backend, opencl.Backend}, {opencl.Backend, Backend}} {
		t.Run(order[0].Name, func(t *testing.T) {
			drivertest.Under(t, "rocm", func(t *testing.T) {
				order[0].Open()
				_, err := order[1].Open()
				testenv.ErrorSays(t, err, "may clash")
			})
		})
	}
}

// TestRealCompiler gives AMD's own compiler kernels that hold every op.
func TestRealCompiler(t *testing.T) {
	drivertest.Slow(t)
	drivertest.Under(t, "rocm", func(t *testing.T) {
		Backend.Open() // it loads the library, whether or not there is a GPU
		rtc, err := loadCompiler(60_000_000)
		if err != nil {
			t.Fatal(err)
		}
		for arch, wavefront := range map[string]int{"gfx90a:sramecc+:xnack-": 64, "gfx1100": 32} {
			hip := clike.HIP(wavefront)
			for _, kernel := range plugintest.Kernels(hip) {
				t.Run(arch+"/"+kernel.Name, func(t *testing.T) { compiles(t, rtc, hip, arch, kernel) })
			}
		}
		drivertest.NilDereferencePanics(t)
	})
}

func TestGoKeepsItsSignalsDuringTheFirstBuild(t *testing.T) {
	drivertest.Slow(t)
	drivertest.Under(t, "rocm", func(t *testing.T) {
		Backend.Open()
		rtc, err := loadCompiler(60_000_000)
		if err != nil {
			t.Fatal(err)
		}
		rtc.settle("gfx1100")
		hip := clike.HIP(32)
		drivertest.DereferenceNilDuring(t, func() { compiles(t, rtc, hip, "gfx1100", plugintest.Kernels(hip)[0]) })
	})
}

func compiles(t *testing.T, rtc *compiler, hip *target.Target, arch string, kernel *ir.Func) {
	source, err := hip.Emit(kernel)
	if err != nil {
		t.Fatal(err)
	}
	code, err := rtc.build(source, arch, exactOptions)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.HasPrefix(code, []byte("\x7fELF")) || !bytes.Contains(code, []byte(target.Entry(kernel)+".kd")) {
		t.Errorf("the code object does not hold %s", target.Entry(kernel))
	}
}
