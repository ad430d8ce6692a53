package main

import (
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
)

func TestLayer(t *testing.T) {
	q, err := sickle.NewQueue(sickle.On("cuda"))
	if err != nil {
		t.Skip(err)
	}
	defer q.Close()
	blas, err := openBLAS(q)
	if err != nil {
		t.Skip(err)
	}
	const n = 100
	c, err := layer(q, blas, n)
	conformance.Must(t, err)
	for row := range n {
		conformance.Must(t, check(c, n, row))
	}
	conformance.Equal(t, q.Stats().BytesToHost, 4*n*n)
	conformance.Must(t, blas.close())
}
