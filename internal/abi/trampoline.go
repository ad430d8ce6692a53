//go:build amd64 || arm64

package abi

// trampolineAddress is set by the linker, so it is right before any init runs.
var trampolineAddress uintptr

// trampoline jumps from a bound closure to the inner one. It changes only the
// closure register and a scratch one, so it serves every signature.
//
//lint:ignore U1000 only assembly refers to it
func trampoline()
