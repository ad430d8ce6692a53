package main

import (
	"math"

	"github.com/sickle/sickle/math32"
)

type material uint8

const (
	matt material = iota
	metal
	glass
	lamp
)

// A scene is shapes under a sky.
type scene struct {
	shapes          []shape
	horizon, zenith vec
	eye, target     vec
}

// marbles is three large spheres in rings of small ones.
func marbles() *scene {
	spheres := []*sphere{
		{ball{vec{0, 1, 0}, 1}, vec{1, 1, 1}, glass},
		{ball{vec{-2.2, 1, -0.6}, 1}, vec{0.0, 0.42, 0.68}, matt},
		{ball{vec{2.2, 1, -0.6}, 1}, vec{0.9, 0.7, 0.4}, metal},
	}
	d := dice(7)
	const count = 22
	for i := range count {
		sin, cos := math32.Sincos(2 * math.Pi * (float32(i) + d.roll()/3) / count)
		distance, radius := 3.6+float32(i%2), 0.22+d.roll()/8
		hue := 2 * math.Pi * d.roll()
		shade := func(phase float32) float32 { return 0.5 + 0.42*math32.Cos(hue+phase) }
		colour := vec{shade(0), shade(2.1), shade(4.2)}
		centre := vec{distance * cos, radius, 0.8 * distance * sin}
		spheres = append(spheres, &sphere{ball{centre, radius}, colour, material(i % 3)})
	}
	sun := &sphere{ball{vec{-9, 13, 7}, 8}, vec{3, 2.6, 2.1}, lamp}
	return &scene{
		shapes:  []shape{&floor{{0.7, 0.7, 0.68}, {0.3, 0.32, 0.36}}, sun, tree(spheres, true)},
		horizon: vec{0.6, 0.58, 0.58}, zenith: vec{0.12, 0.25, 0.55},
		eye: vec{1.5, 2.6, 9.5}, target: vec{0, 0.55, 0},
	}
}

// trace finds the first surface along a ray.
func (s *scene) trace(r ray) (nearest hit, found bool) {
	nearest.distance = tooFar
	for _, shape := range s.shapes {
		shape.meet(r, &nearest)
	}
	return nearest, nearest.distance < tooFar
}

// radiance follows one path of light backwards, for at most so many bounces, and returns what it carries.
func (s *scene) radiance(r ray, bounces int, d *dice) vec {
	if bounces == 0 {
		return vec{}
	}
	h, found := s.trace(r)
	if !found {
		up := max(r.direction.y, 0)
		return s.horizon.scaled(1 - up).plus(s.zenith.scaled(up))
	}
	next := ray{origin: r.at(h.distance)}
	switch h.material {
	case lamp:
		return h.colour
	case matt:
		next.direction = h.normal.plus(d.direction().scaled(0.999)).unit()
	case metal:
		next.direction = r.direction.mirrored(h.normal).plus(d.direction().scaled(0.03)).unit()
	case glass:
		next.direction = throughGlass(r.direction, h.normal, d)
	}
	return h.colour.times(s.radiance(next, bounces-1, d))
}

// throughGlass refracts or reflects a ray, by Schlick's estimate of the odds.
func throughGlass(direction, normal vec, d *dice) vec {
	const index = 1.5
	ratio, cos := float32(1/index), -direction.dot(normal)
	if cos < 0 { // on the way out
		ratio, cos, normal = index, -cos, normal.scaled(-1)
	}
	bent := 1 - ratio*ratio*(1-cos*cos)
	if c := 1 - cos; bent < 0 || d.roll() < 0.04+0.96*c*c*c*c*c {
		return direction.mirrored(normal)
	}
	return direction.scaled(ratio).plus(normal.scaled(ratio*cos - math32.Sqrt(bent))).unit()
}
