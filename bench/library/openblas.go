package library

import (
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/sickle/sickle/bench/work"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
)

// Values of cblas.h's CBLAS_ORDER and CBLAS_TRANSPOSE.
const (
	cblasRowMajor = 101
	cblasNoTrans  = 111
	cblasTrans    = 112
)

// A Peer is a library's form of a task, for the sizes in the Params of its job.
type Peer func(w *work.Space, sizes []int) work.Job

// OpenBLAS returns the peer of each task that OpenBLAS has a call for.
func OpenBLAS() (map[string]Peer, error) {
	lib, err := dynlib.Open("libopenblas.so.0")
	if err != nil {
		return nil, err
	}
	sgemm, dgemm, sgemv := lib.Proc("cblas_sgemm"), lib.Proc("cblas_dgemm"), lib.Proc("cblas_sgemv")
	setThreads := lib.Proc("openblas_set_num_threads")
	if err := lib.Err(); err != nil {
		return nil, err
	}
	setThreads.Call(uintptr(runtime.GOMAXPROCS(0)))
	return map[string]Peer{
		"product":    gemm[float32](sgemm, cblasNoTrans, cblasNoTrans),
		"product-nt": gemm[float32](sgemm, cblasNoTrans, cblasTrans),
		"product-tn": gemm[float32](sgemm, cblasTrans, cblasNoTrans),
		"product-tt": gemm[float32](sgemm, cblasTrans, cblasTrans),
		"product64":  gemm[float64](dgemm, cblasNoTrans, cblasNoTrans),
		"matvec":     gemv(sgemv),
	}, nil
}

func gemm[T float32 | float64](proc dynlib.Proc, transA, transB int32) Peer {
	var call func(order, transA, transB, m, n, k int32, alpha T, a unsafe.Pointer, lda int32,
		b unsafe.Pointer, ldb int32, beta T, c unsafe.Pointer, ldc int32)
	purego.RegisterFunc(&call, proc.Addr)
	return func(w *work.Space, s []int) work.Job {
		m, n, k, a, b, c := operands[T](w, s)
		lda, ldb := k, n
		if transA == cblasTrans {
			lda = m
		}
		if transB == cblasTrans {
			ldb = k
		}
		return work.Job{Result: work.Sampler(w, c), Run: func() error {
			call(cblasRowMajor, transA, transB, int32(m), int32(n), int32(k), 1, unsafe.Pointer(&a[0]), int32(lda),
				unsafe.Pointer(&b[0]), int32(ldb), 0, unsafe.Pointer(&c[0]), int32(n))
			return nil
		}}
	}
}

func gemv(proc dynlib.Proc) Peer {
	var call func(order, trans, m, n int32, alpha float32, a *float32, lda int32,
		x *float32, incX int32, beta float32, y *float32, incY int32)
	purego.RegisterFunc(&call, proc.Addr)
	return func(w *work.Space, s []int) work.Job {
		m, n, a, x, y := matvecOperands(w, s)
		return work.Job{Result: work.Sampler(w, y), Run: func() error {
			call(cblasRowMajor, cblasNoTrans, int32(m), int32(n), 1, &a[0], int32(n), &x[0], 1, 0, &y[0], 1)
			return nil
		}}
	}
}
