package kernels

// These kernels do much arithmetic on each element.

import (
	"encoding/binary"
	"math"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/bench/work"
	"github.com/sickle/sickle/examples/bude/docking"
	"github.com/sickle/sickle/math32"
)

type body struct{ x, y, z, mass float32 }

func nbody(w *work.Space) work.Job {
	n := w.Size(1<<17, 1<<14, 70)
	bodies := work.Generate(w, n, func(i int) body {
		return body{work.Unit(1, i), work.Unit(2, i), work.Unit(3, i), work.Unit(4, i) / 1024}
	})
	ax, ay, az := work.Zeros[float32](w, n), work.Zeros[float32](w, n), work.Zeros[float32](w, n)
	run := func() error {
		return w.Q.For(n, func(i int) {
			self := bodies[i]
			var x, y, z float32
			for _, other := range bodies {
				dx, dy, dz := other.x-self.x, other.y-self.y, other.z-self.z
				inverse := math32.Rsqrt(dx*dx + dy*dy + dz*dz + 0.01)
				pull := other.mass * inverse * inverse * inverse
				x, y, z = x+dx*pull, y+dy*pull, z+dz*pull
			}
			ax[i], ay[i], az[i] = x, y, z
		})
	}
	return work.Job{
		Run: run, Plain: plainNbody(ax, ay, az, bodies), Result: work.Sampler(w, ax, ay, az),
		Params: []int{n}, Bytes: 28 * n, Flops32: 19 * n * n,
	}
}

const (
	interestRate = 0.02
	volatility   = 0.3
)

// options returns the terms of random options, and room for their prices.
func options[T float32 | float64](w *work.Space) (spot, strike, years, call, put []T) {
	n := w.Size(1<<26, 1<<22, 203)
	between := func(stream int, low, width T) []T {
		return work.Generate(w, n, func(i int) T { return low + width*T(work.Unit(stream, i)) })
	}
	return between(1, 8, 32), between(2, 4, 64), between(3, 0.25, 8), work.Zeros[T](w, n), work.Zeros[T](w, n)
}

func blackScholes32(w *work.Space) work.Job {
	spot, strike, years, call, put := options[float32](w)
	n := len(spot)
	run := func() error {
		return w.Q.For(n, func(i int) {
			normal := func(d float32) float32 { return 0.5 + 0.5*math32.Erf(d*(1/math.Sqrt2)) }
			s, k, t := spot[i], strike[i], years[i]
			spread := volatility * math32.Sqrt(t)
			d := (math32.Log(s/k) + (interestRate+volatility*volatility/2)*t) / spread
			discounted := k * math32.Exp(-interestRate*t)
			price := s*normal(d) - discounted*normal(d-spread)
			call[i], put[i] = price, price-s+discounted
		})
	}
	return work.Job{
		Run: run, Plain: plainBlackScholes(call, put, spot, strike, years), Result: work.Sampler(w, call, put),
		Params: []int{n}, Bytes: 20 * n,
	}
}

func blackScholes64(w *work.Space) work.Job {
	spot, strike, years, call, put := options[float64](w)
	n := len(spot)
	run := func() error {
		return w.Q.For(n, func(i int) {
			normal := func(d float64) float64 { return 0.5 + 0.5*math.Erf(d*(1/math.Sqrt2)) }
			s, k, t := spot[i], strike[i], years[i]
			spread := volatility * math.Sqrt(t)
			d := (math.Log(s/k) + (interestRate+volatility*volatility/2)*t) / spread
			discounted := k * math.Exp(-interestRate*t)
			price := s*normal(d) - discounted*normal(d-spread)
			call[i], put[i] = price, price-s+discounted
		})
	}
	return work.Job{
		Run: run, Plain: plainBlackScholes(call, put, spot, strike, years), Result: work.Sampler(w, call, put),
		Params: []int{n}, Bytes: 40 * n,
	}
}

// escapeTime counts the steps for pixel (x, y) of a picture whose pixels are that wide.
func escapeTime(x, y int, pixel float32, limit int) int {
	cx, cy := float32(x)*pixel-2, float32(y)*pixel-1.5
	var zx, zy float32
	steps := 0
	for ; steps < limit && zx*zx+zy*zy <= 4; steps++ {
		zx, zy = zx*zx-zy*zy+cx, 2*zx*zy+cy
	}
	return steps
}

func mandelbrot(w *work.Space) work.Job {
	n, limit := w.Size(8192, 2048, 32), w.Size(512, 512, 20)
	pixel := 3 / float32(n)
	out := work.Zeros[int32](w, n*n)
	run := func() error {
		return w.Q.For2(n, n, func(x, y int) { out[y*n+x] = int32(escapeTime(x, y, pixel, limit)) })
	}
	// A coarse picture is enough to count the work.
	const coarse = 128
	steps := 0
	for i := range coarse * coarse {
		steps += escapeTime(i%coarse, i/coarse, 3.0/coarse, limit)
	}
	return work.Job{
		Run: run, Plain: plainMandelbrot(out, n, pixel, limit), Result: work.Sampler(w, out),
		Params: []int{n, limit}, Bytes: 4 * n * n, Flops32: 8 * steps * n * n / (coarse * coarse),
	}
}

// mix is SplitMix64's hash.
func mix(key uint64) uint64 {
	h := key + 0x9e3779b97f4a7c15
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

func hashModulo(w *work.Space) work.Job {
	// A prime above 2^32, so that no shortcut through 32 bits applies.
	n, modulus := w.Size(1<<27, 1<<24, 1003), uint64(w.Size(1e12+39, 1e12+39, 1009))
	keys, slots := work.RandomInts[uint64](w, n, 1), work.Zeros[uint64](w, n)
	run := func() error {
		return w.Q.For(n, func(i int) { slots[i] = mix(keys[i]) % modulus })
	}
	return work.Job{
		Run: run, Plain: plainHash(slots, keys, modulus), Result: work.Sampler(w, slots),
		Params: []int{n, int(modulus)}, Bytes: 16 * n,
	}
}

// bude also checks every energy against the deck's reference, if there is one.
func bude(w *work.Space) work.Job {
	deck := docking.Invent(w.Size(938, 938, 20), w.Size(26, 26, 3), w.Size(1<<16, 1<<13, 40))
	var reference []float32
	if w.Deck != "" {
		var err error
		if deck, reference, err = docking.Read(w.Deck); err != nil {
			w.Note(err)
			return work.Job{}
		}
	}
	var input []byte
	for _, part := range []any{deck.Protein, deck.Ligand, deck.ForceField,
		deck.Angles[0], deck.Angles[1], deck.Angles[2], deck.Shifts[0], deck.Shifts[1], deck.Shifts[2]} {
		var err error
		input, err = binary.Append(input, binary.LittleEndian, part)
		w.Note(err)
	}
	w.Hold(deck)
	energies := work.Zeros[float32](w, deck.Poses())
	return work.Job{
		Run:   func() error { return deck.Score(w.Q, energies, sickle.FastMath()) },
		Plain: plainBude(energies, deck),
		Result: func() ([]float64, error) {
			got := make([]float32, len(energies))
			if err := sickle.Copy(w.Q, got, energies); err != nil {
				return nil, err
			}
			if _, err := docking.Check(got, reference); err != nil {
				return nil, err
			}
			return work.Sample(w.Q, energies)
		},
		Params: []int{len(deck.Protein), len(deck.Ligand), len(deck.ForceField), deck.Poses()},
		Input:  input,
		// Every pair needs its gap. What else it needs depends on the data.
		Flops32: 11 * len(deck.Protein) * len(deck.Ligand) * deck.Poses(),
	}
}
