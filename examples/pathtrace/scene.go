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

type sphere struct {
	centre   vec
	radius   float32
	colour   vec
	material material
}

// A scene is spheres over a chequered floor at y = 0, under a sky.
type scene struct {
	spheres         []sphere
	tiles           [2]vec
	horizon, zenith vec
	eye, target     vec
}

// marbles is three large spheres in rings of small ones.
func marbles() *scene {
	s := &scene{
		spheres: []sphere{
			{vec{0, 1, 0}, 1, vec{1, 1, 1}, glass},
			{vec{-2.2, 1, -0.6}, 1, vec{0.0, 0.42, 0.68}, matt},
			{vec{2.2, 1, -0.6}, 1, vec{0.9, 0.7, 0.4}, metal},
			{vec{-9, 13, 7}, 8, vec{3, 2.6, 2.1}, lamp},
		},
		tiles:   [2]vec{{0.7, 0.7, 0.68}, {0.3, 0.32, 0.36}},
		horizon: vec{0.6, 0.58, 0.58}, zenith: vec{0.12, 0.25, 0.55},
		eye: vec{1.5, 2.6, 9.5}, target: vec{0, 0.55, 0},
	}
	d := dice(7)
	const count = 22
	for i := range count {
		sin, cos := math32.Sincos(2 * math.Pi * (float32(i) + d.roll()/3) / count)
		distance, radius := 3.6+float32(i%2), 0.22+d.roll()/8
		hue := 2 * math.Pi * d.roll()
		shade := func(phase float32) float32 { return 0.5 + 0.42*math32.Cos(hue+phase) }
		colour := vec{shade(0), shade(2.1), shade(4.2)}
		s.spheres = append(s.spheres, sphere{vec{distance * cos, radius, 0.8 * distance * sin}, radius, colour, material(i % 3)})
	}
	return s
}

// A hit is where a ray meets a surface.
type hit struct {
	point, normal, colour vec
	material              material
}

// trace finds the first surface along a ray, whose direction is a unit vector.
func (s *scene) trace(origin, direction vec) (_ hit, found bool) {
	const tooClose, tooFar = 1e-3, 1e3 // the first keeps a ray from meeting the surface that it left
	distance, nearest := float32(tooFar), -1
	if direction.y < 0 {
		distance = min(-origin.y/direction.y, tooFar)
	}
	for i, ball := range s.spheres {
		offset := ball.centre.minus(origin)
		along := offset.dot(direction)
		if depth := along*along - offset.dot(offset) + ball.radius*ball.radius; depth > 0 {
			depth = math32.Sqrt(depth)
			t := along - depth
			if t < tooClose {
				t = along + depth
			}
			if tooClose <= t && t < distance {
				distance, nearest = t, i
			}
		}
	}
	point := origin.plus(direction.scaled(distance))
	if nearest >= 0 {
		ball := s.spheres[nearest]
		return hit{point, point.minus(ball.centre).unit(), ball.colour, ball.material}, true
	}
	tile := int32(math32.Floor(point.x)+math32.Floor(point.z)) & 1
	return hit{point, vec{0, 1, 0}, s.tiles[tile], matt}, distance < tooFar
}

// radiance follows one path of light backwards, and returns what it carries.
func (s *scene) radiance(origin, direction vec, d *dice) vec {
	const mostBounces = 10
	tint := vec{1, 1, 1}
	for range mostBounces {
		h, found := s.trace(origin, direction)
		if !found {
			up := max(direction.y, 0)
			return tint.times(s.horizon.scaled(1 - up).plus(s.zenith.scaled(up)))
		}
		origin, tint = h.point, tint.times(h.colour)
		switch h.material {
		case lamp:
			return tint
		case matt:
			direction = h.normal.plus(d.direction().scaled(0.999)).unit()
		case metal:
			direction = direction.mirrored(h.normal).plus(d.direction().scaled(0.03)).unit()
		case glass:
			direction = throughGlass(direction, h.normal, d)
		}
	}
	return vec{}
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
