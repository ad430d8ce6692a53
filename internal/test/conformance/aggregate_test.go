package conformance

import (
	"math"
	"testing"

	"github.com/sickle/sickle/internal/devlib/intrinsic"
)

type planar struct{ X, Y int }

func (p planar) plus(q planar) planar { return planar{p.X + q.X, p.Y + q.Y} }
func (p *planar) grow(by int)         { p.X, p.Y = p.X*by, p.Y*by }

type marker struct {
	planar
	*planarWeight
	tags [3]uint8
	_    int16
}

type planarWeight struct{ weight float32 }

func TestStructsAndArraysAreValues(t *testing.T) {
	Agree(t, 12, func(i int) [8]int {
		w := planarWeight{float32(i)}
		a := marker{planar: planar{i, 2}, planarWeight: &w, tags: [3]uint8{1: 200}}
		b := a
		b.grow(3)
		b.tags[i%3] += 100
		b.weight++
		grid := [2][3]int{{1, 2, 3}, {4, 5, i}}
		row := grid[i%2]
		grid[i%2][i%3] = -1
		sum := 0
		for j, x := range row { // the loop has a copy
			row[2] = 1000
			sum += x * (j + 1)
		}
		return [...]int{a.X, b.plus(a.planar).Y, int(a.tags[1]), int(b.tags[1]), int(a.weight), row[i%3], grid[1][2], sum}
	})
}

type bulky struct {
	id    int8
	cells [70]int16
	inner [2]struct{ xs [40]float32 }
}

func newBulky(seed int) (b bulky) {
	b.id = int8(seed)
	for j := range b.cells {
		b.cells[j] = int16(seed * j)
	}
	b.inner[seed%2].xs[seed] = 1
	return b
}

func (b bulky) bumped(at int) (bulky, int) {
	b.cells[at]++
	return b, int(b.cells[at])
}

func TestLargeValues(t *testing.T) {
	Agree(t, 6, func(i int) (r [6]int) {
		a, b := newBulky(i), newBulky(i+1)
		for range i {
			a, b = b, a
		}
		c, n := a.bumped(i)
		r[0], r[1], r[2] = int(a.cells[i]), int(c.cells[i]), n
		if d := a; d == a && c != a && (a == bulky{}) == (i == 0) {
			r[3] = 1
		}
		r[4] = int(newBulky(i + 2).cells[i])
		c = bulky{}
		r[5] = int(c.cells[i]) + int(b.id)
		return r
	})
}

func TestRangeOverAnArrayThatTheLoopChanges(t *testing.T) {
	AgreeOnMemory(t, 4, func() ([][100]int32, func(int)) {
		rows := Table(4, func(i int) (row [100]int32) { return [100]int32{int32(i), 1, 2, 99: 7} })
		return rows, func(i int) {
			view := rows[i][:]
			for j, x := range rows[i] {
				view[(j+1)%100] += x + 1
			}
			for j, x := range &rows[i] {
				view[(j+1)%100] += x & 3
			}
		}
	})
}

func TestLocalsThatAreOnlyRead(t *testing.T) {
	AgreeOnMemory(t, 8, func() ([]bulky, func(int)) {
		items := Table(8, newBulky)
		return items, func(i int) {
			primes := [...]int16{2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61}
			steps := []struct{ dx, dy int8 }{{-1, -1}, {-1, 0}, {-1, 1}, {0, -1}, {}, {0, 1}, {1, -1}, {1, 0}, {1, 1}}
			changed := [20]int16{1, 2, 3}
			before := changed[i]
			changed[1] = 50
			view := items[i]
			sum := view.cells[i] + primes[2*i] + int16(steps[i].dx+3*steps[i].dy) + changed[i] + before
			kept := items[i]
			items[i].cells[i] = sum
			items[i].cells[i+1] = kept.cells[i]
		}
	})
}

func TestSmallArraysIndexedWithAnOffset(t *testing.T) {
	Agree(t, 5, func(i int) (sum int) {
		for _, name := range []string{"a", "bb", "ccc", "dddd"}[:i] {
			sum = sum*10 + len(name)
		}
		record := struct {
			flag  int8
			items [4]int
		}{1, [...]int{5, 6, 7, 8}}
		for j := -1; j < i-1; j++ {
			record.items[j+1] += j
		}
		for j := 2; j < i+2; j++ {
			sum = sum*10 + record.items[j-2]
		}
		return sum + int(record.flag)
	})
}

