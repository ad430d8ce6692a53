// Package work is what the suites share: how a benchmark is described, and how it makes and samples its data.
// The CUDA headers beside it do the same for the twins.
package work

import (
	"github.com/sickle/sickle"
	"github.com/sickle/sickle/algo"
)

// A Suite is one table of the report.
type Suite struct {
	Name       string
	Peer       string // what the twins are
	Mean       bool   // whether a mean over the table makes sense
	Twin       TwinProgram
	Benchmarks []Benchmark
}

// A Benchmark is Go code, and the twin of the same name.
type Benchmark struct {
	Name    string
	Prepare func(*Space) Job
	Twin    TwinProgram // if it is not the suite's
	// Results agree if they differ by at most Tolerance*max(1, |want|). A share
	// of Outliers may differ by more, where one rounding can change a whole result.
	Tolerance, Outliers float64
}

// A TwinProgram is an executable or a script that holds twins. twins.h says how it is used.
type TwinProgram struct {
	Source string // a path from bench's folder
	Flag   string // for nvcc
}

// A Job is a benchmark with its data in place.
type Job struct {
	Reset  func() error // if not nil, it comes before each run and is not timed
	Run    func() error
	Plain  func()                    // if not nil, Run without Sickle, for data in HostMemory
	Result func() ([]float64, error) // samples of what the first run wrote
	// Params are the twin's sizes, and Input is any data that it cannot generate.
	Params []int
	Input  []byte
	// The least work that a run must do.
	Bytes, Flops32, Flops64 int
	Chain                   int // the most additions of one item that must each wait for the last
}

// InOrder notes that an item adds that many terms, one after another.
func (j Job) InOrder(terms int) Job {
	j.Chain = terms
	return j
}

// LineJob runs body for each of n items, and samples out.
func LineJob[T algo.Number](w *Space, n int, out []T, bytes int, body func(i int)) Job {
	run := func() error { return w.Q.For(n, body, w.Opts...) }
	return Job{Run: run, Plain: PlainItems(n, body), Result: Sampler(w, out), Params: []int{n}, Bytes: bytes}
}

// GridJob runs body for each cell of a square, and samples out.
func GridJob[T algo.Number](w *Space, n int, out []T, bytes int, body func(x, y int)) Job {
	run := func() error { return w.Q.For2(n, n, body) }
	plain := PlainItems(n, func(y int) {
		for x := range n {
			body(x, y)
		}
	})
	return Job{Run: run, Plain: plain, Result: Sampler(w, out), Params: []int{n}, Bytes: bytes}
}

// Scale picks the sizes of the data.
type Scale int

const (
	GPUScale Scale = iota
	CPUScale
	TinyScale
)

// Setup is what all benchmarks of a run share.
type Setup struct {
	Q      *sickle.Queue
	Memory sickle.MemoryKind
	Scale  Scale
	Deck   string
}

func (s Setup) Size(gpu, cpu, tiny int) int { return [...]int{gpu, cpu, tiny}[s.Scale] }
