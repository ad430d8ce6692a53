//go:build !amd64 && !arm64

package cpu

import (
	"unsafe"

	"github.com/sickle/sickle/internal/target/simd"
)

// On other processors there is no device, and nothing calls these.

var ISAs []*simd.ISA

func supports(*simd.ISA) bool               { return false }
func call(entry, memory unsafe.Pointer)     {}
func callLong(entry, memory unsafe.Pointer) {}
func pause()                                {}
func brand() string                         { return "" }
