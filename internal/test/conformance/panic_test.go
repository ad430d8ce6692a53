package conformance

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"testing"

	"github.com/sickle/sickle"
)

func TestIndexAndSlicePanics(t *testing.T) {
	data, indexes := []int{1, 2, 3}, []int{-1, 0, 2, 3, 4, math.MinInt64}
	const forms = 15
	Agree(t, forms*len(indexes), func(i int) int {
		j, array, text := indexes[i/forms], [3]int{4, 5, 6}, "abc"
		switch i % forms {
		case 0:
			return data[j]
		case 1:
			return array[int8(j)]
		case 2:
			return int(text[uint64(j)])
		case 3:
			return len(data[j:])
		case 4:
			return len(data[:j])
		case 5:
			return len(array[:j])
		case 6:
			return len(text[1:j])
		case 7:
			return cap(data[:1:j])
		case 8:
			return cap(array[:1:j])
		case 9:
			return cap(data[:j:2])
		case 10:
			return cap(data[j:1:2])
		case 11:
			return len(data[uint32(j):])
		case 12:
			return [2]int(data[j&3:])[1]
		case 13:
			return len(make([]int, j, 3))
		}
		return [...]int{7, 8}[j]
	})
}

func TestNilPanics(t *testing.T) {
	Agree(t, 16, func(i int) int {
		var (
			p     *planar
			array *[2]int
			f     func(int) int
			fig   figure
		)
		if i >= 8 {
			p, array, f, fig = &planar{1, 2}, &[2]int{3, 4}, negated, squareFigure(2)
		}
		switch i % 8 {
		case 0:
			return p.Y
		case 1:
			p.grow(2)
		case 2:
			return p.plus(planar{}).X
		case 3:
			return array[1]
		case 4:
			return len(array[:])
		case 5:
			return f(1)
		case 6:
			return fig.area()
		}
		return len(array)
	})
}

func TestInterfacePanics(t *testing.T) {
	Agree(t, 12, func(i int) int {
		var x any
		switch i % 4 {
		case 1:
			x = squareFigure(i)
		case 2:
			x = planar{}
		case 3:
			x = []int(nil)
		}
		switch i / 4 {
		case 0:
			return int(x.(squareFigure))
		case 1:
			return x.(figure).area()
		}
		if y := x; x == y {
			return 1
		}
		return 0
	})
}

func TestMisbehavingIterator(t *testing.T) {
	Agree(t, 3, func(i int) (sum int) {
		for x := range func(yield func(int) bool) { yield(0); yield(1) } {
			if sum++; x == i {
				break
			}
		}
		return sum
	})
}

type phase int

func (p phase) String() string {
	if p < 2 {
		return [...]string{"solid", "liquid"}[p]
	}
	return "phase(" + strconv.Itoa(int(p)) + ")"
}

type limitError struct{ got, limit int }

func (e *limitError) Error() string { return fmt.Sprintf("%d is past %d", e.got, e.limit) }

func failf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
func failWith(value any)               { panic(value) }

func problemf(format string, args ...any) error { return fmt.Errorf(format, args...) }

func require(ok bool, format string, args ...any) {
	if !ok {
		failf("required: "+format, args...)
	}
}

func insist(ok bool, why string) {
	if !ok {
		failWith("failed: " + why)
	}
}

func TestPanicValues(t *testing.T) {
	Costly(t)
	names := []string{"alpha", "beta"}
	const forms = 25
	Agree(t, 2*forms, func(i int) int {
		name := names[i/forms]
		switch i % forms {
		case 0:
			panic("100% constant")
		case 1:
			panic(name)
		case 2:
			panic(i)
		case 3:
			panic("no " + name + " at " + strconv.Itoa(i))
		case 4:
			panic(fmt.Sprintf("%5.2f|%q|%#x|%v|%T|%d%%", float32(i)/3, name, uint8(i), i > 5, phase(0), int8(-i)))
		case 5:
			panic(fmt.Errorf("item %d: %w", i, errOdd))
		case 6:
			panic(errors.New(name))
		case 7:
			panic(errLarge)
		case 8:
			panic(&limitError{i, 3})
		case 9:
			panic(fmt.Sprintf("%v, %s, %d", phase(i/forms), phase(i), phase(i)))
		case 10:
			panic("bad " + phase(i).String() + "!")
		case 11:
			panic(fmt.Sprintf("%v %+v %v", planar{i, 2}, planar{3, i}, [2]float64{0.5, float64(i)}))
		case 12:
			panic(fmt.Sprint(i, i, name, true))
		case 13:
			failf("%s has %d", name, i)
		case 14:
			failWith(name)
		case 15:
			panic(fmt.Sprintf("%[2]d %[1]d", i, 7))
		case 16:
			quotient, _ := bits.Div32(1, 0, uint32(i/forms))
			return int(quotient)
		case 17:
			text := "item"
			if i > forms {
				text = fmt.Sprintf("late item %d", i)
			}
			if len(name) > 4 {
				text += " of " + name
			}
			panic(text)
		case 18:
			insist(i < forms, "too far: "+strconv.Itoa(i))
		case 19:
			_, err := halved(2 * (i / forms) * i)
			panic(err)
		case 20:
			require(i > forms, "%v at %+v, %s", phase(i), planar{i, 1}, &limitError{i, 2})
		case 21:
			if err := problemf("%d is odd: %w", i, errOdd); errors.Is(err, errOdd) {
				panic(err)
			}
		case 22:
			panic(strconv.FormatFloat(float64(i)/3, 'e', 2, 64) + " " + strconv.FormatFloat(float64(i)/3, 'g', -1, 32))
		case 23:
			own := [...]byte{'a', byte(i), 0xff}
			panic(fmt.Sprintf("%x %q %5s", own, own[:2], own[:1]))
		case 24:
			defer failf("deferred with %d", i)
		}
		return i
	})
}

// A launch this large gives a thread several items, by copying the kernel.
func TestTilesAddNoFrameToAStack(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		index, out := make([]int32, 1<<15+1), make([]int32, 1<<15+1)
		index[77] = -1
		body := func(i int) { out[i] = index[index[i]] }
		small, large := Panicked(t, q, q.For(78, body)), Panicked(t, q, q.For(len(out), body))
		Equal(t, large.Stack, small.Stack)
	})
}
