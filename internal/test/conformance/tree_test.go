package conformance

import (
	"errors"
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

func termsOfDepth(depth int) term {
	if depth == 0 {
		return &scaledTerm{3}
	}
	return &sumOfTerms{termsOfDepth(depth - 1), termsOfDepth(depth - 1)}
}

// Whether a launch is refused depends on its own data alone, and not on the launches before it.
func TestTreesBehindInterfacesRunOrAreRefusedEachTime(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		out := make([]int, 2)
		for _, depth := range []int{7, 12, 12, 3} {
			roots := []term{termsOfDepth(depth), &scaledTerm{5}}
			err := q.For(len(out), func(i int) { out[i] = roots[i].at(i + 1) })
			if depth == 12 && errors.Is(err, errors.ErrUnsupported) {
				continue
			}
			Must(t, err)
			Equal(t, out, []int{roots[0].at(1), 10})
		}
	})
}
