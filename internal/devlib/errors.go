package devlib

import "reflect"

// errorTree yields errors in the order in which errors.Is and errors.As try them.
type errorTree struct{ pending []error }

// next returns the error after err, or nil.
func (t *errorTree) next(err error) (inner error) {
	switch wrapper := err.(type) {
	case interface{ Unwrap() error }:
		inner = wrapper.Unwrap()
	case interface{ Unwrap() []error }:
		joined := wrapper.Unwrap()
		for i := len(joined) - 1; i >= 0; i-- {
			t.pending = append(t.pending, joined[i])
		}
	}
	for last := len(t.pending) - 1; inner == nil && last >= 0; last-- {
		inner, t.pending = t.pending[last], t.pending[:last]
	}
	return inner
}

// find reports whether one matches. The first step is spelled out, since the linker may know its dynamic type.
func (t *errorTree) find(err error, matches func(error) bool) bool {
	if err == nil || matches(err) {
		return err != nil
	}
	for err = t.next(err); err != nil; err = t.next(err) {
		if matches(err) {
			return true
		}
	}
	return false
}

// ErrorIs is errors.Is.
func ErrorIs(err, target error) bool {
	if err == nil || target == nil {
		return err == target
	}
	return new(errorTree).find(err, func(err error) bool {
		if isComparable(target) && err == target {
			return true
		}
		custom, ok := err.(interface{ Is(error) bool })
		return ok && custom.Is(target)
	})
}

// isComparable reports whether == can take err's dynamic type. The front end supplies its code.
func isComparable(err error) bool { return reflect.TypeOf(err).Comparable() }

// Errors holds the functions of package errors for a target of type T.
type Errors[T any] struct{}

// As is errors.As.
func (*Errors[T]) As(err error, target *T) bool {
	return new(errorTree).find(err, func(err error) bool {
		if found, ok := err.(T); ok {
			*target = found
			return true
		}
		custom, ok := err.(interface{ As(any) bool })
		return ok && custom.As(target)
	})
}

type plainError struct{ text string }

func (e *plainError) Error() string { return e.text }

// NewError is errors.New.
func NewError(text string) error { return &plainError{text} }

// sentinel is equal to every other of the same variable.
type sentinel struct{ variable, text string }

func (e sentinel) Error() string { return e.text }

// Sentinel stands for the error in a library's unexported variable.
func Sentinel(variable, text string) error { return sentinel{variable, text} }

// Formatted begins each error that a kernel makes with fmt.Errorf. The front end
// adds the operands of the text, which is made only if Error is called.
type Formatted struct{ cause error }

func (e *Formatted) Unwrap() error { return e.cause }

// Error gets its code from the front end.
func (e *Formatted) Error() string { return "an error that a kernel formatted" }

type wrappingError struct {
	plainError
	cause error
}

func (e *wrappingError) Unwrap() error { return e.cause }

type joiningError struct {
	plainError
	causes []error
}

func (e *joiningError) Unwrap() []error { return e.causes }

// Errorf is fmt.Errorf, for a format that is not constant or wraps several errors.
func Errorf(format string, args []any) error {
	text, wrapped := sprintf(format, args)
	var causes []error
	for i, arg := range args {
		if cause, ok := arg.(error); ok && wrapped>>i&1 != 0 {
			causes = append(causes, cause)
		} else if wrapped>>i&1 != 0 {
			giveUp(OnlyErrorsWrap)
		}
	}
	switch {
	case wrapped&(wrapped-1) != 0:
		return &joiningError{plainError{text}, causes}
	case causes != nil:
		return &wrappingError{plainError{text}, causes[0]}
	}
	return &plainError{text}
}
