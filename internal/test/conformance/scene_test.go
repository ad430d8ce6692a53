package conformance

import (
	"testing"

	"github.com/sickle/sickle"
)

// A ray tracer in one dimension, in the object-oriented style that the usual tutorials teach.

type (
	beam   struct{ origin, direction, colour int }
	impact struct {
		distance int
		finish   finish
	}
	obstacle interface {
		hit(b beam, nearest *impact) bool
	}
	finish  interface{ scatter(b beam) (beam, bool) }
	pigment interface{ at(x int) int }

	wall struct {
		position int
		finish   finish
	}
	fence struct {
		posts  []int
		finish finish
	}
	scenery []obstacle

	mirror      struct{ loss *int }
	paint       struct{ pigment }
	stripes     []int
	pigmentFunc func(int) int
)

func (w *wall) hit(b beam, nearest *impact) bool {
	distance := (w.position - b.origin) * b.direction
	if distance <= 0 || distance >= nearest.distance {
		return false
	}
	*nearest = impact{distance, w.finish}
	return true
}

func (f fence) hit(b beam, nearest *impact) (found bool) {
	for _, post := range f.posts {
		found = (&wall{post, f.finish}).hit(b, nearest) || found
	}
	return found
}

func (s scenery) hit(b beam, nearest *impact) (found bool) {
	for _, o := range s {
		found = o.hit(b, nearest) || found
	}
	return found
}

func (m mirror) scatter(b beam) (beam, bool) {
	return beam{b.origin, -b.direction, b.colour - *m.loss}, true
}
func (p paint) scatter(b beam) (beam, bool) { return beam{colour: b.colour * p.at(b.origin)}, false }
func (s stripes) at(x int) int              { return s[x%len(s)] }
func (f pigmentFunc) at(x int) int          { return f(x) }

func TestSceneOfInterfaces(t *testing.T) {
	shades := []int{3, 5}
	glass, striped := mirror{new(7)}, paint{stripes{2, 3, 4}}
	shaded := paint{pigmentFunc(func(x int) int { return shades[x%2] })}
	for _, world := range []obstacle{
		&wall{10, striped},
		scenery{&wall{5, glass}, &wall{15, striped}},
		scenery{&wall{5, shaded}, &wall{15, glass}},
		scenery{fence{[]int{4, 12}, glass}, scenery{&wall{8, shaded}, fence{nil, nil}}, &wall{17, striped}},
		scenery{},
	} {
		Agree(t, 40, func(i int) int {
			b := beam{i / 2, 1 - i%2*2, 100}
			for range 5 {
				nearest := impact{distance: 1000}
				if !world.hit(b, &nearest) {
					break
				}
				b.origin += nearest.distance * b.direction
				var again bool
				if b, again = nearest.finish.scatter(b); !again {
					break
				}
			}
			return b.colour
		})
	}
}

func TestInterfacesBehindASliceOfPointers(t *testing.T) {
	walls := []*wall{{1, mirror{new(7)}}, {2, paint{stripes{2, 3, 4}}}, nil, {3, nil}}
	for range 2 {
		Agree(t, 2*len(walls), func(i int) beam {
			w := walls[i/2]
			b, _ := w.finish.scatter(beam{i, 1, w.position})
			return b
		})
		walls = append(walls[1:], &wall{4, paint{stripes{9}}})
	}
}

func TestClosuresWithUnlikeCapturesChosenByData(t *testing.T) {
	type rule struct {
		name  string
		apply func(int) int
	}
	AgreeOnMemory(t, 9, func() ([][]int, func(int)) {
		seen, out, word, big, deep := make([]int, 9), make([]int, 9), "abcdefghi", 1<<40, [][]int{{1}, {2, 3}}
		rules := []rule{
			{"number", func(i int) int { return i + big }},
			{"word", func(i int) int { return int(word[i]) }},
			{"nested", func(i int) int { seen[i]++; return deep[i%2][0] }},
			{"none", nil},
		}
		return [][]int{seen, out}, func(i int) {
			f := func(i int) int { return -len(out) }
			if r := rules[i%4]; r.apply != nil && (r.name != "word" || i > 1) {
				f = r.apply
			}
			out[i] = f(i)
		}
	})
}

