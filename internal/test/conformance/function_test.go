package conformance

import (
	"cmp"
	"iter"
	"slices"
	"testing"
)

type boundedStack[T any] struct {
	items [4]T
	n     int
}

func (s *boundedStack[T]) push(x T) { s.items[s.n] = x; s.n++ }
func (s *boundedStack[T]) pop() T   { s.n--; return s.items[s.n] }

func clampTo[T cmp.Ordered](x, low, high T) T { return max(low, min(x, high)) }

func widthClass[T any](x T) int {
	switch x := any(x).(type) {
	case int8, uint8:
		return 1
	case float32:
		return int(x)
	case interface{ plus(planar) planar }:
		return x.plus(planar{1, 1}).X
	}
	return 0
}

func TestGenerics(t *testing.T) {
	Agree(t, 6, func(i int) [5]int {
		var points boundedStack[planar]
		var bytes boundedStack[uint8]
		points.push(planar{i, 1})
		points.push(planar{2, i})
		bytes.push(uint8(i * 100))
		return [...]int{points.pop().Y - points.pop().X*2, int(clampTo(bytes.pop(), 50, 150)), len(clampTo("bb"[:i%3], "b", "c")),
			widthClass(int8(i)) + widthClass(float32(i)), widthClass(planar{i, 0}) + widthClass("")}
	})
}

func adder(n int) func(int) int { return func(x int) int { n++; return x + n } }
func negated(x int) int         { return -x }

func composed(f, g func(int) int) func(int) int { return func(x int) int { return f(g(x)) } }

func TestFuncValuesMadeInAKernel(t *testing.T) {
	Agree(t, 9, func(i int) [5]int {
		add := adder(i)
		add(0)
		f := negated
		switch i % 3 {
		case 1:
			f = add
		case 2:
			f = func(x int) int { return x * i }
		}
		p := planar{i, 2}
		plus, grow := p.plus, p.grow // plus has a copy of p
		grow(2)
		table := [...]func(planar, planar) planar{planar.plus, func(a, _ planar) planar { return a }}
		(*planar).grow(&p, 3)
		return [...]int{f(10), composed(add, negated)(5), plus(p).X, table[i%2](p, p).Y, add(0)}
	})
}

func TestFuncValuesPickedByTheHost(t *testing.T) {
	type pipeline struct {
		unused map[string]int
		stage  func(int) int
	}
	scale := 3
	for _, stage := range []func(int) int{negated, func(x int) int { return x * scale }, composed(negated, negated), rectFigure{2, 5}.scaled} {
		p := &pipeline{unused: map[string]int{}, stage: stage}
		Agree(t, 4, func(i int) int { return p.stage(i) })
	}
}

type figure interface {
	area() int
	scaled(by int) int
}

type (
	rectFigure   struct{ w, h int }
	squareFigure uint8
	listFigure   struct{ sides []int }
	framedFigure struct {
		border int
		figure
	}
	boxedFigure struct{ *rectFigure }
)

func (r rectFigure) area() int           { return r.w * r.h }
func (r rectFigure) scaled(by int) int   { return r.area() * by }
func (s squareFigure) area() int         { return int(s * s) }
func (s squareFigure) scaled(by int) int { return int(s) + by }
func (l *listFigure) area() int          { return len(l.sides) }
func (l *listFigure) scaled(by int) int  { return l.sides[by] }

func TestCapturedInterfaces(t *testing.T) {
	for _, f := range []figure{rectFigure{2, 3}, &rectFigure{4, 5}, squareFigure(20), &listFigure{[]int{7, 8, 9}},
		framedFigure{1, squareFigure(3)}, boxedFigure{&rectFigure{1, 9}}} {
		Agree(t, 3, func(i int) [3]int {
			r, _ := f.(rectFigure)
			scaled := f.scaled
			return [...]int{f.area(), scaled(i), r.h}
		})
	}
}

func TestInterfacesInCapturedTables(t *testing.T) {
	figures := []figure{rectFigure{2, 3}, squareFigure(4), &rectFigure{5, 6}}
	Agree(t, len(figures), func(i int) int { return figures[i].area() })
	for _, x := range []any{nil, 7, "xy", []int{1, 2}, rectFigure{3, 4}} {
		Agree(t, 2, func(i int) int {
			switch x := x.(type) {
			case string:
				return int(x[i])
			case []int:
				return x[i]
			case figure:
				return x.area()
			}
			return x.(int)
		})
	}
}

func TestInterfacesMadeInAKernel(t *testing.T) {
	Agree(t, 8, func(i int) (r [5]int) {
		var f figure
		switch i % 4 {
		case 1:
			f = rectFigure{i, 2}
		case 2:
			f = squareFigure(i)
		case 3:
			f = &rectFigure{3, i}
		}
		if f != nil {
			r[0] = f.area() + f.scaled(2)
		}
		switch v := f.(type) {
		case nil:
			r[1] = -1
		case rectFigure:
			r[1] = v.w
		case *rectFigure:
			v.h++
			r[1] = f.area()
		}
		var other any = rectFigure{5, 2}
		if other == f {
			r[2] = 1
		}
		if f == squareFigure(6) {
			r[3] = 1
		}
		if _, ok := any(f).(interface{ area() int }); ok {
			r[4] = 1
		}
		return r
	})
}

var primes = slices.Values([]int{2, 3, 5, 7})

func reversed[T any](s []T) iter.Seq2[int, T] { return slices.Backward(s) }

func TestIteratorsThatTheHostMade(t *testing.T) {
	words := []string{"one", "three", "eleven"}
	numbered, orders := slices.All(words[1:]), []iter.Seq2[int, string]{reversed(words), slices.All[[]string](words)}
	Agree(t, 4, func(i int) (r [3]int) {
		for p := range primes {
			r[0] = r[0]*i + p
		}
		for at, word := range numbered {
			r[1] += at*i + len(word)
		}
		for at, word := range orders[i%2] {
			if r[2] = 10*r[2] + len(word); at == i {
				break
			}
		}
		return r
	})
}
