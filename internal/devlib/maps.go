package devlib

import "unsafe"

// Table is a map. It is a chained hash table whose entries keep their numbers, so a range survives any change.
// A nil table is an empty one. The host makes tables of this layout too: see [HostTable].
type Table[K comparable, V any] struct {
	entries []entry[K, V]
	buckets []int32 // a power of two of links
	count   int
	free    int32 // a link
	// byAddress is set if pointers in keys are hashed. The host cannot know where they will point on the device.
	byAddress bool
}

// A link is 1 + an entry's number, or 0 for none.
type entry[K comparable, V any] struct {
	key   K
	value V
	hash  uint32 // 0 if it is free
	next  int32  // a link
}

// HostTable is the table that has these entries, all in use, and buckets.
func HostTable(entries unsafe.Pointer, count int, buckets []int32) unsafe.Pointer {
	type words struct {
		entries     unsafe.Pointer
		length, cap int
	}
	t := &Table[int, int]{buckets: buckets, count: count}
	*(*words)(unsafe.Pointer(&t.entries)) = words{entries, count, count}
	return unsafe.Pointer(t)
}

// hashKey gets its code from the front end. It panics as Go does for a key that cannot be hashed.
func hashKey[K comparable](key K, byAddress bool) uint64 { return 0 }

// Mix adds a word to a hash.
func Mix(hash, word uint64) uint64 {
	hash = (hash ^ word) * 0x9e3779b97f4a7c15
	return hash ^ hash>>32
}

// MixString adds a string to a hash.
func MixString(hash uint64, s string) uint64 {
	sum := uint32(0x811c9dc5)
	for i := range len(s) {
		sum = (sum ^ uint32(s[i])) * 0x01000193
	}
	return Mix(hash, uint64(sum)|uint64(len(s))<<32)
}

// EntryHash is what an entry keeps of a key's hash. Its low bits pick the bucket.
func EntryHash(hash uint64) uint32 { return uint32(hash*0xd6e8feb86659fd93>>32) | 1<<31 }

// New is make.
func (*Table[K, V]) New() *Table[K, V] { return &Table[K, V]{byAddress: true} }

func (t *Table[K, V]) Len() int {
	if t == nil {
		return 0
	}
	return t.count
}

// search returns the key's hash, its entry's link, and that of the entry before in the chain.
func (t *Table[K, V]) search(key K) (hash uint32, link, before int32) {
	hash = EntryHash(hashKey(key, t != nil && t.byAddress))
	if t == nil || len(t.buckets) == 0 {
		return hash, 0, 0
	}
	for link = *t.bucket(hash); link != 0; {
		e := &t.entries[link-1]
		if e.hash == hash && e.key == key {
			break
		}
		before, link = link, e.next
	}
	return hash, link, before
}

func (t *Table[K, V]) bucket(hash uint32) *int32 { return &t.buckets[int(hash)&(len(t.buckets)-1)] }

// Find returns the address of a key's value.
func (t *Table[K, V]) Find(key K) (*V, bool) {
	_, link, _ := t.search(key)
	if link == 0 {
		return nil, false
	}
	return &t.entries[link-1].value, true
}

// Insert returns the address at which to store a key's value.
func (t *Table[K, V]) Insert(key K) *V {
	hash, link, _ := t.search(key)
	isNew := link == 0
	if isNew {
		if t.free == 0 {
			t.grow()
		}
		link = t.free
		e, bucket := &t.entries[link-1], t.bucket(hash)
		t.free, e.hash, e.next, *bucket = e.next, hash, *bucket, link
		t.count++
	}
	e := &t.entries[link-1]
	if isNew || mayHoldFloats[K]() { // an equal key may differ, as 0 and -0 do. Any other's memory can be reused
		e.key = key
	}
	return &e.value
}

// mayHoldFloats gets its code from the front end.
func mayHoldFloats[K comparable]() bool { return true }

// grow doubles a full table.
func (t *Table[K, V]) grow() {
	const least = 4
	old := t.entries
	n := max(least, 2*len(old))
	t.entries, t.buckets = make([]entry[K, V], n), make([]int32, n)
	for i := n - 1; i >= 0; i-- {
		e, list := &t.entries[i], &t.free
		if i < len(old) {
			*e, list = old[i], t.bucket(old[i].hash)
		}
		e.next, *list = *list, int32(i+1)
	}
}

func (t *Table[K, V]) Delete(key K) {
	hash, link, before := t.search(key)
	if link == 0 {
		return
	}
	e := &t.entries[link-1]
	if before == 0 {
		*t.bucket(hash) = e.next
	} else {
		t.entries[before-1].next = e.next
	}
	e.hash, e.next, t.free = 0, t.free, link
	t.count--
}

func (t *Table[K, V]) Clear() {
	if t == nil {
		return
	}
	clear(t.buckets)
	t.count, t.free = 0, 0
	for i := len(t.entries) - 1; i >= 0; i-- {
		t.entries[i].hash, t.entries[i].next, t.free = 0, t.free, int32(i+1)
	}
}

// Next is a step of a range, which starts from 0. It returns an entry and where to go on from, or 0 at the end.
func (t *Table[K, V]) Next(from int) (key *K, value *V, next int) {
	for i := from; t != nil && i < len(t.entries); i++ {
		if e := &t.entries[i]; e.hash != 0 {
			return &e.key, &e.value, i + 1
		}
	}
	return nil, nil, 0
}

// Clone is maps.Clone.
func (t *Table[K, V]) Clone() *Table[K, V] {
	if t == nil {
		return nil
	}
	clone := t.New()
	for i := range t.entries {
		if e := &t.entries[i]; e.hash != 0 {
			*clone.Insert(e.key) = e.value
		}
	}
	return clone
}
