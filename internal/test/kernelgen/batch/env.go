package batch

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"unsafe"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/test/conformance"
)

// A plan is all that decides one launch, data included.
type plan struct {
	Number       int
	Count, Group sickle.Dim // of items; Group is zero but for ForGroups
	Offset       sickle.Dim
	Trips        int // a small loop bound, perhaps 0
	Modulus      int // small and positive
	Misaligned   bool
	Overlapping  bool // inputs with inputs, and outputs with their twins
	Alone        bool // there is one item, so any slices of one type can overlap
	Buffered     bool
	Schedules    []pass.Schedule // of which a device is forced to take the first that it has
	// Cut picks one of the kernel's limits to overstep by one, counting from 1:
	// a slice's length, the lowest index, or an item that must not be reached.
	Cut int
}

// Env makes the data of one launch. Equal plans make equal data.
type Env struct {
	plan
	NX, NY, NZ int // bounds of the indexes, once a kernel that rebases them has done so
	Pitch      int // at least NX
	GroupItems int

	first       sickle.Dim
	shape, data *rand.Rand
	limits      int
	arrays      []reflect.Value // whole, with margins that nothing may write
	inputs      []reflect.Value
	watched     []reflect.Value // variables
}

func newEnv(k *Kernel, p plan) *Env {
	e := &Env{
		plan: p, NX: p.Count.X, NY: p.Count.Y, NZ: p.Count.Z, GroupItems: p.Group.X * p.Group.Y * p.Group.Z,
		shape: rand.New(rand.NewPCG(k.Seed, uint64(p.Number))), data: rand.New(rand.NewPCG(uint64(p.Number), k.Seed)),
	}
	if !k.Rebased {
		e.NX, e.NY, e.NZ, e.first = e.NX+p.Offset.X, e.NY+p.Offset.Y, e.NZ+p.Offset.Z, p.Offset
	}
	e.Pitch = e.NX + []int{0, 1, 16}[e.shape.IntN(3)]
	return e
}

// cut counts a limit, and returns 1 if it is the one to overstep.
func (e *Env) cut() int {
	e.limits++
	return If(e.limits == e.Cut, 1, 0)
}

// Shift returns what takes the first x to 0, or near it.
func (e *Env) Shift() int {
	slack := 5 * e.shape.IntN(2)
	return If(e.cut() == 1, -1, slack) - e.first.X
}

// Edge returns a value near one at which a sum or a product stops fitting some width.
func (e *Env) Edge() int {
	limit := []int{1 << 7, 1 << 15, 46341, 1 << 16, 1 << 24, 1 << 30, 1<<31 - 1<<24, 1 << 31, 1 << 31, 1 << 31 / e.NX,
		1 << 32, math.MaxInt}[e.data.IntN(12)]
	limit += []int{0, 0, -e.NX, -e.Trips, -e.Modulus}[e.data.IntN(5)] + e.data.IntN(3) - 1
	return If(e.data.IntN(3) == 0, -limit, limit)
}

// Span is the range of an index over all the items.
type Span struct {
	Small       bool // otherwise the rest is zero
	Low, Length int
}

// Span returns the range of index.
func (e *Env) Span(index func(x, y, z int) int) Span {
	low, high := math.MaxInt, math.MinInt
	for z := e.first.Z; z < e.NZ; z++ {
		for y := e.first.Y; y < e.NY; y++ {
			for x := e.first.X; x < e.NX; x++ {
				low, high = min(low, index(x, y, z)), max(high, index(x, y, z))
			}
		}
	}
	cut := e.cut()
	if uint(high-low) > uint(20000+4*e.NX) {
		return Span{}
	}
	return Span{true, low + cut, high - low + 1 - cut}
}

// Pointers returns the address of each element.
func Pointers[T any](s []T) []*T { return conformance.Table(len(s), func(i int) *T { return &s[i] }) }

// Victim returns the number of an item that is to panic, which is usually out of reach.
func (e *Env) Victim() int { return e.NX*e.NY*e.NZ - e.cut() }

// Indexes returns n indexes that are below limit.
func (e *Env) Indexes(n, limit int) []int32 {
	indexes := conformance.Table(n, func(int) int32 { return e.data.Int32N(int32(limit)) })
	if e.cut() == 1 {
		indexes[n-1] = If(e.data.IntN(2) == 0, -1, int32(limit))
	}
	return indexes
}

// These are thin, since a batch instantiates them for thousands of types.

// Value returns a random value.
func Value[T any](e *Env) T { return e.slice(reflect.TypeFor[[]T](), 1).([]T)[0] }

// Output returns n elements that share no memory with earlier slices.
func Output[T any](e *Env, n int) []T { return e.slice(reflect.TypeFor[[]T](), n-e.cut()).([]T) }

// Shared is an Output that is never cut.
func Shared[T any](e *Env, n int) []T { return e.slice(reflect.TypeFor[[]T](), n).([]T) }

