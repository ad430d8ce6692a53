// Search finds the embeddings that are nearest to a query, by cosine similarity.
// It invents its embeddings, and hides a few near copies of the query among them.
//
//	sickle run ./examples/search -n 1000000
package main

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/algo"
	"github.com/sickle/sickle/examples/internal/demo"
	"github.com/sickle/sickle/math32"
)

// An index keeps its embeddings on the device from one search to the next.
type index struct {
	// coordinates[d*len(scores)+i] is coordinate d of embedding i. In this order
	// neighbouring items read neighbouring memory.
	coordinates []float32
	scores      []float32
	buffer      *sickle.Buffer
}

func newIndex(n, dimensions int, embedding func(i int) []float32) (_ *index, err error) {
	x := &index{coordinates: make([]float32, n*dimensions), scores: make([]float32, n)}
	for i := range n {
		for d, v := range embedding(i) {
			x.coordinates[d*n+i] = v
		}
	}
	x.buffer, err = sickle.NewBuffer(x.coordinates, x.scores)
	return x, err
}

type match struct {
	id         int
	similarity float32
}

// nearest returns the k best matches, best first.
func (x *index) nearest(q *sickle.Queue, query []float32, k int) ([]match, error) {
	var queryNorm float32
	for _, v := range query {
		queryNorm += v * v
	}
	n := len(x.scores)
	if err := q.For(n, func(i int) {
		var dot, norm float32
		for d, v := range query {
			own := x.coordinates[d*n+i]
			dot, norm = dot+own*v, norm+own*own
		}
		x.scores[i] = dot * math32.Rsqrt(norm*queryNorm)
	}); err != nil {
		return nil, err
	}
	best, matches := make([]int, k), make([]match, k)
	if err := algo.TopK(q, best, x.scores); err != nil {
		return nil, err
	}
	return matches, q.For(k, func(i int) { matches[i] = match{best[i], x.scores[best[i]]} })
}

// invent returns a query, and a source of n embeddings. Those at n/4, n/2 and
// 3n/4 are the query with more and more noise, and the rest are only noise.
func invent(n, dimensions int) (query []float32, embedding func(i int) []float32) {
	r := rand.New(rand.NewPCG(1, 2))
	query, v := make([]float32, dimensions), make([]float32, dimensions)
	for d := range query {
		query[d] = r.Float32() - 0.5
	}
	likeness := map[int]float32{n / 4: 8, n / 2: 3, 3 * n / 4: 1.5}
	return query, func(i int) []float32 {
		like := likeness[i]
		for d := range v {
			v[d] = like*query[d] + r.Float32() - 0.5
		}
		return v
	}
}

func main() {
	const mostCoordinates = 1 << 30
	n := demo.Int("n", 200_000, 1, mostCoordinates, "how many embeddings")
	dimensions := demo.Int("dim", 128, 1, 1<<14, "the length of each")
	k := demo.Int("k", 5, 1, mostCoordinates, "the most matches to show")
	demo.Main(func(q *sickle.Queue) error {
		if *n > mostCoordinates / *dimensions {
			return fmt.Errorf("-n times -dim must be at most %d", mostCoordinates)
		}
		query, embedding := invent(*n, *dimensions)
		x, err := newIndex(*n, *dimensions, embedding)
		if err != nil {
			return err
		}
		defer x.buffer.Discard()

		var matches []match
		for _, round := range []string{"with compiling and copying", "again"} {
			start := time.Now()
			if matches, err = x.nearest(q, query, min(*k, *n)); err != nil {
				return err
			}
			fmt.Printf("%s: %v\n", round, demo.Since(start))
		}
		for _, m := range matches {
			fmt.Printf("%9d  %.3f\n", m.id, m.similarity)
		}
		return nil
	})
}
