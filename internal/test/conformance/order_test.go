package conformance

import (
	"iter"
	"testing"
)

// Go leaves open when a statement reads its variables. The plain loop shows what gc does.

func bump(p *int) int {
	*p++
	return *p
}

func toggle(p *bool) bool {
	*p = !*p
	return *p
}

func digits(a, b, c int) int { return a*10000 + b*100 + c }

type cursor struct{ at int }

func (c *cursor) advance() int    { return bump(&c.at) }
func (c cursor) plus(n int) int   { return c.at*100 + n }
func scan(c cursor) (cursor, int) { return c, c.advance() }

func TestVariablesAreReadAfterCalls(t *testing.T) {
	for name, f := range map[string]func(n int) int{
		"parallel assignment": func(n int) int {
			p, q := n, bump(&n)
			return digits(p, q, n)
		},
		"declaration": func(n int) int {
			var p, q = n, bump(&n)
			return digits(bump(&p), q, n)
		},
		"results": func(n int) int {
			c, at := scan(cursor{n})
			return digits(c.at, at, 0)
		},
		"index of a store": func(n int) int {
			stack, top := [4]int{1, 2, 3, n}, 3
			pop := func() int { top--; return stack[top+1] }
			stack[top] = pop()
			return digits(stack[1], stack[2], stack[3])
		},
		"arguments":      func(n int) int { return digits(n, bump(&n), n*2+bump(&n)) },
		"inner call":     func(n int) int { return digits(digits(0, 0, n), bump(&n), n) },
		"new":            func(n int) int { return digits(*new(n), bump(&n), n) },
		"value receiver": func(n int) int { c := cursor{n}; return c.plus(c.advance()) },
		"callee": func(n int) int {
			f := func(x int) int { return x + 1 }
			swap := func() int { f = func(x int) int { return x + 2 }; return n }
			return f(swap())
		},
		"literals": func(n int) int {
			a, s := [2]int{n, bump(&n)}, []cursor{{n}, {bump(&n)}}
			return digits(a[0], s[0].at, s[1].at)
		},
		"operator assignment": func(n int) int {
			var a [3]int
			i := 0
			a[i] += n + bump(&i)
			return digits(a[0], a[1], a[2])
		},
		"beside &&": func(n int) int {
			return digits(n, oneIf(n%2 == 0 && n+oneIf(n > 2 || bump(&n) > 0) > 1), bump(&n))
		},
		"len and slicing are calls": func(n int) int {
			s, i := []int{1, 2, 3, n}, 1
			shrink := func() int { s = s[1:]; return 3 }
			first := digits(len(s), s[i:][0], shrink())
			return first + 1000000*len(s[i+0:bump(&i)+1]) + 10000000*len(s[i:bump(&i)])
		},
		"assertion": func(n int) int {
			var x any = n
			change := func() int { x = 7; return 0 }
			return x.(int) + change()
		},
		"boxed operands": func(n int) int {
			set := n%2 == 0
			sum := func(a, b, c any, _ bool) int { return digits(oneIf(a.(bool)), oneIf(b.(bool)), c.(int)) }
			return sum(set, !set, oneIf(true)+n, toggle(&set) && bump(&n) > 0)
		},
		"compared structs": func(n int) int {
			c := cursor{n}
			return withFlag(cursor{n} == c, bump(&n))
		},
		"indexed result": func(n int) int {
			text := func() string { n *= 2; return "0123456789" }
			return int(text()[bump(&n)%10])
		},
		"statements keep their order": func(n int) int {
			before := n
			bump(&n)
			switch n {
			case bump(&n):
				return -1
			}
			return digits(0, before, n)
		},
	} {
		t.Run(name, func(t *testing.T) { Agree(t, 6, f) })
	}
}

func withFlag(c bool, n int) int { return n*2 + oneIf(c) }

func TestTheFirstPanicIsGcs(t *testing.T) {
	a, b, rows := make([]int, 1), make([]int, 2), [][]int{{1}, {2}, {3}}
	fail := func(i int) int {
		if i > 0 {
			panic("the call comes first")
		}
		return 0
	}
	Agree(t, 8, func(i int) int {
		var mine [1]int
		switch local := mine[:]; i % 4 {
		case 0:
			return a[i] + fail(i)
		case 1:
			local[i] += b[i]
		case 2:
			grid := [][]int{local}
			grid[i][0] = b[i]
		}
		return rows[i][0] / b[i]
	})
}

func pairs(n int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i := 1; i <= n && yield(i%4, 10*i); i++ {
		}
	}
}

// gc assigns the key first in a range over a function, and both at once in any other.
func TestOrderOfARangeClausesAssignments(t *testing.T) {
	Agree(t, 5, func(n int) (all [4][4]int) {
		var j int
		for j, all[0][j] = range pairs(n) {
		}
		w := all[1][:]
		for j, w[j] = range pairs(n) {
		}
		var k int
		var own [4]int
		for k, own[k] = range pairs(n) {
		}
		all[2] = own
		for j, all[3][j] = range []int{n, 2, 3} {
		}
		return all
	})
}
