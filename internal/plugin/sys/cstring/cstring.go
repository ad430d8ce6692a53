// Package cstring reads C's strings. It stands apart from dynlib so that a
// program which loads no driver can use it and stay static.
package cstring

import "unsafe"

// Text copies the text before the first NUL at p, which may be nil.
func Text(p *byte) string {
	n := 0
	for p != nil && *(*byte)(unsafe.Add(unsafe.Pointer(p), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(p, n))
}
