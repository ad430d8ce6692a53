package conformance

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime"
)

func newBuffer(t testing.TB, roots ...any) *sickle.Buffer {
	t.Helper()
	b, err := sickle.NewBuffer(roots...)
	Must(t, err)
	t.Cleanup(func() { b.Discard() })
	return b
}

// refused checks for an error with those words.
func refused(t testing.TB, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one that says %q", err, words)
	}
}

func matches(t testing.TB, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Errorf("got the error %v, want %v", err, target)
	}
}

func needDescriptions(t *testing.T) {
	if len(plugin.Backends) == 0 {
		t.Skip("under plain go test nothing is known of what a func touches")
	}
}

func increment(q *sickle.Queue, s []int32) error { return q.For(len(s), func(i int) { s[i]++ }) }

// traffic checks the bytes that a step moves. A device that works in place moves none.
func traffic(t *testing.T, q *sickle.Queue, toDevice, toHost int64, step func() error) {
	t.Helper()
	before := q.Stats()
	Must(t, step())
	after := q.Stats()
	if (*runtime.Queue)(q).Device().Info().InPlace {
		toDevice, toHost = 0, 0
	}
	Equal(t, [2]int64{after.BytesToDevice - before.BytesToDevice, after.BytesToHost - before.BytesToHost}, [2]int64{toDevice, toHost})
}

func TestOnlyNeededBytesMove(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		const n, bytes = 1000, 4000
		x, y := Table(n, func(i int) int32 { return int32(i) }), make([]int32, n)
		double := func() error { return q.For(n, func(i int) { y[i] = 2 * x[i] }) }
		traffic(t, q, bytes, bytes, double)
		traffic(t, q, bytes, bytes, func() error { return increment(q, y) })

		b := newBuffer(t, x, y)
		traffic(t, q, bytes, 0, double)
		traffic(t, q, 0, 0, double)
		traffic(t, q, 0, 40, func() error { return b.View(func() { Equal(t, y[19], 38) }, y[10:20]) })
		traffic(t, q, 0, bytes-40, func() error { return b.View(func() { Equal(t, y[999], 1998) }) })
		traffic(t, q, 0, 0, func() error { return b.Update(func() { x[5] = 50 }, x[5:6]) })
		traffic(t, q, 4, 0, double)
		traffic(t, q, 0, bytes, b.Close)
		Equal(t, y[4:7], []int32{8, 100, 12})

		b = newBuffer(t, y)
		traffic(t, q, 400, 0, func() error { return increment(q, y[:100]) })
		traffic(t, q, 0, 0, b.Discard)
	})
}

func TestBufferMovesBetweenDevices(t *testing.T) {
	x := make([]int32, 100)
	b := newBuffer(t, x)
	want := make([]int32, len(x))
	for round := range 2 {
		for i, selector := range Selectors() {
			q, err := sickle.NewQueue(sickle.On(selector))
			Must(t, err)
			defer q.Close()
			Must(t, increment(q, x[i+round:]))
			for j := i + round; j < len(want); j++ {
				want[j]++
			}
		}
	}
	Must(t, b.Close())
	Equal(t, x, want)
}

func TestDeepRoots(t *testing.T) {
	type node struct {
		name  string
		rows  [][]int32
		pair  [2][]int32
		next  *node
		queue *sickle.Queue
		boxed any
		table map[int][]int32
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		slice := func() []int32 { return make([]int32, 4) }
		last := &node{pair: [2][]int32{nil, slice()}, boxed: slice(), table: map[int][]int32{0: slice()}}
		root := &node{name: "root", rows: [][]int32{slice(), {}, slice()}, next: last, queue: q}
		last.next = root
		b := newBuffer(t, root)
		refused(t, b.View(func() {}, last.boxed), "does not hold")
		refused(t, b.View(func() {}, last.table[0]), "does not hold")

		Must(t, q.For(4, func(i int) { root.next.pair[1][i] = int32(len(root.name)) }))
		root.rows[0], root.rows[2] = root.rows[2], root.rows[0]
		Must(t, q.For(len(root.rows), func(r int) {
			for i := range root.rows[r] {
				root.rows[r][i] += root.next.pair[1][i] + int32(r)
			}
		}))
		Must(t, b.View(func() { Equal(t, root.rows, [][]int32{{4, 4, 4, 4}, {}, {6, 6, 6, 6}}) }, root.rows))
	})
}

