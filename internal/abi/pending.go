package abi

import (
	"reflect"
	"unsafe"
)

// Embedded is the program that the sickle command put in this executable.
func Embedded() Program { panic("pending: build") }

// FuncID returns the function ID of a bound closure. ok is false for a func
// value that the command did not bind. closure is not nil.
func FuncID(closure unsafe.Pointer) (id uint64, ok bool) { panic("pending: build") }

// A type word stands for an interface's dynamic type in device code. It is 0
// for a nil interface. The bits above these are a hash of the type.
const (
	KindMask = 0x1f // the reflect.Kind
	Named    = 0x40 // not a predeclared or unnamed type
	Direct   = 0x80 // the data word is the value itself, not its address
)

// TypeWord is the type word of t. It is quick after the first call for a type.
func TypeWord(t reflect.Type) uint64 { panic("pending: frontend") }
