package conformance

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/algo"
	"github.com/sickle/sickle/internal/test/testenv"
)

func viewIs(t *testing.T, b *sickle.Buffer, s []int32, want int32) {
	t.Helper()
	Must(t, b.View(func() { Equal(t, s, slices.Repeat([]int32{want}, len(s))) }, s))
}

func TestBatchSubmitsForWhateverNeedsIt(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		other := Open(t, q.Device().ID())
		onHost := Open(t, "host")
		x, got := make([]int32, 40), make([]int32, 40)
		b := Hold(t, x)
		readers := map[string]func() error{
			"View":          func() error { return b.View(func() { copy(got, x) }) },
			"Copy":          func() error { return sickle.Copy(q, got, x) },
			"a launch":      func() error { return q.For(len(x), func(i int) { got[i] = x[i] }) },
			"another queue": func() error { return other.For(len(x), func(i int) { got[i] = x[i] }) },
			"host":          func() error { return onHost.For(len(x), func(i int) { got[i] = x[i] }) },
			"a goroutine": func() (err error) {
				var reader sync.WaitGroup
				reader.Go(func() { err = b.View(func() { copy(got, x) }) })
				reader.Wait()
				return err
			},
			"algo": func() (err error) {
				got[0], err = algo.Sum(q, 1, func(i int) int32 { return x[i] })
				return err
			},
		}
		var want int32
		Must(t, q.Batch(func() error {
			for name, read := range readers {
				Must(t, cmp.Or(increment(q, x), increment(q, x), read()))
				if want += 2; got[0] != want {
					t.Errorf("%s saw %d, want %d", name, got[0], want)
				}
			}
			return nil
		}))
	})
}

func TestBatchSubmitsAtAMark(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		x, err := sickle.Alloc[int32](q, sickle.HostMemory, 8)
		if errors.Is(err, errors.ErrUnsupported) {
			t.Skip(err)
		}
		Must(t, err)
		defer sickle.Free(q, x)
		Must(t, q.Batch(func() error {
			Must(t, increment(q, x))
			<-q.Mark().Done()
			Equal(t, x[7], 1)
			Must(t, cmp.Or(increment(q, x), q.Wait()))
			Equal(t, x[7], 2)
			return nil
		}))
	})
}

func TestBatchReadsVariablesAtTheLaunch(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		x, table, step := make([]int32, 300), make([]int32, 1), int32(0)
		b := Hold(t, x)
		want := make([]int32, len(x))
		for round := range 4 {
			Must(t, q.Batch(func() error {
				for n := range 150 {
					step, table[0] = step+1, int32(n)
					body := func(s []int32) func(int) { return func(i int) { s[i] = 3*s[i] + step } }
					if n%50 == round {
						body = func(s []int32) func(int) { return func(i int) { s[i] -= table[0] } }
					}
					Must(t, q.For(n+40*round, body(x)))
					for i := range n + 40*round {
						body(want)(i)
					}
				}
				return nil
			}))
		}
		Must(t, b.Close())
		Equal(t, x, want)
	})
}

func TestBatchEndsInEveryWay(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		x := make([]int32, 8)
		b, mine := Hold(t, x), errors.New("mine")
		testenv.ErrorIs(t, q.Batch(func() error { return cmp.Or(increment(q, x), mine) }), mine)
		viewIs(t, b, x, 1)
		func() {
			defer func() { Equal(t, recover(), any("stop")) }()
			q.Batch(func() error {
				return q.Batch(func() error {
					Must(t, increment(q, x))
					panic("stop")
				})
			})
		}()
		viewIs(t, b, x, 2)
		var quitter sync.WaitGroup
		quitter.Go(func() {
			q.Batch(func() error {
				defer runtime.Goexit()
				return increment(q, x)
			})
		})
		quitter.Wait()
		viewIs(t, b, x, 3)
		testenv.ErrorSays(t, q.Batch(nil), "nil func")

		closing, err := sickle.NewQueue(sickle.On(q.Device().ID()))
		Must(t, err)
		Must(t, closing.Batch(func() error { return cmp.Or(increment(closing, x), closing.Close()) }))
		viewIs(t, b, x, 4)
		testenv.ErrorSays(t, closing.Batch(func() error { return nil }), "closed")
	})
}

