// Package devlib is device code that is written in Go. The front end calls it
// for operations of the language that no IR op covers, and in place of library
// functions that need assembly, reflection or the host's tables, or would be slow on a device.
//
// Package build/frontend/stdlib says which function stands in for which.
package devlib
