package main

import (
	"testing"

	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
	"github.com/sickle/sickle/internal/test/conformance"
)

func TestLayer(t *testing.T) {
	q := conformance.Open(t, "cuda")
	if _, err := dynlib.Open(libraries...); err != nil {
		t.Skip(err)
	}
	blas, err := openBLAS(q)
	conformance.Must(t, err)
	const n = 100
	c, err := layer(q, blas, n)
	conformance.Must(t, err)
	for row := range n {
		conformance.Must(t, check(c, n, row))
	}
	conformance.Equal(t, q.Stats().BytesToHost, 4*n*n)
	conformance.Must(t, blas.close())
}
