package conformance

import (
	"errors"
	"fmt"
	"testing"
)

func TestInterfacesCopyLargeValues(t *testing.T) {
	Agree(t, 4, func(i int) [4]int16 {
		var g [100]int16
		var small [8]int16
		var v, w any = g, small
		before := g
		g[i], small[i] = 1, 1
		return [4]int16{v.([100]int16)[i], w.([8]int16)[i], int16(oneIf(v == before)), int16(oneIf(any(before) == v))}
	})
}

type (
	tag            int
	phantom[T any] struct{}
)

// Each of these declares a type tag, and returns values made from it and a test for them.

func firstTag() (values []any, isMine func(any) int) {
	type tag int
	return []any{tag(1), (*tag)(nil), phantom[tag]{}, [1]tag{}}, whichOf[tag]
}

func secondTag() (values []any, isMine func(any) int) {
	type (
		other struct{}
		tag   int
	)
	return []any{tag(1), (*tag)(nil), phantom[tag]{}, [1]tag{}, other{}}, func(x any) int {
		_, ok := x.(tag)
		return oneIf(ok) + 10*whichOf[tag](x)
	}
}

func genericTag[T any]() (values []any, isMine func(any) int) {
	type tag int
	values = []any{tag(1), phantom[tag]{}}
	{
		type tag int
		values = append(values, tag(1), phantom[tag]{})
	}
	return values, whichOf[tag]
}

func whichOf[T comparable](x any) int {
	switch x.(type) {
	case T:
		return 1
	case *T:
		return 2
	case phantom[T]:
		return 3
	case [1]T:
		return 4
	}
	return 0
}

func TestLocalTypesOfOneName(t *testing.T) {
	t.Run("from the host", func(t *testing.T) {
		values, tests := []any{tag(1), phantom[tag]{}}, []func(any) int{whichOf[tag]}
		declarers := []func() ([]any, func(any) int){firstTag, secondTag, genericTag[int], genericTag[tag], shadowedArgument}
		for _, declare := range declarers {
			more, test := declare()
			values, tests = append(values, more...), append(tests, test)
		}
		n := len(values)
		Agree(t, n*len(tests), func(i int) int { return tests[i/n](values[i%n]) })
		Agree(t, n*n, func(i int) bool { return values[i/n] == values[i%n] })
	})
	t.Run("in the kernel", func(t *testing.T) {
		one := func(n int) any { type tag int; return tag(n) }
		Agree(t, 3, func(i int) bool {
			type tag int
			if i == 2 {
				return one(i).(tag) == 2
			}
			_, ok := one(i).(tag)
			return ok || one(i) == any(tag(i))
		})
	})
	t.Run("behind a pointer", func(t *testing.T) {
		var boxed any
		{
			type cell struct{ bits float64 }
			type holder struct{ p *cell }
			boxed = holder{&cell{1}}
		}
		type cell struct{ bits [4]int }
		type holder struct{ p *cell }
		Agree(t, 1, func(int) int {
			if h, ok := boxed.(holder); ok {
				return h.p.bits[0]
			}
			return -1
		})
	})
}

func shadowedArgument() ([]any, func(any) int) {
	type tag int
	return genericTag[tag]()
}

func TestTypesThatReflectCannotTellApartAreRefused(t *testing.T) {
	var boxed any = phantom[struct{ a int }]{}
	out := make([]bool, 1)
	refusedOffHost(t, "cannot tell the types", func(i int) { _, out[i] = boxed.(phantom[struct{ b int }]) })
}

type endOfInput struct{}

func (*endOfInput) Error() string { return "end of input" }

var errEndOfInput endOfInput

func readUntil(i int) error {
	if i > 1 {
		return &errEndOfInput
	}
	return nil
}

func TestZeroSizeVariablesHaveOneAddress(t *testing.T) {
	address := func() *endOfInput { return &errEndOfInput }
	captured, boxed := address(), readUntil(2)
	Agree(t, 4, func(i int) [5]bool {
		err := readUntil(i)
		p := address()
		return [5]bool{p == address(), p == captured, err == &errEndOfInput, err == boxed, errors.Is(err, &errEndOfInput)}
	})
}

func assertTo[T any](x fmt.Stringer) T { return x.(T) }

func TestFailedAssertionsInGenericFunctions(t *testing.T) {
	var x fmt.Stringer = phase(1)
	Agree(t, 3, func(i int) int {
		switch i {
		case 0:
			return int(assertTo[phase](x))
		case 1:
			return len(assertTo[string](x))
		}
		return len(assertTo[string](nil))
	})
}
