package main

// The library suite times plain loops beside the best library: PyTorch, which
// calls cuBLAS, cuDNN and cuSPARSE, on a GPU, and OpenBLAS on the CPU.

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/sickle/sickle"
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

// A shape is a task's sizes, in the order that cuda/library.py takes them.
type shape []int

func (s shape) String() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint([]int(s)), "[]"), " ", "x")
}

type spelling struct {
	name    string
	prepare func(*workspace, shape) job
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
		{"raw", sparseRaw}, {"range", sparseRange},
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

const (
	libraryName  = "library"
	learningName = "learning"
	unseenName   = "unseen"
	reassociated = "reassociate"
)

func librarySuites(s scale) []*suite {
	return []*suite{
		librarySuite(libraryName, tasks, s), librarySuite(learningName, learningTasks, s), librarySuite(unseenName, unseenTasks, s),
	}
}

// librarySuite has a benchmark for each task, shape and spelling, named by those three.
func librarySuite(name string, tasks []task, s scale) *suite {
	library := &suite{name: name}
	for _, t := range tasks {
		for _, size := range [...][]shape{t.shapes, {t.cpu}, {t.tiny}}[s] {
			for _, spelt := range t.spellings {
				library.benchmarks = append(library.benchmarks, t.benchmark(size, spelt))
			}
			if t.sums {
				first := spelling{reassociated, t.spellings[0].prepare}
				library.benchmarks = append(library.benchmarks, t.benchmark(size, first, sickle.Reassociate()))
			}
		}
	}
	return library
}

func (t task) benchmark(size shape, spelt spelling, opts ...sickle.LaunchOption) benchmark {
	prepare := func(w *workspace) job {
		w.opts = opts
		j := spelt.prepare(w, size)
		j.params = size
		return j
	}
	name := fmt.Sprintf("%s/%v/%s", t.name, size, spelt.name)
	return benchmark{name: name, prepare: prepare, twin: libraryTwins, tolerance: t.tolerance}
}

// addTime is the least time between two additions that depend on each other: 4 cycles at 1.98 GHz.
const addTime = 4 / 1.98e9

// chainBound reports whether adding one item's terms in order must take longer than the library does.
func (r *row) chainBound() bool { return float64(r.job.chain)*addTime > r.peer.time.Seconds() }

// reportLibrary prints a line for each task and shape, with the library's time over that of each spelling.
func reportLibrary(out io.Writer, rows []*row) {
	if i := slices.IndexFunc(rows, func(r *row) bool { return r.suite != rows[0].suite }); i >= 0 {
		defer reportLibrary(out, rows[i:])
		rows = rows[:i]
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s\tGo ms\tlibrary ms\tfirst ms\tlibrary's time over Go's\n", rows[0].suite.name)
	var exact, regrouped []float64
	name := rows[0].suite.name
	for len(rows) > 0 {
		label := rows[0].name[:strings.LastIndex(rows[0].name, "/")+1]
		same := slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return !strings.HasPrefix(r.name, label) })
		rows = rows[len(same):]
		first, slowestStart := same[0], time.Duration(0)
		var figures []string
		var inOrder, anyOrder []float64
		for _, r := range same {
			spelt, result := strings.TrimPrefix(r.name, label), figure("%.2f", r.speedUp())
			switch {
			case r.err != nil:
				result = "FAILED"
			case r.peer.time == 0:
				result = milliseconds(r.ours.time) + " ms"
			case spelt == reassociated:
				anyOrder = append(anyOrder, r.speedUp())
			default:
				inOrder = append(inOrder, r.speedUp())
			}
			figures, slowestStart = append(figures, spelt+" "+result), max(slowestStart, r.first)
		}
		if anyOrder == nil {
			anyOrder = inOrder
		}
		if anyOrder != nil {
			regrouped = append(regrouped, geometricMean(anyOrder))
		}
		if first.peer.time > 0 && first.chainBound() {
			figures = append(figures, "(one chain of additions takes longer than the library)")
		} else if inOrder != nil {
			exact = append(exact, geometricMean(inOrder))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\n", strings.TrimSuffix(label, "/"), milliseconds(first.ours.time),
			milliseconds(first.peer.time), slowestStart.Milliseconds(), strings.Join(figures, ", "))
	}
	table.Flush()
	if len(exact) > 1 && name != learningName {
		fmt.Fprintf(out, "geometric mean: %.2f over %d jobs in Go's order, and %.2f over %d with Reassociate\n",
			geometricMean(exact), len(exact), geometricMean(regrouped), len(regrouped))
	}
}
