package runtime_test

import (
	"cmp"
	"errors"
	"fmt"
	goruntime "runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/algo"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime"
	"github.com/sickle/sickle/internal/test/conformance"
	"github.com/sickle/sickle/internal/test/testenv"
)

// workload uses every kind of plugin call. It goes on after errors, and checks
// each result that no error came before.
func workload(t *testing.T, r *rig) (failed error) {
	try := func(err error) { failed = cmp.Or(failed, err) }
	check := func(what string, got []int32, want int32) {
		if failed == nil && slices.ContainsFunc(got, func(x int32) bool { return x != want }) {
			t.Errorf("%s is not all %d, and no call failed", what, want)
		}
	}
	var queues [2]*sickle.Queue
	for i := range queues {
		q, err := r.newQueue()
		if err != nil {
			return err
		}
		defer func() { try(q.Close()) }()
		queues[i] = q
	}
	p, q := queues[0], queues[1]
	add := func(q *sickle.Queue, y, x []int32) error {
		if !compiled() {
			return sickle.Copy(q, y, x)
		}
		return q.For(len(y), func(i int) { y[i] += x[i] })
	}

	const n, large = 64, runtime.InlineBytes
	a, b := slices.Repeat([]int32{3}, n), make([]int32, n)
	buffer := conformance.Hold(t, a, b)
	start := p.Mark()
	try(add(p, b, a))
	out := make([]int32, n)
	try(add(q, out, b))
	check("the sum", out, 3)
	_, err := p.Mark().Since(start)
	try(err)
	try(buffer.View(func() { check("the view", b, 3) }))

	for round := range int32(2) { // the second is fused
		try(p.Batch(func() error { return cmp.Or(sickle.Fill(p, b, 0), add(p, b, a), add(p, b, a), add(q, out, b)) }))
		if compiled() {
			check("the batch's sum", out, 9+6*round)
		}
	}

	if scratch, err := sickle.Alloc[int32](p, sickle.DeviceMemory, large); err != nil {
		try(err)
	} else {
		try(sickle.Copy(p, scratch, slices.Repeat([]int32{5}, large)))
		try(sickle.Copy(q, a, scratch[:n]))
		back := make([]int32, large)
		try(sickle.Copy(q, back, scratch))
		check("the large copy", back, 5)
		try(sickle.Fill(p, scratch, 7))
		try(sickle.Free(p, scratch))
	}
	err = buffer.Close()
	if try(err); err != nil && strings.Contains(err.Error(), "outside Update") {
		t.Errorf("a failed call upset the buffer's guard: %v", err)
	}
	check("the closed buffer", a, 5)
	return failed
}

// TestEveryCallFails fails each plugin call of a workload in turn. The rig finds leaks.
func TestEveryCallFails(t *testing.T) {
	for _, mode := range []struct {
		name    string
		err     error
		forever bool
	}{
		{"once", errInjected, false},
		{"out of memory", plugin.ErrOutOfMemory, false},
		{"from then on", errInjected, true},
		{"lost", plugin.ErrDeviceLost, true},
	} {
		for failing, reached := int64(1), true; reached && !t.Failed(); failing++ {
			t.Run(fmt.Sprint(mode.name, "/", failing), func(t *testing.T) {
				r := newRig(t, likeGPU)
				var calls atomic.Int64
				r.SetHook(func(call string) error {
					if n := calls.Add(1); n == failing || n > failing && mode.forever {
						return mode.err
					}
					return nil
				})
				err := workload(t, r)
				reached = calls.Load() >= failing
				if err != nil && (!reached || !errors.Is(err, mode.err) && !errors.Is(err, sickle.ErrDeviceLost)) {
					t.Errorf("an error hides its cause: %v", err)
				}
				r.SetHook(nil)
				if err := workload(t, r); err != nil && !errors.Is(err, sickle.ErrDeviceLost) {
					t.Errorf("the device did not go on: %v", err)
				}
			})
		}
	}
}

func TestLostDeviceFailsEveryWaiter(t *testing.T) {
	r := newRig(t, likeGPU)
	q, x := r.queue(t), make([]int32, 8)
	buffer := conformance.Hold(t, x)
	defer r.stall()()
	must(t, sickle.Fill(q, x, 1))
	event := q.Mark()
	var waiters sync.WaitGroup
	for _, wait := range []func() error{
		q.Wait,
		event.Wait,
		func() error { <-event.Done(); return event.Wait() },
		func() error { return buffer.View(func() { t.Error("View called f") }) },
		func() error { return sickle.Copy(q, make([]int32, 8), x) },
	} {
		waiters.Go(func() { testenv.ErrorIs(t, wait(), sickle.ErrDeviceLost) })
	}
	r.Lose()
	waiters.Wait()
	testenv.ErrorIs(t, q.Wait(), sickle.ErrDeviceLost)
	testenv.ErrorIs(t, buffer.Close(), sickle.ErrDeviceLost)
	_, err := r.newQueue()
	testenv.ErrorIs(t, err, sickle.ErrDeviceLost)
}

