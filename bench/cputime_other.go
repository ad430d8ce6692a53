//go:build !linux

package main

import (
	"errors"
	"time"
)

func cpuTime() (time.Duration, error) { return 0, errors.New("BENCH_CPU_TIME needs Linux") }
