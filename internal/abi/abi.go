// Package abi holds what a program built by the sickle command shares with the
// library at run time: bound func values, type words, and the embedded images.
package abi

import (
	"unsafe"

	"github.com/sickle/sickle/internal/ir"
)

// Program is a source of device code.
type Program interface {
	// Func returns the function with that ID, which the caller must not change.
	// It returns nil and no error if there is none.
	Func(id uint64) (*ir.Func, error)
	// Global returns the address of the package variable that an [ir.OpGlobal] names, or nil.
	Global(symbol string) unsafe.Pointer
}

// Instrumented is set in a program that was built with -race or -cover. Those
// tools see a kernel only where it runs as plain Go, so the default device is host.
var Instrumented bool

// These selectors are the linker's own. A dynamic type's code for one has its type word XOR that as its ID.
const (
	// RenderSelector gives the text of an interface's value. Its arguments are those of a devlib.Verb.
	RenderSelector = 0x52656e6465722076
	// CustomFormatSelector has code, which does nothing, only for a type that fmt prints by a method.
	CustomFormatSelector = 0x537472696e676572
)
