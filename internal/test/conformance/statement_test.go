package conformance

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"testing"
)

func TestSwitchesAndLabels(t *testing.T) {
	Agree(t, 24, func(i int) (n int) {
		switch j := i % 6; j {
		case 0:
			n++
			fallthrough
		case 1, 2:
			n += 10
		default:
			n += 100
			if j == 5 {
				break
			}
			fallthrough
		case 3:
			n += 1000
		}
	rows:
		for y := range 5 {
			for x := 0; ; x++ {
				switch {
				case x > y:
					continue rows
				case x*y > i:
					break rows
				case x == 1:
					continue
				}
				n += x + y
			}
		}
		return n
	})
}

func TestIrreducibleLoops(t *testing.T) {
	Agree(t, 20, func(i int) int {
		n, steps := i, 0
		if i%3 == 0 {
			goto second
		} else if i%3 == 1 {
			goto third
		}
	first:
		n = n*3 + 1
	second:
		if steps++; steps > i {
			return n
		}
		if n%5 == 0 {
			goto first
		}
	third:
		n += 7
		if n%2 == 0 {
			goto second
		}
		goto first
	})
}

var errOdd, errLarge = errors.New("odd"), errors.New("large")

func halved(n int) (half int, err error) {
	if n%2 != 0 {
		return n, errOdd
	}
	if half = n / 2; half > 3 {
		err = errLarge
	}
	return
}

func TestErrorResults(t *testing.T) {
	Agree(t, 12, func(i int) [2]int {
		switch half, err := halved(i); err {
		case nil:
			return [2]int{half, 0}
		case errOdd:
			return [2]int{half, 1}
		default:
			if err != errLarge {
				return [2]int{}
			}
			return [2]int{half, 2}
		}
	})
}

func TestErrorsIs(t *testing.T) {
	for _, captured := range []error{nil, errOdd, errLarge, fmt.Errorf("wrapped: %w", errOdd)} {
		Agree(t, 12, func(i int) [2]bool {
			_, err := halved(i)
			return [2]bool{errors.Is(err, errOdd), errors.Is(captured, err)}
		})
	}
}

func withDefers(i int, log *int) (n int) {
	note := func(digit int) { *log = *log*10 + digit }
	digit := 1
	defer note(digit)
	digit = 2
	if i%2 == 0 {
		p := planar{i, 1}
		defer p.grow(2)
		defer func() { n += p.X + digit }()
	}
	if i%3 == 0 {
		return 50
	}
	digit = 3
	defer note(digit + i%4)
	defer func(by int) { n *= by }(digit)
	return i
}

func TestDefer(t *testing.T) {
	Agree(t, 12, func(i int) (r [2]int) {
		for j := range 2 {
			r[0] += withDefers(i+j, &r[1])
		}
		return r
	})
}

func weighted(scale int, terms ...int) (sum int) {
	for j, x := range terms {
		sum += scale * j * x
	}
	if terms == nil {
		return -1
	}
	return sum
}

func TestVariadicCalls(t *testing.T) {
	terms := []int{3, 1, 4, 1, 5}
	Agree(t, 5, func(i int) [3]int { return [3]int{weighted(i), weighted(2, i, i+1, 7), weighted(3, terms[i:]...)} })
}

func countdown(from int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for n := from; n > 0 && yield(n); n-- {
		}
	}
}

func keepIf[T any](seq iter.Seq[T], keep func(T) bool) iter.Seq[T] {
	return func(yield func(T) bool) {
		for x := range seq {
			if keep(x) && !yield(x) {
				return
			}
		}
	}
}

func TestRangeOverFuncs(t *testing.T) {
	values := []int{2, 7, 1, 8, 2, 8}
	Agree(t, 12, func(i int) (sum int) {
		for n := range keepIf(countdown(i), func(n int) bool { return n%3 != 0 }) {
			sum += n
		}
	outer:
		for j, x := range slices.Backward(values) {
			for y := range slices.Values(values[:j]) {
				switch {
				case x+y == i:
					continue outer
				case x*y == 8*i:
					break outer
				case x-y == i:
					return -sum
				}
				sum += x * y
			}
		}
		for chunk := range slices.Chunk(values, i%4+1) {
			sum = sum*3 + len(chunk)
		}
		return sum
	})
}

func TestRangeOverIntegers(t *testing.T) {
	Agree(t, 6, func(i int) (sum int) {
		for j := range uint8(250 + i) {
			sum += int(j + 10)
		}
		for j := range i - 3 {
			j += 5
			sum += j
		}
		var last int
		for last = range i {
		}
		var none *[3]int
		for j := range none {
			sum += j
		}
		return sum + last
	})
}

func TestCapturedLoopVariables(t *testing.T) {
	Agree(t, 8, func(i int) (sum int) {
		for j, k := 0, 1; j < 10; j++ {
			skip := func() { j += i % 3; k *= 2 }
			if j%2 == 0 {
				skip()
			}
			sum += func() int { return j + k }()
		}
		for p := (planar{1, 1}); p.X < 50; p.grow(2) {
			sum += p.X * i
		}
		return sum
	})
}

func TestOrderOfEvaluation(t *testing.T) {
	Agree(t, 4, func(i int) (r [6]int) {
		n := 0
		next := func() int { n++; return n }
		r[next()], r[next()] = next(), next()
		j := i % 2
		j, r[j] = 3, 9
		if i > 1 && next() > 0 || next() > 5 {
			r[j] = n
		}
		r[5] = weighted(next(), next(), next())
		return r
	})
}
