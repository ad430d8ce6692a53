//go:build !amd64

package cpu

import "unsafe"

// On other processors there is no device, and nothing calls these.

const canCall = false

func call(entry, memory unsafe.Pointer)     {}
func callLong(entry, memory unsafe.Pointer) {}
func pause()                                {}
func brand() string                         { return "" }
