package native_test

import (
	"bytes"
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
	_ "github.com/sickle/sickle/offload"
)

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func open(t *testing.T, selector string) *sickle.Queue {
	q := must(sickle.NewQueue(sickle.On(selector)))
	t.Cleanup(func() { conformance.Must(t, q.Close()) })
	return q
}

func load(t *testing.T, q *sickle.Queue, code []byte, options ...string) *native.Module {
	t.Helper()
	m, err := native.Load(q.Device(), code, options...)
	conformance.Must(t, err)
	t.Cleanup(func() { conformance.Must(t, m.Close()) })
	return m
}

// workshop is a folder in which outside tools make code.
type workshop struct {
	*testing.T
	dir string
}

func newWorkshop(t *testing.T) workshop {
	w := workshop{t, t.TempDir()}
	conformance.Must(t, os.CopyFS(w.dir, os.DirFS("testdata")))
	return w
}

func (w workshop) run(tool string, args ...string) {
	w.Helper()
	cmd := testenv.Command(w, tool, args...)
	cmd.Dir = w.dir
	testenv.Run(w, cmd)
}

func (w workshop) read(name string) []byte { return must(os.ReadFile(filepath.Join(w.dir, name))) }

func (w workshop) spirv() []byte {
	w.run("ocloc", "compile", "-q", "-file", "kernels.cl", "-device", "tgllp", "-spv_only", "-output", "kernels", "-output_no_suffix")
	return w.read("kernels.spv")
}

func TestOpenCLC(t *testing.T) {
	drivertest.Under(t, "pocl", func(t *testing.T) {
		q, source := open(t, "opencl"), must(os.ReadFile("testdata/kernels.cl"))
		fromWindows := append([]byte("\uFEFF"), bytes.ReplaceAll(source, []byte("\n"), []byte("\r\n"))...)
		exercise(t, q, func() *native.Module { return load(t, q, fromWindows) })

		_, err := native.Load(q.Device(), []byte("kernel void f() { undeclared(); }"))
		testenv.ErrorSays(t, err, "undeclared")
		k, out := must(load(t, q, []byte("kernel void f(global int *p) { *p = N; }"), "-DN=7").Kernel("f")), []int32{0}
		conformance.Must(t, k.Launch(q, one, one, []native.Arg{native.Out(out)}))
		conformance.Equal(t, out[0], 7)
		testenv.ErrorSays(t, k.Launch(q, one, one, []native.Arg{native.Value(7)}), "argument 0 must be a slice, not a value")
		testOwnedOpenCLHandles(t, q, load(t, q, source))
	})
}

// By default PoCL's compiler ends the process on this kernel.
func TestCycleWithTwoEntriesAfterABarrier(t *testing.T) {
	const source = `kernel void f(volatile global int *p) {
		barrier(CLK_GLOBAL_MEM_FENCE);
		if (p[1]) goto halve;
	step:
		p[0] += 7;
	halve:
		p[0] /= 2;
		if (++p[2] < p[3]) goto step;
	}`
	drivertest.Under(t, "pocl", func(t *testing.T) {
		q, cells := open(t, "opencl"), []int32{100, 1, 0, 3}
		k := must(load(t, q, []byte(source)).Kernel("f"))
		conformance.Must(t, k.Launch(q, one, one, []native.Arg{native.InOut(cells)}))
		conformance.Equal(t, cells[0], ((100/2+7)/2+7)/2)
	})
}

// testOwnedOpenCLHandles hands over a reference to each handle, and asks the driver if Close released it.
func testOwnedOpenCLHandles(t *testing.T, q *sickle.Queue, m *native.Module) {
	const programReferenceCount, kernelReferenceCount = 0x1160, 0x1192 // as in CL/cl.h
	cl := must(dynlib.Open("libOpenCL.so.1"))
	for _, c := range []struct {
		kind          string
		handle, query uintptr
		wrap          func(handle uintptr, owned bool) *native.Kernel
	}{
		{"Program", must(m.Handle()), programReferenceCount, func(handle uintptr, owned bool) *native.Kernel {
			return must(must(native.WrapModule(q.Device(), handle, owned)).Kernel("saxpy"))
		}},
		{"Kernel", must(m.Kernel("saxpy")).Handle(), kernelReferenceCount, func(handle uintptr, owned bool) *native.Kernel {
			return must(native.WrapKernel(q.Device(), handle, owned))
		}},
	} {
		references := func() (n uint32) {
			conformance.Equal(t, int32(cl.Proc("clGet"+c.kind+"Info").Call(c.handle, c.query, 4, uintptr(unsafe.Pointer(&n)), 0)), 0)
			return n
		}
		for _, owned := range []bool{false, true} {
			before := references()
			if owned {
				cl.Proc("clRetain" + c.kind).Call(c.handle)
			}
			k := c.wrap(c.handle, owned)
			conformance.Must(t, errors.Join(k.Module().Close(), k.Module().Close()))
			if after := references(); after != before {
				t.Errorf("%s, owned %t: %d references became %d", c.kind, owned, before, after)
			}
		}
	}
}

