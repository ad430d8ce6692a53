package conformance

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/testenv"
)

// A stray write is one of the host to a buffer's slice outside Update.
var strayWrites = map[string]func(x, twin []int32){
	"clear":            func(x, _ []int32) { clear(x) },
	"zero one element": func(x, _ []int32) { x[len(x)/2] = 0 },
	"change the last":  func(x, _ []int32) { x[len(x)-1] = 9 },
	"copy its twin":    func(x, twin []int32) { copy(x, twin) },
}

func TestStrayWriteCountsOrIsAnError(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		for name, stray := range strayWrites {
			for round, n := range []int{3, 4096, 9001} {
				for _, isViewed := range []bool{false, true} {
					x, twin := make([]int32, n), make([]int32, n)
					b, err := sickle.NewBuffer(x, twin)
					_, file, line, _ := runtime.Caller(0)
					Must(t, err)
					Must(t, increment(q, x))
					Must(t, increment(q, twin))
					Must(t, increment(q, twin))
					Must(t, q.Wait())
					if isViewed {
						Must(t, b.View(func() {}))
					}
					stray(x, twin)
					launchErr := increment(q, x) // emu tells at once

					want := slices.Repeat([]int32{1}, n)
					stray(want, slices.Repeat([]int32{2}, n))
					want = Table(n, func(i int) int32 { return want[i] + 1 })
					check := func() {
						if !slices.Equal(x, want) || launchErr != nil {
							t.Errorf("%s, of %d: the write was lost in silence", name, n)
						}
					}
					err = []func() error{
						func() error { return b.View(check) },
						func() error { return b.Update(check) },
						func() (err error) {
							if err = b.Close(); err == nil {
								check()
							}
							return err
						},
					}[round]()
					if err != nil {
						testenv.ErrorSays(t, err, "outside Update")
						testenv.ErrorSays(t, err, fmt.Sprintf("%s:%d", file, line-1))
					}
					Must(t, b.Discard())
				}
			}
		}
	})
}

func TestStrayWriteToAnInput(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		in, out := make([]int32, 9001), make([]int32, 9001)
		b := Hold(t, in, out)
		launch := func() error { return q.For(len(in), func(i int) { out[i] = in[i] }) }
		Must(t, launch())
		Must(t, q.Wait())
		in[5000] = 1
		_ = launch() // emu tells at once
		if err := b.Update(func() { Equal(t, out[5000], 1) }); err != nil {
			testenv.ErrorSays(t, err, "outside Update")
		}
		// After the report the buffer works again.
		Must(t, b.Update(func() { in[5000] = 2 }))
		Must(t, launch())
		Must(t, b.Close())
		Equal(t, out[4999:5002], []int32{0, 2, 0})
	})
}

func TestWriteBeforeTheFirstLaunchCounts(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		x := make([]int32, 2)
		b := Hold(t, x)
		x[1] = 5
		Must(t, increment(q, x))
		Must(t, b.Close())
		Equal(t, x, []int32{1, 6})
	})
}

func TestEmuShowsPoisonOutsideView(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		if !strings.HasPrefix(q.Device().ID(), "emu") {
			t.Skip("only emu promises it")
		}
		x, overwritten := make([]int32, 100), make([]int32, 100)
		Hold(t, x, overwritten)
		Must(t, increment(q, x))
		Must(t, q.For(len(x), func(i int) { overwritten[i] = 1 }))
		Must(t, q.Wait())
		if all := slices.Concat(x, overwritten); slices.Contains(all, 0) || slices.Contains(all, 1) {
			t.Errorf("the host sees %v", all)
		}
	})
}

func TestDiscardLeavesWhatNoKernelWrote(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		const n = 9001
		ramp := func() []int32 { return Table(n, func(i int) int32 { return int32(i) }) }
		in, x, refilled := ramp(), ramp(), ramp()
		b := Hold(t, in, x, refilled)
		var readers sync.WaitGroup
		readers.Go(func() { Equal(t, in, ramp()) })
		Must(t, q.For(1, func(i int) { x[i], refilled[i] = in[i]+1, 1 }))
		Must(t, q.Wait())
		readers.Wait()
		Equal(t, in, ramp())
		clear(refilled)
		Must(t, b.Discard())
		Equal(t, x[1:], ramp()[1:])
		Equal(t, refilled, make([]int32, n))
	})
}

// Once the outer buffer is gone, the host may write right beside what the inner one holds.
func TestWritesBesideAnInnerBuffer(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		for _, release := range []func(*sickle.Buffer) error{(*sickle.Buffer).Close, (*sickle.Buffer).Discard} {
			x := make([]int32, 100)
			outer, inner := Hold(t, x), Hold(t, x[40:60])
			Must(t, increment(q, x))
			Must(t, outer.View(func() {}, x[:10]))
			Must(t, release(outer))
			clear(x[:40])
			clear(x[60:])
			Must(t, increment(q, x[40:60]))
			Must(t, inner.Close())
			Equal(t, x, slices.Concat(make([]int32, 40), slices.Repeat([]int32{2}, 20), make([]int32, 40)))
		}
	})
}

// BenchmarkBufferRoundTrip takes slices to the default device and back.
func BenchmarkBufferRoundTrip(b *testing.B) {
	q, err := sickle.NewQueue()
	Must(b, err)
	defer q.Close()
	for _, megabytes := range []int{1, 32, 512} {
		one := func(int) int32 { return 1 }
		x, y := Table(megabytes<<18, one), Table(megabytes<<18, one)
		run := func(name string, trip func() error) {
			b.Run(fmt.Sprintf("%s/%dMiB", name, megabytes), func(b *testing.B) {
				Must(b, trip())
				for b.Loop() {
					Must(b, trip())
				}
			})
		}
		inBuffer := func(launch func() error) func() error {
			return func() error {
				held, err := sickle.NewBuffer(x, y)
				Must(b, err)
				Must(b, launch())
				return held.Close()
			}
		}
		run("in place", inBuffer(func() error { return increment(q, x) }))
		run("x to y", inBuffer(func() error { return q.For(len(y), func(i int) { y[i] = x[i] }) }))
		held := Hold(b, x)
		run("launch and Update", func() error {
			Must(b, increment(q, x))
			return held.Update(func() {})
		})
		run("launch and View", func() error {
			Must(b, increment(q, x))
			return held.View(func() {})
		})
		Must(b, held.Close())
	}
}
