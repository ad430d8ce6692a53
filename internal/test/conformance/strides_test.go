package conformance

import (
	"testing"

	"github.com/sickle/sickle"
)

// A strided keeps its shape in slices, whose elements the host reads for a kernel where it may.
type strided struct {
	data           []int32
	shape, strides []int
}

// at takes an index apart by a shape.
func (s *strided) at(i int, shape []int) int32 {
	offset := 0
	for d := len(shape) - 1; d >= 0; d-- {
		offset += i % shape[d] * s.strides[d]
		i /= shape[d]
	}
	return s.data[offset]
}

func TestShapesAndStridesChangeBetweenLaunches(t *testing.T) {
	layouts := []strided{
		{shape: []int{6, 70}, strides: []int{70, 1}},
		{shape: []int{6, 70}, strides: []int{1, 6}},
		{shape: []int{6, 70}, strides: []int{0, 2}},
		{shape: []int{2, 3, 70}, strides: []int{70, 140, 1}},
		{shape: []int{1, 1, 2, 3, 2, 5, 7}, strides: []int{0, 0, 1, 2, 6, 12, 60}},
		{shape: []int{6, 70}, strides: []int{70, 1}},
		{shape: nil, strides: nil},
		{shape: []int{6, 70}, strides: []int{70}},    // a stride is missing
		{shape: []int{6, 0}, strides: []int{70, 1}},  // a divisor is 0
		{shape: []int{6, 70}, strides: []int{71, 1}}, // the last items are beyond the data
	}
	for _, s := range layouts {
		s.data = below(1, 420, 99)
		agreeUnder(t, nil, func() scheduled {
			out := make([]int32, len(s.data))
			return mustBeRefused(inLine(len(out), out, func(i int) { out[i] = s.at(i, s.shape) }))
		})
	}
}

func TestAStrideThatIsNotTheHostsToRead(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		data, out := Table(40, func(i int) int { return i }), make([]int, 8)
		gather := func(stride, changed []int) {
			Launched(t, q, q.For(1, func(int) {
				for i := range out {
					out[i] = data[i*stride[0]]
					changed[i/7] = i % 3
				}
			}))
		}
		gather([]int{2}, make([]int, 2))
		Equal(t, out, []int{0, 2, 4, 6, 8, 10, 12, 14})

		both := []int{2, 0}
		gather(both, both)
		Equal(t, out, []int{0, 0, 2, 6, 0, 5, 12, 0})

		held := []int{2}
		buffer, err := sickle.NewBuffer(held)
		if err != nil {
			t.Fatal(err)
		}
		defer buffer.Close()
		Launched(t, q, q.For(1, func(i int) { held[i] = 5 }))
		gather(held, make([]int, 2))
		Equal(t, out, []int{0, 5, 10, 15, 20, 25, 30, 35})
	})
}
