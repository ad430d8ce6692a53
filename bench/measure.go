package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/bench/work"
)

// A row is a benchmark and what came of it.
type row struct {
	work.Benchmark
	suite *work.Suite
	job   work.Job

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
func (r *row) measure(s work.Setup) {
	w := &work.Space{Setup: s}
	r.job = r.Prepare(w)
	w.Note(s.Q.Wait())
	if w.Err == nil {
		w.Note(r.sampleAndTime(s))
	}
	r.err = cmp.Or(w.Err, w.Close())
}

func (r *row) sampleAndTime(s work.Setup) (err error) {
	start := time.Now()
	if _, err := medianTime(r.job, s.Q, 1); err != nil {
		return err
	}
	r.first = time.Since(start)
	if r.ours.samples, err = r.job.Result(); err != nil {
		return err
	}
	if r.ours.time, err = medianTime(r.job, s.Q, 1); err != nil || s.Scale == work.TinyScale || r.ours.time > steadyTime {
		return err
	}
	if s.Scale == work.GPUScale {
		if err := delayDevice(s.Q); err != nil {
			return err
		}
	}
	r.ours.time, err = medianTime(r.job, s.Q, repeats(r.ours.time))
	return err
}

// delayDevice keeps a GPU busy for some milliseconds, in which the host gets ahead of even the shortest runs.
func delayDevice(q *sickle.Queue) error {
	turns := 100000
	return q.For(1, func(i int) {
		for range turns {
			i = int(work.Random(1, i))
		}
		if i == turns { // so that the loop's result is needed
			panic("a chain of random numbers ended at its own length")
		}
	})
}

// steadyTime is a run so long that one tells enough.
const steadyTime = 200 * time.Millisecond

// repeats is an odd number of runs that takes about a tenth of a second, as in work/harness.cuh.
func repeats(once time.Duration) int {
	return min(max(int(100*time.Millisecond/max(once, 1)), 3), 21) | 1
}

// medianTime submits its runs back to back, so that the device does not wait for the host.
func medianTime(j work.Job, q *sickle.Queue, runs int) (time.Duration, error) {
	if byCPUTime {
		return medianCPUTime(j, q, runs)
	}
	starts, ends := make([]sickle.Event, runs), make([]sickle.Event, runs)
	for i := range runs {
		if j.Reset != nil {
			if err := j.Reset(); err != nil {
				return 0, err
			}
		}
		starts[i] = q.Mark()
		if err := j.Run(); err != nil {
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
func (r *row) agree(got, want []float64) error {
	if len(got) != len(want) || len(want) == 0 {
		return fmt.Errorf("%d samples to compare with %d", len(got), len(want))
	}
	var wrong []int
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= r.Tolerance*max(1, math.Abs(want[i]))) {
			wrong = append(wrong, i)
		}
	}
	if float64(len(wrong)) > r.Outliers*float64(len(want)) {
		i := wrong[0]
		return fmt.Errorf("%d of %d samples differ: number %d is %v, not %v", len(wrong), len(want), i, got[i], want[i])
	}
	return nil
}
