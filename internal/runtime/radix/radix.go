// Package radix sorts by address. A launch that reaches a slice of slices sorts
// one entry for each, which a comparison sort would make most of its cost.
package radix

import (
	"cmp"
	"math/bits"
	"slices"
)

// Pair is a value and the key that it is sorted by.
type Pair struct{ Key, Value uint64 }

// List is pairs, and the room to sort them. It keeps both when it is reset.
type List struct {
	Pairs []Pair
	spare []Pair
}

// Reset empties the list, and makes room for n pairs.
func (l *List) Reset(n int) { l.Pairs = slices.Grow(l.Pairs[:0], n) }

// Add appends a pair.
func (l *List) Add(key, value uint64) { l.Pairs = append(l.Pairs, Pair{key, value}) }

const (
	digitBits = 11
	digitMask = 1<<digitBits - 1
	// fewPairs is how many are sorted sooner than a digit's counts are summed.
	fewPairs = 256
)

// Sort sorts the pairs by key.
func (l *List) Sort() {
	var varying uint64
	sorted := true
	for i := 1; i < len(l.Pairs); i++ {
		before, key := l.Pairs[i-1].Key, l.Pairs[i].Key
		varying, sorted = varying|(before^key), sorted && before <= key
	}
	switch {
	case sorted:
	case len(l.Pairs) <= fewPairs:
		slices.SortFunc(l.Pairs, func(a, b Pair) int { return cmp.Compare(a.Key, b.Key) })
	default:
		for varying != 0 {
			shift := bits.TrailingZeros64(varying)
			l.sortByDigit(shift)
			varying &^= digitMask << shift
		}
	}
}

func (l *List) sortByDigit(shift int) {
	var next [digitMask + 1]int
	for _, p := range l.Pairs {
		next[p.Key>>shift&digitMask]++
	}
	place := 0
	for digit, count := range &next {
		next[digit], place = place, place+count
	}
	to := slices.Grow(l.spare[:0], len(l.Pairs))[:len(l.Pairs)]
	for _, p := range l.Pairs {
		digit := p.Key >> shift & digitMask
		to[next[digit]] = p
		next[digit]++
	}
	l.Pairs, l.spare = to, l.Pairs
}
