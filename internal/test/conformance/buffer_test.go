package conformance

import (
	"errors"
	"slices"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/testenv"
	"github.com/sickle/sickle/native"
)

func TestOnlyNeededBytesMove(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		const n, bytes = 1000, 4000
		x, y := Table(n, func(i int) int32 { return int32(i) }), make([]int32, n)
		double := func() error { return q.For(n, func(i int) { y[i] = 2 * x[i] }) }
		traffic(t, q, bytes, bytes, double)
		traffic(t, q, bytes, bytes, func() error { return increment(q, y) })

		b := Hold(t, x, y)
		traffic(t, q, bytes, 0, double)
		traffic(t, q, 0, 0, double)
		traffic(t, q, 0, 40, func() error { return b.View(func() { Equal(t, y[19], 38) }, y[10:20]) })
		traffic(t, q, 0, bytes-40, func() error { return b.View(func() { Equal(t, y[999], 1998) }) })
		traffic(t, q, 0, 0, func() error { return b.Update(func() { x[5] = 50 }, x[5:6]) })
		traffic(t, q, 4, 0, double)
		traffic(t, q, 0, bytes, b.Close)
		Equal(t, y[4:7], []int32{8, 100, 12})

		b = Hold(t, y)
		traffic(t, q, 400, 0, func() error { return increment(q, y[:100]) })
		traffic(t, q, 0, 0, b.Discard)
	})
}

func TestBufferMovesBetweenDevices(t *testing.T) {
	x := make([]int32, 100)
	b := Hold(t, x)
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

func TestSlicesAreFoundInsideRoots(t *testing.T) {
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
		b := Hold(t, root)
		testenv.ErrorSays(t, b.View(func() {}, last.boxed), "does not hold")
		testenv.ErrorSays(t, b.View(func() {}, last.table[0]), "does not hold")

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
		testenv.ErrorSays(t, err, "root")
	}
	b := Hold(t, []int32(nil), (*struct{ s []int })(nil))
	Must(t, b.Close())
	Must(t, b.Close())
	Must(t, b.Discard())
	testenv.ErrorSays(t, b.View(func() {}), "closed")
	testenv.ErrorSays(t, b.Update(func() {}), "closed")
}

func TestNestedBuffers(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		all := make([]int32, 12)
		outer := Hold(t, all[:6], all[4:10]) // they merge
		inner, twin := Hold(t, all[2:5]), Hold(t, all[2:5])
		_, err := sickle.NewBuffer(all[8:])
		testenv.ErrorSays(t, err, "overlaps")
		testenv.ErrorSays(t, err, "conformance/open.go:")
		if q.Device().ID() != "host" {
			testenv.ErrorSays(t, increment(q, all), "overlaps")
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
		b := Hold(t, x, y)
		Must(t, b.View(func() {
			Must(t, b.View(func() {}))
			Must(t, q.For(2, func(i int) { out[i] = x[i] }))
			Must(t, b.Update(func() { y[0]++ }, y))
			testenv.ErrorIs(t, b.Update(func() {}), sickle.ErrBusy)
			testenv.ErrorIs(t, b.Close(), sickle.ErrBusy)
			testenv.ErrorIs(t, sickle.Fill(q, x, 0), sickle.ErrBusy)
		}, x))
		Equal(t, out, []int32{1, 2})
		Must(t, b.Update(func() {
			testenv.ErrorIs(t, b.View(func() {}), sickle.ErrBusy)
			testenv.ErrorIs(t, sickle.Copy(q, out, x), sickle.ErrBusy)
		}))
		GoPanic(func() { b.Update(func() { panic("in f") }) })
		Must(t, b.View(func() {}))

		NeedKernels(t)
		Must(t, b.View(func() { testenv.ErrorIs(t, increment(q, x), sickle.ErrBusy) }))
	})
}

// A function may hold its argument for a while, though its caller is viewing it.
func TestInnerBufferClosesDuringAView(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		x := []int32{1, 2, 3, 4}
		outer := Hold(t, x)
		Must(t, increment(q, x))
		Must(t, outer.View(func() { Must(t, Hold(t, x[1:]).Close()) }, x[:2]))
		Must(t, outer.Update(func() {
			inner := Hold(t, x[1:])
			x[1] = 10
			Must(t, inner.Close())
			Must(t, Hold(t, x).Discard())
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
				b := Hold(t, other)
				Must(t, increment(q, other))
				launch()
				Must(t, b.Close())
				want[8]++
			case "lent":
				b := Hold(t, other)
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
