package runtime_test

import (
	"testing"

	"github.com/sickle/sickle/internal/test/conformance"
)

func TestWarmLaunchIsOneDriverCall(t *testing.T) {
	conformance.NeedKernels(t)
	r := newRig(t, likeGPU)
	q, x := r.queue(t), make([]int32, 64)
	conformance.Hold(t, x)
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
	conformance.NeedKernels(t)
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
	conformance.NeedKernels(t)
	r := newRig(t, likeGPU)
	all := make([]int32, 200*100)
	q, rows := r.queue(t), conformance.Table(200, func(i int) []int32 { return all[i*100:][:5] }) // too far apart for one block
	buffer, calls := conformance.Hold(t, rows), countCalls(r)
	must(t, q.For(len(rows), func(i int) { rows[i][0]++ }))
	must(t, buffer.Close())
	if calls.Lock(); calls.calls["ToDevice"] > 3 || calls.calls["ToHost"] > 1 {
		t.Errorf("the calls were %v", calls.calls)
	}
	calls.Unlock()
}
