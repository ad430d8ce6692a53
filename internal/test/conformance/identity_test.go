package conformance

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"strings"
	"testing"

	"github.com/sickle/sickle"
)

// refusedOffHost checks that each device but host refuses a body that the build cannot be sure is launched.
func refusedOffHost(t *testing.T, reason string, bodies ...func(int)) {
	t.Helper()
	Each(t, func(t *testing.T, q *sickle.Queue) {
		if q.Device().ID() == "host" {
			t.Skip("host runs all of Go")
		}
		for i, body := range bodies {
			err := errors.Join(q.For(1, body), q.Wait())
			if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), reason) {
				t.Errorf("body %d gives %v", i, err)
			}
		}
	})
}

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

// shouter breaks io.Writer's contract, which the language does not enforce.
type shouter struct{ sum int }

func (s *shouter) Write(p []byte) (int, error) {
	for i := range p {
		//lint:ignore SA1023 a kernel must not trust that convention
		p[i] &^= ' '
		s.sum += int(p[i])
	}
	return len(p), nil
}

func writeAll(w io.Writer, p []byte) { w.Write(p) }

func TestBytesOfAStringAreItsOwn(t *testing.T) {
	words := []string{"constant", strings.Repeat("heap", 3), ""}
	Agree(t, 2*len(words), func(i int) (sums [4]int) {
		word, loud := words[i/2], &shouter{}
		var w io.Writer = loud
		if i%2 == 1 {
			w = fnv.New32a()
		}
		w.Write([]byte(word))
		writeAll(w, []byte(word))
		kept := []byte(word)
		w.Write(kept)
		for j := range len(word) {
			sums[0] += int(word[j])
			sums[1] += int(kept[j])
		}
		sums[2] = loud.sum
		return sums
	})
	Equal(t, words[1], "heapheapheap")

	// A method that only reads needs no copy, so any length will do.
	long := strings.Repeat("long", 1000)
	Agree(t, 2, func(i int) uint32 {
		h := fnv.New32a()
		h.Write([]byte(long[i:]))
		return h.Sum32()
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

func overrun(out []int, rescue func()) {
	defer rescue()
	for i := 0; ; i++ {
		out[i] = 1
	}
}

type rescuer struct{}

func (rescuer) rescue() { recover() }

func TestRecoverWhereverItStands(t *testing.T) {
	hooks := struct {
		f func()
		m interface{ rescue() }
	}{func() { recover() }, rescuer{}}
	Agree(t, 6, func(i int) (out [2]int) {
		switch i {
		case 0:
			defer func() { recover() }()
			panic("certain")
		case 1:
			defer func() { out[1] = oneIf(recover() != nil) }()
			var p *int
			out[0] = *p
		case 2:
			overrun(out[:], func() { recover() })
		case 3:
			overrun(out[:], hooks.f)
		case 4:
			overrun(out[:], rescuer{}.rescue)
		default:
			defer hooks.m.rescue()
			panic("certain")
		}
		return out
	})
}
