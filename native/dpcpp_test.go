package native_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"unsafe"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
	"github.com/sickle/sickle/internal/test/conformance"
	"github.com/sickle/sickle/internal/test/drivertest"
	"github.com/sickle/sickle/internal/test/testenv"
	"github.com/sickle/sickle/native"
)

// loadWrapped links objects that register a descriptor, and loads that.
func loadWrapped(t *testing.T, q *sickle.Queue, w workshop, args ...string) *native.Module {
	const catcher = "void *caught; void __sycl_register_lib(void *d) { caught = d; } void __sycl_unregister_lib(void *d) {}"
	conformance.Must(t, os.WriteFile(filepath.Join(w.dir, "catcher.c"), []byte(catcher), 0o666))
	w.run("gcc", append([]string{"-shared", "-fPIC", "-o", "libwrapped.so", "catcher.c"}, args...)...)
	caught := must(dynlib.Open(filepath.Join(w.dir, "libwrapped.so"))).Proc("caught").Addr
	m := must(native.LoadSYCL(q.Device(), *(*unsafe.Pointer)(dynlib.Pointer(caught))))
	t.Cleanup(func() { conformance.Must(t, m.Close()) })
	return m
}

func TestDescriptorOfDPCPP(t *testing.T) {
	for _, driver := range []string{"pocl", "level_zero"} {
		t.Run(driver, func(t *testing.T) {
			drivertest.Under(t, driver, func(t *testing.T) {
				q, w := open(t, os.Getenv("SICKLE_DEVICE")), newWorkshop(t)
				w.spirv()
				w.run("ocloc", "compile", "-q", "-file", "kernels.cl", "-device", "tgllp", "-output", "gen", "-output_no_suffix")
				other := []string{"-file", "kernels.cl", "-device", "tgllp", "-spv_only", "-options", "-Dchurn=elsewhere"}
				w.run("ocloc", append([]string{"compile", "-q", "-output", "other", "-output_no_suffix"}, other...)...)
				m := loadWrapped(t, q, w, must(filepath.Abs("testdata/dpcpp.c")))
				conformance.Equal(t, must(m.Kernels()), []string{"churn", "elsewhere", "evaluate", "lost", "place", "reverse", "saxpy"})
				_, err := m.Kernel("lost")
				testenv.ErrorSays(t, err, "image 0: bad SPIR-V module")
				if _, err = m.Kernel("elsewhere"); !errors.Is(err, errors.ErrUnsupported) {
					t.Errorf("a kernel that needs a CPU and a GPU gives %v", err)
				}

				saxpy, x, y := must(m.Kernel("saxpy")), []float32{1, 2}, []float32{10, 20}
				args := []native.Arg{native.Value(int32(2)), native.In([]byte{0}), native.Value(float32(3)), native.In(x), native.InOut(y)}
				conformance.Equal(t, saxpy.Info().Args, len(args))
				conformance.Must(t, saxpy.Launch(q, one, sickle.Size(2), args))
				conformance.Equal(t, y, []float32{13, 26})
				testenv.ErrorSays(t, saxpy.Launch(q, one, sickle.Size(16), args), "at most 8 items")
				testenv.ErrorSays(t, must(m.Kernel("place")).Launch(q, one, one, args[:1]), "requires groups of size [3 2 1]")

				data := conformance.Table(64, func(i int) int64 { return int64(i) })
				args = []native.Arg{native.InOut(data), native.Local[byte](3), native.DynamicShared[int64](64)}
				conformance.Must(t, must(m.Kernel("reverse")).Launch(q, one, sickle.Size(64), args))
				conformance.Equal(t, data, conformance.Table(64, func(i int) int64 { return int64(65 - i) }))
			})
		})
	}
}

// The compiler takes gigabytes, so CI has only the descriptor above, which C lays out.
func TestRealDPCPP(t *testing.T) {
	if os.Getenv("SICKLE_TEST_DPCPP") == "" {
		t.Skip("needs SICKLE_TEST_DPCPP, the path of icpx")
	}
	for _, c := range []struct{ driver, target string }{{"intel", "spir64"}, {"level_zero", "spir64"}, {"intel", "spir64_x86_64"}} {
		t.Run(c.driver+"-"+c.target, func(t *testing.T) {
			drivertest.Under(t, c.driver, func(t *testing.T) {
				q, w, icpx := open(t, os.Getenv("SICKLE_DEVICE")), newWorkshop(t), os.Getenv("SICKLE_TEST_DPCPP")
				flags := []string{"-fsycl", "-fPIC", "-O2", "-fsycl-device-code-split=per_kernel", "-fsycl-targets=" + c.target}
				w.run(icpx, append(flags, "-c", "kernels.cpp")...)
				w.run(icpx, append(flags, "-fsycl-link", "-o", "wrapped.o", "kernels.o")...)
				m := loadWrapped(t, q, w, "wrapped.o")

				x, y := []float32{1, 2, 3, 4, 5, 6, 7, 8}, make([]float32, 8)
				conformance.Must(t, must(m.Kernel("_ZTS5saxpy")).Launch(q, sickle.Size(2), sickle.Size(4), []native.Arg{
					native.Value(int32(-1)), native.Value(int32(7)), native.InOut(y), native.Value(float32(2)), native.In(x)}))
				conformance.Equal(t, y, []float32{2, 4, 6, 8, 10, 12, 14, 0})

				reverse, args := must(m.Kernel("_ZTS7reverse")), []native.Arg{native.InOut(y), native.DynamicShared[float32](8)}
				testenv.ErrorSays(t, reverse.Launch(q, one, sickle.Size(2, 4), args), "requires groups of size [4 2 1]")
				conformance.Must(t, reverse.Launch(q, one, sickle.Size(4, 2), args))
				conformance.Equal(t, y, []float32{0, 14, 12, 10, 8, 6, 4, 2})

				wide := []float64{9}
				conformance.Must(t, must(m.Kernel("_ZTS5third")).Launch(q, one, one, []native.Arg{native.InOut(wide)}))
				conformance.Equal(t, wide[0], 3)
			})
		})
	}
}
