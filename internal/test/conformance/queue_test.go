package conformance

import (
	"context"
	"flag"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/plugin/sys/clock"
	"github.com/sickle/sickle/internal/runtime/opaque"
	"github.com/sickle/sickle/internal/test/testenv"
)

func TestSelectors(t *testing.T) {
	q, err := sickle.NewQueue(sickle.On("nothing:3, host, emu"))
	Must(t, err)
	Equal(t, q.Device().ID(), "host")
	Must(t, q.Close())
	t.Setenv("SICKLE_DEVICE", "abacus")
	_, err = sickle.NewQueue()
	testenv.ErrorSays(t, err, `SICKLE_DEVICE "abacus"`)
	for _, d := range sickle.Devices() {
		testenv.ErrorSays(t, err, d.ID())
	}
}

func TestClosedQueue(t *testing.T) {
	for _, selector := range Selectors() {
		q, err := sickle.NewQueue(sickle.On(selector))
		Must(t, err)
		x := make([]int32, 2)
		b := Hold(t, x)
		Must(t, increment(q, x))
		event := q.Mark()
		Must(t, q.Close())
		Must(t, event.Wait())
		Must(t, b.Close())
		Equal(t, x, []int32{1, 1})
		_, err = sickle.Alloc[int](q, sickle.DeviceMemory, 1)
		for _, err := range []error{err, increment(q, x), sickle.Copy(q, x, x), sickle.Fill(q, x, 0), q.Wait(), q.Mark().Wait(), q.Close()} {
			testenv.ErrorSays(t, err, "closed")
		}
	}
}

func TestEventsReportFailures(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		x := make([]int32, 2)
		Hold(t, x)
		before := q.Mark()
		if err := q.For(3, func(i int) { x[i]++ }); err != nil {
			Panicked(t, q, err)
			return // the launch waited
		}
		between := q.Mark()
		want := *Panicked(t, q, q.Wait())
		Must(t, before.Wait())
		Equal(t, *Panicked(t, q, between.Wait()), want)
		Must(t, q.Mark().Wait())
	})
}

func TestEventTimes(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		x := make([]int32, 10_000)
		Hold(t, x)
		wall, start := clock.Now(), q.Mark()
		Must(t, increment(q, x))
		end := q.Mark()
		<-end.Done()
		elapsed, err := end.Since(start)
		Must(t, err)
		if elapsed <= 0 || elapsed > clock.Since(wall) {
			t.Errorf("the device took %v of %v", elapsed, clock.Since(wall))
		}
	}, sickle.Profiling())
	Each(t, func(t *testing.T, q *sickle.Queue) {
		_, err := q.Mark().Since(q.Mark())
		testenv.ErrorSays(t, err, "Profiling")
	})
}

func TestContext(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		x := make([]int32, 2)
		b := Hold(t, x)
		ctx, cancel := context.WithCancel(t.Context())
		Must(t, q.For(2, func(i int) { x[i]++ }, sickle.Context(ctx)))
		cancel()
		testenv.ErrorIs(t, q.For(2, func(i int) { x[i]++ }, sickle.Context(ctx)), context.Canceled)
		Must(t, b.View(func() { Equal(t, x, []int32{1, 1}) }))

		if !slices.Contains([]string{"host", "cpu", "emu"}, q.Device().ID()) {
			return // only these stop part-way
		}
		ctx, cancel = context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		testenv.ErrorIs(t, q.For(1<<38, func(i int) { sickle.AtomicAdd(&x[i&1], 1) }, sickle.Context(ctx)), context.DeadlineExceeded)
		NeedKernels(t)
		if err := b.View(func() { Equal(t, x, []int32{1, 1}) }); err != nil { // unless it never started
			testenv.ErrorIs(t, err, context.DeadlineExceeded)
		}
	})
}

func TestOverlappingLaunchesTakeTurns(t *testing.T) {
	NeedKernels(t)
	Each(t, func(t *testing.T, q *sickle.Queue) {
		const goroutines, rounds = 4, 50
		x := make([]int32, 64)
		var state struct{ count, neighbour int32 }
		var all sync.WaitGroup
		for g := range goroutines {
			all.Go(func() {
				for range rounds {
					for _, err := range []error{increment(q, x[g:]), q.For(1, func(int) { state.count++ })} {
						if err != nil {
							t.Error(err)
						}
					}
				}
			})
		}
		for range 1000 {
			state.neighbour++
			runtime.Gosched()
		}
		all.Wait()
		Equal(t, x, Table(len(x), func(i int) int32 { return rounds * int32(min(i+1, goroutines)) }))
		Equal(t, [2]int32{state.count, state.neighbour}, [2]int32{goroutines * rounds, 1000})
	})
}

func TestLengthsShareVariants(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		x := make([]int32, 1000)
		b := Hold(t, x)
		for n := 1; n <= len(x); n++ {
			s := x[:n]
			Must(t, q.For(n, func(i int) { s[i] += 2 }))
		}
		Must(t, b.Close())
		Equal(t, x, Table(len(x), func(i int) int32 { return int32(2 * (len(x) - i)) }))
		if stats := q.Stats(); stats.Launches != 1000 || stats.Compiles > 6 {
			t.Errorf("%+v", stats)
		}
	})
}

var soakLaunches = flag.Int("soak", 6400, "how many launches TestSoak makes")

// TestSoak has 64 goroutines launch, with one panic in a hundred. Half of them
// have queues of their own, and half share one.
func TestSoak(t *testing.T) {
	NeedKernels(t)
	const goroutines, batch = 64, 100
	Each(t, func(t *testing.T, shared *sickle.Queue) {
		const phases = 4
		for phase := range phases {
			var all sync.WaitGroup
			for g := range goroutines {
				all.Go(func() {
					batches := (*soakLaunches + goroutines*batch - 1) / (goroutines * batch)
					soak(t, shared, g%2 == 0, (batches+phase)/phases, batch)
				})
			}
			all.Wait()
			runtime.GC()
			var m runtime.MemStats
			runtime.ReadMemStats(&m)
			t.Logf("phase %d: the heap holds %d KiB, and the driver %d KiB", phase, m.HeapAlloc>>10, opaque.Queue(shared).Device().DriverBytes()>>10)
		}
	})
}

func soak(t *testing.T, shared *sickle.Queue, own bool, batches, batch int) {
	q := shared
	if own {
		var err error
		q, err = sickle.NewQueue(sickle.On(shared.Device().ID()))
		Must(t, err)
		defer q.Close()
	}
	x, ordinary := make([]int32, 32), make([]int32, 32)
	b, target := Hold(t, x), ordinary
	if own { // on a shared queue, another goroutine's Wait could take the failure
		target = make([]int32, len(x))
		defer Hold(t, target).Discard()
	}
	for round := range int32(batches) {
		for range batch - 2 {
			Must(t, increment(q, x))
		}
		Must(t, q.For(len(x), func(i int) { ordinary[i] = x[i] }))
		Equal(t, ordinary, slices.Repeat([]int32{(round + 1) * int32(batch-2)}, len(x)))
		failure := Panicked(t, q, q.For(len(x)+1, func(i int) { target[i] = 0 }))
		Equal(t, failure.Msg, "index out of range [32] with length 32")
	}
	Must(t, b.Close())
}
