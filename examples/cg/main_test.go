package main

import (
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
)

func TestSolve(t *testing.T) {
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		for _, n := range []int{1, 2, 17} {
			a, b, want := problem(n)
			x, _, err := solve(q, a, b, 1e-10)
			conformance.Launched(t, q, err)
			if worst := largestError(x, want); !(worst < 1e-8) {
				t.Errorf("grid of %d: the solution is off by %g", n, worst)
			}
		}
	})
}
