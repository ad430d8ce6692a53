package bounds

import "math/bits"

// Set is a set of claims, by their numbers.
type Set []uint64

func (s Set) Has(i int) bool { return i/64 < len(s) && s[i/64]>>(i%64)&1 != 0 }

// Within reports whether t, which is as long, has all that s has.
func (s Set) Within(t Set) bool {
	for i, word := range s {
		if word&^t[i] != 0 {
			return false
		}
	}
	return true
}

// Keep drops what t, which is as long, lacks.
func (s Set) Keep(t Set) {
	for i := range s {
		s[i] &= t[i]
	}
}

func (s Set) Len() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}
