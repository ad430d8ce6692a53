package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/sickle/sickle/internal/build"
	"github.com/sickle/sickle/internal/runtime/trace"
)

// profile calls run with tracing on, and then prints the trace as a table.
func profile(b *build.Build, run func() error) error {
	file := b.Command.Abs(cmp.Or(os.Getenv("SICKLE_TRACE"), filepath.Join(b.Temp, "trace.json")))
	b.Command.Setenv("SICKLE_TRACE", file)
	file = trace.OwnFile(file)
	before := modified(file) // an earlier run's trace must not pass for this one's
	ran := run()
	var err error
	switch {
	case !modified(file).Equal(before):
		err = summarise(file)
	case ran == nil:
		err = errors.New("the program made no queue")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "sickle: no profile:", err)
	}
	return ran
}

// modified is zero for a file that does not exist.
func modified(name string) time.Time {
	info, err := os.Stat(name)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func summarise(traceFile string) error {
	f, err := os.Open(traceFile)
	if err != nil {
		return err
	}
	defer f.Close()
	return trace.Summarise(os.Stderr, f)
}
