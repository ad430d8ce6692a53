package conformance

import (
	"testing"

	"github.com/sickle/sickle"
)

func TestParallelAssignmentInLoops(t *testing.T) {
	trips := Table(20, func(i int) int { return i * 3 % 7 })
	t.Run("scalars", func(t *testing.T) {
		Agree(t, len(trips), func(i int) [8]int {
			a, b := trips[0], trips[0]+1
			for range 3 {
				a, b = b, a
			}
			x, y, z, f, g, before := 1, 2, 3, 0, 1, -1
			for range trips[i] {
				before = x
				x, y, z = y, z, x
				f, g = g, f+g
			}
			return [...]int{a, b, x, y, z, f, g, before}
		})
	})
	t.Run("slices and pointers", func(t *testing.T) {
		long, short := []int{1, 2, 3}, []int{10}
		Agree(t, len(trips), func(i int) [6]int {
			private := [2]int{i, -i}
			a, b, c := long, short, private[:]
			m, n := 0, 0
			p, r := &m, &n
			for k := range trips[i] {
				a, b, c = b, c, a
				p, r = r, p
				*p += k + a[0]
			}
			return [...]int{a[0], len(a), b[len(b)-1], len(c), m, n}
		})
	})
	t.Run("aggregates", func(t *testing.T) {
		type pair struct {
			small [2]int16
			large [40]int32
		}
		Agree(t, len(trips), func(i int) [2]pair {
			var a, b pair
			for k := range trips[i] {
				a.small[k&1], a.large[k+i] = int16(k), int32(i)
				a, b = b, a
				b.small = [2]int16{b.small[1], b.small[0]}
			}
			return [...]pair{a, b}
		})
	})
	t.Run("elements", func(t *testing.T) {
		Agree(t, len(trips), func(i int) (s [8]int) {
			for k, j := 0, 7; k < trips[i]; {
				s[k], s[j], k, j = s[j]+k, s[k]+1, k+1, k
			}
			return s
		})
	})
}

// Items leave a loop at different times, and each keeps the values of its own last trip.
func TestValuesThatOutliveADivergentLoop(t *testing.T) {
	limits := Table(70, func(i int) int { return i * i % 23 })
	Agree(t, len(limits), func(i int) [4]int {
		k, square, inner, sum := 0, 0, 0, 0
	outer:
		for ; ; k++ {
			square = k * k
			for inner = range k {
				if inner*k > limits[i]*3 {
					break outer
				}
				if (inner+i+k)%5 == 0 {
					continue outer
				}
				sum += inner
			}
			if k >= limits[i] {
				break
			}
		}
		return [...]int{k, square, inner, sum}
	})
}

// Each trip has its own variable.
func TestLoopVariableThatOutlivesItsTrip(t *testing.T) {
	out, trips := make([][2]int, 1), 2
	bodies := map[string]func(int){
		"range": func(i int) {
			var p [2]*int
			for j := range trips {
				p[j] = &j
			}
			out[i] = [2]int{*p[0], *p[1]}
		},
		"three clauses": func(i int) {
			var p [2]*int
			for j := 0; j < trips; j++ {
				p[j] = &j
			}
			out[i] = [2]int{*p[0], *p[1]}
		},
		"declared in the body": func(i int) {
			previous := new(int)
			for j := range trips {
				current := j
				out[i], previous = [2]int{*previous, current}, &current
			}
		},
		"captured": func(i int) {
			var get [2]func() int
			for j := 0; j < trips; j++ {
				get[j] = func() int { return j }
			}
			out[i] = [2]int{get[0](), get[1]()}
		},
	}
	for name, body := range bodies {
		t.Run(name, func(t *testing.T) {
			Each(t, func(t *testing.T, q *sickle.Queue) {
				clear(out)
				Must(t, q.For(1, body))
				Equal(t, out[0], [2]int{0, 1})
			})
		})
	}
}

func TestCodeThatAnItemSkipsCannotFault(t *testing.T) {
	const n = 48
	keys := Table(n, func(i int) int { return 15 - i%16 })
	far := Table(n, func(i int) int { return i % 2 << 40 })
	pointers := Table(n, func(i int) *int { return []*int{nil, &keys[i]}[i%2] })
	var none []int
	var nobody *int
	zero := 0
	Agree(t, n, func(i int) (r [7]int) {
		if keys[i] != 0 {
			r[0] = 1000 / keys[i]
		}
		if far[i] < n {
			r[1] = keys[far[i]]
		}
		if p := pointers[i]; p != nil {
			r[2] = *p
		}
		if count := keys[i] - 8; count >= 0 {
			r[3] = 1 << count
		}
		if i+20 < len(keys) {
			r[4] = keys[i+20]
		}
		if keys[i] > 100 { // these would fail alike in every item
			r[5] = none[0] + *nobody + 1/zero
		}
		for range keys[i] - 100 {
			r[6] += none[3] + *nobody + i%zero
		}
		return r
	})
}

// Hoisting or merging checks must not change which one fails, or at what index.
func TestTheFirstPanicInALoopIsReported(t *testing.T) {
	long, short := Table(12, func(i int) int { return 9 - i }), make([]int, 10)
	for _, from := range []int{0, 1, 3, -1} {
		Agree(t, 14, func(i int) (sum int) {
			for k := range i {
				sum += long[k]
				sum += short[k+from]
				sum += 100 / (long[k] + 1 - from)
			}
			return sum
		})
	}
}

func TestLoopCountersWrap(t *testing.T) {
	starts := []int{0, 120, 127, 250, 1<<31 - 3, 1<<63 - 3}
	Agree(t, len(starts), func(i int) (trips [4]int) {
		for k := int8(starts[i]); k >= 0; k += 3 {
			trips[0]++
		}
		for k := uint8(starts[i]); k != 4; k++ {
			trips[1] += int(k)
		}
		for k := int32(starts[i]); k > 1000; k++ {
			trips[2]++
		}
		for k := starts[i]; k > 1000 && trips[3] < 9; k++ {
			trips[3]++
		}
		return trips
	})
}

func TestRangeOverAnArrayThatIsNotEvaluated(t *testing.T) {
	rows := [][3]int{{1, 2, 3}}
	Agree(t, 4, func(i int) (sum int) {
		var none *struct{ cells [2]int }
		for j := range rows[i+1] {
			sum += j
		}
		for j := range none.cells {
			sum += 10 * (j + 1)
		}
		for _, x := range rows[i/3] {
			sum += 100 * x
		}
		return sum
	})
}