func TestLostDeviceLeavesWhatNoKernelWrote(t *testing.T) {
	conformance.NeedKernels(t)
	r := newRig(t, likeGPU)
	q, in, x := r.queue(t), []int32{1, 2, 3}, []int32{4, 5, 6}
	buffer := conformance.Hold(t, in, x)
	must(t, q.For(1, func(i int) { x[i] += in[i] }))
	must(t, q.Wait())
	r.Lose()
	must(t, buffer.View(func() {}, in))
	testenv.ErrorIs(t, buffer.Close(), sickle.ErrDeviceLost)
	if !slices.Equal(in, []int32{1, 2, 3}) || !slices.Equal(x[1:], []int32{5, 6}) {
		t.Errorf("the host has %v and %v", in, x)
	}
}

func TestPoolGivesMemoryBack(t *testing.T) {
	const total = 64 << 20
	r := newRig(t, likeGPU, func(info *plugin.Info) { info.MemoryBytes = total })
	q := r.queue(t)
	for _, bytes := range []int{total / 8, total / 7, total * 9 / 10, 100, total * 2 / 3, total * 3 / 4} {
		s, err := sickle.Alloc[byte](q, sickle.DeviceMemory, bytes) // the last one may still be in use
		must(t, err)
		if bytes > total/2 {
			_, err = sickle.Alloc[byte](q, sickle.DeviceMemory, bytes)
			testenv.ErrorIs(t, err, sickle.ErrOutOfMemory)
		}
		must(t, sickle.Free(q, s))
	}
	must(t, q.Wait())
	if live := r.Live().Bytes; live > total/2 {
		t.Errorf("the pool keeps %d of %d bytes", live, total)
	}
}

func TestFreedMemoryIsAnError(t *testing.T) {
	q := newRig(t).queue(t)
	s, err := sickle.Alloc[int32](q, sickle.DeviceMemory, 8)
	must(t, err)
	must(t, sickle.Free(q, s))
	if sickle.Fill(q, s, 1) == nil || sickle.Copy(q, make([]int32, 8), s) == nil {
		t.Error("freed memory was used with no error")
	}
}

// The rig finds leaks.
func TestCloseDuringAnAlgorithmLeaksNothing(t *testing.T) {
	conformance.NeedKernels(t)
	r := newRig(t, likeGPU)
	q, closed := r.queue(t), make(chan error)
	r.SetHook(func(call string) error {
		if call == "Launch" {
			go func() { closed <- q.Close() }()
			for sickle.Fill[int](q, nil, 0) == nil {
				goruntime.Gosched()
			}
		}
		return nil
	})
	if _, err := algo.Sum(q, 1, func(i int) int32 { return int32(i) }); err == nil {
		t.Error("the sum came from a closed queue")
	}
	must(t, <-closed)
}

// A device that checks reports a host write outside Update at the next launch already.
func TestHostWriteOutsideUpdate(t *testing.T) {
	for _, checks := range []bool{true, false} {
		q := newRig(t, func(info *plugin.Info) { info.Checks = checks }).queue(t)
		x, y := make([]int32, 8), make([]int32, 8)
		buffer := conformance.Hold(t, x, y)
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
			if err == nil || !strings.Contains(err.Error(), "outside Update") || !strings.Contains(err.Error(), "conformance/open.go:") {
				t.Errorf("got the error %v", err)
			}
		}
		must(t, buffer.Close())
	}
}

func TestSortByKeyKeepsPairsWhereverItFails(t *testing.T) {
	conformance.NeedKernels(t)
	r := newRig(t, likeGPU, func(info *plugin.Info) { info.GroupsProgress = false })
	q := r.queue(t)
	for failing, done := int32(1), false; !done; failing++ {
		values := conformance.Table(9, func(i int) uint32 { return uint32(i) * 2654435761 })
		keys := slices.Clone(values)
		b, err := sickle.NewBuffer(keys)
		must(t, err)
		var launches atomic.Int32
		r.SetHook(func(call string) error {
			if call == "Launch" && launches.Add(1) == failing {
				return plugin.ErrOutOfMemory
			}
			return nil
		})
		done = algo.SortByKey(q, keys, values) == nil
		if b.Close() == nil && !slices.Equal(keys, values) {
			t.Fatalf("after launch %d failed, the keys are %v and their values %v", failing, keys, values)
		}
	}
}

// viewingError calls Sickle for its text.
type viewingError struct{ buffer *sickle.Buffer }

func (e *viewingError) Error() (text string) {
	e.buffer.View(func() { text = "viewed" })
	return text
}

func TestPanicValueMayCallSickle(t *testing.T) {
	conformance.NeedKernels(t)
	q := newRig(t, likeGPU).queue(t)
	b, err := sickle.NewBuffer(make([]int, 1))
	must(t, err)
	defer b.Close()
	var value any = &viewingError{b}
	conformance.Equal(t, conformance.Panicked(t, q, q.For(1, func(int) { panic(value) })).Msg, "viewed")
}

func TestHostDoesNotRelinkWhatNoDeviceRuns(t *testing.T) {
	conformance.NeedKernels(t)
	q, err := sickle.NewQueue(sickle.On("host"))
	must(t, err)
	defer q.Close()
	sent := make(chan int, 2)
	bodies := []func(int){func(i int) { sent <- i }}
	must(t, q.For(1, bodies[0]))
	first := q.Stats().CompileTime
	must(t, q.For(1, bodies[0]))
	conformance.Equal(t, q.Stats().CompileTime, first)
	conformance.Equal(t, len(sent), 2)
}
