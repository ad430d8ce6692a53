package main

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/bench/work"
	"github.com/sickle/sickle/internal/test/conformance"
)

// On host a kernel is the Go function itself, so this compares with plain Go.
func TestKernelsAgreeWithHost(t *testing.T) {
	conformance.Costly(t)
	measureAll := func(t *testing.T, q *sickle.Queue) []*row {
		rows, err := choose("", work.TinyScale)
		conformance.Must(t, err)
		for _, r := range rows {
			if r.measure(work.Setup{Q: q, Memory: sickle.DeviceMemory, Scale: work.TinyScale}); r.err != nil {
				t.Errorf("%s: %v", r.Name, r.err)
			}
		}
		return rows
	}
	host, err := sickle.NewQueue(sickle.On("host"), sickle.Profiling())
	conformance.Must(t, err)
	defer host.Close()
	want := measureAll(t, host)
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		for i, r := range measureAll(t, q) {
			if err := r.agree(r.ours.samples, want[i].ours.samples); err != nil && r.err == nil {
				t.Errorf("%s: %v", r.Name, err)
			}
		}
	}, sickle.Profiling())
}

func TestReport(t *testing.T) {
	rows, err := choose("kernels/(add|mul|triad)$", work.TinyScale)
	conformance.Must(t, err)
	for _, r := range rows {
		r.ours, r.job.Bytes = outcome{time: time.Millisecond, samples: []float64{1, 2}}, 1e9
	}
	var peak limits
	conformance.Must(t, readTwinOutput("2e12 1e12 1e12\n256 2 1 2\n128 8 1 2\n64 1 1 nan\n- 1 1 2\n", rows, &peak))
	var out strings.Builder
	report(&out, rows, peak)
	text := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{
		"add 1.000 8.000 8.00 1000 100% - 50% - 128 agree",
		"64 FAILED",
		"over 2 of 3: geometric mean 4.00, without the best 2.00, least 2.00",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, &out)
		}
	}
}

func TestAgree(t *testing.T) {
	r := row{Benchmark: work.Benchmark{Tolerance: 0.01}}
	for got, pass := range map[float64]bool{100.9: true, 101.1: false, math.NaN(): false} {
		if err := r.agree([]float64{got}, []float64{100}); (err == nil) != pass {
			t.Errorf("%g for 100: got error %v", got, err)
		}
	}
}

func TestUnknownBenchmark(t *testing.T) {
	if _, err := choose("nonesuch", work.TinyScale); err == nil || !strings.Contains(err.Error(), "kernels/triad") {
		t.Errorf("got error %v, want a list of the benchmarks", err)
	}
}
