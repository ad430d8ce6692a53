package runtime_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/plugin/emu"
	"github.com/sickle/sickle/internal/test/conformance"
	"github.com/sickle/sickle/internal/test/testenv"
)

func TestContextDropsWorkThatHasNotStarted(t *testing.T) {
	conformance.NeedKernels(t)
	r := newRig(t, likeGPU)
	q, x := r.queue(t), make([]int32, 2)
	buffer := conformance.Hold(t, x)
	resume := r.stall()
	must(t, sickle.Fill(q, x, 1))
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	testenv.ErrorIs(t, q.For(len(x), func(i int) { x[i] = 2 }, sickle.Context(ctx)), context.Canceled)
	resume()
	must(t, buffer.Close())
	conformance.Equal(t, x, []int32{1, 1})
}

// A GPU's claim words are reached by a copy on another stream.
func TestContextStopsAKernelByACopy(t *testing.T) {
	conformance.NeedKernels(t)
	r := newRig(t, likeGPU)
	q, x := r.queue(t), make([]uint32, 1)
	buffer := conformance.Hold(t, x)
	ctx, cancel := context.WithCancel(t.Context())
	r.SetHook(func(call string) error {
		if call == "Launch" {
			cancel()
		}
		return nil
	})
	testenv.ErrorIs(t, q.For(1, func(int) {
		for x[0] != 1 {
			x[0] += 2
		}
	}, sickle.Context(ctx)), context.Canceled)
	must(t, q.Wait())
	testenv.ErrorIs(t, buffer.Close(), context.Canceled)
}

// A driver may hold that copy up until the kernel ends, as CUDA's does while another is being loaded.
func TestContextStopsAKernelWithoutTheCopy(t *testing.T) {
	conformance.NeedKernels(t)
	r := newRig(t, likeGPU)
	q, x, later := r.queue(t), make([]uint32, 1), make([]uint32, 1)
	buffer := conformance.Hold(t, x)
	conformance.Hold(t, later)
	must(t, errors.Join(sickle.Fill(q, x, 0), q.Wait()))
	ctx, cancel := context.WithCancel(t.Context())
	var commands atomic.Int32
	kernelEnded := make(chan struct{})
	r.SetHook(func(call string) error {
		switch {
		case call == "Launch":
			cancel()
		case call == "ToDevice" && ctx.Err() != nil:
			<-kernelEnded
		case call == emu.Execute && commands.Add(1) == 2:
			close(kernelEnded)
		}
		return nil
	})
	testenv.ErrorIs(t, q.For(1, func(int) {
		for x[0] != 1 {
			x[0] += 2
		}
	}, sickle.Context(ctx)), context.Canceled)
	must(t, errors.Join(sickle.Fill(q, later, 1), q.Wait()))
	testenv.ErrorIs(t, buffer.Close(), context.Canceled)
}

// The call returns even where the driver lets nothing overtake the kernel.
func TestContextLeavesAKernelThatCannotBeStopped(t *testing.T) {
	conformance.NeedKernels(t)
	r := newRig(t, likeGPU)
	q, held, ordinary := r.queue(t), make([]int32, 2), make([]int32, 2)
	buffer := conformance.Hold(t, held)
	ctx, cancel := context.WithCancel(t.Context())
	gate := make(chan struct{})
	r.SetHook(func(call string) error {
		if call == "Launch" {
			cancel()
		} else if call == emu.Execute && ctx.Err() != nil {
			<-gate
		}
		return nil
	})
	testenv.ErrorIs(t, q.For(2, func(i int) { held[i], ordinary[i] = 1, 1 }, sickle.Context(ctx)), context.Canceled)
	close(gate)
	must(t, q.Wait())
	testenv.ErrorIs(t, buffer.Close(), context.Canceled)
	conformance.Equal(t, ordinary, []int32{0, 0})
}
