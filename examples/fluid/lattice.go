package main

import "github.com/sickle/sickle"

// Particles rest, or move to one of 8 neighbours. Direction 8-d is the opposite of d.
const directions = 9

func velocity(d int) (dx, dy int) { return d%3 - 1, d/3 - 1 }

// equilibrium is the share of a cell's particles that move in direction d, in a steady flow (u, v).
func equilibrium(d int, u, v float32) float32 {
	dx, dy := velocity(d)
	weight := float32(4-3*dx*dx) * float32(4-3*dy*dy) * (1.0 / 36)
	along := 3 * (float32(dx)*u + float32(dy)*v)
	return weight * (1 + along + along*along/2 - 1.5*(u*u+v*v))
}

// A lattice is a wind tunnel, simulated by the lattice Boltzmann method.
type lattice struct {
	width, height int
	wind          float32 // in cells a step
	relaxation    float32 // how far a collision goes towards equilibrium; 2 would be no viscosity
	solid         []bool
	// now[d*width*height+cell] counts the cell's particles that move in direction d.
	now, next []float32
}

// newTunnel returns an empty tunnel with the wind blowing through it.
func newTunnel(width, height int, wind, viscosity float32) *lattice {
	cells := width * height
	l := &lattice{width, height, wind, 1 / (3*viscosity + 0.5), make([]bool, cells), make([]float32, directions*cells), make([]float32, directions*cells)}
	for i := range l.now {
		l.now[i] = equilibrium(i/cells, wind, 0)
	}
	return l
}

func (l *lattice) at(d, x, y int) int { return (d*l.height+y)*l.width + x }

// cell holds the particles of one cell.
type cell [directions]float32

func (c *cell) flow() (density, u, v float32) {
	for d, count := range c {
		dx, dy := velocity(d)
		density, u, v = density+count, u+float32(dx)*count, v+float32(dy)*count
	}
	return density, u / density, v / density
}

func (l *lattice) flowAt(x, y int) (u, v float32) {
	var c cell
	for d := range c {
		c[d] = l.now[l.at(d, min(max(x, 0), l.width-1), min(max(y, 0), l.height-1))]
	}
	_, u, v = c.flow()
	return u, v
}

// step moves every particle to the next cell, where it collides with the others or bounces back.
func (l *lattice) step(q *sickle.Queue) error {
	err := q.For2(l.width, l.height, func(x, y int) {
		var c cell
		for d := range c {
			dx, dy := velocity(d)
			c[d] = l.now[l.at(d, min(max(x-dx, 0), l.width-1), min(max(y-dy, 0), l.height-1))]
		}
		density, u, v := c.flow()
		solid, edge := l.solid[l.at(0, x, y)], x == 0 || y == 0 || y == l.height-1
		for d, count := range c {
			count += l.relaxation * (density*equilibrium(d, u, v) - count)
			if solid {
				count = c[directions-1-d]
			} else if edge {
				count = equilibrium(d, l.wind, 0)
			}
			l.next[l.at(d, x, y)] = count
		}
	})
	l.now, l.next = l.next, l.now // safe: a launch reads its variables when it is submitted
	return err
}

// curl is how fast the fluid spins at a cell.
func (l *lattice) curl(x, y int) float32 {
	_, right := l.flowAt(x+1, y)
	_, left := l.flowAt(x-1, y)
	below, _ := l.flowAt(x, y+1)
	above, _ := l.flowAt(x, y-1)
	return (right - left - below + above) / 2
}
