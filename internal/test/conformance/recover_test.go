package conformance

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"testing"
)

// outcomeOf is the text of f's panic.
func outcomeOf(f func()) (text string) {
	defer func() {
		switch r := recover().(type) {
		case runtime.Error:
			text = "runtime: " + r.Error()
		case error:
			text = "error: " + r.Error()
		case string:
			text = r
		case int:
			text = "int " + string(rune('0'+r))
		}
	}()
	f()
	return "returned"
}

func TestRecoveredValues(t *testing.T) {
	data := []int{1, 0, 3}
	Agree(t, 12, func(i int) spelled {
		return spell(outcomeOf(func() {
			var p *int
			var m map[int]int
			var x any = i
			switch i {
			case 0, 1:
				_ = data[7-9*i]
			case 2:
				_ = data[i : i+5]
			case 3:
				_ = i / data[1]
			case 4:
				*p = 1
			case 5:
				//lint:ignore SA5000 the panic is what is tested
				m[i] = 1
			case 6:
				_ = x.(string)
			case 7:
				panic(i)
			case 8:
				panic(fmt.Sprintf("item %d", i))
			case 9:
				panic(errors.New("made"))
			}
		}))
	})
}

func quotientOr(a, b int, steps *int) (q int, ok bool) {
	defer func() { ok = recover() == nil }()
	q, *steps = -1, *steps+1
	q = a / b
	*steps++
	return q, true
}

func TestRecoverSeesLatestValues(t *testing.T) {
	Agree(t, 9, func(i int) (out [3]int) {
		for j := range 3 {
			q, ok := quotientOr(100, i%3-j, &out[2])
			if out[0] += q; ok {
				out[1]++
			}
		}
		return out
	})
}

type catcher struct{ got *int }

func (r catcher) rescue() {
	if recover() != nil {
		*r.got++
	}
}

func TestOnlyDeferredFunctionsRecover(t *testing.T) {
	Agree(t, 6, func(i int) (got int) {
		r := catcher{&got}
		var boxed interface{ rescue() } = &r
		defer func() {
			if recover() != nil {
				got += 10
			}
		}()
		switch i {
		case 0:
			defer r.rescue()
		case 1:
			defer boxed.rescue()
		case 2:
			bound := boxed.rescue
			defer bound()
		case 3:
			defer func() { r.rescue() }()
		case 4:
			defer recover()
		}
		panic("x")
	})
}

func TestPanicsThatGoOn(t *testing.T) {
	data := []int{1, 2}
	Agree(t, 6, func(i int) (n int) {
		defer func() {
			quotientOr(1, 0, &n) // another panic comes and goes
			if i == 3 {
				panic("replaced")
			}
			if i > 3 {
				if r := recover(); i == 5 {
					n = data[len(r.(error).Error())]
				}
			}
		}()
		return data[i]
	})
}

func TestQuietDeferredCallsRunBeforeLoudOnes(t *testing.T) {
	divisors := []int{1, 0, 2, 0}
	inner := func(h *int, i int) {
		defer func() { *h *= 10 }()
		for k := range i {
			defer func() { *h += k + 1 }()
		}
		*h += 4 / divisors[i]
	}
	Agree(t, len(divisors), func(i int) (h int) {
		defer func() {
			if recover() != nil {
				h += 3
			}
		}()
		inner(&h, i)
		return h
	})
	Agree(t, 2, func(i int) (h int) { // nothing recovers, but the text of the last panic shows h
		defer func() {
			if i == 1 {
				panic(h)
			}
		}()
		inner(&h, i)
		return h
	})
}

func TestDeferInLoops(t *testing.T) {
	Agree(t, 7, func(i int) (trace int) {
		defer func() { recover() }()
		for j := range i {
			defer func(k int) { trace = 7*trace + k + 10/(j-3) }(j * j)
			if j%2 == 0 {
				defer func() { trace++ }()
			}
		}
		for x := range slices.Values([]int{1, 2}) {
			defer func() { trace = 3*trace + x }()
		}
		return 1
	})
}

func unwindFrom(depth, catchAt int, trace *int) int {
	defer func() {
		if *trace = 10**trace + depth; depth == catchAt {
			recover()
		}
	}()
	return 1 + passDown(depth, catchAt, trace)
}

func passDown(depth, catchAt int, trace *int) int {
	if depth == 0 {
		panic("bottom")
	}
	return 2 * unwindFrom(depth-1, catchAt, trace)
}

func TestRecoverInRecursion(t *testing.T) {
	Agree(t, 7, func(i int) (out [2]int) {
		out[0] = unwindFrom(5, i, &out[1])
		return out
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

type nameError struct{ name string }

func (e *nameError) Error() string { return e.name }

func TestRecoveredValuesKeepTheirTypes(t *testing.T) {
	Agree(t, 4, func(i int) (is [4]bool) {
		defer func() {
			err := recover().(error)
			_, is[0] = err.(*runtime.TypeAssertionError)
			_, is[1] = err.(*runtime.PanicNilError)
			is[2], is[3] = errors.Unwrap(err) == errOdd, fmt.Sprint(err) == "<nil>"
		}()
		switch i {
		case 0:
			_ = []any{i}[0].(string)
		case 1:
			panic(nil)
		case 2:
			panic(fmt.Errorf("wrapped: %w", errOdd))
		}
		panic((*nameError)(nil))
	})
}
