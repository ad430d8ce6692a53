package main

import (
	"cmp"
	"slices"

	"github.com/sickle/sickle/math32"
)

// A ray's direction is a unit vector.
type ray struct{ origin, direction vec }

func (r ray) at(distance float32) vec { return r.origin.plus(r.direction.scaled(distance)) }

// tooClose keeps a ray from meeting the surface that it left.
const tooClose, tooFar = 1e-3, 1e3

// A hit is where a ray meets a surface.
type hit struct {
	distance       float32
	normal, colour vec
	material       material
}

type shape interface {
	// meet replaces nearest if the ray meets the shape sooner.
	meet(r ray, nearest *hit)
}

// A ball is a part of space.
type ball struct {
	centre vec
	radius float32
}

// crossings gives the distances at which a ray's line enters and leaves the ball, or zeros if it misses.
func (b ball) crossings(r ray) (in, out float32) {
	offset := b.centre.minus(r.origin)
	along := offset.dot(r.direction)
	depth := along*along - offset.dot(offset) + b.radius*b.radius
	if depth <= 0 {
		return 0, 0
	}
	return along - math32.Sqrt(depth), along + math32.Sqrt(depth)
}

type sphere struct {
	ball
	colour   vec
	material material
}

func (s *sphere) meet(r ray, nearest *hit) {
	distance, out := s.crossings(r)
	if distance < tooClose {
		distance = out
	}
	if tooClose <= distance && distance < nearest.distance {
		*nearest = hit{distance, r.at(distance).minus(s.centre).unit(), s.colour, s.material}
	}
}

// A floor is chequered, at y = 0.
type floor [2]vec

func (f *floor) meet(r ray, nearest *hit) {
	if distance := -r.origin.y / r.direction.y; r.direction.y < 0 && distance < nearest.distance {
		point := r.at(distance)
		tile := int32(math32.Floor(point.x)+math32.Floor(point.z)) & 1
		*nearest = hit{distance, vec{0, 1, 0}, f[tile], matt}
	}
}

// A pair is two shapes within some bounds, so that a ray which misses those skips both.
type pair struct {
	bounds      ball
	left, right shape
}

func (p *pair) meet(r ray, nearest *hit) {
	if in, out := p.bounds.crossings(r); out > 0 && in < nearest.distance {
		p.left.meet(r, nearest)
		p.right.meet(r, nearest)
	}
}

// tree splits spheres by their x, and then by their z, in turns.
func tree(spheres []*sphere, byX bool) shape {
	if len(spheres) == 1 {
		return spheres[0]
	}
	slices.SortFunc(spheres, func(a, b *sphere) int {
		if byX {
			return cmp.Compare(a.centre.x, b.centre.x)
		}
		return cmp.Compare(a.centre.z, b.centre.z)
	})
	var bounds ball
	for _, s := range spheres {
		bounds.centre = bounds.centre.plus(s.centre.scaled(1 / float32(len(spheres))))
	}
	for _, s := range spheres {
		offset := s.centre.minus(bounds.centre)
		bounds.radius = max(bounds.radius, math32.Sqrt(offset.dot(offset))+s.radius)
	}
	half := len(spheres) / 2
	return &pair{bounds, tree(spheres[:half], !byX), tree(spheres[half:], !byX)}
}
