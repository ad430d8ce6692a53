package runtime_test

import (
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/runtime"
	"github.com/sickle/sickle/internal/test/conformance"
)

// A failure must reach what is computed from it, though that was submitted
// before the failure happened, and must not reach what was computed earlier.
func TestFailureFollowsPendingWork(t *testing.T) {
	conformance.NeedKernels(t)
	r := newRig(t, likeGPU)
	p, q := r.queue(t), r.queue(t)
	x, before, after := make([]int32, 8), make([]int32, 8), make([]int32, 8)
	conformance.Hold(t, x)
	sound, tainted := conformance.Hold(t, before), conformance.Hold(t, after)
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
	conformance.NeedKernels(t)
	q, x := newRig(t, likeGPU).queue(t), make([]int32, 1)
	conformance.Hold(t, x)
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
	conformance.Hold(t, x)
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
