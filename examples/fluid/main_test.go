package main

import (
	"math"
	"slices"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
)

// A wave of shear dies away at a rate that theory gives.
func TestViscosity(t *testing.T) {
	const side, steps, viscosity, amplitude, waveNumber = 48, 12, 1.0 / 6, 0.01, 2 * math.Pi / 16
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		l := newTunnel(side, side, 0, viscosity)
		for i := range l.now {
			l.now[i] = equilibrium(i/(side*side), float32(amplitude*math.Sin(waveNumber*float64(i/side%side))), 0)
		}
		for range steps {
			conformance.Must(t, l.step(q))
		}
		crest, _ := l.flowAt(side/2, 20)
		if want := amplitude * math.Exp(-viscosity*waveNumber*waveNumber*steps); !(math.Abs(float64(crest)/want-1) < 0.01) {
			t.Errorf("the crest moves at %g, want %g", crest, want)
		}
	})
}

func TestFilmShowsPostAndSpin(t *testing.T) {
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		movie, err := film(q, postTunnel(48), 2)
		conformance.Must(t, err)
		last := slices.Compact(slices.Sorted(slices.Values(movie.Image[1].Pix)))
		if len(last) < 10 || last[len(last)-1] != post || last[0] >= shades {
			t.Errorf("the last frame has only the colours %v", last)
		}
	})
}
