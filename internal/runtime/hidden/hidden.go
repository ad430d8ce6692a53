// Package hidden lets a public type hold a value that Sickle's other packages can
// reach, and users cannot. The type embeds a [Field] by an alias that is not exported.
package hidden

// Field holds the value.
type Field[T any] struct{ value T }

func (f Field[T]) get() T       { return f.value }
func (f *Field[T]) set(value T) { f.value = value }

// Of returns a field that holds a value.
func Of[T any](value T) Field[T] { return Field[T]{value} }

// Get returns the value in a field, or in a struct that embeds one.
func Get[T any, Holder interface{ get() T }](h Holder) T { return h.get() }

// New returns a struct that embeds a field with a value.
func New[Holder, T any, Pointer interface {
	*Holder
	set(T)
}](value T) *Holder {
	h := new(Holder)
	Pointer(h).set(value)
	return h
}
