package conformance

import (
	"testing"

	"github.com/sickle/sickle"
)

// These kernels reach their data by paths that only a launch can follow.

func TestCapturesThatAreSometimesNil(t *testing.T) {
	type options struct {
		bias   *int
		filter func(int) int
		source interface{ Len() int }
		mask   []bool
		next   *options
	}
	seven := 7
	for _, o := range []*options{
		nil, {}, {bias: &seven, mask: []bool{}}, {filter: func(x int) int { return -x }, mask: []bool{true, false, true}},
		{source: lengthOf{1, 2}, next: &options{bias: &seven}}, {next: &options{}}, nil,
	} {
		Agree(t, 3, func(i int) (sum int) {
			if o == nil {
				return -1
			}
			if o.bias != nil {
				sum += *o.bias
			}
			if o.filter != nil {
				sum += o.filter(i)
			}
			if o.source != nil {
				sum += o.source.Len()
			}
			if o.mask != nil && (i >= len(o.mask) || o.mask[i]) {
				sum += 100
			}
			if i == 2 {
				sum += *o.next.bias
			}
			return sum
		})
	}
}

type lengthOf []int

func (l lengthOf) Len() int { return len(l) + l[1] }

func TestDataChoosesAmongCaptures(t *testing.T) {
	type side struct {
		notes map[string]int
		cells []int32
		inner *side
		gain  int32
	}
	AgreeOnMemory(t, 10, func() ([]*side, func(int)) {
		newSide := func(gain int32) *side { return &side{nil, make([]int32, 10), &side{gain: -gain}, gain} }
		left, right, spare := newSide(2), newSide(3), *newSide(4)
		return []*side{left, right, &spare}, func(i int) {
			from, to := left, right
			if i%3 == 0 {
				from, to = &spare, left
			}
			for range i {
				from, to = to, from
			}
			whole := *to
			whole.cells[i] = from.gain*10 + whole.inner.gain
		}
	})
}

func TestPingPongByIndex(t *testing.T) {
	type solver struct {
		grids  [2][]int
		layers [][]int
		step   int
	}
	run := func(launch func(func(int))) *solver {
		s := &solver{grids: [2][]int{Table(20, func(i int) int { return i }), make([]int, 20)}}
		s.layers = Table(4, func(int) []int { return make([]int, 20) })
		for ; s.step < 5; s.step++ {
			launch(func(i int) {
				s.grids[1-s.step%2][i] = s.grids[s.step%2][(i+1)%20] * 2
				if s.step < len(s.layers) {
					s.layers[s.step][i] = s.grids[s.step&1][i]
				}
			})
		}
		return s
	}
	want := run(func(body func(int)) {
		for i := range 20 {
			body(i)
		}
	})
	Each(t, func(t *testing.T, q *sickle.Queue) {
		Equal(t, run(func(body func(int)) { Must(t, q.For(20, body)) }), want)
	})
}

func TestPointerIdentity(t *testing.T) {
	type pair struct{ _, b int }
	pairs, other := make([]pair, 4), new(pair)
	second, field, tail, same := &pairs[1], &pairs[2].b, pairs[3:], other
	pointers := []*pair{other, &pairs[1], nil, &pairs[3]}
	Agree(t, 4, func(i int) [8]bool {
		var private pair
		p := &private
		if i == 3 {
			p = other
		}
		return [...]bool{
			&pairs[i] == second, &pairs[i].b == field, &pairs[i] == &tail[0], same == other,
			pointers[i] == &pairs[i], pointers[i] == other, p == same, pointers[i] == pointers[3-i],
		}
	})
}

func TestTreeWithAnExplicitStack(t *testing.T) {
	type material struct {
		name  string
		shine float32
	}
	type node struct {
		low, high int
		children  [2]*node
		parent    *node
		material  *material
	}
	materials := []*material{{"dull", 1}, {"bright", 8}}
	var build func(low, high int, parent *node) *node
	build = func(low, high int, parent *node) *node {
		n := &node{low: low, high: high, parent: parent, material: materials[low%2]}
		if middle := (low + high) / 2; high-low > 1 {
			n.children = [2]*node{build(low, middle, n), build(middle, high, n)}
		}
		return n
	}
	root := build(0, 50, nil)
	Agree(t, 50, func(i int) (sum float32) {
		var stack [16]*node
		stack[0] = root
		for top := 1; top > 0; {
			top--
			switch n := stack[top]; {
			case n.high <= i || n.low > i+3:
			case n.children[0] != nil:
				top += copy(stack[top:], n.children[:])
			case n.material.name == "bright":
				for ; n != root; n = n.parent {
					sum += n.material.shine
				}
			}
		}
		return sum
	})
}

