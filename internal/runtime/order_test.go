package runtime_test

import (
	"context"
	"strings"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/emu"
	"github.com/sickle/sickle/internal/runtime"
	"github.com/sickle/sickle/internal/test/conformance"
)

func TestWarmLaunchIsOneDriverCall(t *testing.T) {
	needKernels(t)
	r := newRig(t, likeGPU)
	q, x := r.queue(t), make([]int32, 64)
	hold(t, x)
	launch := func() { must(t, q.For(len(x), func(i int) { x[i]++ })) }
	for range 10 { // past any specialising
		launch()
	}
	must(t, q.Wait())
	calls := countCalls(r)
	for range 100 {
		launch()
	}
	conformance.Equal(t, calls.String(), "map[Launch:100]")
}

func TestSmallSlicesTravelTogether(t *testing.T) {
	needKernels(t)
	r := newRig(t, likeGPU)
	q := r.queue(t)
	a, b, c, d := make([]int32, 64), make([]int32, 64), make([]int32, 64), make([]int32, 64)
	launch := func() { must(t, q.For(len(a), func(i int) { a[i], b[i] = c[i], d[i] })) }
	for range 10 {
		launch()
	}
	calls := countCalls(r)
	launch()
	conformance.Equal(t, calls.String(), "map[Launch:1 Record:1 ToDevice:1 ToHost:1 Wait:1]")
}

func TestSmallBlocksTravelTogether(t *testing.T) {
	needKernels(t)
	r := newRig(t, likeGPU)
	all := make([]int32, 200*100)
	q, rows := r.queue(t), conformance.Table(200, func(i int) []int32 { return all[i*100:][:5] }) // too far apart for one block
	buffer, calls := hold(t, rows), countCalls(r)
	must(t, q.For(len(rows), func(i int) { rows[i][0]++ }))
	must(t, buffer.Close())
	if calls.Lock(); calls.calls["ToDevice"] > 3 || calls.calls["ToHost"] > 1 {
		t.Errorf("the calls were %v", calls.calls)
	}
	calls.Unlock()
}

// A failure must reach what is computed from it, though that was submitted
// before the failure happened, and must not reach what was computed earlier.
func TestFailureFollowsPendingWork(t *testing.T) {
	needKernels(t)
	r := newRig(t, likeGPU)
	p, q := r.queue(t), r.queue(t)
	x, before, after := make([]int32, 8), make([]int32, 8), make([]int32, 8)
	hold(t, x)
	sound, tainted := hold(t, before), hold(t, after)
	for _, s := range [][]int32{x, before, after} {
		must(t, sickle.Fill(p, s, 1))
	}
	resume := r.stall()
	must(t, sickle.Copy(q, before, x))
	must(t, p.For(9, func(i int) { x[i]++ }, sickle.Name("one too many")))
	must(t, sickle.Copy(q, after, x))
	resume()
	conformance.Panicked(t, q, tainted.View(func() {}))
	must(t, sound.View(func() {}))
	must(t, q.Wait())
	conformance.Panicked(t, p, p.Wait())
}

func TestFailureSurvivesAFullLog(t *testing.T) {
	needKernels(t)
	q, x := newRig(t, likeGPU).queue(t), make([]int32, 1)
	hold(t, x)
	for round := range 3 * runtime.LogSlots {
		bad := round == 7
		must(t, q.For(1, func(i int) {
			if x[i]++; bad {
				panic("round 7")
			}
		}))
	}
	conformance.Equal(t, conformance.Panicked(t, q, q.Wait()).Msg, "round 7")
	must(t, q.Wait())
}

func TestAfterAndDone(t *testing.T) {
	first, second := newRig(t, likeGPU), newRig(t)
	p, x := first.queue(t), make([]int32, 8)
	others := []*sickle.Queue{first.queue(t), second.queue(t)}
	hold(t, x)
	resume := first.stall()
	must(t, sickle.Fill(p, x, 1))
	events := []sickle.Event{p.Mark()}
	for _, q := range others {
		q.After(events[0])
		events = append(events, q.Mark())
	}
	for i, e := range events {
		select {
		case <-e.Done():
			t.Errorf("event %d is done before the work", i)
		default:
		}
	}
	resume()
	for _, e := range events {
		<-e.Done()
		must(t, e.Wait())
	}
}

func TestContextDropsWorkThatHasNotStarted(t *testing.T) {
	needKernels(t)
	r := newRig(t, likeGPU)
	q, x := r.queue(t), make([]int32, 2)
	buffer := hold(t, x)
	resume := r.stall()
	must(t, sickle.Fill(q, x, 1))
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	wantIs(t, q.For(len(x), func(i int) { x[i] = 2 }, sickle.Context(ctx)), context.Canceled)
	resume()
	must(t, buffer.Close())
	conformance.Equal(t, x, []int32{1, 1})
}

// A device that checks reports a host write outside Update at the next launch already.
func TestHostWriteOutsideUpdate(t *testing.T) {
	for _, checks := range []bool{true, false} {
		q := newRig(t, func(info *plugin.Info) { info.Checks = checks }).queue(t)
		x, y := make([]int32, 8), make([]int32, 8)
		buffer := hold(t, x, y)
		must(t, sickle.Copy(q, y, x))
		must(t, buffer.Update(func() { x[1] = 1 }))
		must(t, sickle.Copy(q, y, x))
		x[2] = 1
		errs := []error{sickle.Copy(q, y, x), buffer.View(func() {}), buffer.Update(func() {})}
		if !checks {
			must(t, errs[0])
			errs = errs[1:]
		}
		for _, err := range errs {
			if err == nil || !strings.Contains(err.Error(), "outside Update") || !strings.Contains(err.Error(), "rig_test.go:") {
				t.Errorf("got the error %v", err)
			}
		}
		must(t, buffer.Close())
	}
}

// A GPU's claim words are reached by a copy on another stream.
func TestContextStopsAKernelByACopy(t *testing.T) {
	needKernels(t)
	r := newRig(t, likeGPU)
	q, x := r.queue(t), make([]uint32, 1)
	buffer := hold(t, x)
	ctx, cancel := context.WithCancel(t.Context())
	r.SetHook(func(call string) error {
		if call == "Launch" {
			cancel()
		}
		return nil
	})
	wantIs(t, q.For(1, func(int) {
		for x[0] != 1 {
			x[0] += 2
		}
	}, sickle.Context(ctx)), context.Canceled)
	must(t, q.Wait())
	wantIs(t, buffer.Close(), context.Canceled)
}

// The call returns even where the driver lets nothing overtake the kernel.
func TestContextLeavesAKernelThatCannotBeStopped(t *testing.T) {
	needKernels(t)
	r := newRig(t, likeGPU)
	q, held, ordinary := r.queue(t), make([]int32, 2), make([]int32, 2)
	buffer := hold(t, held)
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
	wantIs(t, q.For(2, func(i int) { held[i], ordinary[i] = 1, 1 }, sickle.Context(ctx)), context.Canceled)
	close(gate)
	must(t, q.Wait())
	wantIs(t, buffer.Close(), context.Canceled)
	conformance.Equal(t, ordinary, []int32{0, 0})
}
