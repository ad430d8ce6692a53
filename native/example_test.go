package native_test

import (
	"fmt"
	"log"
	"os"
	"unsafe"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/native"
)

// These examples need a GPU, so the tests compile them but do not run them.

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleLoad() {
	q, err := sickle.NewQueue(sickle.On("opencl"))
	exitOn(err)
	defer q.Close()

	m, err := native.Load(q.Device(), []byte(`
		kernel void saxpy(float a, global const float *x, global float *y) {
			y[get_global_id(0)] += a * x[get_global_id(0)];
		}`))
	exitOn(err)
	defer m.Close()
	k, err := m.Kernel("saxpy")
	exitOn(err)

	x, y := []float32{1, 2, 3}, []float32{10, 20, 30}
	exitOn(k.Launch(q, sickle.Size(1), sickle.Size(len(y)), []native.Arg{native.Value(float32(2)), native.In(x), native.InOut(y)}))
	fmt.Println(y)
}

func ExampleLocal() {
	q, err := sickle.NewQueue(sickle.On("opencl"))
	exitOn(err)
	defer q.Close()

	m, err := native.Load(q.Device(), []byte(`
		kernel void reverse(global int *dst, global const int *src, local int *tile) {
			size_t i = get_local_id(0);
			tile[i] = src[i];
			barrier(CLK_LOCAL_MEM_FENCE);
			dst[i] = tile[get_local_size(0) - 1 - i];
		}`))
	exitOn(err)
	defer m.Close()
	k, err := m.Kernel("reverse")
	exitOn(err)

	dst, src := make([]int32, 3), []int32{1, 2, 3}
	exitOn(k.Launch(q, sickle.Size(1), sickle.Size(3), []native.Arg{native.Out(dst), native.In(src), native.Local[int32](3)}))
	fmt.Println(dst)
}

// The file comes from nvcc -ptx, and its kernel has an extern __shared__ array.
func ExampleDynamicShared() {
	q, err := sickle.NewQueue(sickle.On("cuda"))
	exitOn(err)
	defer q.Close()

	ptx, err := os.ReadFile("reverse.ptx")
	exitOn(err)
	m, err := native.Load(q.Device(), ptx)
	exitOn(err)
	defer m.Close()
	k, err := m.Kernel("reverse")
	exitOn(err)

	x := []int32{1, 2, 3}
	exitOn(k.Launch(q, sickle.Size(1), sickle.Size(3), []native.Arg{native.InOut(x), native.DynamicShared[int32](3)}))
	fmt.Println(x)
}

func ExampleDo() {
	q, err := sickle.NewQueue(sickle.On("cuda"))
	exitOn(err)
	defer q.Close()

	x := make([]float32, 1000)
	exitOn(native.Do(q, func(h native.Handles) error {
		// A library such as cuBLAS takes these.
		fmt.Printf("stream %#x, x at %#x\n", h.Stream, h.Pointers[0])
		return nil
	}, native.InOut(x)))
}

// The rest start from what a C library would hand over.
var (
	foreignPointer, foreignModule, foreignKernel uintptr
	foreignDescriptor                            unsafe.Pointer
)

func ExampleWrapMemory() {
	q, err := sickle.NewQueue(sickle.On("cuda"))
	exitOn(err)
	defer q.Close()

	x, err := native.WrapMemory[float32](q.Device(), foreignPointer, 1000, nil)
	exitOn(err)
	exitOn(q.For(len(x), func(i int) { x[i] *= 2 }))
	exitOn(sickle.Free(q, x))
	exitOn(q.Wait()) // now its owner may free it
}

func ExampleWrapModule() {
	m, err := native.WrapModule(sickle.Devices()[0], foreignModule, false)
	exitOn(err)
	defer m.Close()
	fmt.Println(m.Kernels())
}

func ExampleWrapKernel() {
	k, err := native.WrapKernel(sickle.Devices()[0], foreignKernel, false)
	exitOn(err)
	defer k.Module().Close()
	fmt.Println(k.Info().Name)
}

func ExampleLoadSYCL() {
	m, err := native.LoadSYCL(sickle.Devices()[0], foreignDescriptor)
	exitOn(err)
	defer m.Close()
	fmt.Println(m.Kernels())
}
