package main

import (
	"slices"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
)

func TestSaxpy(t *testing.T) {
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		y := []float32{10, 20, 30}
		conformance.Must(t, saxpy(q, 2, []float32{1, 2, 3}, y))
		if want := []float32{12, 24, 36}; !slices.Equal(y, want) {
			t.Errorf("y = %v, want %v", y, want)
		}
	})
}
