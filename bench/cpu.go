package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/bench/library"
	"github.com/sickle/sickle/bench/work"
)

// computeBound names the kernels over which the CPU's means are taken.
var computeBound = []string{"mandelbrot", "nbody", "black-scholes32", "black-scholes64", "convolution", "matmul", "bude"}

// A cpuRow is a benchmark on the cpu device, whose peer is the faster of its C twins.
type cpuRow struct {
	*row
	plain time.Duration
}

// runOnCPU compares the cpu device with plain Go and with C, on the same number of threads.
func runOnCPU(ctx context.Context, s work.Setup, chosen []*row, withTwins bool) (err error) {
	s.Memory = sickle.HostMemory
	tasks, chosen := ofLibrary(chosen)
	var rows []*cpuRow
	for _, r := range chosen {
		if err := ctx.Err(); err != nil {
			return err
		}
		if r.suite.Name != "references" {
			measured := measureWithPlain(r, s)
			log.Printf("%s: %s ms, plain Go %s ms", r.Name, milliseconds(r.ours.time), milliseconds(measured.plain))
			rows = append(rows, measured)
		}
	}
	if withTwins && slices.ContainsFunc(rows, func(r *cpuRow) bool { return r.suite.Name == "kernels" }) {
		err = runCTwins(ctx, rows, strings.Contains(s.Q.Device().Info().Name, "avx512"))
	}
	for _, r := range tasks {
		if measured := measureWithPlain(r, s); measured.plain > 0 {
			rows = append(rows, measured)
		}
	}
	if rows != nil {
		reportCPU(os.Stdout, rows)
	}
	if tasks != nil {
		if withTwins {
			err = errors.Join(err, runOpenBLAS(s, tasks))
		}
		reportLibrary(os.Stdout, tasks)
	}
	err = errors.Join(err, failures(chosen), failures(tasks))
	if s.Scale == work.TinyScale || !slices.ContainsFunc(rows, func(r *cpuRow) bool { return r.Name == "saxpy" }) {
		return err
	}
	return errors.Join(err, reportOverheads(os.Stdout))
}

// measureWithPlain also runs the job's plain form, on fresh data, and checks that the two agree.
func measureWithPlain(r *row, s work.Setup) *cpuRow {
	if r.measure(s); r.err != nil || r.job.Plain == nil {
		return &cpuRow{row: r}
	}
	plain := row{Benchmark: r.Benchmark}
	plain.Prepare = func(w *work.Space) work.Job {
		j := r.Prepare(w)
		j.Run = func() error { j.Plain(); return nil }
		return j
	}
	if plain.measure(s); plain.err == nil {
		plain.err = r.agree(r.ours.samples, plain.ours.samples)
	}
	if plain.err != nil {
		r.err = fmt.Errorf("plain Go: %w", plain.err)
	}
	r.job = work.Job{Params: r.job.Params, Input: r.job.Input} // the rest holds on to its data
	return &cpuRow{r, plain.ours.time}
}

// runOpenBLAS gives each row whose task OpenBLAS has a call for its peer.
func runOpenBLAS(s work.Setup, rows []*row) error {
	calls, err := library.OpenBLAS()
	if err != nil {
		return err
	}
	peers := map[string]*row{}
	for _, r := range rows {
		task, _, _ := strings.Cut(r.Name, "/")
		if calls[task] == nil || r.err != nil {
			continue
		}
		if peers[task] == nil {
			prepare := func(w *work.Space) work.Job { return calls[task](w, r.job.Params) }
			peers[task] = &row{Benchmark: work.Benchmark{Prepare: prepare}}
			peers[task].measure(s)
		}
		if r.peer, r.err = peers[task].ours, peers[task].err; r.err == nil {
			r.err = r.agree(r.ours.samples, r.peer.samples)
		}
	}
	return nil
}

// A cCompiler builds the twins in kernels/c.
type cCompiler struct {
	name, flags, fastMath string
	lacks                 []string
}

// untwinned names the kernels that are not plain loops over items.
var untwinned = []string{"dot", "histogram", "matmul-tiled"}

