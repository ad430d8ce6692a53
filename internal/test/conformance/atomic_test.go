package conformance

import (
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/runtime/opaque"
	"github.com/sickle/sickle/internal/test/mathtest"
)

type namedCount int32

func TestRelaxedAtomics(t *testing.T) {
	t.Run("int", testRelaxedAtomics[int])
	t.Run("int32", testRelaxedAtomics[int32])
	t.Run("uint32", testRelaxedAtomics[uint32])
	t.Run("uint64", testRelaxedAtomics[uint64])
	t.Run("float32", testRelaxedAtomics[float32])
	t.Run("float64", testRelaxedAtomics[float64])
	t.Run("named", testRelaxedAtomics[namedCount])
}

func testRelaxedAtomics[T sickle.AtomicNumber](t *testing.T) {
	const groups, size, bins = 5, 60, 7
	// For an unsigned T, half of these have the top bit set.
	values := Table(groups*size, func(i int) T { return T(i*37%101) - 50 })
	want := make([][3]T, bins)
	for i, v := range values {
		w := &want[i%bins]
		w[0], w[1], w[2] = w[0]+v, min(w[1], v), max(w[2], v)
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		var counter T
		got, tickets := make([][3]T, bins), make([]T, len(values))
		combine := func(into *[3]T, sum, low, high T) {
			sickle.AtomicAdd(&into[0], sum)
			sickle.AtomicMin(&into[1], low)
			sickle.AtomicMax(&into[2], high)
		}
		Launched(t, q, q.For(len(values), func(i int) {
			tickets[i] = sickle.AtomicAdd(&counter, 1)
			var private [3]T
			combine(&private, values[i], values[i], values[i])
			combine(&got[i%bins], private[0], private[1], private[2])
		}))
		Equal(t, got, want)
		slices.Sort(tickets)
		Equal(t, append(tickets, counter+1), Table(len(values)+1, func(i int) T { return T(i + 1) }))

		clear(got)
		partial := sickle.NewLocal[[3]T](bins)
		Launched(t, q, q.ForGroups(sickle.Size(groups), sickle.Size(size), func(it sickle.Item) {
			s, l, i := partial.Slice(it), it.Local().X, it.Global().X
			if l < bins {
				s[l] = [3]T{}
			}
			it.Barrier()
			combine(&s[i%bins], values[i], values[i], values[i])
			it.Barrier()
			if l < bins {
				combine(&got[l], s[l][0], s[l][1], s[l][2])
			}
		}))
		Equal(t, got, want)
	})
}

// A device may keep additions that nothing reads in memory of its own, which some of these bins overflow.
func TestHistograms(t *testing.T) {
	type counts struct {
		narrow  []int32
		wide    []uint64
		weights []float32
	}
	for _, bins := range []int{1, 200, 9001} {
		AgreeOnMemory(t, 20_000, func() (counts, func(int)) {
			c := counts{Table(bins, func(i int) int32 { return int32(i) }), make([]uint64, bins), make([]float32, bins)}
			return c, func(i int) {
				atomic.AddInt32(&c.narrow[i*i%bins], int32(i))
				sickle.AtomicAdd(&c.weights[i*7%bins], float32(i%5))
				if i%3 != 0 {
					sickle.AtomicAdd(&c.wide[i*4097%bins], 1<<33)
					sickle.AtomicAdd(&c.wide[0], uint64(i))
				}
			}
		})
	}
}

// Each of these sums depends on the order of its terms, and on rounding after every one.
func TestFloatAtomicsRoundEachAddition(t *testing.T) {
	terms := Table(100, func(k int) float32 { return float32(k*k*k%1009-400) * 7777.7 })
	AgreeOnMemory(t, 70, func() ([]float32, func(int)) {
		sums := make([]float32, 70*256)
		return sums, func(i int) {
			for _, term := range terms[:30+i] {
				sickle.AtomicAdd(&sums[i*256], term)
			}
		}
	})
}

func TestItemSeesItsOwnAtomicAdd(t *testing.T) {
	const n = 100
	for _, at := range []int{n, 0} { // apart, and then the same slice
		AgreeOnMemory(t, n, func() ([]int32, func(int)) {
			all := make([]int32, 3*n)
			counts, other, seen := all[:n], all[at:][:n], all[2*n:]
			return all, func(i int) {
				sickle.AtomicAdd(&counts[i], 5)
				seen[i] = other[i]
			}
		})
	}
}

func TestAtomicMinAndMaxOfSpecialFloats(t *testing.T) {
	t.Run("float32", testAtomicExtremes[float32])
	t.Run("float64", testAtomicExtremes[float64])
}

