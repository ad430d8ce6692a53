// Package pages gets memory from the operating system, outside Go's heap.
package pages

import "unsafe"

// Alloc returns zeroed memory that starts on a page. bytes is positive.
func Alloc(bytes int64) (unsafe.Pointer, error) { return alloc(bytes, true) }

// Reserve returns addresses that nothing else will use, and that fault when touched.
func Reserve(bytes int64) (unsafe.Pointer, error) { return alloc(bytes, false) }