func cCompilers(avx512 bool) []cCompiler {
	gcc, ispc := "-mno-avx512f", "avx2-i32x16"
	if avx512 {
		gcc, ispc = "-mprefer-vector-width=512", "avx512skx-i32x16"
	}
	return []cCompiler{
		{"gcc", "-c -O3 -march=native -fopenmp -fno-math-errno -fno-trapping-math " + gcc, "-ffast-math", nil},
		{"ispc", "-O3 --pic --woff --target=" + ispc, "--opt=fast-math --math-lib=fast", []string{"black-scholes32", "black-scholes64"}},
	}
}

func runCTwins(ctx context.Context, rows []*cpuRow, avx512 bool) error {
	compilers := cCompilers(avx512)
	for _, program := range []string{"g++", compilers[0].name, compilers[1].name} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%w; -twins=false runs the Go code alone", err)
		}
	}
	t, err := newTwinFolder(strconv.Itoa(runtime.GOMAXPROCS(0)))
	if err != nil {
		return err
	}
	defer t.close()
	if _, err := t.output(ctx, "g++", strings.Fields("-c -O1 -std=c++17 -fopenmp kernels/c/harness.cpp")); err != nil {
		return err
	}
	for _, c := range compilers {
		err = errors.Join(err, c.run(ctx, t, rows))
	}
	return err
}

// run builds and times one compiler's twins, and keeps each that beats the row's peer.
func (c cCompiler) run(ctx context.Context, t *twinFolder, rows []*cpuRow) error {
	for _, command := range []string{
		fmt.Sprintf("%s %s kernels/c/kernels.c -o kernels.o", c.name, c.flags),
		fmt.Sprintf("%s %s %s kernels/c/bude.c -o bude.o", c.name, c.flags, c.fastMath),
		"g++ -fopenmp harness.o kernels.o bude.o -lmvec -o " + c.name,
	} {
		words := strings.Fields(command)
		if _, err := t.output(ctx, words[0], words[1:]); err != nil {
			return err
		}
	}
	rows = slices.DeleteFunc(slices.Clone(rows), func(r *cpuRow) bool {
		return r.suite.Name != "kernels" || r.job.Params == nil || slices.Contains(slices.Concat(untwinned, c.lacks), r.Name)
	})
	var copies []*row
	for _, r := range rows {
		copies = append(copies, new(*r.row))
	}
	if err := t.runProgram(ctx, copies, new(limits), filepath.Join(t.dir, c.name)); err != nil {
		return err
	}
	for i, r := range rows {
		if r.err = cmp.Or(r.err, copies[i].err); r.peer.time == 0 || copies[i].peer.time < r.peer.time {
			r.peer = outcome{time: copies[i].peer.time, note: c.name}
		}
	}
	return nil
}

func reportCPU(out io.Writer, rows []*cpuRow) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "\n%d threads\tSickle ms\tplain Go ms\tspeed-up\tC ms\tspeed-up\tcompiler\tfirst ms\tresults\t\n", runtime.GOMAXPROCS(0))
	var overPlain, overC []float64
	for _, r := range rows {
		results, gain := "-", r.plain.Seconds()/r.ours.time.Seconds()
		if r.err != nil {
			results = "FAILED"
		} else if r.plain > 0 {
			results = "agree"
		}
		if r.err == nil && slices.Contains(computeBound, r.Name) {
			overPlain, overC = append(overPlain, gain), append(overC, r.speedUp())
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t\n", r.Name, milliseconds(r.ours.time), milliseconds(r.plain), figure("%.2f", gain),
			milliseconds(r.peer.time), figure("%.2f", r.speedUp()), r.peer.note, figure("%.0f", 1e3*r.first.Seconds()), results)
	}
	table.Flush()
	if len(overPlain) > 1 {
		fmt.Fprintf(out, "geometric mean over %d of %d compute-bound kernels: %s times plain Go, %s times C\n",
			len(overPlain), len(computeBound), figure("%.2f", geometricMean(overPlain)), figure("%.2f", geometricMean(overC)))
	}
}
