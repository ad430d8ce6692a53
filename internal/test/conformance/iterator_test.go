package conformance

import (
	"iter"
	"slices"
	"testing"
)

var primes = slices.Values([]int{2, 3, 5, 7})

func reversed[T any](s []T) iter.Seq2[int, T] { return slices.Backward(s) }

func TestIteratorsThatTheHostMade(t *testing.T) {
	words := []string{"one", "three", "eleven"}
	numbered, orders := slices.All(words[1:]), []iter.Seq2[int, string]{reversed(words), slices.All[[]string](words)}
	Agree(t, 4, func(i int) (r [3]int) {
		for p := range primes {
			r[0] = r[0]*i + p
		}
		for at, word := range numbered {
			r[1] += at*i + len(word)
		}
		for at, word := range orders[i%2] {
			if r[2] = 10*r[2] + len(word); at == i {
				break
			}
		}
		return r
	})
}