func TestLongLinkedList(t *testing.T) {
	type link struct {
		next  *link
		value int
	}
	var head *link
	for i := range 20000 {
		head = &link{head, i}
	}
	Agree(t, 2, func(i int) (sum int) {
		for l := head; l != nil; l = l.next {
			sum += l.value >> i
		}
		return sum
	})
}

func TestPointersToHeadersAndArrays(t *testing.T) {
	AgreeOnMemory(t, 5, func() ([][]uint16, func(int)) {
		var array [20]uint16
		flat, text := make([]uint16, 20), "abcde"
		header, words, blocks := &flat, &text, []*[4]uint16{(*[4]uint16)(array[16:]), (*[4]uint16)(array[:])}
		indirect, marks := &header, make([]struct{}, 3)
		return [][]uint16{flat, array[:]}, func(i int) {
			block := (*[4]uint16)((**indirect)[4*i:])
			for k := range marks {
				block[k] = uint16((*words)[i]) + uint16(k)
			}
			if i < len(blocks) {
				*blocks[i] = *block
			}
		}
	})
}

func TestKernelReadsWhatItWroteToACapture(t *testing.T) {
	type state struct {
		cursor int
		limit  *int
		data   []int
	}
	AgreeOnMemory(t, 1, func() (*state, func(int)) {
		s := &state{data: []int{2, 0, 3, 1, 9}}
		s.limit = &s.data[4]
		steps, copied := 0, state{}
		return s, func(int) {
			for ; steps < *s.limit; steps++ {
				s.cursor = s.data[s.cursor]
				s.data[4]--
				copied.cursor += s.cursor
			}
			s.data[0] = steps*100 + copied.cursor
		}
	})
}

func TestScalarsInsideBuffersAreReadOnTheDevice(t *testing.T) {
	type config struct{ scale, shift int }
	Each(t, func(t *testing.T, q *sickle.Queue) {
		configs, out := []config{{1, 0}, {1, 0}}, make([]int, 4)
		buffer, err := sickle.NewBuffer(configs)
		Must(t, err)
		defer buffer.Close()
		current, shift := &configs[1], &configs[0].shift
		for round := 1; round <= 3; round++ {
			Must(t, q.For(2, func(i int) { configs[i].scale, configs[i].shift = 2*configs[i].scale, configs[i].shift+1 }))
			Must(t, q.For(4, func(i int) { out[i] = i*current.scale + *shift + configs[0].scale }))
			Equal(t, out, Table(4, func(i int) int { return (i+1)<<round + round }))
		}
	})
}

type stage interface {
	apply(i int, x float32) float32
}

type (
	gain     float32
	recorder struct{ seen []float32 }
	chain    struct{ first, rest stage }
)

func (g gain) apply(_ int, x float32) float32      { return float32(float32(g) * x) }
func (r *recorder) apply(i int, x float32) float32 { r.seen[i] = x; return x }

type shifted struct {
	stage
	by [3]float32
}

func (s shifted) apply(i int, x float32) float32 { return s.stage.apply(i, x+s.by[i%3]) }
func (c chain) apply(i int, x float32) float32   { return c.rest.apply(i, c.first.apply(i, x)) }

