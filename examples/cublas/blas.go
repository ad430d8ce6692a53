package main

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
	"github.com/sickle/sickle/native"
)

var libraries = []string{"libcublas.so.13", "libcublas.so.12", "cublas64_13.dll", "cublas64_12.dll"}

// blas is a cuBLAS handle that works in a queue's order. Package dynlib is a
// thin layer over purego, which a program of your own can use directly.
type blas struct {
	queue                     *sickle.Queue
	handle                    uintptr
	setStream, sgemm, destroy dynlib.Proc
}

//go:uintptrescapes
func call(p dynlib.Proc, args ...uintptr) error {
	if status := int32(p.Call(args...)); status != 0 {
		return fmt.Errorf("%s gave status %d", p.Name, status)
	}
	return nil
}

func openBLAS(q *sickle.Queue) (*blas, error) {
	if id := q.Device().ID(); !strings.HasPrefix(id, "cuda:") {
		return nil, fmt.Errorf("cuBLAS needs an NVIDIA GPU, and the device is %s", id)
	}
	b := &blas{queue: q}
	return b, native.Do(q, func(native.Handles) error {
		lib, err := dynlib.Open(libraries...)
		if err != nil {
			return err
		}
		create := lib.Proc("cublasCreate_v2")
		b.setStream, b.sgemm, b.destroy = lib.Proc("cublasSetStream_v2"), lib.Proc("cublasSgemm_v2"), lib.Proc("cublasDestroy_v2")
		if err := lib.Err(); err != nil {
			return err
		}
		return call(create, uintptr(unsafe.Pointer(&b.handle)))
	})
}

// multiply sets z to x·y, for square matrices stored by rows. cuBLAS reads by
// columns, and so sees each one transposed: it computes zᵀ = yᵀ·xᵀ.
func (b *blas) multiply(z, x, y []float32, n int) error {
	return native.Do(b.queue, func(h native.Handles) error {
		if err := call(b.setStream, b.handle, h.Stream); err != nil {
			return err
		}
		const asItIs = 0 // CUBLAS_OP_N
		alpha, beta, side := float32(1), float32(0), uintptr(n)
		return call(b.sgemm, b.handle, asItIs, asItIs, side, side, side,
			uintptr(unsafe.Pointer(&alpha)), h.Pointers[2], side, h.Pointers[1], side,
			uintptr(unsafe.Pointer(&beta)), h.Pointers[0], side)
	}, native.Out(z), native.In(x), native.In(y))
}

func (b *blas) close() error {
	if err := b.queue.Wait(); err != nil {
		return err
	}
	return native.Do(b.queue, func(native.Handles) error { return call(b.destroy, b.handle) })
}
