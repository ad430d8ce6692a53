package main

import (
	"math"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
)

func TestNearest(t *testing.T) {
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		// Embedding i points at an angle of i/100, and has a length that must not matter.
		x, err := newIndex(300, 2, func(i int) []float32 {
			sin, cos := math.Sincos(float64(i) / 100)
			return []float32{float32(cos) * float32(1+i), float32(sin) * float32(1+i)}
		})
		conformance.Must(t, err)
		defer x.buffer.Discard()
		matches, err := x.nearest(q, []float32{0, 5}, 3)
		conformance.Must(t, err)
		for i, id := range []int{157, 158, 156} {
			if m := matches[i]; m.id != id || math.Abs(float64(m.similarity)-math.Sin(float64(id)/100)) > 1e-6 {
				t.Errorf("match %d is %v, want embedding %d", i, m, id)
			}
		}
	})
}
