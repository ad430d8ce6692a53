package conformance

import (
	"testing"

	"github.com/sickle/sickle"
)

type term interface{ at(x int) int }

type (
	scaledTerm struct{ by int }
	sumOfTerms struct{ left, right term }
)

func (s *scaledTerm) at(x int) int { return s.by * x }
func (s *sumOfTerms) at(x int) int { return s.left.at(x) + 2*s.right.at(x) }

// termsOfDepth is a full tree, or only its left edge.
func termsOfDepth(depth int, full bool) term {
	if depth == 0 {
		return &scaledTerm{3}
	}
	right := 0
	if full {
		right = depth - 1
	}
	return &sumOfTerms{termsOfDepth(depth-1, full), termsOfDepth(right, full)}
}

func TestTreesThatShrinkAndGrowBetweenLaunches(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		out := make([]int, 2)
		for _, depth := range []int{12, 12, 3, 7} {
			roots := []term{termsOfDepth(depth, depth < 12), &scaledTerm{5}}
			Must(t, q.For(len(out), func(i int) { out[i] = roots[i].at(i + 1) }))
			Equal(t, out, []int{roots[0].at(1), 10})
		}
	})
}
