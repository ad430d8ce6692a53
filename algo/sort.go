package algo

import (
	"math"

	"github.com/sickle/sickle"
)

// Sort sorts s as [cmp.Compare] orders it: NaNs come first, and -0 equals 0.
func Sort[T Number](q *sickle.Queue, s []T, opts ...sickle.LaunchOption) error {
	c := begin("Sort", q, opts)
	writes(c, s)
	radixSort(c, pairs[T, struct{}]{keys: s}, sizeOf[T]())
	return c.end()
}

// SortByKey sorts keys as [Sort] does, and moves each value with its key. Equal
// keys keep their order. keys and values must not overlap.
func SortByKey[K Number, V any](q *sickle.Queue, keys []K, values []V, opts ...sickle.LaunchOption) error {
	c := begin("SortByKey", q, opts)
	checkLengths(c, "keys", keys, "values", values)
	if overlap(keys, values) {
		c.refuse("keys and values overlap")
	}
	writes(c, keys)
	writes(c, values)
	if hasPointers[V]() || sizeOf[V]() > widestValue {
		// The keys stay as they are until the values have found room, or an error would part the pairs.
		sorted, order := scratchCopy(c, keys), ascending(c, len(keys))
		radixSort(c, pairs[K, int]{sorted, order}, sizeOf[K]())
		gather(c, values, values, order)
		copyTo(c, keys, sorted)
	} else {
		radixSort(c, pairs[K, V]{keys, values}, sizeOf[K]())
	}
	return c.end()
}

// widestValue is the largest value, in bytes, that moves in every pass of a
// sort. For a larger one, its index does.
const widestValue = 8

// ascending returns 0 to n-1, in scratch memory.
func ascending(c *call, n int) []int {
	s := scratch[int](c, n)
	c.each(n, func(i int) { s[i] = i })
	return s
}

// pairs are what a radix sort moves. If V has no size, values is not used.
type pairs[K Number, V any] struct {
	keys   []K
	values []V
}

func carries[V any]() bool { return sizeOf[V]() > 0 }

func isFloat[K Number]() bool   { return K(1)/2 != 0 }
func isSigned[K Number]() bool  { return K(0)-1 < 0 }
func signBit[K Number]() uint64 { return 1 << (8*sizeOf[K]() - 1) }

func largest[K Number]() K {
	switch {
	case isFloat[K]():
		return K(math.Inf(1))
	case isSigned[K]():
		return K(signBit[K]() - 1)
	}
	return K(2*signBit[K]() - 1)
}

// ordinal maps a number to an unsigned one of the same width, such that they
// compare alike. All NaNs map to 0, and [largest] to all ones.
func ordinal[K Number](k K) uint64 {
	sign := signBit[K]()
	switch {
	case !isSigned[K]():
		return uint64(k)
	case !isFloat[K]():
		return (uint64(k) ^ sign) & (2*sign - 1)
	}
	if sizeOf[K]() == 4 {
		return uint64(floatOrdinal(math.Float32bits(float32(k)), 1<<31, 0xff<<23))
	}
	return floatOrdinal(math.Float64bits(float64(k)), 1<<63, 0x7ff<<52)
}

// floatOrdinal works on the bits, so that FastMath's flushing of subnormals cannot change the order.
func floatOrdinal[Word uint32 | uint64](word, sign, infinity Word) Word {
	switch magnitude := word &^ sign; {
	case magnitude > infinity:
		return 0
	case word == infinity:
		return 2*sign - 1
	case word >= sign:
		return sign - magnitude
	default:
		return sign + magnitude
	}
}

// A pass sorts by one byte of the keys' ordinals.
const radix = 256

func digit[K Number](k K, pass int) int {
	if sizeOf[K]() <= 4 {
		return int(uint32(ordinal(k)) >> (8 * pass & 31) % radix)
	}
	return int(ordinal(k) >> (8 * pass & 63) % radix)
}

// radixSort sorts by that many low bytes of the keys' ordinals, and is stable.
func radixSort[K Number, V any](c *call, user pairs[K, V], passes int) {
	n := len(user.keys)
	if c.err != nil || n < 2 {
		return
	}
	from, to := pairs[K, V]{keys: resident(c, user.keys)}, pairs[K, V]{keys: scratch[K](c, n)}
	if carries[V]() {
		from.values, to.values = resident(c, user.values), scratch[V](c, n)
		// If only one of the two were sorted where it is, an error between passes would part the pairs.
		if keysStay, valuesStay := isResident(c, user.keys), isResident(c, user.values); keysStay && !valuesStay {
			from.keys = scratchCopy(c, user.keys)
		} else if valuesStay && !keysStay {
			from.values = scratchCopy(c, user.values)
		}
	}
	var sortPass func(to, from pairs[K, V], pass int)
	if c.chained {
		sortPass = onesweep[K, V](c, from.keys, passes)
	} else {
		sortPass = chunkedPass[K, V](c, n)
	}
	varying := varyingBits(c, from.keys)
	for pass := 0; pass < passes && c.err == nil; pass++ {
		if varying>>(8*pass)%radix != 0 {
			sortPass(to, from, pass)
			from, to = to, from
		}
	}
	deliver(c, user.keys, from.keys)
	if carries[V]() {
		deliver(c, user.values, from.values)
	}
}

// varyingBits has at least the bits in which the keys' ordinals differ. Few do in
// a typical []int. It looks only where the host need not wait for the answer.
func varyingBits[K Number](c *call, keys []K) uint64 {
	if !c.inPlace || sizeOf[K]() < 4 {
		return math.MaxUint64
	}
	result := scratch[uint64](c, 1)
	differences := func(i int) uint64 { return ordinal(keys[i]) ^ ordinal(keys[0]) }
	either := func(a, b uint64) uint64 { return a | b }
	finishChunks(c, result, foldChunks(c, c.chunks(len(keys)), differences, either), 0, either)
	return fetch(c, result, 0)
}

// chunkedPass returns a pass that counts each chunk's digits, scans the counts
// into places, and moves each chunk's elements there.
func chunkedPass[K Number, V any](c *call, n int) func(to, from pairs[K, V], pass int) {
	chunks := split{n, 4 * radix}
	if c.cpu {
		const items = 128
		chunks.length = max(ceilDiv(n, items), 16*radix) | 16
	}
	parts := chunks.parts()
	places := scratch[int](c, radix*parts)
	return func(to, from pairs[K, V], pass int) {
		c.each(parts, func(chunk int) {
			var counts [radix]int
			lo, hi := chunks.bounds(chunk)
			for _, key := range from.keys[lo:hi] {
				counts[digit(key, pass)]++
			}
			for d := range radix {
				places[d*parts+chunk] = counts[d]
			}
		})
		scan(c, places, places, exclusive(0), add[int])
		c.each(parts, func(chunk int) {
			var next [radix]int
			for d := range radix {
				next[d] = places[d*parts+chunk]
			}
			for i, end := chunks.bounds(chunk); i < end; i++ {
				key := from.keys[i]
				place := &next[digit(key, pass)]
				to.keys[*place] = key
				if carries[V]() {
					to.values[*place] = from.values[i]
				}
				*place++
			}
		})
	}
}
