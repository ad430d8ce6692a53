package runtime

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func randomExtent(r *rand.Rand, limit, longest int) extent {
	lo := 1 + r.IntN(limit-1)
	return extent{uintptr(lo), uintptr(min(limit, lo+1+r.IntN(longest)))}
}

func TestSetAgreesWithBitmap(t *testing.T) {
	const size = 100
	r := rand.New(rand.NewPCG(1, 1))
	var s set
	var in [size]bool
	for range 5000 {
		e, add := randomExtent(r, size, 12), r.IntN(2) == 0
		if add {
			s.add(e)
		} else {
			s.remove(e)
		}
		for a := e.lo; a < e.hi; a++ {
			in[a] = add
		}

		e = randomExtent(r, size, 20)
		want, within, missing := in[e.lo:e.hi], set(s.within(e)), set(s.missing(e))
		if s.contains(e) == slices.Contains(want, false) || s.overlaps(e) != slices.Contains(want, true) {
			t.Fatalf("%v: contains %v is %v, and overlaps is %v", s, e, s.contains(e), s.overlaps(e))
		}
		for a := range uintptr(size) {
			one := extent{a, a + 1}
			if within.contains(one) != (e.contains(one) && in[a]) || missing.contains(one) != (e.contains(one) && !in[a]) {
				t.Fatalf("%v: of %v it has %v and lacks %v", s, e, within, missing)
			}
		}
	}
}

func TestRegistryAgreesWithList(t *testing.T) {
	const size = 20000 // addresses that no real memory has
	r := rand.New(rand.NewPCG(2, 2))
	var all []*entry
	mu.Lock()
	defer mu.Unlock()
	defer func() { register(nil, all) }()
	for range 100 {
		var add, remove []*entry
		all = slices.DeleteFunc(all, func(e *entry) bool {
			gone := r.IntN(40) == 0
			if gone {
				remove = append(remove, e)
			}
			return gone
		})
		for range r.IntN(100) {
			e := &entry{extent: randomExtent(r, size, 20), block: new(block)}
			if !slices.ContainsFunc(all, func(old *entry) bool { return old.overlaps(e.extent) }) {
				all, add = append(all, e), append(add, e)
			}
		}
		register(add, remove)
		c, extents := cursor{index: registry.Load()}, make([]extent, 20)
		for i := range extents {
			extents[i] = randomExtent(r, size, 100)
		}
		slices.SortFunc(extents, func(a, b extent) int { return int(a.lo) - int(b.lo) })
		for _, e := range extents {
			want := slices.DeleteFunc(slices.Clone(all), func(old *entry) bool { return !old.overlaps(e) })
			slices.SortFunc(want, func(a, b *entry) int { return int(a.lo) - int(b.lo) })
			if got := slices.Collect((&cursor{index: registry.Load()}).overlapping(e)); !slices.Equal(got, want) {
				t.Fatalf("in %v: got %v, want %v", e, got, want)
			}
			if got := c.first(e); got != append(want, nil)[0] {
				t.Fatalf("in %v: the cursor found %v, want the first of %v", e, got, want)
			}
		}
	}
}
