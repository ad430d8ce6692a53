package conformance

import (
	"slices"
	"sync"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/testenv"
)

// These tests have tables long enough for a launch to remember where they lead, or not to look.

func longRows(n int) [][]int32 {
	return Table(n, func(i int) []int32 { return []int32{int32(i), 0, 0} })
}

func TestLongTableMayChangeBetweenLaunches(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		for _, held := range []bool{false, true} {
			rows, want, spare := longRows(1500), longRows(1500), []int32{7, 7, 7}
			roots := []any{spare}
			if held {
				roots = append(roots, rows)
			}
			b := Hold(t, roots...)
			both := func(change func(rows [][]int32, spare []int32)) {
				change(rows, spare)
				change(want, []int32{7, 7, 7})
				for range 3 {
					Must(t, q.For(len(rows), func(i int) { rows[i][len(rows[i])-1] += int32(i) }))
					for i, row := range want {
						row[len(row)-1] += int32(i)
					}
				}
			}
			both(func([][]int32, []int32) {})
			both(func(rows [][]int32, _ []int32) { rows[3], rows[1400] = rows[1400], rows[3] })
			both(func(rows [][]int32, _ []int32) { rows[1499] = rows[1499][:2] })
			both(func(rows [][]int32, spare []int32) { rows[9] = spare })
			Must(t, b.Close())
			both(func([][]int32, []int32) {})
			Equal(t, rows, want)
		}
	})
}

func TestLongTableOfHeldRowsIsSentOnce(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		rows := longRows(1500)
		b := Hold(t, rows)
		launch := func() error { return q.For(len(rows), func(i int) { rows[i][1]++ }) }
		Must(t, launch())
		Must(t, launch())
		before := q.Stats().BytesToDevice
		Must(t, launch())
		Equal(t, q.Stats().BytesToDevice, before)
		Must(t, b.Close())
		Equal(t, rows[1499], []int32{1499, 3, 0})
	})
}

func TestLongTableMayLeadAnywhere(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		rows, out, at := longRows(2000), make([]int32, 3), 0
		v := new(struct{ cells [3]int32 })
		rows[5], rows[6] = v.cells[:], out
		for at = 5; at <= 6; at++ {
			Must(t, q.For(1, func(i int) {
				out[0] = 1
				rows[at+i][0] = int32(10 * at)
				out[1] = v.cells[0] + out[0]
			}))
			Equal(t, out[1], map[int]int32{5: 51, 6: 110}[at])
		}
	})
}

func TestLongTableMarksWhatFailed(t *testing.T) {
	NeedKernels(t)
	Each(t, func(t *testing.T, q *sickle.Queue) {
		rows, other := longRows(2000), make([]int32, 4)
		b := Hold(t, rows, other)
		failure := Panicked(t, q, q.For(4, func(i int) { rows[i][i]++ }))
		testenv.ErrorIs(t, b.View(func() {}, rows[0]), failure)
		Must(t, b.View(func() {}, other))
	})
}

func TestLongTablesTakeTurns(t *testing.T) {
	NeedKernels(t)
	Each(t, func(t *testing.T, q *sickle.Queue) {
		const launches = 30
		rows := longRows(2000)
		var all sync.WaitGroup
		for _, table := range [][][]int32{rows, slices.Clone(rows), rows[:10]} {
			all.Go(func() {
				own, err := sickle.NewQueue(sickle.On(q.Device().ID()))
				for n := 0; n < launches && err == nil; n++ {
					err = own.For(10, func(i int) { table[i][1]++ })
				}
				if err != nil || own.Close() != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
		Equal(t, rows[9], []int32{9, 3 * launches, 0})
	})
}
