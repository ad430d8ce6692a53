package devlib

import (
	"math/bits"

	"github.com/sickle/sickle/internal/devlib/intrinsic"
)

// These are the steps of intrinsic.Hash.

// HashWord mixes x into state by a folded multiplication.
func HashWord(state, multiplier, x uint64) uint64 {
	high, low := bits.Mul64(state^x, multiplier)
	return high ^ low
}

// HashFloat32 takes a float's bits, so that FastMath cannot change it.
func HashFloat32(state, multiplier, salt uint64, x uint32) uint64 {
	return hashFloat(state, multiplier, salt, uint64(x)<<32, 0xff<<55)
}

// HashFloat64 is as [HashFloat32].
func HashFloat64(state, multiplier, salt, x uint64) uint64 {
	return hashFloat(state, multiplier, salt, x, 0x7ff<<52)
}

func hashFloat(state, multiplier, salt, x, infinity uint64) uint64 {
	if magnitude := x &^ (1 << 63); magnitude == 0 {
		x = 0
	} else if magnitude > infinity {
		x = salt
	}
	return HashWord(state, multiplier, x)
}

// HashString mixes in a string's length, and then its bytes eight at a time.
func HashString(state, multiplier uint64, s string) uint64 {
	state = HashWord(state, multiplier, uint64(len(s)))
	for start := 0; start < len(s); start += 8 {
		state = HashWord(state, multiplier, WordAt(s, start))
	}
	return state
}

// WordAt is the 8 bytes from s[start], with zeros past the end. s is not empty, and is as for
// [intrinsic.WordAround]. It takes no branch that depends on the length, which a CPU would often mispredict.
func WordAt(s string, start int) uint64 {
	low, place := intrinsic.WordAround(s, min(start, len(s)-1))
	high, _ := intrinsic.WordAround(s, min(start+7, len(s)-1))
	shift, bytes := uint(8*place)&63, uint(min(max(len(s)-start, 0), 8))
	return (low>>shift | high<<1<<(63-shift)) & (1<<(4*bytes&63)<<(4*bytes&63) - 1)
}
