package conformance

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/algo"
	"github.com/sickle/sickle/group"
	"github.com/sickle/sickle/internal/test/testenv"
)

// forever is more steps than any test has time for.
const forever = 1 << 50

func churn(x uint32, steps int) uint32 {
	for range steps {
		x = x*1664525 + 1013904223 ^ x>>7
	}
	return x
}

// needStopping skips a device whose driver need not let the host reach a running kernel.
func needStopping(t *testing.T, q *sickle.Queue) {
	if id := q.Device().ID(); !slices.Contains([]string{"cpu", "emu", "emu:1", "cuda:0"}, id) {
		t.Skipf("%s may not stop inside an item", id)
	}
}

// stopMidway gives a launch that writes x more and more time, until it has started before its context ends.
func stopMidway(t *testing.T, q *sickle.Queue, x []uint32, launch func(sickle.LaunchOption) error) {
	t.Helper()
	NeedKernels(t)
	b := Hold(t, x)
	for patience, started := 20*time.Millisecond, false; !started; patience *= 2 {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		err := launch(sickle.Context(ctx))
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("got the error %v", err)
		}
		Must(t, q.Wait())
		if err := b.Update(func() {}); err != nil {
			testenv.ErrorIs(t, err, context.DeadlineExceeded)
			started = true
		}
	}
	Must(t, sickle.Fill(q, x, 7))
	Must(t, b.Close())
	Equal(t, x, slices.Repeat([]uint32{7}, len(x)))
}

func TestContextStopsAnItemsLoop(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		needStopping(t, q)
		x := make([]uint32, 1<<12)
		stopMidway(t, q, x, func(ctx sickle.LaunchOption) error {
			return q.For(len(x), func(i int) { x[i] = churn(x[i], forever) }, ctx)
		})
		stopMidway(t, q, x, func(ctx sickle.LaunchOption) error {
			return q.ForGroups(sickle.Size(len(x)/64), sickle.Size(64), func(it sickle.Item) {
				for range forever {
					x[it.Global().X] += group.Reduce(it, x[it.Global().X], func(a, b uint32) uint32 { return a ^ b })
				}
			}, ctx)
		})
		stopMidway(t, q, x, func(ctx sickle.LaunchOption) error {
			return algo.SortFunc(q, x, func(a, b uint32) int { return int(churn(a-b, forever)) - 9 }, ctx)
		})
	})
}

func TestContextStopsAHugeRange(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		if q.Device().ID() != "host" {
			needStopping(t, q)
		}
		x := make([]uint32, 1)
		stopMidway(t, q, x, func(ctx sickle.LaunchOption) error {
			return q.For(forever, func(i int) {
				if i == forever/3 {
					x[0] = 1
				}
			}, ctx)
		})
	})
}

// The first items are quick, so a worker of host has taken many when they turn slow.
func TestContextStopsBetweenItems(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		if q.Device().ID() != "host" {
			needStopping(t, q)
		}
		x := make([]uint32, 1)
		stopMidway(t, q, x, func(ctx sickle.LaunchOption) error {
			return q.For(1<<30, func(i int) {
				if i > 1<<17 && churn(uint32(i), 1<<22) == 0 {
					sickle.AtomicAdd(&x[0], 1)
				}
			}, ctx)
		})
	})
}

func TestContextEndsTheWaitBehindAnotherKernel(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		needStopping(t, q)
		busy, mine := make([]uint32, 1), []uint32{1, 2}
		Hold(t, busy)
		b := Hold(t, mine)
		long, stop := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() {
			ended <- q.For(1, func(int) { busy[0] = churn(busy[0], forever) }, sickle.Context(long))
		}()
		for name, call := range map[string]func(sickle.LaunchOption) error{
			"launch": func(ctx sickle.LaunchOption) error {
				return q.For(1, func(int) { _ = mine[0] }, ctx)
			},
			"reader": func(ctx sickle.LaunchOption) error {
				_, err := algo.Sum(q, 1, func(int) uint32 { return busy[0] }, ctx)
				return err
			},
			"copy": func(ctx sickle.LaunchOption) error { return algo.Sort(q, []int32{2, 1}, ctx) },
		} {
			// Until the long kernel has started, a call may come before it.
			for err := error(nil); !errors.Is(err, context.DeadlineExceeded); {
				ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
				err = call(sickle.Context(ctx))
				cancel()
				if err != nil && !errors.Is(err, context.DeadlineExceeded) {
					t.Fatalf("%s: %v", name, err)
				}
			}
		}
		stop()
		testenv.ErrorIs(t, <-ended, context.Canceled)
		Must(t, b.View(func() { Equal(t, mine, []uint32{1, 2}) }))
	})
}

// A context that ends after the launch has returned must not reach its kernel, or a later one.
func TestContextThatEndsLaterStopsNothing(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		x, want := make([]uint32, 64), uint32(0)
		b := Hold(t, x)
		for range 20 {
			ctx, cancel := context.WithCancel(t.Context())
			Must(t, q.For(len(x), func(i int) { x[i] = churn(x[i], 500) }, sickle.Context(ctx)))
			cancel()
			want = churn(want, 500)
		}
		Must(t, b.Close())
		Equal(t, x, slices.Repeat([]uint32{want}, len(x)))
	})
}

// BenchmarkStop reports how long after its deadline a launch has returned and its queue is idle.
func BenchmarkStop(b *testing.B) {
	q, err := sickle.NewQueue()
	Must(b, err)
	defer q.Close()
	x := make([]uint32, 1<<20)
	Hold(b, x)
	for name, size := range map[string]struct{ items, steps int }{
		"one item": {1, forever}, "long items": {len(x), forever}, "many items": {forever, 1},
	} {
		b.Run(name, func(b *testing.B) {
			var worst time.Duration
			for b.Loop() {
				deadline := time.Now().Add(300 * time.Millisecond)
				ctx, cancel := context.WithDeadline(b.Context(), deadline)
				err := q.For(size.items, func(i int) {
					if churn(uint32(i), size.steps) == 1 {
						x[i%len(x)] = 1
					}
				}, sickle.Context(ctx))
				cancel()
				testenv.ErrorIs(b, err, context.DeadlineExceeded)
				Must(b, q.Wait())
				worst = max(worst, time.Since(deadline))
			}
			b.ReportMetric(worst.Seconds()*1000, "worst-ms-late")
		})
	}
}
