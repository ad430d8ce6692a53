package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/sickle/sickle"
)

// A row is a benchmark and what came of it.
type row struct {
	benchmark
	suite *suite
	job   job

	first      time.Duration // the first run by the host's clock, with compiling
	ours, peer outcome
	err        error
}

type outcome struct {
	time    time.Duration // the median, or 0 if it did not run
	samples []float64
	note    string // how a twin was launched
}

// measure runs the Go side.
func (r *row) measure(s setup) {
	w := &workspace{setup: s}
	r.job = r.prepare(w)
	w.note(s.q.Wait())
	if w.err == nil {
		w.note(r.sampleAndTime(s))
	}
	r.err = cmp.Or(w.err, w.close())
}

func (r *row) sampleAndTime(s setup) (err error) {
	start := time.Now()
	if _, err := r.job.medianTime(s.q, 1); err != nil {
		return err
	}
	r.first = time.Since(start)
	if r.ours.samples, err = r.job.result(); err != nil {
		return err
	}
	if r.ours.time, err = r.job.medianTime(s.q, 1); err != nil || s.scale == tinyScale || r.ours.time > steadyTime {
		return err
	}
	if s.scale == gpuScale {
		if err := delayDevice(s.q); err != nil {
			return err
		}
	}
	r.ours.time, err = r.job.medianTime(s.q, repeats(r.ours.time))
	return err
}

// delayDevice keeps a GPU busy for some milliseconds, in which the host gets ahead of even the shortest runs.
func delayDevice(q *sickle.Queue) error {
	turns := 100000
	return q.For(1, func(i int) {
		for range turns {
			i = int(random(1, i))
		}
		if i == turns { // so that the loop's result is needed
			panic("a chain of random numbers ended at its own length")
		}
	})
}

// steadyTime is a run so long that one tells enough.
const steadyTime = 200 * time.Millisecond

// repeats is an odd number of runs that takes about a tenth of a second, as in cuda/harness.cuh.
func repeats(once time.Duration) int {
	return min(max(int(100*time.Millisecond/max(once, 1)), 3), 21) | 1
}

// medianTime submits its runs back to back, so that the device does not wait for the host.
func (j job) medianTime(q *sickle.Queue, runs int) (time.Duration, error) {
	if byCPUTime {
		return j.medianCPUTime(q, runs)
	}
	starts, ends := make([]sickle.Event, runs), make([]sickle.Event, runs)
	for i := range runs {
		if j.reset != nil {
			if err := j.reset(); err != nil {
				return 0, err
			}
		}
		starts[i] = q.Mark()
		if err := j.run(); err != nil {
			return 0, err
		}
		ends[i] = q.Mark()
	}
	err := q.Wait()
	times := make([]time.Duration, runs)
	for i := 0; i < runs && err == nil; i++ {
		times[i], err = ends[i].Since(starts[i])
	}
	slices.Sort(times)
	return times[runs/2], err
}

// agree compares samples of two results.
func (b benchmark) agree(got, want []float64) error {
	if len(got) != len(want) || len(want) == 0 {
		return fmt.Errorf("%d samples to compare with %d", len(got), len(want))
	}
	var wrong []int
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= b.tolerance*max(1, math.Abs(want[i]))) {
			wrong = append(wrong, i)
		}
	}
	if float64(len(wrong)) > b.outliers*float64(len(want)) {
		i := wrong[0]
		return fmt.Errorf("%d of %d samples differ: number %d is %v, not %v", len(wrong), len(want), i, got[i], want[i])
	}
	return nil
}
