package main

import (
	"cmp"
	"os"
	"slices"
	"time"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/bench/work"
)

// byCPUTime is for a machine that other programs share. With GOMAXPROCS=1, the process's CPU time
// is about what an idle machine would take. kernels/c/harness.cpp reads the same variable.
var byCPUTime = os.Getenv("BENCH_CPU_TIME") != ""

// medianCPUTime is [medianTime] by that clock.
func medianCPUTime(j work.Job, q *sickle.Queue, runs int) (time.Duration, error) {
	times := make([]time.Duration, runs)
	for i := range times {
		if j.Reset != nil {
			if err := j.Reset(); err != nil {
				return 0, err
			}
		}
		waited := q.Wait()
		start, noClock := cpuTime()
		if err := cmp.Or(waited, noClock, j.Run(), q.Wait()); err != nil {
			return 0, err
		}
		end, _ := cpuTime()
		times[i] = end - start
	}
	slices.Sort(times)
	return times[runs/2], nil
}
