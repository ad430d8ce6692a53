// Bench times kernels in natural Go beside their twins in plain CUDA C++, and
// beside the best library. It checks that the results agree.
//
//	sickle run ./bench [-run REGEXP] [-deck FOLDER] [-twins=false]
//
// Each folder holds a suite and its twins. These are embedded as source, and need nvcc on PATH, and
// python3 with PyTorch. On the cpu device the peers are plain Go, OpenBLAS, and twins in C, which
// need gcc, g++ and ispc.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/bench/algorithms"
	"github.com/sickle/sickle/bench/cliffs"
	"github.com/sickle/sickle/bench/dynamic"
	"github.com/sickle/sickle/bench/kernels"
	"github.com/sickle/sickle/bench/library"
	"github.com/sickle/sickle/bench/work"
	"github.com/sickle/sickle/bench/workloads"
)

// suites are those that have a table of twins. The library's depend on the scale, and are reported apart.
var suites = []*work.Suite{kernels.Suite, workloads.Suite, cliffs.Suite, dynamic.Suite, algorithms.Suite, kernels.References}

func main() {
	log.SetFlags(0)
	pattern := flag.String("run", "", "run only the benchmarks whose `regexp` matches suite/name, such as kernels/triad or ^algo")
	twins := flag.Bool("twins", true, "on a cuda device or the cpu, also build and run the twins")
	deck := flag.String("deck", "", "the `folder` of a miniBUDE deck, in place of an invented one of bm1's size")
	tiny := flag.Bool("tiny", false, "use sizes that only show that everything runs")
	chart := flag.String("chart", "", "draw the library suite, or else the kernels beside their twins, in this SVG `file`")
	arm64 := flag.Bool("arm64", false, "estimate the cpu device's cycles on Arm's cores, with qemu-aarch64 and llvm-mca-22")
	traced := flag.String("traced", "", "for -arm64's own use: run the `kernel` once, between marks")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	switch {
	case *traced != "":
		err = runTraced(*traced)
	case *arm64:
		err = estimateArm(ctx, *pattern)
	default:
		err = run(ctx, *pattern, *deck, *chart, *twins, *tiny)
	}
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, pattern, deck, chart string, withTwins, tiny bool) error {
	q, err := sickle.NewQueue(sickle.Profiling())
	if err != nil {
		return err
	}
	defer q.Close()
	id := q.Device().ID()
	fmt.Printf("%s: %s\n", id, q.Device().Info().Name)

	s := work.Setup{Q: q, Memory: sickle.DeviceMemory, Deck: deck}
	switch {
	case tiny || strings.HasPrefix(id, "emu"):
		s.Scale = work.TinyScale
	case id == "cpu" || id == "host":
		s.Scale = work.CPUScale
	}
	rows, err := choose(pattern, s.Scale)
	if err != nil {
		return err
	}
	if id == "cpu" {
		return runOnCPU(ctx, s, rows, withTwins)
	}

	var twins *cudaTwins
	if ordinal, ok := strings.CutPrefix(id, "cuda:"); ok && withTwins {
		// The twins compile while the Go kernels run.
		if twins, err = buildTwins(ctx, ordinal, rows); err != nil {
			return err
		}
		defer twins.close()
	}
	for _, r := range rows {
		if err := ctx.Err(); err != nil {
			return err
		}
		r.measure(s)
	}
	var peak limits
	if twins != nil {
		peak, err = twins.run(ctx, rows)
	}
	report(os.Stdout, rows, peak)
	if chart != "" {
		err = errors.Join(err, writeChart(chart, q.Device().Info().Name, rows))
	}
	return errors.Join(err, failures(rows))
}

func failures(rows []*row) (err error) {
	for _, r := range rows {
		if r.err != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", r.Name, r.err))
		}
	}
	return err
}

// choose returns a row for each benchmark that matches, and always one for the
// copy, which the others are compared with.
func choose(pattern string, size work.Scale) ([]*row, error) {
	match, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	var rows []*row
	var names []string
	for _, s := range slices.Concat(suites, library.Suites(size)) {
		for _, b := range s.Benchmarks {
			name := s.Name + "/" + b.Name
			names = append(names, name)
			b.Twin = cmp.Or(b.Twin, s.Twin)
			if match.MatchString(name) || b.Name == kernels.DeviceCopy {
				rows = append(rows, &row{Benchmark: b, suite: s})
			}
		}
	}
	if !slices.ContainsFunc(names, match.MatchString) {
		return nil, fmt.Errorf("-run=%q matches none of %s", pattern, strings.Join(names, ", "))
	}
	return rows, nil
}
