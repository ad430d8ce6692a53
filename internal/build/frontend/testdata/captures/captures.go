// Package captures has literals whose comments list their captures, with & for those by address.
package captures

type counter struct{ n int }

func (c *counter) add()    { c.n++ }
func (c counter) get() int { return c.n }

type outer struct {
	counter
	p *counter
}

type viaPointer struct{ *counter }

var global int

func use(...any) {}

func plain(a, b int, s []int) {
	s[0] = 1
	use(func() { c := 0; use(b, a, b, s, c, global) }) // want b a s
	use(func() {})                                     // want
}

func changed(a, b, c, d, e int, f [2]int, g [2]int) (result int) {
	a = 1
	b++
	use(&c)
	d, h := 1, 2
	for e = range 3 {
	}
	f[0] = 1
	use(g[:])
	use(func() { use(a, b, c, d, e, f, g, h, result) }) // want &a &b &c &d &e &f &g h &result
	return 1
}

func inside(a int) {
	use(func() { a = 2 }) // want &a
}

func methods(a, b counter, c, d outer, e viaPointer, f *counter, g outer) {
	a.add()
	b.get()
	c.add()
	d.p.add()
	e.add()
	f.n = 1
	g.n = 1
	use(func() { use(a, b, c, d, e, f, g) }) // want &a b &c d e f &g
}

func sizes(small [16]int, large [17]int) {
	use(func() { use(small, large) }) // want small &large
}

func loops(s []int) {
	for i, v := range s {
		use(func() { use(i, v) }) // want i v
	}
	for i := 0; i < 3; i++ {
		use(func() { use(i) }) // want i
	}
	for i := 0; i < 3; i++ {
		use(func() { use(i) }) // want &i
		i++
	}
	for i := 0; i < 3; i += func() int { return i }() { // want &i
	}
	j := 0
	for k := 0; k < 3; j++ {
		use(func() { use(j, k) }) // want &j k
	}
}

func generic[T any, A ~[2]int, S ~[]int](x T, a A, s S) {
	a[0], s[0] = 1, 1
	use(func() { use(x, a, s) }) // want x &a s
}

func typeSwitch(x any) {
	switch v := x.(type) {
	case int:
		use(func() { use(v) }) // want v
	case string:
		v = ""
		use(func() { use(v) }) // want &v
	}
}
