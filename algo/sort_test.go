package algo

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/runtime/opaque"
	"github.com/sickle/sickle/internal/test/conformance"
)

func permuted[T any](s []T, order []int) []T {
	return conformance.Table(len(order), func(i int) T { return s[order[i]] })
}

func checkOrdinals[K Number](t *testing.T, element func(r *rand.Rand) K) {
	keys := append(random(200, element), largest[K]())
	conformance.Equal(t, ordinal(largest[K]()), 1<<(8*sizeOf[K]())-1)
	for _, a := range keys {
		for _, b := range keys {
			if cmp.Compare(ordinal(a), ordinal(b)) != cmp.Compare(a, b) || ordinal(a)>>(8*sizeOf[K]()) != 0 {
				t.Fatalf("%T %v and %v have the ordinals %#x and %#x", a, a, b, ordinal(a), ordinal(b))
			}
		}
	}
}

func randomInteger[K Number](r *rand.Rand) K { return K(r.Int64() - r.Int64()>>r.IntN(2)) }

func TestOrdinalsCompareAsKeysDo(t *testing.T) {
	checkOrdinals(t, awkwardFloat)
	checkOrdinals(t, awkwardFloat32)
	checkOrdinals(t, randomInteger[int8])
	checkOrdinals(t, randomInteger[int16])
	checkOrdinals(t, randomInteger[int32])
	checkOrdinals(t, randomInteger[int])
	checkOrdinals(t, randomInteger[uint8])
	checkOrdinals(t, randomInteger[uint32])
	checkOrdinals(t, randomInteger[uintptr])
}

func checkSort[K Number](t *testing.T, q *sickle.Queue, keys []K) {
	t.Helper()
	want := slices.Sorted(slices.Values(keys))
	conformance.Must(t, Sort(q, keys))
	same(t, keys, want)
}

func TestSort(t *testing.T) {
	eachShape(t, func(t *testing.T, q *sickle.Queue) {
		tile := groupSize * pairsPerItem[int8, struct{}]()
		for _, n := range sizes(2 * tile) {
			checkSort(t, q, random(n, randomInteger[int8]))
		}
		for _, n := range append(sizes(), tile+100) {
			checkSort(t, q, random(n, randomInteger[uint32]))
		}
		checkSort(t, q, random(300, func(r *rand.Rand) uint32 { return r.Uint32()&0x0100_f000 | 0x55 })) // some passes are spared
		checkSort(t, q, slices.Repeat([]uint32{math.MaxUint32}, tile+1))
	})
}

func checkSortByKey[K Number, V comparable](t *testing.T, q *sickle.Queue, keys []K, values []V) {
	t.Helper()
	order := stableOrder(keys, cmp.Compare)
	bitsOf := func(keys []K) []uint64 {
		return conformance.Table(len(keys), func(i int) uint64 { return math.Float64bits(float64(keys[i])) })
	}
	wantKeys, wantValues := permuted(keys, order), permuted(values, order)
	conformance.Must(t, SortByKey(q, keys, values))
	same(t, bitsOf(keys), bitsOf(wantKeys))
	same(t, values, wantValues)
}

func TestSortByKeyIsStable(t *testing.T) {
	eachShape(t, func(t *testing.T, q *sickle.Queue) {
		for _, n := range sizes(groupSize * pairsPerItem[float32, int32]()) {
			checkSortByKey(t, q, random(n, awkwardFloat32), random(n, randomInteger[int32]))
		}
		keys := random(groupSize*pairsPerItem[int, int]()+9, func(r *rand.Rand) int { return (r.IntN(64) - 32) << (8 * r.IntN(8)) })
		checkSortByKey(t, q, slices.Clone(keys), random(len(keys), randomWide))
		checkSortByKey(t, q, keys[:300], conformance.Table(300, strconv.Itoa))
	})
}

func TestSortByKeyWithoutRoomKeepsPairs(t *testing.T) {
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		const n = 4000
		keys, values := random(n, randomInteger[int]), random(n, randomWide)
		wantKeys, wantValues := slices.Clone(keys), slices.Clone(values)
		info := opaque.Queue(q).Device().Info()
		defer func(all int64) { info.MemoryBytes = all }(info.MemoryBytes)
		info.MemoryBytes = int64(n*sizeOf[wide]() - 1) // which is plenty for the keys
		if err := SortByKey(q, keys, values); !errors.Is(err, sickle.ErrOutOfMemory) {
			t.Fatalf("got the error %v", err)
		}
		same(t, keys, wantKeys)
		same(t, values, wantValues)
	})
}

func checkSortFunc[T comparable](t *testing.T, q *sickle.Queue, s []T, compare func(a, b T) int) {
	t.Helper()
	want := permuted(s, stableOrder(s, compare))
	conformance.Must(t, SortFunc(q, s, compare))
	same(t, s, want)
}

func TestSortFuncIsStable(t *testing.T) {
	type person struct {
		name string
		id   uint32
	}
	eachShape(t, func(t *testing.T, q *sickle.Queue) {
		for _, n := range sizes(8, 2048) {
			checkSortFunc(t, q, random(n, randomAffine), func(f, g affine) int { return cmp.Compare(f.b%50, g.b%50) })
		}
		people := random(300, func(r *rand.Rand) person { return person{strconv.Itoa(r.IntN(120)), r.Uint32()} })
		checkSortFunc(t, q, people, func(a, b person) int { return cmp.Compare(a.name, b.name) })
	})
}
