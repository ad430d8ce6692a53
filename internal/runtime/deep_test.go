package runtime_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
)

type cell struct {
	count int32
	row   []int32
	name  string
	next  *cell
}

func (c *cell) work(by int32) {
	c.count += by + int32(c.name[0])
	for i := range c.row {
		c.row[i] += by + int32(len(c.next.name))
	}
}

func newCells(seed uint64, n int) []*cell {
	r := rand.New(rand.NewPCG(seed, 0))
	cells := conformance.Table(n, func(i int) *cell {
		return &cell{row: make([]int32, r.IntN(9)*r.IntN(90)), name: fmt.Sprint(r.IntN(1000))}
	})
	for _, c := range cells {
		c.next = cells[r.IntN(n)]
	}
	return cells
}

// Random calls on two devices, from several goroutines that each have a structure, must agree with plain Go.
func TestDeepBuffersAgreeWithPlainGo(t *testing.T) {
	conformance.NeedKernels(t)
	queues := []*sickle.Queue{newRig(t).queue(t), newRig(t, likeGPU).queue(t)}
	if q, err := sickle.NewQueue(sickle.On("cpu")); err == nil {
		defer q.Close()
		queues = append(queues, q)
	}
	var all sync.WaitGroup
	for seed := range uint64(3) {
		all.Go(func() {
			if err := exerciseCells(queues, seed); err != nil {
				t.Errorf("seed %d: %v", seed, err)
			}
		})
	}
	all.Wait()
}

func exerciseCells(queues []*sickle.Queue, seed uint64) error {
	const n = 60
	r, cells, model := rand.New(rand.NewPCG(seed, 1)), newCells(seed, n), newCells(seed, n)
	b, err := sickle.NewDeepBuffer(cells)
	var shares []*sickle.Buffer
	agree := func(from, to int) {
		for i := from; i < to; i++ {
			if to-from > 1 && cells[i].count != model[i].count || !slices.Equal(cells[i].row, model[i].row) {
				err = fmt.Errorf("cell %d is %v, want %v", i, cells[i], model[i])
			}
		}
	}
	for step := 0; step < 120 && err == nil; step++ {
		q, k, by := queues[r.IntN(len(queues))], r.IntN(n), r.Int32N(100)
		var failed error
		switch r.IntN(10) {
		default:
			part := cells[k:]
			failed = q.For(len(part), func(i int) { part[i].work(by) })
			for _, c := range model[k:] {
				c.work(by)
			}
		case 0:
			failed = errors.Join(sickle.Fill(q, cells[k].row, by), sickle.Fill(q, model[k].row, by))
		case 1:
			failed = b.View(func() { agree(k, k+1) }, cells[k].row)
		case 2:
			failed = b.View(func() { agree(0, n) })
		case 3:
			failed = b.Update(func() { clear(cells[k].row); clear(model[k].row) }, cells[k].row)
		case 4:
			failed = b.Update(func() {
				for _, of := range [][]*cell{cells, model} {
					of[k] = &cell{count: of[k].count, row: make([]int32, by), name: "new", next: of[k]}
				}
			})
		case 5:
			hold, root := sickle.NewBuffer, any(cells[k].row)
			if by%2 == 0 {
				hold, root = sickle.NewDeepBuffer, cells[k]
			}
			var share *sickle.Buffer
			if share, failed = hold(root); len(shares) == 2 {
				failed, shares = errors.Join(failed, shares[0].Discard()), shares[1:]
			}
			shares = append(shares, share)
		}
		if err = errors.Join(err, failed); err != nil {
			return fmt.Errorf("step %d: %w", step, err)
		}
	}
	for _, held := range append(shares, b) {
		err = errors.Join(err, held.Close())
	}
	agree(0, n)
	return err
}
