package opencl

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/target"
	"github.com/sickle/sickle/internal/target/clike"
	"github.com/sickle/sickle/internal/test/drivertest"
	"github.com/sickle/sickle/internal/test/irtest"
	"github.com/sickle/sickle/internal/test/plugintest"
)

func TestVendorsGPUs(t *testing.T) {
	for driver, want := range map[string]string{
		"pocl-m1":     "integrated=true watchdog=true resident=8192 group=256 it flushes float32 subnormals",
		"pocl-phone":  "integrated=true watchdog=true resident=10240 group=1024 ",
		"pocl-arc":    "integrated=false watchdog=true resident=1120 group=1024 ",
		"pocl-radeon": fmt.Sprintf("integrated=false watchdog=%t resident=20480 group=1024 ", plugin.UnderWindows()),
		"pocl-gtx":    "integrated=false watchdog=true resident=20480 group=1024 ",
	} {
		t.Run(driver, func(t *testing.T) {
			drivertest.Under(t, driver, func(t *testing.T) {
				info := drivertest.Open(t, Backend).Info()
				got := fmt.Sprintf("integrated=%t watchdog=%t resident=%d group=%d %s",
					info.Integrated, info.Watchdog, info.Target.ResidentItems, info.Target.MaxGroupSize, info.Inexact())
				if got != want || info.Kind != plugin.GPU {
					t.Errorf("the device is %q, want %q", got, want)
				}
			})
		})
	}
}

func orderedKernel(t *testing.T, to *target.Target) (source []byte, sig plugin.Signature) {
	kernel := irtest.Parse(t, `func "publish" (vflag:ptr) () kernel 32 1 1 {
b0:
	atomicstore vflag i32(1) cell=i32 space=global ordered
	return
}`)
	return must(to.Emit(kernel)), plugin.Signature{Name: target.Entry(kernel), Params: []ir.Type{ir.Ptr}}
}

func TestFenceSpansTheDevice(t *testing.T) {
	t.Run("OpenCL C 3.0", func(t *testing.T) {
		drivertest.Under(t, "pocl-phone", func(t *testing.T) {
			d := drivertest.Open(t, Backend)
			source, sig := orderedKernel(t, d.Info().Target)
			source = []byte(strings.ReplaceAll(string(source), " mem_fence(", " the_fence_stops_at_the_group("))
			if _, err := d.Load(source, sig); err != nil {
				t.Error(err)
			}
		})
	})
	t.Run("sm_61", func(t *testing.T) {
		drivertest.Under(t, "pocl-gtx", func(t *testing.T) {
			if source, _ := orderedKernel(t, drivertest.Open(t, Backend).Info().Target); !strings.Contains(string(source), "membar.gl") {
				t.Errorf("there is no membar.gl in\n%s", source)
			}
		})
	})
}

// TestInstalledAsOldNVIDIA runs the code meant for sm_61 on a later GPU.
func TestInstalledAsOldNVIDIA(t *testing.T) {
	if !*installed {
		t.Skip("needs -installed")
	}
	d := drivertest.Open(t, Backend).(*device)
	if d.vendor != nvidia {
		t.Skip("needs NVIDIA's driver")
	}
	d.info.Target, d.info.GroupsProgress = clike.OpenCL(clike.OpenCLOptions{SM: 61}), false
	plugintest.Run(t, d)
}

func TestIntelsGPUsPassTheirLargestAllocation(t *testing.T) {
	drivertest.Under(t, "pocl-arc", func(t *testing.T) {
		d := drivertest.Open(t, Backend).(*device)
		m, err := d.Alloc(plugin.DeviceMemory, 2*d.largest)
		if err != nil {
			t.Fatal(err)
		}
		defer d.Free(m)
		if _, err := d.Load(orderedKernel(t, d.info.Target)); err != nil { // the layer wants Intel's option
			t.Error(err)
		}
	})
}

func TestGoKeepsItsSignalsOnceThereIsAStream(t *testing.T) {
	drivertest.Slow(t)
	for _, driver := range []string{"pocl", "intel"} {
		t.Run(driver, func(t *testing.T) {
			drivertest.Under(t, driver, func(t *testing.T) {
				t.Setenv("POCL_CACHE_DIR", t.TempDir())
				d := drivertest.Open(t, Backend)
				defer must(d.NewStream()).Close()
				drivertest.DereferenceNilDuring(t, func() {
					module, sig := orderedKernel(t, d.Info().Target)
					must(d.Load(must(d.Build(module)), sig)).Close()
				})
			})
		})
	}
}
