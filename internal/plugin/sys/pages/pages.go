// Package pages gets memory from the operating system, outside Go's heap.
package pages

import (
	"errors"
	"unsafe"
)

// Alloc returns zeroed memory that starts on a page. bytes is positive.
func Alloc(bytes int64) (unsafe.Pointer, error) { return alloc(bytes, true) }

// Reserve returns addresses that nothing else will use, and that fault when touched.
func Reserve(bytes int64) (unsafe.Pointer, error) { return alloc(bytes, false) }

// Executable returns a copy of code that can be run and not written. On Arm,
// a thread must still pass an instruction barrier before it first runs the code.
func Executable(code []byte) (unsafe.Pointer, error) {
	if err := mayExecute(); err != nil {
		return nil, err
	}
	p, err := Alloc(int64(len(code)))
	if err != nil {
		return nil, err
	}
	copy(unsafe.Slice((*byte)(p), len(code)), code)
	if err := makeExecutable(p, len(code)); err != nil {
		return nil, errors.Join(err, Free(p, int64(len(code))))
	}
	return p, nil
}
