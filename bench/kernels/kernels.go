// Package kernels is the classic benchmarks, beside twins in plain CUDA C++, and for the CPU in plain Go and C.
package kernels

import "github.com/sickle/sickle/bench/work"

var (
	plainTwins    = work.TwinProgram{Source: "kernels/kernels.cu"}
	fastMathTwins = work.TwinProgram{Source: "kernels/bude.cu", Flag: "-use_fast_math"}
	cublasTwins   = work.TwinProgram{Source: "kernels/cublas.cu", Flag: "-lcublas"}
)

var Suite = &work.Suite{
	Name: "kernels", Peer: "CUDA C++", Mean: true,
	Twin: plainTwins,
	Benchmarks: []work.Benchmark{
		{Name: "copy", Prepare: streamCopy},
		{Name: "mul", Prepare: streamMul},
		{Name: "add", Prepare: streamAdd},
		{Name: "triad", Prepare: streamTriad, Tolerance: 1e-15},
		{Name: "dot", Prepare: streamDot, Tolerance: 1e-10},
		{Name: "saxpy", Prepare: saxpy, Tolerance: 1e-6},
		{Name: "invert", Prepare: invert},
		{Name: "matmul", Prepare: matmul, Tolerance: 1e-5},
		{Name: "matmul-tiled", Prepare: matmulTiled, Tolerance: 1e-5},
		{Name: "convolution", Prepare: convolution, Tolerance: 1e-5},
		{Name: "stencil", Prepare: stencil, Tolerance: 1e-6},
		{Name: "nbody", Prepare: nbody, Tolerance: 1e-3},
		{Name: "black-scholes32", Prepare: blackScholes32, Tolerance: 1e-4},
		{Name: "black-scholes64", Prepare: blackScholes64, Tolerance: 1e-12},
		{Name: "mandelbrot", Prepare: mandelbrot, Outliers: 0.01},
		{Name: "spmv", Prepare: spmv, Tolerance: 1e-5},
		{Name: "histogram", Prepare: histogram},
		{Name: "hash", Prepare: hashModulo},
		{Name: "bude", Prepare: bude, Twin: fastMathTwins, Tolerance: 5e-4},
	},
}

// DeviceCopy names the reference that bandwidths are compared with.
const DeviceCopy = "device-copy"

// References put the other figures in proportion.
var References = &work.Suite{
	Name: "references", Peer: "CUDA",
	Twin: plainTwins,
	Benchmarks: []work.Benchmark{
		{Name: DeviceCopy, Prepare: deviceCopy},
		{Name: "daxpy-buffers", Prepare: daxpyOnBuffers, Tolerance: 1e-15},
		{Name: "matmul-vs-cublas", Prepare: matmul, Twin: cublasTwins, Tolerance: 1e-4},
	},
}
