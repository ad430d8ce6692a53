package conformance

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/opaque"
	"github.com/sickle/sickle/native"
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
	if opaque.Queue(q).Device().Info().InPlace {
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

type ownQueue sickle.Queue

func TestBadRoots(t *testing.T) {
	for _, root := range []any{nil, 1, "text", struct{ s []int }{}, map[int][]int{}, new(int), []string{"a"}, new([4]float32), []*int{}, new(sickle.Queue), new(native.Kernel), new(ownQueue)} {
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
		refused(t, err, "buffer_test.go:")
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

// A function may hold its argument for a while, though its caller is viewing it.
func TestInnerBufferClosesDuringAView(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		x := []int32{1, 2, 3, 4}
		outer := newBuffer(t, x)
		Must(t, increment(q, x))
		Must(t, outer.View(func() { Must(t, newBuffer(t, x[1:]).Close()) }, x[:2]))
		Must(t, outer.Update(func() {
			inner := newBuffer(t, x[1:])
			x[1] = 10
			Must(t, inner.Close())
			Must(t, newBuffer(t, x).Discard())
		}))
		Must(t, increment(q, x))
		Must(t, outer.Close())
		Equal(t, x, []int32{3, 11, 5, 6})
		traffic(t, q, 16, 16, func() error { return increment(q, x) }) // nothing holds it
	})
}

// Slices that lie close together travel as one, but what lies between them is not theirs.
func TestNeighbouringSlices(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		const n = 3000
		for _, between := range []string{"nothing", "ordinary", "written", "held", "lent"} {
			stride := 5
			if between == "nothing" {
				stride = 3
			}
			all := Table(n*stride, func(i int) int32 { return int32(i) })
			rows := Table(n, func(i int) []int32 { return all[i*7%n*stride:][:3] })
			other, want, sums := []int32{0}, slices.Clone(all), make([]int32, n)
			if between != "nothing" && between != "ordinary" {
				other = all[8:9]
			}
			launch := func() {
				Must(t, q.For(n, func(i int) { rows[i][1] = -rows[i][1] }))
				Must(t, q.For(n, func(i int) { sums[i] = rows[i][0] + rows[i][1] }))
			}
			switch between {
			case "written":
				launch()
				Must(t, q.For(n, func(i int) { sickle.AtomicAdd(&other[0], rows[i][0]+rows[i][1]) }))
				want[8] -= n
			case "held":
				b := newBuffer(t, other)
				Must(t, increment(q, other))
				launch()
				Must(t, b.Close())
				want[8]++
			case "lent":
				b := newBuffer(t, other)
				Must(t, errors.Join(b.Update(launch), b.Close()))
			default:
				launch()
			}
			for i := range n {
				want[i*stride+1] *= -1
			}
			Equal(t, all, want)
			Equal(t, sums, slices.Repeat([]int32{-1}, n))
		}
	})
}

// Small blocks travel together too, and must leave alone what only the device has.
func TestManySlicesInABuffer(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		rows := Table(600, func(i int) []int32 { return make([]int32, 2+i%70) })
		b := newBuffer(t, rows)
		add := func(rows [][]int32) {
			Must(t, q.For(len(rows), func(r int) {
				for i := range rows[r] {
					rows[r][i] += int32(r)
				}
			}))
		}
		add(rows)
		changed := Table(len(rows), func(i int) []int32 { return [][]int32{rows[i], rows[i][1:], rows[i][:1], nil, rows[i]}[i%5] })
		Must(t, b.Update(func() {
			for _, row := range changed {
				clear(row)
			}
		}, changed))
		add(rows)
		Must(t, b.Close())
		for r, row := range rows {
			Equal(t, row, Table(len(row), func(i int) int32 {
				if r%5 == 3 || r%5 == 1 && i == 0 || r%5 == 2 && i > 0 {
					return int32(2 * r)
				}
				return int32(r)
			}))
		}
	})
}

// Rows that touch are kept together, but are still slices of their own.
func TestRowsOfOneArrayInABuffer(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		const n, width = 100, 3
		all := make([]int32, n*width)
		rows := Table(n, func(i int) []int32 { return all[i*width:][:width] })
		early := newBuffer(t, rows[50])
		outer := newBuffer(t, rows)
		inner := newBuffer(t, rows[10:60])
		_, err := sickle.NewBuffer(all[:2*width])
		refused(t, err, "overlaps")
		if q.Device().ID() != "host" {
			refused(t, increment(q, all[:2*width]), "overlaps")
		}

		want := make([]int32, len(all))
		add := func(step int) {
			some := Table(n/step, func(i int) []int32 { return rows[i*step] })
			Must(t, q.For(len(some), func(r int) { some[r][1] += int32(r) }))
			for r := range some {
				want[r*step*width+1] += int32(r)
			}
		}
		add(1)
		Must(t, outer.Update(func() { add(2) }, rows[1], rows[71]))
		Must(t, outer.Close())
		add(1)
		Equal(t, rows[99], want[99*width:])
		Must(t, errors.Join(inner.Close(), early.Close()))
		Equal(t, all, want)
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
