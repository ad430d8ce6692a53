package main

import (
	"errors"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/algo"
	"github.com/sickle/sickle/math32"
)

// A plate is n by n temperatures. Those on its edge never change.
type plate struct {
	n         int
	now, next []float32
}

func newPlate(n int) *plate {
	p := &plate{n, make([]float32, n*n), make([]float32, n*n)}
	for x := range n {
		p.now[x], p.next[x] = 100, 100 // the top edge is hot
	}
	return p
}

// relax gives a cell the mean of its neighbours.
func (p *plate) relax(x, y int) {
	i := y*p.n + x
	p.next[i] = (p.now[i-1] + p.now[i+1] + p.now[i-p.n] + p.now[i+p.n]) / 4
}

func (p *plate) runPlain(steps int) {
	for range steps {
		for y := 1; y < p.n-1; y++ {
			for x := 1; x < p.n-1; x++ {
				p.relax(x, y)
			}
		}
		p.now, p.next = p.next, p.now
	}
}

func (p *plate) run(q *sickle.Queue, steps int) error {
	for range steps {
		if err := q.For2(p.n-2, p.n-2, p.relax, sickle.Offset(1, 1)); err != nil {
			return err
		}
		p.now, p.next = p.next, p.now
	}
	return nil
}

func (p *plate) runInBuffer(q *sickle.Queue, steps int) error {
	buffer, err := sickle.NewBuffer(p)
	if err != nil {
		return err
	}
	return errors.Join(p.run(q, steps), buffer.Close())
}

// change is the most that a cell moved in the last step.
func (p *plate) change(q *sickle.Queue) (float32, error) {
	return algo.Reduce(q, len(p.now), 0,
		func(i int) float32 { return math32.Abs(p.now[i] - p.next[i]) },
		func(a, b float32) float32 { return max(a, b) })
}

func (p *plate) settle(q *sickle.Queue, tolerance float32) error {
	buffer, err := sickle.NewBuffer(p)
	if err != nil {
		return err
	}
	defer buffer.Close()
	for {
		if err := p.run(q, 100); err != nil {
			return err
		}
		change, err := p.change(q)
		if err != nil || change <= tolerance {
			return errors.Join(err, buffer.Close())
		}
	}
}

// twoSteps launches a kernel that does two steps with one pass over memory.
func (p *plate) twoSteps(q *sickle.Queue) error {
	const w, h = 32, 16 // neighbouring groups overlap by two cells
	local := sickle.NewLocal[[w]float32](h)
	groups := sickle.Size((p.n-2+w-3)/(w-2), (p.n-2+h-3)/(h-2))
	err := q.ForGroups(groups, sickle.Size(w, h), func(it sickle.Item) {
		tile, lx, ly := local.Slice(it), it.Local().X, it.Local().Y
		x, y := it.Group().X*(w-2)+lx, it.Group().Y*(h-2)+ly
		i, inside := y*p.n+x, 0 < x && x < p.n-1 && 0 < y && y < p.n-1
		if inside {
			tile[ly][lx] = (p.now[i-1] + p.now[i+1] + p.now[i-p.n] + p.now[i+p.n]) / 4
		} else if x < p.n && y < p.n {
			tile[ly][lx] = p.now[i]
		}
		it.Barrier()
		if inside && 0 < lx && lx < w-1 && 0 < ly && ly < h-1 {
			p.next[i] = (tile[ly][lx-1] + tile[ly][lx+1] + tile[ly-1][lx] + tile[ly+1][lx]) / 4
		}
	})
	p.now, p.next = p.next, p.now
	return err
}

// runInBatch is for a plate that is in a buffer.
func (p *plate) runInBatch(q *sickle.Queue, steps int) error {
	return q.Batch(func() error { return p.run(q, steps) })
}
