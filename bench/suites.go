package main

import (
	"github.com/sickle/sickle"
	"github.com/sickle/sickle/algo"
)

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
	chain                   int // the most additions of one item that must each wait for the last
}

// lineJob runs body for each of n items, and samples out.
func lineJob[T algo.Number](w *workspace, n int, out []T, bytes int, body func(i int)) job {
	run := func() error { return w.q.For(n, body) }
	return job{run: run, plain: plainItems(n, body), result: sampler(w, out), params: []int{n}, bytes: bytes}
}

// gridJob runs body for each cell of a square, and samples out.
func gridJob[T algo.Number](w *workspace, n int, out []T, bytes int, body func(x, y int)) job {
	run := func() error { return w.q.For2(n, n, body) }
	plain := plainItems(n, func(y int) {
		for x := range n {
			body(x, y)
		}
	})
	return job{run: run, plain: plain, result: sampler(w, out), params: []int{n}, bytes: bytes}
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
	{name: "workloads", peer: "CUDA C++", mean: true, benchmarks: []benchmark{
		{"sepia", sepia, workloadTwins, 0, 0},
		{"grey", grey, workloadTwins, 0, 0.01},
		{"sobel", sobel, workloadTwins, 0, 0},
		{"median", median, workloadTwins, 0, 0},
		{"blur", blur, workloadTwins, 1e-5, 0},
		{"enlarge", enlarge, workloadTwins, 1e-5, 0},
		{"soften", soften, workloadTwins, 0, 0},
		{"rotate", rotate, workloadTwins, 0, 0},
		{"gamma", gamma, workloadTwins, 0, 0},
		{"life", life, workloadTwins, 0, 0},
		{"heat", heat, workloadTwins, 1e-5, 0},
		{"lattice", lattice, workloadTwins, 1e-4, 0},
		{"wave", wave, workloadTwins, 1e-14, 0},
		{"relax", relax, workloadTwins, 1e-14, 0},
		{"matvec", matvec, workloadTwins, 1e-4, 0},
		{"matmul64", matmul64, workloadTwins, 1e-12, 0},
		{"matmul-rows", matmulRows, workloadTwins, 1e-5, 0},
		{"column-sums", columnSums, workloadTwins, 0, 0},
		{"distances", distances, workloadTwins, 1e-14, 0},
		{"transpose", transpose, workloadTwins, 0, 0},
		{"transpose-tiled", transposeTiled, workloadTwins, 0, 0},
		{"shortest-paths", shortestPaths, workloadTwins, 0, 0},
		{"gelu", gelu, workloadTwins, 1e-5, 0},
		{"layer", layer, workloadTwins, 1e-5, 0},
		{"kmeans", kmeans, workloadTwins, 0, 0.001},
		{"embedding", embedding, workloadTwins, 0, 0},
		{"butterflies", butterflies, workloadTwins, 1e-5, 0},
		{"fir", fir, workloadTwins, 1e-5, 0},
		{"normalise", normalise, workloadTwins, 1e-4, 0},
		{"pool", pool, workloadTwins, 0, 0},
		{"tree-sum", treeSum, workloadTwins, 0, 0},
		{"softmax", softmax, workloadTwins, 1e-7, 0},
		{"group-scan", groupScan, workloadTwins, 0, 0},
		{"particles", particles, workloadTwins, 1e-5, 0},
		{"lennard-jones", lennardJones, workloadTwins, 1e-4, 0.001},
		{"spheres", spheres, workloadTwins, 0.001, 0.01},
		{"monte-carlo", monteCarlo, workloadTwins, 1e-9, 0},
		{"transform", transform, workloadTwins, 1e-5, 0},
		{"julia", julia, workloadTwins, 0, 0.01},
		{"pendulums", pendulums, workloadTwins, 1e-4, 0},
		{"binary-search", binarySearch, workloadTwins, 0, 0},
		{"bitonic", bitonic, workloadTwins, 0, 0},
		{"scatter", scatter, workloadTwins, 0, 0},
		{"page-rank", pageRank, workloadTwins, 1e-5, 0},
		{"match", match, workloadTwins, 0, 0},
		{"edit-distance", editDistance, workloadTwins, 0, 0},
		{"collatz", collatz, workloadTwins, 0, 0},
		{"sha256", sha256Rounds, workloadTwins, 0, 0},
		{"tally", tally, workloadTwins, 0, 0},
		{"darts", darts, workloadTwins, 0, 0},
		{"checksums", checksums, workloadTwins, 0, 0},
		{"probe", probe, workloadTwins, 0, 0},
	}},
	{name: "cliffs", peer: "CUDA C++", benchmarks: []benchmark{
		{"haversine", haversine, cliffTwins, 1e-12, 0},
		{"harmonics", harmonics, cliffTwins, 1e-12, 0},
		{"neighbours", neighbours, cliffTwins, 1e-5, 0},
		{"lookups", lookups, cliffTwins, 0, 0},
		{"transpose-ragged", transposeRagged, cliffTwins, 0, 0},
		{"lane-loop", laneLoop, cliffTwins, 1e-5, 0},
		{"records", records, cliffTwins, 0, 0},
		{"quantised", quantised, cliffTwins, 1e-4, 0},
		{"broadcast", broadcast, cliffTwins, 0, 0},
		{"total", total, cliffTwins, 0, 0},
		{"quotients", quotients, cliffTwins, 0, 0},
	}},
	{name: "dynamic", peer: "CUDA C++", benchmarks: []benchmark{
		{"tree-search", treeSearch, dynamicTwins, 0, 0},
		{"allocate", allocate, dynamicTwins, 0, 0},
		{"local-array", localArray, dynamicTwins, 0, 0},
	}},
	{name: "algo", peer: "CUB", benchmarks: []benchmark{
		{"sum", sum, cubScanTwins, 1e-4, 0},
		{"inclusive-scan", inclusiveScan, cubScanTwins, 0, 0},
		{"exclusive-scan", exclusiveScan, cubScanTwins, 0, 0},
		{"filter", filter, cubScanTwins, 0, 0},
		{"compact", compact, cubKeyTwins, 0, 0},
		{"reduce-by-key/short", reduceByKey(4), cubKeyTwins, 0, 0},
		{"reduce-by-key/long", reduceByKey(500), cubKeyTwins, 0, 0},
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
