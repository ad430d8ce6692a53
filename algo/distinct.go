package algo

import (
	"errors"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/sickle/sickle"
)

// Distinct numbers the distinct keys in the order of their first appearance. ids[i] is
// the number of keys[i], and first[g] is the least index whose number is g. Keys are
// compared with ==, so each NaN gets a number of its own. They may hold strings, but
// no other pointers and no interfaces.
//
// It uses a hash table, which it sizes itself. The hash has a new seed
// in each call, so no choice of keys makes it slow.
func Distinct[K comparable](q *sickle.Queue, ids []int, keys []K, opts ...sickle.LaunchOption) (first []int, err error) {
	c := begin("Distinct", q, opts)
	checkLengths(c, "ids", ids, "keys", keys)
	if overlap(ids, keys) {
		c.refuse("ids and keys overlap")
	}
	if t := reflect.TypeFor[K](); !isHashable(t) {
		c.refuse("the key type %v holds a pointer or an interface: %w", t, errors.ErrUnsupported)
	}
	writes(c, ids)
	c.await()
	switch {
	case c.err != nil || len(keys) == 0:
	case reflect.TypeFor[K]().Kind() == reflect.String:
		first = distinctText(c, ids, unsafe.Slice((*string)(unsafe.Pointer(&keys[0])), len(keys)))
	default:
		first = distinctKeys(c, ids, resident(c, keys))
	}
	if err := c.end(); err != nil {
		return nil, err
	}
	return first, nil
}

func isHashable(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return isHashable(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if f.Name != "_" && !isHashable(f.Type) {
				return false
			}
		}
		return true
	}
	return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String
}

// A keySet is the keys of a call, as its table sees them.
type keySet struct {
	// hash returns key i's hash, and its digest if it has one.
	hash func(i int) (uint64, digest)
	same func(i, j int) bool
	// digested says that a table of digests would pay.
	digested bool
}

func distinctKeys[K comparable](c *call, ids []int, keys []K) []int {
	h := newHasher()
	return distinct(c, ids, keySet{
		hash: func(i int) (uint64, digest) { return hashOf(h, i, keys[i]), digest{} },
		same: func(i, j int) bool { return keys[i] == keys[j] },
	})
}

func distinctText(c *call, ids []int, keys []string) []int {
	h := newHasher()
	return distinct(c, ids, keySet{
		hash:     func(i int) (uint64, digest) { return h.text(keys[i]) },
		same:     func(i, j int) bool { return sameText(keys[i], keys[j]) },
		digested: c.lanes && len(keys) > firstRound,
	})
}

func distinct(c *call, ids []int, keys keySet) []int {
	// A narrow table stays in cache for longer. Its slots must leave a few bits for a tag.
	if len(ids) < 1<<28 {
		return distinctIn[uint32](c, ids, keys)
	}
	return distinctIn[uint64](c, ids, keys)
}

// These are variables for tests.
var (
	firstTable = 1 << 19 // the most slots in the table that is tried before the keys have been counted
	firstRound = 1 << 15 // see [table.insertAll]
)

func distinctIn[Slot uint32 | uint64](c *call, ids []int, keys keySet) (first []int) {
	n := len(ids)
	places := staged(c, ids, nil)
	t := newTable[Slot](c, n, min(4*n, firstTable), shortProbe)
	if keys.digested {
		t.digests = zeroed[digest](c, len(t.slots))
	}
	for {
		fits, estimate := t.insertAll(c, places, keys)
		if fits || c.err != nil {
			break
		}
		t = newTable[Slot](c, n, 2*max(min(estimate, n), len(t.slots)), longProbe)
	}
	first = t.number(c, n)
	c.each(n, func(i int) { places[i] = int(t.slots[places[i]]) })
	deliver(c, ids, places)
	return first
}

// A table is open addressing with linear probing. A slot holds 0, or 1 more than the least index
// of its key, under a tag from the key's hash, which spares most comparisons with other keys.
type table[Slot uint32 | uint64] struct {
	slots     []Slot // a power of two of them
	indexMask Slot
	// longestProbe is where an item gives up, and the table counts as full.
	longestProbe int
	// digests, unless it is empty, has that of each slot's key. Comparing with the key itself
	// costs a CPU two more misses of its cache, one after the other.
	digests []digest
}

const (
	shortProbe = 48   // which a table passes when it is about half full
	longProbe  = 1024 // when it is far fuller than was estimated

	absent = -1 // in place of a slot
)

func newTable[Slot uint32 | uint64](c *call, n, leastSlots, longestProbe int) table[Slot] {
	slots := zeroed[Slot](c, 1<<bits.Len(uint(leastSlots-1)))
	return table[Slot]{slots: slots, indexMask: 1<<bits.Len(uint(n)) - 1, longestProbe: longestProbe}
}

