package abi

import (
	"reflect"
)

// A type word stands for an interface's dynamic type in device code. It is 0
// for a nil interface. The bits above these are a hash of the type.
const (
	KindMask = 0x1f // the reflect.Kind
	Named    = 0x40 // not a predeclared or unnamed type
	Direct   = 0x80 // the data word is the value itself, not its address
)

// TypeWord is the type word of t. It is quick after the first call for a type.
func TypeWord(t reflect.Type) uint64 { panic("pending: frontend") }
