package batch

import (
	"iter"
	"math"
	"reflect"
)

// This file is what the statements about the language call.

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Block is a value that is too large for registers.
type Block[T any] [100]T

func (b Block[T]) At(k int) T { return b[k] }

// Indexer is an interface that a Block has.
type Indexer[T any] interface{ At(int) T }

// Labelled is a type for each label, all with one structure.
type Labelled[Label, T any] struct{ Value T }

// Local returns x as a type that is declared in this function, and so differs for each label.
func Local[Label any, T integer](x T) any {
	type tag struct{ x T }
	return tag{x}
}

// Is reports whether x holds a T.
func Is[T any](x any) bool {
	_, ok := x.(T)
	return ok
}

// Bump adds to a variable, and returns its new value.
func Bump[T integer](p *T, by T) T {
	*p += by
	return *p
}

// Counter has a method that changes it, and one that takes a copy.
type Counter[T integer] struct{ N T }

func (c *Counter[T]) Next() T   { return Bump(&c.N, 1) }
func (c Counter[T]) Plus(x T) T { return 3*c.N + x }

// Sentinel is an error that takes no memory.
type Sentinel struct{}

func (*Sentinel) Error() string { return "sentinel" }

// Steps yields n pairs of an index and a value, which count up from 1 and from first.
func Steps[T integer](n int, first T) iter.Seq2[int, T] {
	return func(yield func(int, T) bool) {
		for k := 0; k < n && yield(k+1, first+T(k)); k++ {
		}
	}
}

// Empties returns a slice that may be longer than any memory.
func (e *Env) Empties() []struct{} {
	lengths := []int{2, 1 << 31, 1 << 48, 1<<60 + 1, 1<<61 + 1, 1 << 62, math.MaxInt}
	return make([]struct{}, lengths[e.data.IntN(len(lengths))])
}

// Spare is a Loose input that may have more capacity than length.
func Spare[T any](e *Env) []T {
	s := Loose[T](e)
	return s[:1+e.data.IntN(len(s))]
}

// Watch makes the variable that p points to one of the launch's results.
func (e *Env) Watch(p any) { e.watched = append(e.watched, reflect.ValueOf(p).Elem()) }

// finish copies the watched variables, since a package's are the same in every run.
func (e *Env) finish() {
	for _, v := range e.watched {
		e.arrays = append(e.arrays, reflect.Append(reflect.Zero(reflect.SliceOf(v.Type())), v))
	}
}