func TestBadRoots(t *testing.T) {
	for _, root := range []any{nil, 1, "text", struct{ s []int }{}, map[int][]int{}, new(int), []string{"a"}, new([4]float32), []*int{}, new(sickle.Queue)} {
		_, err := sickle.NewBuffer(root)
		refused(t, err, "root")
	}
	b := newBuffer(t, []int32(nil), (*struct{ s []int })(nil))
	Must(t, b.Close())
	Must(t, b.Close())
	Must(t, b.Discard())
	refused(t, b.View(func() {}), "closed")
	refused(t, b.Update(func() {}), "closed")
}

func TestNestedBuffers(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		all := make([]int32, 12)
		outer := newBuffer(t, all[:6], all[4:10]) // they merge
		inner, twin := newBuffer(t, all[2:5]), newBuffer(t, all[2:5])
		_, err := sickle.NewBuffer(all[8:])
		refused(t, err, "overlaps")
		if q.Device().ID() != "host" {
			refused(t, increment(q, all), "overlaps")
		}

		Must(t, increment(q, all[:10]))
		Must(t, twin.Close())
		Must(t, increment(q, all[:10]))
		Must(t, outer.Close())
		Must(t, increment(q, all[5:])) // ordinary again
		Equal(t, all[5:], []int32{3, 3, 3, 3, 3, 1, 1})
		traffic(t, q, 0, 0, func() error { return increment(q, all[2:5]) })
		Must(t, inner.Close())
		Equal(t, all[:5], []int32{2, 2, 3, 3, 3})
	})
}

func TestConflictsDuringViewAreBusy(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		x, y, out := []int32{1, 2}, []int32{3, 4}, make([]int32, 2)
		b := newBuffer(t, x, y)
		Must(t, b.View(func() {
			Must(t, b.View(func() {}))
			Must(t, q.For(2, func(i int) { out[i] = x[i] }))
			Must(t, b.Update(func() { y[0]++ }, y))
			matches(t, b.Update(func() {}), sickle.ErrBusy)
			matches(t, b.Close(), sickle.ErrBusy)
			matches(t, sickle.Fill(q, x, 0), sickle.ErrBusy)
		}, x))
		Equal(t, out, []int32{1, 2})
		Must(t, b.Update(func() {
			matches(t, b.View(func() {}), sickle.ErrBusy)
			matches(t, sickle.Copy(q, out, x), sickle.ErrBusy)
		}))
		GoPanic(func() { b.Update(func() { panic("in f") }) })
		Must(t, b.View(func() {}))

		needDescriptions(t)
		Must(t, b.View(func() { matches(t, increment(q, x), sickle.ErrBusy) }))
	})
}

func TestFailureIsNoResult(t *testing.T) {
	needDescriptions(t)
	Each(t, func(t *testing.T, q *sickle.Queue) {
		in, failed, derived, out := []int32{1, 2}, make([]int32, 2), make([]int32, 2), make([]int32, 2)
		sound, first, second := newBuffer(t, in), newBuffer(t, failed), newBuffer(t, derived)
		launchErr := q.For(3, func(i int) { failed[i] = in[i%2] })
		Must(t, q.For(2, func(i int) { derived[i] = failed[i] + 1 }))
		want := *Panicked(t, q, launchErr)
		Must(t, q.Wait())

		never := func() { t.Error("f was called") }
		for _, err := range []error{
			first.View(never),
			second.View(never),
			sickle.Copy(q, out, derived),
			q.For(2, func(i int) { out[i] = failed[i] }),
			second.Close(),
			first.Update(never),
		} {
			Equal(t, *Panicked(t, q, err), want)
		}
		Must(t, sound.View(func() { Equal(t, in, []int32{1, 2}) }))
		Must(t, first.Update(func() { clear(failed) }))
		Must(t, increment(q, failed))
		Must(t, first.Close())
		Equal(t, failed, []int32{1, 1})
	})
}

func TestLargeOrdinaryMemory(t *testing.T) {
	type record struct {
		tag   *int32
		total int32
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		const n = 20_000 // each slice takes several staging chunks
		rows := Table(n, func(i int) []int32 { return slices.Repeat([]int32{int32(i)}, 1+i%9) })
		records := Table(n, func(i int) record { return record{tag: &rows[i][0]} })
		Must(t, q.For(n, func(i int) {
			for _, x := range rows[i] {
				records[i].total += x
			}
		}))
		for i, r := range records {
			if want := (record{&rows[i][0], int32(i * (1 + i%9))}); r != want {
				t.Fatalf("record %d is %v, want %v", i, r, want)
			}
		}
	})
}