func testAtomicExtremes[T mathtest.Float](t *testing.T) {
	values := []T{0, T(math.Copysign(0, -1)), 1, -1, -2, T(math.Inf(1)), T(math.Inf(-1)), T(math.NaN()), -T(math.NaN())}
	n := len(values)
	want := Table(n*n, func(i int) [2]T { return [2]T{min(values[i/n], values[i%n]), max(values[i/n], values[i%n])} })
	Each(t, func(t *testing.T, q *sickle.Queue) {
		got := Table(n*n, func(i int) [2]T { return [2]T{values[i/n], values[i/n]} })
		Launched(t, q, q.For(n*n, func(i int) {
			sickle.AtomicMin(&got[i][0], values[i%n])
			sickle.AtomicMax(&got[i][1], values[i%n])
		}))
		Equal(t, got, want)
	})
}

func TestContendedSyncAtomics(t *testing.T) {
	type counters struct {
		before  byte
		seen    atomic.Bool
		product atomic.Uint32
		sum     atomic.Int64
		ones    atomic.Uint64
		zeros   int32
		winners atomic.Int32
		after   byte
	}
	AgreeOnMemory(t, 500, func() (*counters, func(int)) {
		c := &counters{before: 1, zeros: -1, after: 2}
		c.product.Store(1)
		return c, func(i int) {
			c.sum.Add(int64(i) << 30)
			c.ones.Or(1 << (i % 50))
			atomic.AndInt32(&c.zeros, ^(1 << (i % 20)))
			if !c.seen.Swap(true) {
				c.winners.Add(1)
			}
			for old := c.product.Load(); !c.product.CompareAndSwap(old, old*uint32(2*i+1)); {
				old = c.product.Load()
			}
		}
	})
}

// The item that counts last must see what all others wrote before they counted.
func TestSyncAtomicsPublishWrites(t *testing.T) {
	const n = 3000
	Each(t, func(t *testing.T, q *sickle.Queue) {
		var finished atomic.Int32
		parts, total := make([]int, n), 0
		Must(t, q.For(n, func(i int) {
			parts[i] = i + 1
			if finished.Add(1) == n {
				for _, p := range parts {
					total += p
				}
			}
		}))
		Equal(t, total, n*(n+1)/2)
	})
}

// Whole numbers give the same sum in any order. The launch is large enough for groups to add to copies of their own.
func TestReassociatedFloatTallies(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		n := max(5000, 2*opaque.Queue(q).Device().Info().Target.ResidentItems) + 3
		negativeZero := float32(math.Copysign(0, -1))
		start := func() (bins []float32, total *float64) {
			return []float32{1, 2, 3, negativeZero, negativeZero}, new(0.5)
		}
		bins, total := start()
		want, wantTotal := start()
		for i := range n {
			want[i%4] += float32(3 - i%4)
			*wantTotal += float64(i % 7)
		}
		Launched(t, q, q.For(n, func(i int) {
			sickle.AtomicAdd(&bins[i%4], float32(3-i%4))
			sickle.AtomicAdd(total, float64(i%7))
		}, sickle.Reassociate()))
		Equal(t, bins, want)
		Equal(t, *total, *wantTotal)
	})
}

func TestAtomicLoadStoreAndSwap(t *testing.T) {
	t.Run("int", testLoadStoreAndSwap[int])
	t.Run("float32", testLoadStoreAndSwap[float32])
	t.Run("named", testLoadStoreAndSwap[namedCount])
}

func testLoadStoreAndSwap[T sickle.AtomicNumber](t *testing.T) {
	const n, bins = 300, 3
	Each(t, func(t *testing.T, q *sickle.Queue) {
		counts, tickets, seen := make([]T, bins), make([]T, n), make([]T, bins)
		Launched(t, q, q.For(n, func(i int) {
			for {
				old := sickle.AtomicLoad(&counts[i%bins])
				if sickle.AtomicCompareAndSwap(&counts[i%bins], old, old+1) {
					tickets[i] = old*bins + T(i%bins)
					break
				}
			}
			sickle.AtomicStore(&seen[i%bins], T(-i%bins))
		}))
		slices.Sort(tickets)
		Equal(t, tickets, Table(n, func(i int) T { return T(i) }))
		Equal(t, seen, Table(bins, func(i int) T { return T(-i) }))
	})
}

func TestAtomicSwapComparesFloatsByBits(t *testing.T) {
	nan, otherNaN := math.Float32frombits(0x7fc00001), math.Float32frombits(0x7fc00002)
	minusZero, subnormal := math.Float32frombits(1<<31), math.Float32frombits(1)
	old := []float32{nan, otherNaN, minusZero, 0, subnormal}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		cells, swapped := []float32{nan, nan, 0, subnormal, subnormal}, make([]bool, len(old))
		Must(t, q.For(len(old), func(i int) { swapped[i] = sickle.AtomicCompareAndSwap(&cells[i], old[i], 7) }))
		Equal(t, swapped, []bool{true, false, false, false, true})
		Equal(t, cells, []float32{7, nan, 0, subnormal, 7})
	})
}
