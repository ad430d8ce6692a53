package batch

import (
	"runtime"
	"unsafe"
)

// This file is what the statements that need a heap, maps or recovery call.

// Map returns a map that has a few of the keys.
func Map[K comparable, V any](e *Env, keys []K) map[K]V {
	m := map[K]V{}
	for k := 0; k < min(len(keys), 12); k += 2 {
		m[keys[k]] = Value[V](e)
	}
	return m
}

// Recovered is a hash of what recover returned.
func Recovered(value any) (h uint64) {
	switch value := value.(type) {
	case int:
		return uint64(value)
	case string:
		return uint64(len(value))
	case runtime.Error:
		for _, c := range []byte(value.Error()) {
			h = h*31 + uint64(c)
		}
	}
	return h
}

// Word reads 4 bytes that need not be aligned.
func Word(bytes []byte, at int) uint32 { return *(*uint32)(unsafe.Pointer(&bytes[at : at+4][0])) }