// insertAll finds the slot of each key. If they do not fit, it estimates how many are distinct.
func (t table[Slot]) insertAll(c *call, places []int, keys keySet) (fits bool, estimate int) {
	report := zeroed[uint32](c, sketchRegisters+1)
	if c.err != nil {
		return false, 0
	}
	hashes, isFull := sketch(report[:sketchRegisters]), report[sketchRegisters:]
	for start, end := 0, 0; start < len(places); start = end {
		// Inserting is slow on a CPU, which does it one key at a time and waits for each miss of its cache.
		// So its lanes first look a round's keys up among those of the rounds before.
		end = len(places)
		if c.lanes {
			end = min(end, max(2*start, firstRound))
		}
		round := places[start:end]
		if start > 0 {
			c.each(len(round), func(k int) { round[k] = t.find(start+k, keys) })
		}
		c.each(len(round), func(k int) {
			if start > 0 && round[k] != absent {
				return
			}
			hash, d := keys.hash(start + k)
			hashes.add(hash)
			if sickle.AtomicLoad(&isFull[0]) != 0 {
				return
			}
			if round[k] = t.insert(start+k, hash, d, keys); round[k] == absent {
				sickle.AtomicStore(&isFull[0], 1)
			}
		})
	}
	onHost := make([]uint32, len(report))
	copyTo(c, onHost, report)
	return onHost[sketchRegisters] == 0, sketch(onHost[:sketchRegisters]).estimate()
}

// entry is what a slot holds for the key at an index.
func (t table[Slot]) entry(i int, hash uint64) Slot {
	return Slot(hash>>(64-8*sizeOf[Slot]()))&^t.indexMask | Slot(i+1)
}

func (t table[Slot]) index(entry Slot) int { return int(entry&t.indexMask) - 1 }

func (t table[Slot]) place(hash uint64, probe int) int {
	return (int(hash) + probe) & (len(t.slots) - 1)
}

// find returns the slot of key i. Nothing may be inserted meanwhile.
func (t table[Slot]) find(i int, keys keySet) int {
	hash, d := keys.hash(i)
	if len(t.digests) > 0 && d.exists() {
		for probe := range t.longestProbe {
			place := t.place(hash, probe)
			if held := t.digests[place]; held == d {
				return place
			} else if !held.exists() && t.slots[place] == 0 {
				break
			}
		}
		return absent
	}
	for probe := range t.longestProbe {
		place := t.place(hash, probe)
		held := t.slots[place]
		if held == 0 {
			break
		}
		if held^t.entry(i, hash) <= t.indexMask && keys.same(t.index(held), i) {
			return place
		}
	}
	return absent
}

// insert returns the slot of key i, which it takes if the key is new.
func (t table[Slot]) insert(i int, hash uint64, d digest, keys keySet) int {
	own := t.entry(i, hash)
	for probe := range t.longestProbe {
		place := t.place(hash, probe)
		slot := &t.slots[place]
		held := sickle.AtomicLoad(slot)
		if held == 0 {
			if sickle.AtomicCompareAndSwap(slot, 0, own) {
				if len(t.digests) > 0 {
					t.digests[place] = d
				}
				return place
			}
			held = sickle.AtomicLoad(slot)
		}
		if held^own <= t.indexMask && keys.same(t.index(held), i) {
			if own < held {
				sickle.AtomicMin(slot, own)
			}
			return place
		}
	}
	return absent
}

// number replaces each slot's index with that index's rank among all, and lists the indexes in order.
// The ranks come from a bitmap of the n indexes, so nothing is sorted.
func (t table[Slot]) number(c *call, n int) []int {
	const width = 32
	bitmap, through := zeroed[uint32](c, ceilDiv(n, width)), scratch[int](c, ceilDiv(n, width))
	c.each(len(t.slots), func(at int) {
		if held := t.slots[at]; held != 0 {
			i := uint(t.index(held))
			sickle.AtomicAdd(&bitmap[i/width], 1<<(i%width))
		}
	})
	c.each(len(bitmap), func(w int) { through[w] = bits.OnesCount32(bitmap[w]) })
	scan(c, through, through, inclusive[int], add[int])
	first := make([]int, fetch(c, through, len(through)-1))
	listed := staged(c, first, nil)
	c.each(len(t.slots), func(at int) {
		if held := t.slots[at]; held != 0 {
			i := uint(t.index(held))
			rank := through[i/width] - bits.OnesCount32(bitmap[i/width]>>(i%width))
			t.slots[at], listed[rank] = Slot(rank), int(i)
		}
	})
	deliver(c, first, listed)
	return first
}