func TestEqualityOfAggregates(t *testing.T) {
	type record struct {
		name string
		x    float64
		_    int
		p    *int
		z    [2]complex64
	}
	names, floats := []string{"ab", "ac", "abc", ""}, []float64{0, math.Copysign(0, -1), math.NaN(), 1}
	Agree(t, 64, func(i int) [3]bool {
		var u, v int
		a := record{name: "ab", p: &u}
		b := record{name: names[i%4], x: floats[i/4%4], p: &u}
		if i&16 != 0 {
			b.p = &v
		}
		b.z[1] = complex(0, float32(i/32))
		c := b
		return [3]bool{a == b, b != c, b.z == [2]complex64{}}
	})
}

func TestCopyAndClear(t *testing.T) {
	AgreeOnMemory(t, 64, func() ([][12]int16, func(int)) {
		rows := Table(64, func(int) [12]int16 { return [12]int16{1, 2, 3, 4, 5, 6, 7, 8} })
		return rows, func(i int) {
			row := rows[i][:]
			row[8] = int16(copy(row[i%8:8], row[i/8:8]))
			private := [6]planar{{1, 2}, {3, 4}, {5, 6}, {7, 8}}
			copy(private[i%3:], private[i/3%3:4])
			clear(private[i%5 : 5])
			var text [4]byte
			copy(text[i%2:], "sickle"[i%6:])
			row[9], row[10] = int16(private[1].X+10*private[2].Y), int16(text[1])
			clear(row[:i%3])
		}
	})
}

func TestOverlappingArrayAssignment(t *testing.T) {
	AgreeOnMemory(t, 9, func() ([][80]int32, func(int)) {
		rows := Table(9, func(int) [80]int32 { return [80]int32(Table(80, func(j int) int32 { return int32(j) })) })
		return rows, func(i int) {
			row := rows[i][:]
			*(*[70]int32)(row[i%3:]) = [70]int32(row[i/3:])
			*(*[4]int32)(row[73+i%3:]) = [4]int32(row[73+i/3:])
		}
	})
}

func TestMakeWithAConstantSize(t *testing.T) {
	Agree(t, 8, func(i int) (r [4]int) {
		for round := range 2 {
			counts := make([]int, i%5, 8)
			counts = counts[:len(counts)+2]
			counts[1] += round + i
			r[round], r[2] = counts[1], len(counts)*100+cap(counts[1:3:4])
		}
		p := new(planar)
		p.Y, r[3] = i, *new(i + 1)
		r[3] += p.Y
		return r
	})
}

func TestPointersToLocalsFieldsAndElements(t *testing.T) {
	AgreeOnMemory(t, 16, func() ([]planar, func(int)) {
		points := make([]planar, 16)
		return points, func(i int) {
			var local planar
			var array [3]int
			choices := [...]*int{&local.X, &array[i%3], &points[i].X, &local.Y}
			p := choices[i%4]
			*p = i + 1
			pp := &p
			if i >= 8 {
				*pp = &points[i].X
			}
			**pp += 100
			points[i].Y = local.X + 2*local.Y + 3*array[i%3]
			if p == &points[i].X {
				points[i].Y = -points[i].Y - 1
			}
		}
	})
}

func TestReinterpret(t *testing.T) {
	type mixed struct {
		a int8
		b bool
		c int16
		d float32
		e float64
	}
	type results struct {
		words [5]uint32
		back  mixed
		bytes [3]int8
	}
	Agree(t, 4, func(i int) results {
		words := intrinsic.Reinterpret[[5]uint32](mixed{int8(-i), i > 1, int16(-300 * i), float32(i) / 3, -1 / float64(i)})
		return results{words, intrinsic.Reinterpret[mixed](words), intrinsic.Reinterpret[[3]int8](i * 0x7f81c3)}
	})
}

func TestComplexArithmetic(t *testing.T) {
	parts := []float64{0, -1.5, 1e-3, 1e200, math.Inf(1), math.NaN()}
	values := Table(36, func(i int) complex128 { return complex(parts[i%6], parts[i/6]) })
	type results struct {
		wide   [5]complex128
		narrow [3]complex64
		equal  bool
	}
	Agree(t, 36*36, func(i int) results {
		x, y := values[i%36], values[i/36]
		a, b := complex64(x), complex64(y)
		return results{[...]complex128{x + y, x - y, x * y, x / y, -complex(imag(x), real(y))}, [...]complex64{a + b, a * b, a / b}, x == y}
	})
}

func TestBoolsBesideANumber(t *testing.T) {
	x := []int32{0x01020304, -7, 77, 1000}
	Agree(t, len(x), func(i int) [2]int {
		var s struct {
			seen [4]bool
			n    int32
		}
		s.n = x[i]
		s.seen[x[i]&3] = true
		return [2]int{int(s.n), oneIf(s.seen[i&3])}
	})
}
