package conformance

import (
	"container/list"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/color/palette"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sickle/sickle"
)

// These kernels take interfaces and func values from memory, at addresses that depend on data.

type (
	surface  interface{ shade(x int) int }
	matte    struct{ a, b, c, d int }
	tinted   struct{ tint []int }
	counting struct {
		gain int
		hits []int
	}
	coated struct{ under surface }
)

func (m matte) shade(x int) int     { return m.a + m.b + x }
func (m *tinted) shade(x int) int   { return m.tint[x%len(m.tint)] }
func (c *counting) shade(x int) int { c.hits[x] += c.gain; return c.gain }
func (c coated) shade(x int) int    { return 2 * c.under.shade(x) }

func TestInterfacesAnywhereInMemory(t *testing.T) {
	type object struct {
		next    *object
		surface surface
	}
	surfaces := Table(300, func(i int) surface {
		return []surface{matte{i, 1 << 30, 3, 4}, &tinted{[]int{i, 7}}, coated{coated{&matte{a: i}}}}[i%3]
	})
	var head *object
	for _, s := range surfaces[:10] {
		head = &object{head, s}
	}
	Agree(t, len(surfaces), func(i int) int {
		chosen := surfaces[i]
		for o, k := head, i; o != nil; o, k = o.next, k/2 {
			if k%4 == 1 {
				chosen = o.surface
			}
		}
		return chosen.shade(i)
	})
}

func TestTypesInMemoryChangeBetweenLaunches(t *testing.T) {
	surfaces := []surface{matte{a: 1}, matte{a: 2}}
	for _, s := range []surface{matte{b: 3}, &tinted{[]int{5}}, coated{matte{a: 4}}, nil, matte{}} {
		surfaces[1] = s
		Agree(t, 2, func(i int) int { return surfaces[i].shade(i) })
	}
}

func TestTypeSwitchWritesOnlyItsOwnType(t *testing.T) {
	AgreeOnMemory(t, 90, func() ([]any, func(int)) {
		values := Table(90, func(i int) any {
			return []any{&matte{a: i}, &tinted{[]int{1}}, &counting{2, make([]int, 1)}, matte{}, nil, "text"}[i%6]
		})
		return values, func(i int) {
			switch v := values[i].(type) {
			case *matte:
				v.a++
			case *tinted:
				v.tint[0] = i
			case surface:
				v.shade(0)
			}
		}
	})
}

func TestCapturedPointersOfTwoTypesInOneInterface(t *testing.T) {
	AgreeOnMemory(t, 8, func() (*counting, func(int)) {
		numbers, slice, c := &matte{1 << 20, 1 << 21, 1 << 22, 1}, &tinted{[]int{3, 4}}, &counting{5, make([]int, 8)}
		return c, func(i int) {
			for _, s := range []surface{numbers, slice, c, matte{a: i}}[i%4:] {
				x := s.shade(i)
				c.hits[i] += x
			}
		}
	})
}

func TestFuncValuesAnywhereInMemory(t *testing.T) {
	type layer struct {
		weights []int
		finish  func(int) int
	}
	layers := Table(100, func(i int) *layer {
		table := []int{i, -i}
		return &layer{table, []func(int) int{negated, func(x int) int { return x + i }, func(x int) int { return table[x&1] }, rectFigure{i, 2}.scaled}[i%4]}
	})
	Agree(t, len(layers), func(i int) int { return layers[i].finish(layers[99-i].weights[0]) })
}

type (
	scanner struct {
		text  string
		words int
	}
	scanState func(*scanner) scanState
)

func betweenWords(s *scanner) scanState {
	for ; s.text != ""; s.text = s.text[1:] {
		if s.text[0] != ' ' {
			return insideWord
		}
	}
	return nil
}

func insideWord(s *scanner) scanState {
	for s.words++; s.text != "" && s.text[0] != ' '; {
		s.text = s.text[1:]
	}
	return betweenWords
}

func TestStateFunctions(t *testing.T) {
	texts := []string{"a b  c", "", " hello world "}
	Agree(t, len(texts), func(i int) int {
		s := scanner{text: texts[i]}
		for state := scanState(betweenWords); state != nil; {
			state = state(&s)
		}
		return s.words
	})
}