// One method or literal appears within itself here, but the values are finite, so nothing recurses.
func TestPipelinesBuiltByTheHost(t *testing.T) {
	t.Run("interfaces", func(t *testing.T) {
		AgreeOnMemory(t, 6, func() ([]*recorder, func(int)) {
			a, b := &recorder{make([]float32, 6)}, &recorder{make([]float32, 6)}
			var s stage = chain{gain(2), chain{a, shifted{chain{gain(3), b}, [3]float32{1, 2, 3}}}}
			return []*recorder{a, b}, func(i int) { s.apply(i, float32(i)) }
		})
	})
	t.Run("closures", func(t *testing.T) {
		f := func(x int) int { return x }
		for k := range 6 {
			inner := f
			f = func(x int) int { return inner(x)*3 + k }
			Agree(t, 3, f)
		}
	})
	t.Run("lists", func(t *testing.T) {
		fixed := [...]func(int) int{func(x int) int { return x + 1 }, func(x int) int { return x * x }}
		Agree(t, 4, func(i int) int {
			for _, f := range fixed {
				i = f(i)
			}
			return i
		})
		Agree(t, 4, func(i int) int { return fixed[i&1](i) })
		funcs, stages := fixed[:], []stage{gain(2), gain(5), shifted{gain(1), [3]float32{1, 2, 3}}}
		Agree(t, 4, func(i int) int { return funcs[1](funcs[0](i)) })
		Agree(t, 4, func(i int) float32 {
			x := float32(i)
			for _, s := range stages {
				x = s.apply(i, x)
			}
			return x
		})
	})
}

var registry = struct {
	names  []string
	lookup map[string]int
	counts [4]int32
	tables [2]*[3]uint8
}{names: []string{"north", "east", "", "west"}, tables: [2]*[3]uint8{{1, 2, 3}, {4, 5, 6}}}

func TestPackageVariableWithMixedFields(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		registry.counts = [4]int32{}
		Must(t, q.For(12, func(i int) {
			if name := registry.names[i%4]; name > "m" {
				sickle.AtomicAdd(&registry.counts[i%4], int32(len(name))+int32(registry.tables[i%2][i%3]))
			}
		}))
		Equal(t, registry.counts, [4]int32{21, 0, 0, 27})
	})
}

func TestSlicesOfArraysThatHoldPointers(t *testing.T) {
	type cell struct {
		_     uint8
		rows  [3][2]*int16
		alone [1][]int16
		_     struct{}
	}
	values := Table(20, func(i int) int16 { return int16(i * i) })
	cells := Table(3, func(i int) (c cell) {
		for k := range 6 {
			c.rows[k/2][k%2] = &values[6*i+k]
		}
		c.alone[0] = values[i+1:]
		return c
	})
	rows, flat := cells[1].rows[1:], Table(5, func(i int) *int16 { return &values[19-i] })
	Agree(t, 6, func(i int) [7]int16 {
		c := &cells[i%3]
		tail, private := c.rows[i%2:], c.rows
		var empty []*int16
		if i > 3 {
			empty = c.rows[2][2:]
		}
		return [...]int16{
			*tail[1][i/3], *(*[2][2]*int16)(tail)[1][1], *rows[i%2][1], *[3]*int16(flat[i%3:])[2],
			c.alone[:][0][i], *private[i%3][:][i%2], int16(len(empty) + len(cells[3:])),
		}
	})
}

func TestViewsOfOneStructWithPointers(t *testing.T) {
	type body struct {
		name     string
		position [3]float32
		partner  *body
		hits     uint8
		flags    [3]bool
	}
	AgreeOnMemory(t, 3, func() ([]body, func(int)) {
		bodies := Table(3, func(i int) body { return body{name: "abc"[i:], position: [3]float32{1, 2, float32(i)}} })
		bodies[0].partner, bodies[1].partner, bodies[2].partner = &bodies[2], &bodies[0], &bodies[1]
		position, hits, flags := bodies[1].position[:], []*uint8{&bodies[2].hits, &bodies[0].hits, &bodies[1].hits}, &bodies[0].flags
		return bodies, func(i int) {
			position[i] += float32(len(bodies[i].partner.name))
			*hits[i] += uint8(bodies[1].position[i])
			bodies[i].partner.hits *= 2
			flags[i] = bodies[0].name[i] == 'b'
		}
	})
}

func TestCaptureWrittenThroughAnotherName(t *testing.T) {
	AgreeOnMemory(t, 1, func() (*[6]int, func(int)) {
		var table [6]int
		which, second, rest := []int{1}, &table[2], [][]int{table[3:]}
		var boxed any = &table
		bump := func() { table[5]++ }
		return &table, func(i int) {
			table[which[i]] = 5
			*second = table[1] + 1
			rest[i][0] = table[2] + 1
			boxed.(*[6]int)[4] = table[3] + 1
			bump()
			table[0] = table[4]*10 + table[5]
		}
	})
}

