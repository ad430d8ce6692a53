// Sites makes each kind of func value. It prints its line, its result, and whether it is bound.
package main

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/sickle/sickle/internal/abi"
)

func show[F any](f F, result any) {
	_, _, line, _ := runtime.Caller(1)
	_, bound := abi.FuncID(*(*unsafe.Pointer)(unsafe.Pointer(&f)))
	fmt.Println(line, result, "bound:", bound)
}

func call(f func(int) int) int { return f(3) }

type counter struct{ n int }

func (c counter) plus(i int) int { return c.n + i }
func (c counter) get() int       { return c.n }
func (c *counter) add(i int) int { c.n += i; return c.n }

type wrapper struct{ *counter }

func double[T int | float64](x T) T { return 2 * x }

func scaler[_ any, T ~int](by T) func(int) int {
	type T2 = T
	return func(i int) int { return int(T2(by)) * i }
}

var topLevel = counter{5}.plus

func first() any { type tag int; return tag(1) }
func second() any {
	type (
		tag int
	)
	return tag(1)
}

func skipped() any {
	goto end
	type tag int
end:
	return tag(1)
}

func main() {
	c, evaluations := counter{1}, 0
	once := func() *counter { evaluations++; return &c }
	var inferred func(int) int = double
	for _, f := range []func(int) int{
		func(i int) int { return i + c.n + evaluations },
		c.plus, c.add, wrapper{&c}.plus, once().add, topLevel,
		inferred, double[int], scaler[bool](7),
	} {
		show(f, call(f))
	}
	show(counter.plus, evaluations)
	values := slices.Values([]int{1, 2})
	show(values, slices.Collect(values))
	// Each of these is a site whose argument is one too.
	for _, f := range []func() int{
		sync.OnceValue(c.get),
		sync.OnceValue(sync.OnceValue(
			func() int { return 4 },
		)),
	} {
		show(f, f())
	}

	word := func(x any) uint64 { return abi.TypeWord(reflect.TypeOf(x)) }
	fmt.Printf("%T %T %T distinct: %t\n", first(), second(), skipped(), word(first()) != word(second()))
}
