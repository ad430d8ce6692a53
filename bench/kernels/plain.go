package kernels

// These are the kernels as a Go programmer writes them without Sickle: plain
// loops, with no call for each item, spread over goroutines.

import (
	"math"
	"sync"

	"github.com/sickle/sickle/bench/work"
	"github.com/sickle/sickle/examples/bude/docking"
)

func plainCopy(c, a []float64) func() {
	return work.Plainly(len(c), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			c[i] = a[i]
		}
	})
}

func plainMul(b, c []float64, scalar float64) func() {
	return work.Plainly(len(b), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			b[i] = scalar * c[i]
		}
	})
}

func plainAdd(c, a, b []float64) func() {
	return work.Plainly(len(c), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			c[i] = a[i] + b[i]
		}
	})
}

func plainTriad(a, b, c []float64, scalar float64) func() {
	return work.Plainly(len(a), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			a[i] = b[i] + scalar*c[i]
		}
	})
}

func plainDot(total, a, b []float64) func() {
	return work.PlainTotal(total, len(a), func(lo, hi int) (sum float64) {
		for i := lo; i < hi; i++ {
			sum += a[i] * b[i]
		}
		return sum
	})
}

func SaxpyLoop(y, x []float32, a float32) {
	for i := range y {
		y[i] += a * x[i]
	}
}

func plainSaxpy(y, x []float32, a float32) func() {
	return work.Plainly(len(y), func(lo, hi int) { SaxpyLoop(y[lo:hi], x[lo:hi], a) })
}

func plainInvert(out, in []uint8) func() {
	return work.Plainly(len(out), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			out[i] = 255 - in[i]
		}
	})
}

func plainMatmul(c, a, b []float32, n int) func() {
	return work.Plainly(n, func(lo, hi int) {
		for row := lo; row < hi; row++ {
			for col := range n {
				var sum float32
				for k := range n {
					sum += a[row*n+k] * b[k*n+col]
				}
				c[row*n+col] = sum
			}
		}
	})
}

func plainConvolution(out, in, weights []float32, n, radius int) func() {
	stride, side := n+2*radius, 2*radius+1
	return work.Plainly(n, func(lo, hi int) {
		for y := lo; y < hi; y++ {
			for x := range n {
				var sum float32
				for dy := range side {
					for dx := range side {
						sum += in[(y+dy)*stride+x+dx] * weights[dy*side+dx]
					}
				}
				out[y*n+x] = sum
			}
		}
	})
}

func plainStencil(out, in []float32, n int) func() {
	return work.Plainly(n*n, func(lo, hi int) {
		at := func(x, y, z int) float32 { return in[(z*n+y)*n+x] }
		for row := lo; row < hi; row++ {
			y, z := row%n, row/n
			for x := range n {
				around := at(max(x-1, 0), y, z) + at(min(x+1, n-1), y, z) + at(x, max(y-1, 0), z) +
					at(x, min(y+1, n-1), z) + at(x, y, max(z-1, 0)) + at(x, y, min(z+1, n-1))
				out[row*n+x] = 0.4*at(x, y, z) + 0.1*around
			}
		}
	})
}

func plainNbody(ax, ay, az []float32, bodies []body) func() {
	return work.Plainly(len(bodies), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			self, sum := bodies[i], body{}
			for _, other := range bodies {
				dx, dy, dz := other.x-self.x, other.y-self.y, other.z-self.z
				inverse := 1 / float32(math.Sqrt(float64(dx*dx+dy*dy+dz*dz+0.01)))
				pull := other.mass * inverse * inverse * inverse
				sum.x, sum.y, sum.z = sum.x+dx*pull, sum.y+dy*pull, sum.z+dz*pull
			}
			ax[i], ay[i], az[i] = sum.x, sum.y, sum.z
		}
	})
}

// plainBlackScholes computes in float64, for which alone Go has math functions.
func plainBlackScholes[T float32 | float64](call, put, spot, strike, years []T) func() {
	return work.Plainly(len(call), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			s, k, t := float64(spot[i]), float64(strike[i]), float64(years[i])
			width := volatility * math.Sqrt(t)
			d := (math.Log(s/k) + (interestRate+volatility*volatility/2)*t) / width
			discounted := k * math.Exp(-interestRate*t)
			price := s*(0.5+0.5*math.Erf(d*(1/math.Sqrt2))) - discounted*(0.5+0.5*math.Erf((d-width)*(1/math.Sqrt2)))
			call[i], put[i] = T(price), T(price-s+discounted)
		}
	})
}

func plainMandelbrot(out []int32, n int, pixel float32, limit int) func() {
	return work.Plainly(n, func(lo, hi int) {
		for y := lo; y < hi; y++ {
			for x := range n {
				out[y*n+x] = int32(escapeTime(x, y, pixel, limit))
			}
		}
	})
}

func plainSpmv(y []float32, starts, columns []int32, values, x []float32) func() {
	return work.Plainly(len(y), func(lo, hi int) {
		for row := lo; row < hi; row++ {
			var sum float32
			for j := starts[row]; j < starts[row+1]; j++ {
				sum += values[j] * x[columns[j]]
			}
			y[row] = sum
		}
	})
}

func plainHistogram(counts []uint32, data []uint8) func() {
	return func() {
		clear(counts)
		var mu sync.Mutex
		work.Spread(len(data), func(lo, hi int) {
			var own [256]uint32
			for _, bin := range data[lo:hi] {
				own[bin]++
			}
			mu.Lock()
			defer mu.Unlock()
			for bin, count := range own {
				counts[bin] += count
			}
		})
	}
}

func plainHash(slots, keys []uint64, modulus uint64) func() {
	return work.Plainly(len(slots), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			slots[i] = mix(keys[i]) % modulus
		}
	})
}

func plainBude(energies []float32, deck *docking.Deck) func() {
	return work.Plainly(len(energies), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			energies[i] = deck.Energy(i)
		}
	})
}