func TestMoreCapturesThanParameters(t *testing.T) {
	type pair struct {
		cells []int32
		gain  int16
	}
	type ten[T any] struct{ a, b, c, d, e, f, g, h, i, j T }
	AgreeOnMemory(t, 4, func() (*[2]ten[ten[pair]], func(int)) {
		var all [2]ten[ten[pair]]
		each := func(f func(*pair)) {
			inner := func(t *ten[pair]) {
				f(&t.a)
				f(&t.b)
				f(&t.c)
				f(&t.d)
				f(&t.e)
				f(&t.f)
				f(&t.g)
				f(&t.h)
				f(&t.i)
				f(&t.j)
			}
			inner(&all[0].a)
			inner(&all[0].b)
			inner(&all[0].c)
			inner(&all[0].d)
			inner(&all[0].e)
			inner(&all[0].f)
			inner(&all[0].g)
			inner(&all[0].h)
			inner(&all[0].i)
			inner(&all[0].j)
			inner(&all[1].j)
		}
		count := int16(0)
		each(func(p *pair) { count++; *p = pair{make([]int32, 4), count} })
		return &all, func(i int) { each(func(p *pair) { p.cells[i] = int32(p.gain) + int32(i) }) }
	})
}

func TestRowsInEveryKindOfMemory(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		onDevice, err := sickle.Alloc[int](q, sickle.DeviceMemory, 8)
		Must(t, err)
		ordinary, held := make([]int, 8), make([]int, 8)
		buffer, err := sickle.NewBuffer(held)
		Must(t, err)
		rows := [][]int{onDevice[:4], ordinary[4:], held[4:], onDevice[4:], held[:4], ordinary[:4]}
		for range 2 {
			Must(t, q.For2(4, len(rows), func(x, y int) { rows[y][x] += 10*y + x }))
		}
		Must(t, buffer.Close())
		fetched := make([]int, 8)
		Must(t, sickle.Copy(q, fetched, onDevice))
		Must(t, sickle.Free(q, onDevice))
		rows[0], rows[3] = fetched[:4], fetched[4:]
		Equal(t, rows, Table(6, func(y int) []int { return Table(4, func(x int) int { return 20*y + 2*x }) }))
	})
}

func TestCapturedInterfacesOfEveryShape(t *testing.T) {
	type wrapped struct{ p *int }
	type record struct {
		name  string
		cells []int
		inner any
	}
	nine := 9
	values := []any{nil, 3, int8(-3), "text", &nine, wrapped{&nine}, [1]*int{&nine}, []int{1, 2}, record{"ab", []int{5}, wrapped{&nine}}, &record{inner: 4}, struct{}{}, func() int { return nine }}
	measure := func(v any) int {
		switch v := v.(type) {
		case int:
			return v
		case int8:
			return int(v)
		case string:
			return int(v[1])
		case *int:
			return *v
		case wrapped:
			return *v.p + 1
		case [1]*int:
			return *v[0] + 2
		case []int:
			return v[1]
		case record:
			return len(v.name) + v.cells[0] + *v.inner.(wrapped).p
		case *record:
			return v.inner.(int)
		case func() int:
			return v()
		case nil:
			return -1
		}
		return -2
	}
	for _, v := range values {
		Agree(t, 1, func(int) int { return measure(v) })
	}
	Agree(t, len(values), func(i int) int { return measure(values[i]) })
}

// These types have one size and one shape at the top, and differ only further down.
func TestAssertionsOnLookalikeTypes(t *testing.T) {
	type number struct{ n int }
	type pointer struct{ p *int }
	type first struct{ to *number }
	type second struct{ to *pointer }
	AgreeOnMemory(t, 4, func() ([]any, func(int)) {
		values := []any{&first{&number{8}}, &second{&pointer{new(5)}}, number{77}, &number{1}}
		return values, func(i int) {
			switch v := values[i].(type) {
			case *first:
				v.to.n++
			case *second:
				*v.to.p *= 2
			case *number:
				v.n--
			}
		}
	})
}

func TestPointerThatLeavesItsLoop(t *testing.T) {
	keys := []int{4, 9, 2, 7}
	Agree(t, 10, func(i int) int {
		fallback := -1
		found := &fallback
		for _, key := range keys {
			if key >= i {
				found = &key
				break
			}
		}
		*found += 100
		return *found*1000 + fallback
	})
}
