package workloads

// These workloads move particles, trace rays and sample paths.

import (
	"math"

	"github.com/sickle/sickle/bench/work"
	"github.com/sickle/sickle/math32"
)

type vec3 struct{ x, y, z float32 }

func (a vec3) plus(b vec3) vec3     { return vec3{a.x + b.x, a.y + b.y, a.z + b.z} }
func (a vec3) minus(b vec3) vec3    { return vec3{a.x - b.x, a.y - b.y, a.z - b.z} }
func (a vec3) times(k float32) vec3 { return vec3{a.x * k, a.y * k, a.z * k} }
func (a vec3) dot(b vec3) float32   { return a.x*b.x + a.y*b.y + a.z*b.z }

// particles updates an array of structs in place.
func particles(w *work.Space) work.Job {
	type particle struct {
		position, velocity vec3
		mass               float32
	}
	n := w.Size(1<<24, 1<<22, 101)
	parts := work.RandomFloats[float32](w, 7*n, 1)
	all := work.View[particle](parts)
	return work.LineJob(w, n, parts, 52*n, func(i int) {
		p := &all[i]
		p.velocity = p.velocity.plus(vec3{0, -9.8, 0}.minus(p.velocity.times(0.1 / (1 + p.mass))).times(0.01))
		p.position = p.position.plus(p.velocity.times(0.01))
		if p.position.y < 0 {
			p.position.y, p.velocity.y = -p.position.y, -p.velocity.y
		}
	})
}

// lennardJones sums the forces from each atom's list of neighbours.
func lennardJones(w *work.Space) work.Job {
	const listed, reach = 64, 512
	n := w.Size(1<<20, 1<<17, 67)
	parts := work.Zeros[float32](w, 3*n)
	atoms, forces := work.View[vec3](work.RandomFloats[float32](w, 3*n, 1)), work.View[vec3](parts)
	neighbours := work.Generate(w, listed*n, func(j int) int32 { return int32((j%n + int(work.Random(2, j)%reach)) % n) })
	return work.LineJob(w, n, parts, (4*listed+24)*n, func(i int) {
		var force vec3
		for k := range listed {
			gap := atoms[i].minus(atoms[neighbours[k*n+i]])
			if r2 := gap.dot(gap) + 1; r2 < 2 {
				r6 := 1 / (r2 * r2 * r2)
				force = force.plus(gap.times(r6 * (2*r6 - 1) / r2))
			}
		}
		forces[i] = force
	})
}

// spheres finds the nearest hit of a ray for each pixel, and shades it.
func spheres(w *work.Space) work.Job {
	type sphere struct {
		centre vec3
		radius float32
	}
	n := w.Size(4096, 1024, 13)
	scene, out := work.View[sphere](work.RandomFloats[float32](w, 4*100, 1)), work.Zeros[float32](w, n*n)
	return work.GridJob(w, n, out, 4*n*n, func(x, y int) {
		eye, ray := vec3{0.5, 0.5, -1}, vec3{float32(x)/float32(n) - 0.5, float32(y)/float32(n) - 0.5, 1}
		ray = ray.times(1 / math32.Sqrt(ray.dot(ray)))
		nearest, hit := float32(100), -1
		for i, s := range scene {
			to, radius := s.centre.minus(eye), s.radius/8
			along := to.dot(ray)
			if inside := along*along - to.dot(to) + radius*radius; inside > 0 {
				if t := along - math32.Sqrt(inside); t > 0 && t < nearest {
					nearest, hit = t, i
				}
			}
		}
		out[y*n+x] = 0
		if hit >= 0 {
			out[y*n+x] = max(0, scene[hit].centre.minus(eye.plus(ray.times(nearest))).dot(ray))
		}
	})
}

type xorshift uint64

func (r *xorshift) float() float64 {
	*r ^= *r << 13
	*r ^= *r >> 7
	*r ^= *r << 17
	return (float64(*r>>11) + 0.5) / (1 << 53)
}

// monteCarlo prices an Asian option along random paths.
func monteCarlo(w *work.Space) work.Job {
	n, steps := w.Size(1<<21, 1<<16, 37), w.Size(100, 100, 5)
	payoffs := work.Zeros[float64](w, n)
	j := work.LineJob(w, n, payoffs, 8*n, func(i int) {
		r, price, total := xorshift(i+1)*0x9e3779b97f4a7c15, 100.0, 0.0
		for range steps {
			normal := math.Sqrt(-2*math.Log(r.float())) * math.Cos(2*math.Pi*r.float())
			price *= math.Exp(0.0001 + 0.02*normal)
			total += price
		}
		payoffs[i] = max(total/float64(steps)-100, 0)
	})
	j.Params = []int{n, steps}
	return j
}

// transform multiplies points by a captured matrix.
func transform(w *work.Space) work.Job {
	n, m := w.Size(30_000_001, 1<<22, 101), [3][4]float32{{1, 2, 3, 4}, {5, 6, 7, 8}, {9, 10, 11, 12}}
	parts := work.Zeros[float32](w, 3*n)
	in, out := work.View[[3]float32](work.RandomFloats[float32](w, 3*n, 1)), work.View[[3]float32](parts)
	return work.LineJob(w, n, parts, 24*n, func(i int) {
		for r, row := range m {
			out[i][r] = row[0]*in[i][0] + row[1]*in[i][1] + row[2]*in[i][2] + row[3]
		}
	})
}

func julia(w *work.Space) work.Job {
	n, c := w.Size(4096, 1024, 13), complex(-0.8, 0.156)
	out := work.Zeros[int32](w, n*n)
	return work.GridJob(w, n, out, 4*n*n, func(x, y int) {
		z, steps := complex(3*float64(x)/float64(n)-1.5, 3*float64(y)/float64(n)-1.5), int32(0)
		for ; steps < 200 && real(z)*real(z)+imag(z)*imag(z) < 4; steps++ {
			z = z*z + c
		}
		out[y*n+x] = steps
	})
}

// pendulums integrates many small systems by the Runge-Kutta method.
func pendulums(w *work.Space) work.Job {
	n, steps := w.Size(100_000, 10_000, 19), w.Size(500, 100, 5)
	angles, out := work.RandomFloats[float32](w, n, 1), work.Zeros[float32](w, n)
	type state [2]float32
	slope := func(s state) state { return state{s[1], -math32.Sin(s[0]) - 0.1*s[1]} }
	ahead := func(s, by state, h float32) state { return state{s[0] + h*by[0], s[1] + h*by[1]} }
	j := work.LineJob(w, n, out, 8*n, func(i int) {
		const h = 0.01
		s := state{angles[i], 0}
		for range steps {
			a := slope(s)
			b := slope(ahead(s, a, h/2))
			c := slope(ahead(s, b, h/2))
			d := slope(ahead(s, c, h))
			s = ahead(ahead(ahead(ahead(s, a, h/6), b, h/3), c, h/3), d, h/6)
		}
		out[i] = s[0]
	})
	j.Params = []int{n, steps}
	return j
}
