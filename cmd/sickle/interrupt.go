package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/sickle/sickle/internal/build"
	"github.com/sickle/sickle/internal/build/gocmd"
)

// signalled is the cause of a context that a signal has ended.
type signalled struct{ os.Signal }

func (s signalled) Error() string { return s.String() }

// signals gets those that would end the process, so that it can clean up first.
var signals = make(chan os.Signal, 4)

func catchSignals() {
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
}

// withBuild lists a command's packages, calls f, and removes the temporary
// files. Signals do not end the process meanwhile: they wait in [signals].
func withBuild(ctx context.Context, c *gocmd.Command, f func(*build.Build) error) error {
	catchSignals()
	b, err := build.New(ctx, c)
	if err != nil {
		return err
	}
	defer b.Close()
	if err := interruptible(ctx, b.List); err != nil {
		return err
	}
	return f(b)
}

// interruptible runs f with a context that a signal ends.
func interruptible(ctx context.Context, f func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- f(ctx) }()
	select {
	case err := <-done:
		return err
	case s := <-signals:
		cancel()
		select {
		case <-done:
		case <-time.After(time.Second): // the compiler does not watch the context
		}
		return signalled{s}
	}
}