// Twin returns n elements that may be those of the last Output, moved by at most slack.
func Twin[T any](e *Env, n, slack int) []T { return e.twin(reflect.TypeFor[[]T](), n, slack).([]T) }

// Input returns n elements to read, which may overlap other inputs.
func Input[T any](e *Env, n int) []T { return e.input(reflect.TypeFor[[]T](), n-e.cut()).([]T) }

// Loose is an Input of any length but zero.
func Loose[T any](e *Env) []T { return e.input(reflect.TypeFor[[]T](), 1+e.data.IntN(70)).([]T) }

// Rows returns several inputs of n elements.
func Rows[T any](e *Env, rows, n int) [][]T {
	all := make([][]T, rows)
	for k := range all {
		all[k] = Input[T](e, n)
	}
	return all
}

const margin = 16 // elements, which keeps any alignment up to 16 bytes

func (e *Env) slice(t reflect.Type, n int) any {
	n = max(n, 0)
	if e.Alone {
		if s := e.overlap(e.arrays, t, n); s != nil {
			return s
		}
	}
	array := reflect.MakeSlice(t, n+2*margin, (n+2*margin+63)&^63)
	e.fill(array)
	e.arrays = append(e.arrays, array)
	from := margin
	if e.Misaligned {
		from -= e.shape.IntN(4)
	}
	return array.Slice3(from, from+n, from+n).Interface()
}

func (e *Env) twin(t reflect.Type, n, slack int) any {
	if !e.Overlapping {
		return e.slice(t, n)
	}
	// An output's own start depends on Misaligned, which is therefore never set as well.
	from := margin + e.shape.IntN(slack+1)
	return e.arrays[len(e.arrays)-1].Slice3(from, from+n, from+n).Interface()
}

func (e *Env) input(t reflect.Type, n int) any {
	if e.Overlapping {
		if s := e.overlap(e.inputs, t, n); s != nil {
			return s
		}
	}
	s := e.slice(t, n)
	e.inputs = append(e.inputs, e.arrays[len(e.arrays)-1])
	return s
}

// overlap returns n elements of one of the arrays, from about where its first slice starts, or nil.
func (e *Env) overlap(arrays []reflect.Value, t reflect.Type, n int) any {
	from := margin + e.shape.IntN(3)/2
	for _, array := range arrays {
		if array.Type() == t && n > 0 && from+n <= array.Len() {
			return array.Slice3(from, from+n, from+n).Interface()
		}
	}
	return nil
}

var specialFloats = []float64{0, math.Copysign(0, -1), 1, -1, 0.5, 2.5, 1e-40, 1e-310, 3e38, 1e308, math.Inf(1),
	math.Inf(-1), math.NaN()}

// fill sets v at random, with many small and extreme values.
func (e *Env) fill(v reflect.Value) {
	switch r := e.data; {
	case v.Kind() == reflect.Struct:
		for k := range v.NumField() {
			e.fill(v.Field(k))
		}
	case v.Kind() == reflect.Array || v.Kind() == reflect.Slice:
		const period = 1021 // a prime, so that no stride of a compiler's choosing hides in it
		for k := range min(v.Len(), period) {
			e.fill(v.Index(k))
		}
		for k := period; k < v.Len(); k *= 2 {
			reflect.Copy(v.Slice(k, v.Len()), v.Slice(0, k))
		}
	case v.Kind() == reflect.Bool:
		v.SetBool(r.IntN(2) == 0)
	case v.CanFloat():
		choices := [...]float64{specialFloats[r.IntN(len(specialFloats))], float64(r.IntN(9)), r.NormFloat64(),
			r.NormFloat64() * 1000}
		v.SetFloat(choices[r.IntN(len(choices))])
	default:
		choices := [...]int64{r.Int64N(8), r.Int64N(200) - 100, 1<<(v.Type().Bits()-1) - r.Int64N(2), int64(r.Uint64()),
			int64(r.Uint64()) >> r.IntN(64)}
		if n := choices[r.IntN(len(choices))]; v.CanInt() {
			v.SetInt(n)
		} else {
			v.SetUint(uint64(n))
		}
	}
}

// compare describes the first element at which two runs of a plan left different values.
func compare(got, want *Env) error {
	memory := func(v reflect.Value) []byte {
		return unsafe.Slice((*byte)(v.UnsafePointer()), v.Len()*int(v.Type().Elem().Size()))
	}
	for k, array := range got.arrays {
		ours, theirs, size := memory(array), memory(want.arrays[k]), int(array.Type().Elem().Size())
		if bytes.Equal(ours, theirs) {
			continue
		}
		for i := range array.Len() {
			if bytes.Equal(ours[i*size:][:size], theirs[i*size:][:size]) {
				continue
			}
			// Padding and the bits of NaNs may differ, and are not printed.
			if a, b := fmt.Sprint(array.Index(i)), fmt.Sprint(want.arrays[k].Index(i)); a != b {
				return fmt.Errorf("array %d (%v) has %s near index %d, want %s", k, array.Type(), a, i-margin, b)
			}
		}
	}
	return nil
}