func TestOnePointerFollowedInTwoWays(t *testing.T) {
	type header struct {
		id   int32
		next *header
	}
	type packet struct {
		header
		payload []byte
		trailer *int32
	}
	AgreeOnMemory(t, 4, func() ([]*packet, func(int)) {
		packets := Table(4, func(i int) *packet { return &packet{header{id: int32(i)}, make([]byte, i+1), new(int32)} })
		headers := Table(4, func(i int) *header { return &packets[(i+1)%4].header })
		for i, p := range packets {
			p.next = headers[i]
		}
		ids, window := Table(4, func(i int) *int32 { return &packets[i].id }), packets[1:3]
		return packets, func(i int) {
			if packets[i].next == headers[i] && &headers[i].id == ids[(i+1)%4] {
				*packets[i].trailer = headers[i].next.id + *ids[i]
			}
			if i < len(window) {
				window[i].payload[i] = byte(window[i].next.next.id)
			}
		}
	})
}

func TestLargePrivateArray(t *testing.T) {
	limits := []int{10, 1000, 20000}
	Agree(t, len(limits), func(i int) (primes int) {
		var composite [20000]bool
		for p := 2; p < limits[i]; p++ {
			if composite[p] {
				continue
			}
			primes++
			for multiple := p * p; multiple < limits[i]; multiple += p {
				composite[multiple] = true
			}
		}
		return primes
	})
}

// The middle loop is unrolled for the sake of the array, before the outer one is looked at.
func TestSmallArraySortedInALoop(t *testing.T) {
	x := Table(12, func(i int) int { return i * 37 % 11 })
	Agree(t, len(x), func(i int) (sum int) {
		var a [4]int
		for round := range x[i] {
			a[round%4] += x[round]
			for j := 1; j < len(a); j++ {
				for k := range j {
					a[k], a[j] = min(a[k], a[j]), max(a[k], a[j])
				}
			}
			sum = 3*sum + a[1]
		}
		return sum
	})
}

// A CPU's OpenCL keeps the variables of a whole group on one stack.
func TestLargePrivateArraysOfAWholeGroup(t *testing.T) {
	const size = 128
	at := Table(size, func(i int) int { return i * 97 })
	mark := func(i int) int64 {
		var cells [12500]int64
		cells[at[i]] = int64(i)
		return cells[at[i/2*2]]
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		got := make([]int64, size)
		Launched(t, q, q.ForGroups(sickle.Size(1), sickle.Size(size), func(it sickle.Item) {
			got[it.Local().X] = mark(it.Local().X)
		}))
		Equal(t, got, Table(size, mark))
	})
}

// Selecting among an array's elements must leave the fields beside it alone.
func TestSmallArrayBetweenOtherFields(t *testing.T) {
	type queue struct {
		owner *int16
		flags [3]bool
		count uint8
		items [5]int16
		ratio float32
	}
	values := Table(8, func(i int) int16 { return int16(300*i + 2) })
	Agree(t, 8, func(i int) [4]int {
		s := queue{owner: &values[i], count: 200, ratio: 1.5}
		for k := 1; k <= i%4; k++ {
			s.flags[k-1] = k != 2
			s.items[k+1] = s.items[k] + *s.owner
			s.items[1:][k-1]++
		}
		return [...]int{int(s.count), int(s.items[i%5]), int(bit(s.flags[(i+1)%3])), int(2 * s.ratio)}
	})
}

func TestLocalsHeldInAStructOrASlice(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		type workspace struct{ front, back sickle.Local[int] }
		w := &workspace{sickle.NewLocal[int](5), sickle.NewLocal[int](6)}
		spare, got := []sickle.Local[int]{w.back, sickle.NewLocal[int](7)}, make([]int, 5)
		Must(t, q.ForGroups(sickle.Size(1), sickle.Size(5), func(it sickle.Item) {
			l, from, to := it.Local().X, w.front, w.back
			from.Slice(it)[l] = l
			for range len(got) - 2 {
				it.Barrier()
				to.Slice(it)[l] = from.Slice(it)[(l+1)%5] + len(to.Slice(it))
				from, to = to, from
			}
			got[l] = spare[0].Slice(it)[l] + len(spare[1].Slice(it))
		}))
		Equal(t, got, Table(5, func(l int) int { return (l+3)%5 + 17 + 7 }))
	})
}
