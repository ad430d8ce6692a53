package radix

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortAgreesWithSlices(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var l List
	for _, n := range []int{0, 1, 5, fewPairs, fewPairs + 1, 3000, 700} {
		for _, mask := range []uint64{0, 0xff0, 1<<63 | 1<<40 | 1, 1<<64 - 1} {
			keys := make([]uint64, n)
			l.Reset(n)
			for i := range keys {
				keys[i] = r.Uint64()&mask | 1<<50
				l.Add(keys[i], uint64(i))
			}
			l.Sort()
			seen := map[uint64]bool{}
			for i, want := range slices.Sorted(slices.Values(keys)) {
				p := l.Pairs[i]
				if p.Key != want || keys[p.Value] != want || seen[p.Value] {
					t.Fatalf("%d keys under %#x: pair %d is %#x, want the key %#x", n, mask, i, p, want)
				}
				seen[p.Value] = true
			}
		}
	}
}