func TestBatchLosesNoResultToAFailure(t *testing.T) {
	NeedKernels(t)
	Each(t, func(t *testing.T, q *sickle.Queue) {
		before, spoilt, after := make([]int32, 64), make([]int32, 64), make([]int32, 64)
		b := Hold(t, before, spoilt, after)
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		overrun := func(i int) { spoilt[i+i/63] = before[i] }
		for round := range int32(4) {
			err := q.Batch(func() error {
				Must(t, increment(q, before))
				testenv.ErrorIs(t, q.For(64, func(i int) { before[i] = 0 }, sickle.Context(ended)), context.Canceled)
				Must(t, increment(q, before))
				err := q.For(64, overrun, sickle.Name("overrun"))
				return cmp.Or(increment(q, spoilt), increment(q, after), err)
			})
			failure := Panicked(t, q, err)
			Equal(t, []any{failure.Kernel, failure.Item, failure.Msg},
				[]any{"overrun", sickle.Dim{X: 63}, "index out of range [64] with length 64"})
			viewIs(t, b, before, 2*(round+1))
			viewIs(t, b, after, round+1)
			testenv.ErrorIs(t, b.Update(func() { t.Error("a failure passed for a result") }, spoilt), failure)
		}
	})
}

func TestBatchKeepsFreedMemory(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		sums := make([]int32, 20)
		b := Hold(t, sums)
		Must(t, q.Batch(func() error {
			for k := range sums {
				s, err := sickle.Alloc[int32](q, sickle.DeviceMemory, 5000)
				Must(t, err)
				Must(t, q.For(len(s), func(i int) { s[i] += int32(k) }))
				Must(t, algo.SumInto(q, sums[k:k+1], len(s), func(i int) int32 { return s[i] }))
				Must(t, sickle.Free(q, s))
			}
			return nil
		}))
		Must(t, b.Close())
		Equal(t, sums, Table(len(sums), func(k int) int32 { return int32(5000 * k) }))
	})
}

func TestBatchesOfManyGoroutines(t *testing.T) {
	NeedKernels(t)
	Each(t, func(t *testing.T, q *sickle.Queue) {
		const goroutines, rounds, launches = 4, 10, 30
		x := make([]int32, 8)
		b := Hold(t, x)
		var all sync.WaitGroup
		for range goroutines {
			all.Go(func() {
				for range rounds {
					err := q.Batch(func() (err error) {
						for range launches {
							err = cmp.Or(err, increment(q, x))
						}
						return err
					})
					if err = cmp.Or(err, increment(q, x)); err != nil {
						t.Error(err)
					}
				}
			})
		}
		all.Wait()
		viewIs(t, b, x, goroutines*rounds*(launches+1))
	})
}

// A GPU may start a launch before the last has ended, and replay it with other arguments than it first had.
func TestBatchKeepsEachLaunchBehindTheLast(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		longest, launches := 2000, 40
		if strings.HasPrefix(q.Device().ID(), "cuda") {
			longest, launches = 200_000, 300
		}
		step := func(dst, src []uint32, n int, k uint32) func(int) {
			return func(i int) { dst[i] = 3*src[n-1-i] + src[i/2] + k }
		}
		all := Table(2*longest, func(i int) uint32 { return uint32(i) })
		want, b := slices.Clone(all), Hold(t, all)
		for round := range 8 {
			Must(t, q.Batch(func() (err error) {
				for k := range launches {
					n, to, from := longest>>(k%3*3)-round/2*(k%7), k%2*longest, (k+1)%2*longest
					err = cmp.Or(err, q.For(n, step(all[to:], all[from:], n, uint32(round/2))))
					plain := step(want[to:], want[from:], n, uint32(round/2))
					for i := range n {
						plain(i)
					}
				}
				return err
			}))
		}
		Must(t, b.Close())
		Equal(t, all, want)
	})
}
