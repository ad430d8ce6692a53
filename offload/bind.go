package offload

import (
	"reflect"
	"unsafe"

	"github.com/sickle/sickle/internal/abi"
)

// Bind returns a func equal to f that also carries the ID of its device code,
// and its captures: a chain of [Capture] that ends in [End].
func Bind[F, C any](f F, id uint64, captures C) F {
	return abi.Bind(abi.NewClosure(captures), f, id)
}

// End ends a chain of captures.
type End struct{}

// Captures is a chain of captures, each at a multiple of 8 bytes.
type Captures[First, Rest any] struct {
	first First
	_     [0]uint64
	rest  Rest
}

// Capture puts a variable's value or address before the rest.
func Capture[First, Rest any](first First, rest Rest) Captures[First, Rest] {
	return Captures[First, Rest]{first: first, rest: rest}
}

// Instance mixes a type argument of the enclosing generic function into an ID.
func Instance[T any](id uint64) uint64 {
	return abi.Instance(id, abi.TypeWord(reflect.TypeFor[T]()))
}

// Declare follows the declaration of a type in a function, and tells it from others of its name.
func Declare[T any](id uint64) { abi.Declare[T](id) }

// Receiver carries a method value's receiver from [Keep] to [BindMethod], so
// that x.M evaluates x once when it becomes BindMethod(Keep(&r, x).M, id, &r).
type Receiver struct{ closure unsafe.Pointer }

// TopLevel serves the initialisers of package variables, which run one at a time.
// A variable in their own package would change their order.
var TopLevel Receiver

// Keep starts a closure that captures x, and returns x.
func Keep[T any](r *Receiver, x T) T {
	r.closure = unsafe.Pointer(abi.NewClosure(x))
	return x
}

// KeepEmbedded is [Keep] for a receiver that the caller cannot name: the field
// of x at that path of indexes, or its address if the method wants a pointer.
func KeepEmbedded[T any](r *Receiver, x T, pointer bool, path ...int) T {
	field := reflect.Indirect(reflect.ValueOf(&x).Elem())
	if !field.IsValid() {
		return x // selecting the method panics
	}
	field, err := field.FieldByIndexErr(path)
	if err != nil {
		return x
	}
	receiver := reflect.NewAt(field.Type(), field.Addr().UnsafePointer())
	for receiver.Kind() == reflect.Pointer && (!pointer || receiver.Elem().Kind() == reflect.Pointer) {
		receiver = receiver.Elem()
		if !receiver.IsValid() {
			return x
		}
	}
	// This is [abi.NewClosure].
	closure := reflect.StructOf([]reflect.StructField{
		{Name: "Header", Type: reflect.TypeFor[abi.Header]()}, {Name: "Captures", Type: receiver.Type()}})
	typed := reflect.New(reflect.StructOf([]reflect.StructField{
		{Name: "Type", Type: reflect.TypeFor[reflect.Type]()}, {Name: "Closure", Type: closure}})).Elem()
	typed.Field(0).Set(reflect.ValueOf(closure))
	typed.Field(1).Field(1).Set(receiver)
	r.closure = typed.Field(1).Addr().UnsafePointer()
	return x
}

// BindMethod is [Bind] for a method value whose receiver r has kept.
func BindMethod[F any](f F, id uint64, r *Receiver) F {
	h := (*abi.Header)(r.closure)
	r.closure = nil
	return abi.Bind(h, f, id)
}