func TestSPIRV(t *testing.T) {
	for driver, backend := range map[string]string{"intel": "opencl", "level_zero": "level_zero"} {
		t.Run(driver, func(t *testing.T) {
			drivertest.Under(t, driver, func(t *testing.T) {
				q, code := open(t, backend), newWorkshop(t).spirv()
				exercise(t, q, func() *native.Module { return load(t, q, code) })
				_, err := native.Load(q.Device(), code[:len(code)/2+1])
				testenv.ErrorSays(t, err, "offset")
			})
		})
	}
}

func TestLLVMContainerAndSYCLDescriptor(t *testing.T) {
	drivertest.Under(t, "pocl", func(t *testing.T) {
		q, w := open(t, "opencl"), newWorkshop(t)
		w.spirv()
		conformance.Must(t, os.WriteFile(filepath.Join(w.dir, "other.s"), []byte(conventionPTX), 0o666))
		w.run("llvm-offload-binary-22", "-o", "all.bin",
			"--image=file=other.s,triple=nvptx64-nvidia-cuda,arch=sm_70,kind=sycl,symbols=k",
			"--image=file=kernels.spv,triple=spirv64-unknown-unknown,arch=generic,kind=sycl,symbols=saxpy")
		testSaxpy(t, q, load(t, q, w.read("all.bin")))

		w.run("gcc", "-shared", "-fPIC", `-DEMBED="kernels.spv"`, "-o", "libwrapped.so", must(filepath.Abs("../internal/interop/devcode/testdata/descriptor.c")))
		descriptor := must(dynlib.Open(filepath.Join(w.dir, "libwrapped.so"))).Proc("descriptor").Addr
		m := must(native.LoadSYCL(q.Device(), dynlib.Pointer(descriptor)))
		testSaxpy(t, q, m)
		conformance.Must(t, m.Close())
	})
}

func TestHIPSource(t *testing.T) {
	drivertest.Under(t, "hip", func(t *testing.T) {
		q, out := open(t, "hip"), make([]int32, 2)
		const source = `extern "C" __global__ __launch_bounds__(2) void offsets(int *out, int first, int second) { out[threadIdx.x] = threadIdx.x ? second : first; }`
		k := must(load(t, q, []byte(source)).Kernel("offsets"))
		args := []native.Arg{native.Out(out), native.DynamicShared[byte](5), native.Local[int32](1), native.Local[int64](2)}
		conformance.Must(t, k.Launch(q, one, sickle.Size(2), args))
		conformance.Equal(t, out, []int32{8, 16})
		testDoAndWrapMemory(t, q)
	})
}

func TestNVCC(t *testing.T) {
	q := conformance.Open(t, "cuda")
	w := newWorkshop(t)
	w.run("nvcc", "-arch=native", "-ptx", "kernels.cu")
	conformance.Must(t, os.WriteFile(filepath.Join(w.dir, "kernels.ptx"), bytes.ReplaceAll(w.read("kernels.ptx"), []byte(".maxntid"), []byte(".reqntid")), 0o666))
	w.run("nvcc", "-arch=native", "-cubin", "kernels.ptx")
	w.run("nvcc", "-arch=native", "-fatbin", "kernels.ptx")
	for _, file := range []string{"kernels.ptx", "kernels.cubin", "kernels.fatbin"} {
		t.Run(file, func(t *testing.T) {
			exercise(t, q, func() *native.Module { return load(t, q, w.read(file), "--maxrregcount=64", "-O3") })
		})
	}
	t.Run("compressed", func(t *testing.T) {
		w.run("nvcc", "-arch=native", "-fatbin", "-Xfatbin=-compress-all", "kernels.ptx")
		testSaxpy(t, q, load(t, q, w.read("kernels.fatbin")))
	})
}

func TestHostRunsOnlyGo(t *testing.T) {
	q := open(t, "host")
	_, loadErr := native.Load(q.Device(), []byte(conventionPTX))
	_, wrapErr := native.WrapMemory[byte](q.Device(), 256, 1, nil)
	for _, err := range []error{loadErr, wrapErr, native.Do(q, func(native.Handles) error { return nil })} {
		if !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("got %v, want ErrUnsupported", err)
		}
	}
}
