package opencl

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/target/legalize"
	"github.com/sickle/sickle/internal/target/spirv"
	"github.com/sickle/sickle/internal/test/drivertest"
	"github.com/sickle/sickle/internal/test/headertest"
	"github.com/sickle/sickle/internal/test/plugintest"
	"github.com/sickle/sickle/internal/test/testenv"
)

var installed = flag.Bool("installed", false, "test the machine's own first OpenCL device")

func TestHeader(t *testing.T) {
	prelude := "#define CL_TARGET_OPENCL_VERSION 300\n#include <CL/opencl.h>\n"
	for code := -1; code >= -len(statusNames); code-- {
		if name := status(code).Error(); strings.HasPrefix(name, "CL_") {
			prelude += fmt.Sprintf("_Static_assert(%s == %d, %[1]q);\n", name, code)
		}
	}
	headertest.Compare(t, "header.go", prelude, "CL_")
}

func TestInstalled(t *testing.T) {
	if !*installed {
		t.Skip("needs -installed")
	}
	d := drivertest.Open(t, Backend)
	t.Logf("%+v, %s", d.Info(), d.Info().Target.Name)
	plugintest.Run(t, d)
	drivertest.NilDereferencePanics(t)
}

func TestDrivers(t *testing.T) {
	drivertest.Slow(t)
	for driver, want := range map[string]string{
		"pocl":         "spirv-divide_0-nan-barrier-sub_0-scalar_false-half_false float64=true atomic64=true host=true",
		"intel":        "spirv-divide_1-negation-sums-sub_0-scalar_true-half_false float64=true atomic64=true host=true",
		"pocl-c":       "opencl-arena_false-divide_0-nan-barrier-sm_0 float64=true atomic64=true host=false",
		"pocl-minimal": "opencl-arena_true-divide_2-nan-barrier-sm_0 float64=false atomic64=false host=false",
	} {
		t.Run(driver, func(t *testing.T) {
			drivertest.Under(t, driver, func(t *testing.T) {
				d := drivertest.Open(t, Backend)
				info := d.Info()
				got := fmt.Sprintf("%s float64=%t atomic64=%t host=%t", info.Target.Name, info.Target.Float64, info.Target.Atomic64, info.HostAlloc)
				if got != want {
					t.Errorf("the device is %s, want %s", got, want)
				}
				plugintest.Run(t, d)
				drivertest.NilDereferencePanics(t)
			})
		})
	}
}

// TestSubGroups runs the code meant for Intel's GPUs on the only runtime at hand that takes it.
func TestSubGroups(t *testing.T) {
	drivertest.Slow(t)
	drivertest.Under(t, "intel", func(t *testing.T) {
		d := drivertest.Open(t, Backend)
		d.Info().Target = spirv.New(spirv.Options{Quirks: legalize.Quirks{Divide: legalize.DivideFloat64}, SubGroupSize: spirv.IntelSubGroupSize})
		plugintest.Run(t, d)
	})
}

func TestErrors(t *testing.T) {
	drivertest.Under(t, "pocl-c", func(t *testing.T) {
		d := drivertest.Open(t, Backend)
		_, err := d.Load(must(d.Build([]byte("__kernel void k() { undeclared_name = 1; }"))), plugin.Signature{Name: "k"})
		testenv.ErrorSays(t, err, "undeclared_name")
		if _, err := d.Load([]byte("not a binary of this driver"), plugin.Signature{Name: "k"}); err == nil {
			t.Error("a corrupt binary was loaded")
		}
		if _, err := d.Alloc(plugin.DeviceMemory, 1<<50); !errors.Is(err, plugin.ErrOutOfMemory) {
			t.Errorf("a petabyte gave %v", err)
		}
		if _, err := d.Alloc(plugin.SharedMemory, 1); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("shared memory gave %v", err)
		}
		drivertest.NilDereferencePanics(t)
	})
}

func TestFailedFree(t *testing.T) {
	drivertest.Under(t, "pocl-c", func(t *testing.T) {
		drivertest.FailedFreeKeepsMemory(t, drivertest.Open(t, Backend), plugin.HostMemory, &cl.enqueueUnmap)
	})
}

func TestBrokenDriver(t *testing.T) {
	drivertest.Under(t, "pocl", func(t *testing.T) {
		vendors := t.TempDir()
		if err := os.WriteFile(filepath.Join(vendors, "broken.icd"), []byte("libc.so.6\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		t.Setenv("OCL_ICD_VENDORS", vendors)
		if devices, err := Backend.Open(); devices != nil || err == nil || !strings.Contains(err.Error(), "found no driver") {
			t.Errorf("Open gave %v, %v", devices, err)
		}
	})
}
