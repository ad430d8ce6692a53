// Package devlib is device code that is written in Go. The front end calls it
// for operations of the language that no IR op covers, and in place of library
// functions that need assembly, reflection or the host's tables, or would be slow on a device.
//
// A function with the name of one in package math replaces it in kernels.
package devlib
