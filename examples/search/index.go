package main

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/algo"
	"github.com/sickle/sickle/math32"
)

// An index keeps its embeddings on the device. Searches only read it, so any number may run at once.
type index struct {
	n, dimensions int
	// coordinates[d*n+i] is coordinate d of embedding i. In this order
	// neighbouring items read neighbouring memory.
	coordinates []float32
	buffer      *sickle.Buffer
}

func newIndex(n, dimensions int, embedding func(i int) []float32) (_ *index, err error) {
	x := &index{n: n, dimensions: dimensions, coordinates: make([]float32, n*dimensions)}
	for i := range n {
		for d, v := range embedding(i) {
			x.coordinates[d*n+i] = v
		}
	}
	x.buffer, err = sickle.NewBuffer(x.coordinates)
	return x, err
}

// invented returns embedding i of an index of noise.
func invented(i, dimensions int) []float32 {
	r, v := rand.New(rand.NewPCG(1, uint64(i))), make([]float32, dimensions)
	for d := range v {
		v[d] = r.Float32() - 0.5
	}
	return v
}

type match struct {
	ID         int     `json:"id"`
	Similarity float32 `json:"similarity"`
}

// nearest returns the k best matches of a query of length 1, best first. All that
// it writes is its own, so a search that ctx stops spoils nothing for the others.
func (x *index) nearest(ctx context.Context, q *sickle.Queue, query []float32, k int) (_ []match, err error) {
	scores, err := sickle.Alloc[float32](q, sickle.DeviceMemory, x.n)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, sickle.Free(q, scores)) }()

	err = q.For(x.n, func(i int) {
		var dot, norm float32
		for d, v := range query {
			own := x.coordinates[d*x.n+i]
			dot, norm = dot+own*v, norm+own*own
		}
		scores[i] = dot * math32.Rsqrt(norm)
	}, sickle.Context(ctx), sickle.Name("score"))
	if err != nil {
		return nil, err
	}
	best, matches := make([]int, k), make([]match, k)
	if err := algo.TopK(q, best, scores, sickle.Context(ctx), sickle.Name("rank")); err != nil {
		return nil, err
	}
	return matches, q.For(k, func(i int) { matches[i] = match{best[i], scores[best[i]]} }, sickle.Context(ctx))
}
