// Package library times plain loops beside the best library: PyTorch, which
// calls cuBLAS, cuDNN and cuSPARSE, on a GPU, and OpenBLAS on the CPU.
package library

import (
	"fmt"
	"strings"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/bench/work"
)

// A task is something that a library has a call for, and the ways to write it in Go.
type task struct {
	name      string
	tolerance float64
	shapes    []shape // on a GPU
	cpu, tiny shape
	spellings []spelling
	sums      bool // Reassociate has something to regroup
}

// A shape is a task's sizes, in the order that library.py takes them.
type shape []int

func (s shape) String() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint([]int(s)), "[]"), " ", "x")
}

type spelling struct {
	name    string
	prepare func(*work.Space, shape) work.Job
}

var (
	productShapes = []shape{{4096, 4096, 4096}, {3000, 5000, 2000}, {1531, 2047, 1025}}
	rowShapes     = []shape{{16384, 4096}, {50000, 1000}, {256, 131072}}
)

var tasks = []task{
	{"product", 1e-4, append(productShapes[:3:3], shape{700, 900, 6000}), shape{2048, 2048, 2048}, shape{70, 66, 41}, []spelling{
		{"raw", productRaw[float32]}, {"range", productRange}, {"rows", productRows},
		{"strides", productStrides}, {"interface", productInterface}, {"accumulate", productAccumulate},
	}, false},
	{"product-nt", 1e-4, productShapes, shape{2048, 2048, 2048}, shape{70, 66, 41}, []spelling{
		{"raw", productNT}, {"range", productNTRange}, {"strides", productNTStrides},
	}, false},
	{"product-tn", 1e-4, productShapes[:2], shape{1000, 1500, 700}, shape{70, 66, 41}, []spelling{{"raw", productTN}}, false},
	{"product-tt", 1e-4, productShapes[:2], shape{1000, 1500, 700}, shape{70, 66, 41}, []spelling{{"raw", productTT}}, false},
	{"product64", 1e-12, productShapes[:2], shape{1000, 1500, 700}, shape{70, 66, 41}, []spelling{{"raw", productRaw[float64]}}, false},
	{"batched", 1e-4, []shape{{64, 512, 512, 512}, {300, 200, 200, 72}}, shape{8, 300, 300, 300}, shape{2, 40, 33, 35}, []spelling{
		{"raw", batchedProduct}, {"flat", batchedProductFlat},
	}, false},
	{"convolution", 2e-3, []shape{{32, 128, 128, 56, 3}, {8, 96, 200, 75, 5}}, shape{1, 64, 64, 56, 3}, shape{2, 5, 33, 6, 3}, []spelling{
		{"raw", convolutionLayer}, {"flat", convolutionLayerFlat},
	}, false},
	{"distances", 1e-3, []shape{{10000, 10000, 128}, {7000, 3000, 300}}, shape{2000, 2000, 128}, shape{40, 50, 37}, []spelling{
		{"raw", pairwiseDistances}, {"rows", pairwiseDistancesRows},
	}, false},
	{"min-plus", 0, []shape{{1500, 1500, 1500}}, shape{700, 700, 700}, shape{40, 50, 37}, []spelling{
		{"min", minPlus}, {"if", minPlusIf},
	}, false},
	{"attention", 1e-4, []shape{{32, 1024, 64}, {12, 1500, 96}}, shape{4, 500, 64}, shape{2, 40, 36}, []spelling{{"raw", attention}}, true},
	{"matvec", 1e-4, []shape{{16384, 16384}, {2048, 2048}, {2048, 5632}, {50000, 1001}}, shape{4096, 4096}, shape{37, 300}, []spelling{
		{"raw", matvecRaw}, {"range", matvecRange}, {"rows", matvecRows},
		{"strides", matvecStrides}, {"interface", matvecInterface}, {"accumulate", matvecAccumulate},
	}, true},
	{"sparse", 1e-4, []shape{{2000000, 50000}}, shape{200000, 5000}, shape{300, 200}, []spelling{
		{"raw", sparseRaw}, {"range", sparseRange}, {"accumulate", sparseAccumulate},
	}, true},
	{"softmax", 1e-3, rowShapes, shape{2000, 4096}, shape{9, 300}, []spelling{
		{"raw", softmaxRaw}, {"range", softmaxRange}, {"rows", softmaxRows},
	}, true},
	{"layer-norm", 1e-3, rowShapes, shape{2000, 4096}, shape{9, 300}, []spelling{
		{"raw", layerNormRaw}, {"range", layerNormRange},
	}, true},
	{"argmax", 0, rowShapes, shape{2000, 4096}, shape{9, 300}, []spelling{{"raw", argmaxRaw}, {"range", argmaxRange}}, false},
	{"prefix-sums", 1e-4, rowShapes[:2], shape{2000, 4096}, shape{9, 300}, []spelling{
		{"raw", prefixSumsRaw}, {"range", prefixSumsRange},
	}, false},
	{"column-statistics", 1e-4, []shape{{16384, 4096}, {3000, 20000}, {100000, 500}}, shape{2000, 4096}, shape{300, 40}, []spelling{
		{"raw", columnStatistics}, {"rows", columnStatisticsRows},
	}, true},
}

// The names of the suites, and of the spelling that is a task's first with Reassociate.
const (
	Name         = "library"
	LearningName = "learning"
	UnseenName   = "unseen"
	Reassociated = "reassociate"
)

func Suites(s work.Scale) []*work.Suite {
	return []*work.Suite{suite(Name, tasks, s), suite(LearningName, learningTasks, s), suite(UnseenName, unseenTasks, s)}
}

// suite has a benchmark for each task, shape and spelling, named by those three.
func suite(name string, tasks []task, s work.Scale) *work.Suite {
	all := &work.Suite{Name: name, Twin: work.TwinProgram{Source: "library/library.py"}}
	for _, t := range tasks {
		for _, size := range [...][]shape{t.shapes, {t.cpu}, {t.tiny}}[s] {
			for _, spelt := range t.spellings {
				all.Benchmarks = append(all.Benchmarks, t.benchmark(size, spelt))
			}
			if t.sums {
				first := spelling{Reassociated, t.spellings[0].prepare}
				all.Benchmarks = append(all.Benchmarks, t.benchmark(size, first, sickle.Reassociate()))
			}
		}
	}
	return all
}

func (t task) benchmark(size shape, spelt spelling, opts ...sickle.LaunchOption) work.Benchmark {
	prepare := func(w *work.Space) work.Job {
		w.Opts = opts
		j := spelt.prepare(w, size)
		j.Params = size
		return j
	}
	name := fmt.Sprintf("%s/%v/%s", t.name, size, spelt.name)
	return work.Benchmark{Name: name, Prepare: prepare, Tolerance: t.tolerance}
}
