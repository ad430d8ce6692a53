package conformance

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/testenv"
)

// Rows with gaps between them are kept together, but the gaps are not theirs.
func TestRowsWithGapsInABuffer(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		const n, stride, width = 2000, 5, 3
		all, want := make([]int32, n*stride), make([]int32, n*stride)
		rows := Table(n, func(i int) []int32 { return all[i*stride:][:width] })
		gap := func(i int) []int32 { return all[i*stride+width:][:stride-width] }
		add := func(step int) {
			some := Table(n/step, func(i int) []int32 { return rows[i*step] })
			Must(t, q.For(len(some), func(r int) { some[r][1] += int32(r) }))
			for r := range some {
				want[r*step*stride+1] += int32(r)
			}
		}
		b := Hold(t, rows)
		add(1)
		testenv.ErrorSays(t, b.View(func() {}, gap(3)), "does not hold")

		// One gap is the host's, one a kernel's, and one another buffer's.
		gap(5)[0], want[5*stride+width] = 7, 7
		Must(t, increment(q, gap(6)[:1]))
		want[6*stride+width]++
		inGap := Hold(t, gap(7)[:1])
		Must(t, increment(q, gap(7)[:1]))
		want[7*stride+width]++
		add(1)
		Must(t, b.Update(func() { Must(t, increment(q, gap(8)[:1])) }))
		want[8*stride+width]++
		Must(t, inGap.Update(func() { add(1) }))
		Must(t, b.Update(func() { add(2) }, rows[1], rows[71]))
		Must(t, inGap.Close())

		inner := Hold(t, rows[100:200], rows[300])
		Must(t, b.Close())
		add(1)
		Must(t, inner.Close())
		Equal(t, all, want)
	})
}

func TestManySeparateStrings(t *testing.T) {
	words := Table(50_000, strconv.Itoa)
	AgreeOnMemory(t, len(words), func() ([]byte, func(int)) {
		last := make([]byte, len(words))
		return last, func(i int) { last[i] = words[i][len(words[i])-1] }
	})
}

// holdShortRows takes n rows of 20 bytes through a buffer and a launch, and returns how much that allocated.
func holdShortRows(t testing.TB, q *sickle.Queue, n int) (bytes uint64) {
	rows := Table(n, func(int) []int32 { return make([]int32, 5) })
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	b := Hold(t, rows)
	Must(t, q.For(n, func(i int) { rows[i][4] += int32(i) }))
	Must(t, b.Close())
	runtime.ReadMemStats(&after)
	for i, row := range rows {
		if !slices.Equal(row, []int32{0, 0, 0, 0, int32(i)}) {
			t.Fatalf("row %d is %v", i, row)
		}
	}
	return after.TotalAlloc - before.TotalAlloc
}

func TestManyShortRows(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) { holdShortRows(t, q, 20_000) })
}

func BenchmarkShortRowsInABuffer(b *testing.B) {
	q, err := sickle.NewQueue()
	Must(b, err)
	defer q.Close()
	for _, n := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			var bytes uint64
			for b.Loop() {
				bytes = holdShortRows(b, q, n)
			}
			b.ReportMetric(float64(bytes)/1e6, "MB-allocated")
		})
	}
}

// Small blocks travel together too, and must leave alone what only the device has.
func TestManySlicesInABuffer(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		rows := Table(600, func(i int) []int32 { return make([]int32, 2+i%70) })
		b := Hold(t, rows)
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
		early := Hold(t, rows[50])
		outer := Hold(t, rows)
		inner := Hold(t, rows[10:60])
		_, err := sickle.NewBuffer(all[:2*width])
		testenv.ErrorSays(t, err, "overlaps")
		if q.Device().ID() != "host" {
			testenv.ErrorSays(t, increment(q, all[:2*width]), "overlaps")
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
