package main

import (
	"math"

	"github.com/sickle/sickle/math32"
)

// vec is a point, a direction or a colour.
type vec struct{ x, y, z float32 }

func (a vec) plus(b vec) vec       { return vec{a.x + b.x, a.y + b.y, a.z + b.z} }
func (a vec) minus(b vec) vec      { return vec{a.x - b.x, a.y - b.y, a.z - b.z} }
func (a vec) times(b vec) vec      { return vec{a.x * b.x, a.y * b.y, a.z * b.z} }
func (a vec) scaled(s float32) vec { return vec{a.x * s, a.y * s, a.z * s} }
func (a vec) dot(b vec) float32    { return a.x*b.x + a.y*b.y + a.z*b.z }
func (a vec) unit() vec            { return a.scaled(math32.Rsqrt(a.dot(a))) }

func (a vec) cross(b vec) vec {
	return vec{a.y*b.z - a.z*b.y, a.z*b.x - a.x*b.z, a.x*b.y - a.y*b.x}
}

// mirrored reflects a direction off a surface.
func (a vec) mirrored(normal vec) vec { return a.minus(normal.scaled(2 * a.dot(normal))) }

// dice is a random number generator that is small enough for each item to have its own.
type dice uint32

// roll is in [0, 1).
func (d *dice) roll() float32 {
	*d += 0x9e3779b9
	return float32(scramble(uint32(*d))>>8) / (1 << 24)
}

func scramble(x uint32) uint32 {
	x = (x ^ x>>16) * 0x85ebca6b
	x = (x ^ x>>13) * 0xc2b2ae35
	return x ^ x>>16
}

// direction is a unit vector, with all directions equally likely.
func (d *dice) direction() vec {
	z := 2*d.roll() - 1
	sin, cos := math32.Sincos(2 * math.Pi * d.roll())
	r := math32.Sqrt(max(1-z*z, 0))
	return vec{r * cos, r * sin, z}
}
