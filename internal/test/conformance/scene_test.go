package conformance

import (
	"testing"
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