func TestLibraryTypesThatHoldInterfaces(t *testing.T) {
	numbers, picture := list.New(), image.NewPaletted(image.Rect(0, 0, 4, 1), palette.Plan9)
	for i := range 4 {
		numbers.PushBack(300 * i)
		picture.Pix[i] = uint8(60 * i)
	}
	sentinel := errors.New("sentinel")
	failures := []error{nil, sentinel, fmt.Errorf("wrapped: %w", sentinel), errors.New("sentinel")}
	AgreeOnMemory(t, 4, func() ([][5]int, func(int)) {
		out := make([][5]int, 4)
		generators := Table(4, func(i int) *rand.Rand { return rand.New(rand.NewPCG(1, uint64(i))) })
		return out, func(i int) {
			for e := numbers.Front(); e != nil; e = e.Next() {
				out[i][0] += e.Value.(int)
			}
			out[i][1], out[i][2] = picture.Palette.Index(picture.At(i, 0)), generators[i].IntN(1000)
			if failures[i] == sentinel {
				out[i][3] = 1
			}
			if errors.Is(failures[i], sentinel) {
				out[i][4] = 1
			}
		}
	})
}

func TestColorModelsInASlice(t *testing.T) {
	models := []color.Model{color.GrayModel, color.AlphaModel, color.ModelFunc(func(color.Color) color.Color { return color.White })}
	Agree(t, len(models), func(i int) uint32 {
		red, _, _, _ := models[i].Convert(color.RGBA{10, 20, 30, 40}).RGBA()
		return red
	})
}

func TestComparingInterfacesThatHoldInterfaces(t *testing.T) {
	p := &matte{}
	surfaces := []surface{p, coated{p}, coated{coated{p}}, coated{&matte{}}, coated{coated{p}}, matte{}, coated{p}, nil, p}
	Agree(t, len(surfaces), func(i int) int { return slices.Index(surfaces, surfaces[i]) })
}

func TestCycleOfInterfacesEnds(t *testing.T) {
	loop := &coated{}
	loop.under = loop
	surfaces := []surface{loop}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		if q.Device().ID() == "host" {
			t.Skip("the stack would overflow")
		}
		pastHeap(t, q, q.For(1, func(i int) { surfaces[i].shade(i) }))
	})
}

type (
	byNumbers struct {
		of    *matte
		extra int
	}
	byTint struct {
		of    *tinted
		extra int
	}
)

func (b byNumbers) shade(x int) int { return b.of.a + b.extra }
func (b byTint) shade(x int) int    { return b.of.tint[x%2] + b.extra }

func TestValuesOfTwoTypesInOneInterfaceKeepTheirPointers(t *testing.T) {
	numbers, slice := &matte{1 << 20, 1 << 21, 1 << 22, 1}, &tinted{[]int{3, 4}}
	Agree(t, 4, func(i int) int {
		var s surface = byNumbers{numbers, i}
		if i%2 == 1 {
			s = byTint{slice, i}
		}
		if b, ok := s.(byTint); ok {
			i += b.of.tint[0]
		}
		return s.shade(i)
	})
}

var funcsByName = map[string]func(x, y int8) int8{"sum": func(x, y int8) int8 { return x + y }}

func TestFuncsInCapturedMaps(t *testing.T) {
	Agree(t, 2, func(i int) int8 { return funcsByName["sum"](int8(i), 5) })
}

func TestArmsForAbsentTypesAreNotRefused(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		values, got := []any{1, "two"}, make([]int, 2)
		launch := func() error {
			return q.For(len(values), func(i int) {
				switch x := values[i].(type) {
				case int:
					got[i] = x
				case chan int:
					got[i] = len(x)
				case func(), []bool:
					go func() {}()
				}
			})
		}
		Must(t, launch())
		values[1] = 7
		Must(t, launch())
		Equal(t, got, []int{1, 7})
		values[1] = make(chan int)
		if err := launch(); q.Device().ID() != "host" && !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("a channel gives %v", err)
		}
	})
}
