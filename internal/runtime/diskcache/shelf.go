package diskcache

import "math/rand/v2"

// Shelf is the entries under one key, from which a reader picks the one that suits it.
type Shelf struct {
	cache Cache
	key   Key
	slots byte
	free  byte // the slot for a new entry
}

// Shelf returns one with room for so many entries.
func (c Cache) Shelf(key Key, slots byte) *Shelf { return &Shelf{cache: c, key: key, slots: slots} }

func (s *Shelf) slot(i byte) Key { return KeyOf(s.key[:], []byte{i}) }

// Entries yields the entries up to the first gap.
func (s *Shelf) Entries(yield func(data []byte) bool) {
	for s.free = 0; s.free < s.slots; s.free++ {
		if data, ok := s.cache.Get(s.slot(s.free)); !ok || !yield(data) {
			return
		}
	}
	s.free = rand.N(s.slots)
}

// Add stores an entry in the gap that Entries has found, or else in place of any other.
func (s *Shelf) Add(data []byte) { s.cache.Put(s.slot(s.free), data) }
