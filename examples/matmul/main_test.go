package main

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
)

func TestMultiply(t *testing.T) {
	a, b, want := randomMatrix(19, 37), randomMatrix(37, 21), newMatrix(19, 21)
	for i := range want.data {
		for k := range a.cols {
			want.data[i] += a.at(i/want.cols, k) * b.at(k, i%want.cols)
		}
	}
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		c := newMatrix(want.rows, want.cols)
		conformance.Must(t, multiply(q, c, a, b))
		if diff := cmp.Diff(want.data, c.data, cmpopts.EquateApprox(1e-5, 0)); diff != "" {
			t.Error(diff)
		}
		conformance.Must(t, run(q, 5))
	})
}
