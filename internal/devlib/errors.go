package devlib

import "reflect"

// ErrorIs is errors.Is, for an error that is wrapped at most three times. The
// steps are spelled out so that the linker sees one dynamic type at each.
func ErrorIs(err, target error) bool {
	if err == nil || target == nil {
		return err == target
	}
	found, err := matchOrUnwrap(err, target)
	if err != nil {
		found, err = matchOrUnwrap(err, target)
	}
	if err != nil {
		found, err = matchOrUnwrap(err, target)
	}
	if err != nil {
		found, err = matchOrUnwrap(err, target)
	}
	if err != nil {
		panic("errors.Is in a kernel follows at most three wrappers")
	}
	return found
}

func matchOrUnwrap(err, target error) (found bool, inner error) {
	if isComparable(target) && err == target {
		return true, nil
	}
	if custom, ok := err.(interface{ Is(error) bool }); ok && custom.Is(target) {
		return true, nil
	}
	return false, unwrap(err)
}

// isComparable reports whether == can take err's dynamic type. The front end supplies its code.
func isComparable(err error) bool { return reflect.TypeOf(err).Comparable() }

// AsOrUnwrap is the step of errors.As for an error that is not of the target's type.
func AsOrUnwrap(err error, target any) (found bool, inner error) {
	if custom, ok := err.(interface{ As(any) bool }); ok && custom.As(target) {
		return true, nil
	}
	return false, unwrap(err)
}

func unwrap(err error) error {
	switch wrapper := err.(type) {
	case interface{ Unwrap() error }:
		return wrapper.Unwrap()
	case interface{ Unwrap() []error }:
		panic("errors.Is and errors.As in a kernel do not follow joined errors")
	}
	return nil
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
// adds the operands of the text, which only the host can format.
type Formatted struct{ cause error }

func (e *Formatted) Unwrap() error { return e.cause }

// Error is refused in a kernel.
func (e *Formatted) Error() string { return "an error that a kernel formatted" }
