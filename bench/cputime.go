package main

import (
	"cmp"
	"os"
	"slices"
	"time"

	"github.com/sickle/sickle"
)

// byCPUTime is for a machine that other programs share. With GOMAXPROCS=1, the process's CPU time
// is about what an idle machine would take. c/harness.cpp reads the same variable.
var byCPUTime = os.Getenv("BENCH_CPU_TIME") != ""

// medianCPUTime is [job.medianTime] by that clock.
func (j job) medianCPUTime(q *sickle.Queue, runs int) (time.Duration, error) {
	times := make([]time.Duration, runs)
	for i := range times {
		if j.reset != nil {
			if err := j.reset(); err != nil {
				return 0, err
			}
		}
		waited := q.Wait()
		start, noClock := cpuTime()
		if err := cmp.Or(waited, noClock, j.run(), q.Wait()); err != nil {
			return 0, err
		}
		end, _ := cpuTime()
		times[i] = end - start
	}
	slices.Sort(times)
	return times[runs/2], nil
}
