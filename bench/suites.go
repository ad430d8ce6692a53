package main

import "github.com/sickle/sickle"

// A suite is one table of the report.
type suite struct {
	name       string
	peer       string // what the twins are
	mean       bool   // whether a mean over the table makes sense
	benchmarks []benchmark
}

// A benchmark is Go code, and the twin of the same name.
type benchmark struct {
	name    string
	prepare func(*workspace) job
	twin    twinProgram
	// Results agree if they differ by at most tolerance*max(1, |want|). A share
	// of outliers may differ by more, where one rounding can change a whole result.
	tolerance, outliers float64
}

// A job is a benchmark with its data in place.
type job struct {
	reset  func() error // if not nil, it comes before each run and is not timed
	run    func() error
	plain  func()                    // if not nil, run without Sickle, for data in HostMemory
	result func() ([]float64, error) // samples of what the first run wrote
	// params are the twin's sizes, and input is any data that it cannot generate.
	params []int
	input  []byte
	// The least work that a run must do.
	bytes, flops32, flops64 int
}

const deviceCopyName = "device-copy"

var suites = []*suite{
	{name: "kernels", peer: "CUDA C++", mean: true, benchmarks: []benchmark{
		{"copy", streamCopy, plainTwins, 0, 0},
		{"mul", streamMul, plainTwins, 0, 0},
		{"add", streamAdd, plainTwins, 0, 0},
		{"triad", streamTriad, plainTwins, 1e-15, 0},
		{"dot", streamDot, plainTwins, 1e-10, 0},
		{"saxpy", saxpy, plainTwins, 1e-6, 0},
		{"invert", invert, plainTwins, 0, 0},
		{"matmul", matmul, plainTwins, 1e-5, 0},
		{"matmul-tiled", matmulTiled, plainTwins, 1e-5, 0},
		{"convolution", convolution, plainTwins, 1e-5, 0},
		{"stencil", stencil, plainTwins, 1e-6, 0},
		{"nbody", nbody, plainTwins, 1e-3, 0},
		{"black-scholes32", blackScholes32, plainTwins, 1e-4, 0},
		{"black-scholes64", blackScholes64, plainTwins, 1e-12, 0},
		{"mandelbrot", mandelbrot, plainTwins, 0, 0.01},
		{"spmv", spmv, plainTwins, 1e-5, 0},
		{"histogram", histogram, plainTwins, 0, 0},
		{"hash", hashModulo, plainTwins, 0, 0},
		{"bude", bude, fastMathTwins, 5e-4, 0},
	}},
	{name: "algo", peer: "CUB", benchmarks: []benchmark{
		{"sum", sum, cubScanTwins, 1e-4, 0},
		{"inclusive-scan", inclusiveScan, cubScanTwins, 0, 0},
		{"exclusive-scan", exclusiveScan, cubScanTwins, 0, 0},
		{"filter", filter, cubScanTwins, 0, 0},
		{"sort", sort, cubSortTwins, 0, 0},
		{"sort-by-key", sortByKey, cubSortTwins, 0, 0},
	}},
	{name: "references", peer: "CUDA", benchmarks: []benchmark{
		{deviceCopyName, deviceCopy, plainTwins, 0, 0},
		{"daxpy-buffers", daxpyOnBuffers, plainTwins, 1e-15, 0},
		{"matmul-vs-cublas", matmul, cublasTwins, 1e-4, 0},
	}},
}

// scale picks the sizes of the data.
type scale int

const (
	gpuScale scale = iota
	cpuScale
	tinyScale
)

// setup is what all benchmarks of a run share.
type setup struct {
	q      *sickle.Queue
	memory sickle.MemoryKind
	scale  scale
	deck   string
}

func (s setup) size(gpu, cpu, tiny int) int { return [...]int{gpu, cpu, tiny}[s.scale] }
