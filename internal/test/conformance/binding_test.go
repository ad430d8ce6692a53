package conformance

import (
	"testing"

	"github.com/sickle/sickle"
)

var boundOutput []int

func storeSquare(i int)                  { boundOutput[i] = i * i }
func storeWrapped[T int8 | uint8](i int) { boundOutput[i] = int(T(i * 50)) }

type scaler struct {
	factor int
	out    []int
}

func (s scaler) byValue(i int)    { s.out[i] = s.factor * i }
func (s *scaler) byPointer(i int) { s.out[i] = s.factor + i }

type labelledScaler struct {
	label string
	*scaler
}

type filler[T any] struct {
	out   []T
	value T
}

func (f *filler[T]) fill(i int) { f.out[i] = f.value }

func mapInto[In, Out any](q *sickle.Queue, dst []Out, src []In, f func(In) Out) error {
	return q.For(len(src), func(i int) { dst[i] = f(src[i]) })
}

func TestBindsEveryKindOfFuncValue(t *testing.T) {
	const n = 9
	setups := []struct {
		name  string
		setup func(out []int) func(int)
	}{
		{"named", func([]int) func(int) { return storeSquare }},
		{"instance", func([]int) func(int) { return storeWrapped[int8] }},
		{"other instance", func([]int) func(int) { return storeWrapped[uint8] }},
		{"value method", func(out []int) func(int) {
			s := scaler{3, out}
			body := s.byValue
			s.factor = 100 // too late: the receiver was copied
			return body
		}},
		{"pointer method", func(out []int) func(int) {
			s := scaler{3, out}
			body := s.byPointer
			s.factor = 100
			return body
		}},
		{"value method of a pointer", func(out []int) func(int) { return (&scaler{4, out}).byValue }},
		{"promoted method", func(out []int) func(int) { return labelledScaler{"x", &scaler{5, out}}.byPointer }},
		{"method of an instance", func(out []int) func(int) { return (&filler[int]{out, 6}).fill }},
		{"method of an interface", func(out []int) func(int) {
			var s interface{ byValue(int) } = scaler{7, out}
			return s.byValue
		}},
		{"method expression", func(out []int) func(int) {
			s, method := &scaler{8, out}, (*scaler).byPointer
			return func(i int) { method(s, i) }
		}},
	}
	for _, c := range setups {
		t.Run(c.name, func(t *testing.T) {
			AgreeOnMemory(t, n, func() ([]int, func(int)) {
				boundOutput = make([]int, n)
				return boundOutput, c.setup(boundOutput)
			})
		})
	}
}

func TestOneLaunchSiteServesManyInstancesAndFuncs(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		src, ints, floats := []int16{-3, 0, 300}, make([]int16, 3), make([]float32, 3)
		adder := func(k int16) func(int16) int16 { return func(v int16) int16 { return v + k } }
		for _, f := range []func(int16) int16{adder(1), func(v int16) int16 { return v * v }, adder(2)} {
			Must(t, mapInto(q, ints, src, f))
			Equal(t, ints, Table(3, func(i int) int16 { return f(src[i]) }))
		}
		Must(t, mapInto(q, floats, src, func(v int16) float32 { return float32(v) / 2 }))
		Equal(t, floats, []float32{-1.5, 0, 150})

		// Two types of one name, which differ only in their scope.
		{
			type cell uint8
			cells := make([]cell, 3)
			Must(t, q.For(3, (&filler[cell]{cells, 200}).fill))
			Equal(t, cells, []cell{200, 200, 200})
		}
		{
			type cell [2]int64
			cells := make([]cell, 2)
			Must(t, q.For(2, (&filler[cell]{cells, cell{1, 2}}).fill))
			Equal(t, cells, []cell{{1, 2}, {1, 2}})
		}
	})
}
