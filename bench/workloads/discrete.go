package workloads

// These workloads search, sort, hash and count.

import (
	"math/bits"
	"sync/atomic"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/bench/work"
)

func binarySearch(w *work.Space) work.Job {
	n := w.Size(1<<24, 1<<21, 101)
	sorted := work.Generate(w, n/16, func(i int) uint32 { return uint32(i)*4096 + work.Random(1, i)%4096 })
	keys, found := work.RandomInts[uint32](w, n, 2), work.Zeros[int32](w, n)
	return work.LineJob(w, n, found, 8*n, func(i int) {
		low, high := 0, len(sorted)
		for low < high {
			if middle := (low + high) / 2; sorted[middle] < keys[i] {
				low = middle + 1
			} else {
				high = middle
			}
		}
		found[i] = int32(low)
	})
}

// bitonic is a step of a sorting network, in place.
func bitonic(w *work.Space) work.Job {
	n, distance, run := w.Size(1<<27, 1<<24, 256), w.Size(64, 64, 8), w.Size(1024, 1024, 32)
	keys := work.RandomInts[uint32](w, n, 1)
	j := work.LineJob(w, n, keys, 4*n, func(i int) {
		if partner := i ^ distance; partner > i && (keys[i] > keys[partner]) == (i&run == 0) {
			keys[i], keys[partner] = keys[partner], keys[i]
		}
	})
	j.Params = []int{n, distance, run}
	return j
}

// scatter counts into too many bins for local memory.
func scatter(w *work.Space) work.Job {
	n := w.Size(1<<26, 1<<22, 1024)
	keys, counts := work.RandomInts[uint32](w, n, 1), work.Zeros[uint32](w, n/256)
	return work.LineJob(w, n, counts, 4*n, func(i int) { sickle.AtomicAdd(&counts[int(keys[i])%len(counts)], 1) })
}

// pageRank pulls each node's rank along its incoming edges, of which it has 1 to 15.
func pageRank(w *work.Space) work.Job {
	const perNode = 8
	n := w.Size(1<<22, 1<<20, 101)
	starts := work.Generate(w, n+1, func(i int) int { return i*perNode + int(work.Random(1, i)%perNode) })
	sources := work.RandomBelow[int32](w, perNode*(n+1), 2, n)
	ranks, next := work.RandomFloats[float32](w, n, 3), work.Zeros[float32](w, n)
	return work.LineJob(w, n, next, (4*perNode+16)*n, func(i int) {
		var sum float32
		for _, source := range sources[starts[i]:starts[i+1]] {
			sum += ranks[source]
		}
		next[i] = 0.15 + 0.85*sum/perNode
	})
}

func letters(w *work.Space, n, stream int) []uint8 { return work.RandomBelow[uint8](w, n, stream, 4) }

// match finds how much of a pattern stands at each place of a text.
func match(w *work.Space) work.Job {
	n := w.Size(1<<27, 1<<24, 301)
	text, pattern, lengths := letters(w, n+40, 1), letters(w, 40, 2), work.Zeros[uint8](w, n)
	return work.LineJob(w, n, lengths, 2*n, func(i int) {
		k := 0
		for k < len(pattern) && text[i+k] == pattern[k] {
			k++
		}
		lengths[i] = uint8(k)
	})
}

// editDistance compares pairs of words, with a row of the table in a private array.
func editDistance(w *work.Space) work.Job {
	const longest = 64
	n, length := w.Size(1<<19, 1<<15, 19), w.Size(48, 48, 7)
	as, bs, distances := letters(w, n*length, 1), letters(w, n*length, 2), work.Zeros[int32](w, n)
	j := work.LineJob(w, n, distances, 2*n*length, func(i int) {
		a, b := as[i*length:][:length], bs[i*length:][:length]
		var row [longest + 1]int32
		for j := range len(b) + 1 {
			row[j] = int32(j)
		}
		for _, x := range a {
			diagonal := row[0]
			row[0]++
			for j, y := range b {
				if x != y {
					diagonal++
				}
				diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
			}
		}
		distances[i] = row[len(b)]
	})
	j.Params = []int{n, length}
	return j
}

func collatz(w *work.Space) work.Job {
	n := w.Size(1<<24, 1<<20, 37)
	lengths := work.Zeros[int32](w, n)
	return work.LineJob(w, n, lengths, 4*n, func(i int) {
		steps := int32(0)
		for x := i + 1; x != 1; steps++ {
			if x%2 == 0 {
				x /= 2
			} else {
				x = 3*x + 1
			}
		}
		lengths[i] = steps
	})
}

// sha256Rounds is SHA-256's compression function, with constants from a table.
func sha256Rounds(w *work.Space) work.Job {
	n := w.Size(1<<24, 1<<20, 19)
	k, digests := work.RandomInts[uint32](w, 64, 1), work.Zeros[uint32](w, n)
	right := func(x uint32, by int) uint32 { return bits.RotateLeft32(x, -by) }
	return work.LineJob(w, n, digests, 4*n, func(i int) {
		var m [64]uint32
		for t := range 16 {
			m[t] = uint32(i) * uint32(2*t+1)
		}
		for t := 16; t < 64; t++ {
			x, y := m[t-15], m[t-2]
			m[t] = m[t-16] + (right(x, 7) ^ right(x, 18) ^ x>>3) + m[t-7] + (right(y, 17) ^ right(y, 19) ^ y>>10)
		}
		var a, b, c, d, e, f, g, h uint32 = 1, 2, 3, 4, 5, 6, 7, 8
		for t := range 64 {
			t1 := h + (right(e, 6) ^ right(e, 11) ^ right(e, 25)) + (e&f ^ ^e&g) + k[t] + m[t]
			t2 := (right(a, 2) ^ right(a, 13) ^ right(a, 22)) + (a&b ^ a&c ^ b&c)
			a, b, c, d, e, f, g, h = t1+t2, a, b, c, d+t1, e, f, g
		}
		digests[i] = a ^ b ^ c ^ d ^ e ^ f ^ g ^ h
	})
}

// tally is a histogram as one first writes it, with an atomic addition for each byte.
func tally(w *work.Space) work.Job {
	n := w.Size(1<<26, 1<<22, 1001)
	data, counts := work.RandomInts[uint8](w, n, 1), work.Zeros[uint32](w, 256)
	return work.LineJob(w, n, counts, n, func(i int) { sickle.AtomicAdd(&counts[data[i]], 1) })
}

// darts counts random points in a circle, in one counter.
func darts(w *work.Space) work.Job {
	n, hits := w.Size(100_000_000, 1<<22, 1001), work.Zeros[int64](w, 1)
	return work.LineJob(w, n, hits, 0, func(i int) {
		if x, y := work.Random(1, i)>>17, work.Random(2, i)>>17; x*x+y*y < 1<<30 {
			atomic.AddInt64(&hits[0], 1)
		}
	})
}

// checksums is a table-driven CRC of each record.
func checksums(w *work.Space) work.Job {
	n, length := w.Size(1<<21, 1<<18, 19), w.Size(128, 128, 40)
	data, table := work.RandomInts[uint8](w, n*length, 1), work.RandomInts[uint32](w, 256, 2)
	sums := work.Zeros[uint32](w, n)
	j := work.LineJob(w, n, sums, n*length, func(i int) {
		crc := ^uint32(0)
		for _, b := range data[i*length : (i+1)*length] {
			crc = table[byte(crc)^b] ^ crc>>8
		}
		sums[i] = ^crc
	})
	j.Params = []int{n, length}
	return j
}

// probe looks keys up in a hash table that is half full.
func probe(w *work.Space) work.Job {
	n := w.Size(1<<24, 1<<21, 64)
	slots := work.Generate(w, n/4, func(i int) uint32 { return work.Random(1, i) % 2 * (work.Random(2, i)%64 + 1) })
	keys, found := work.RandomInts[uint32](w, n, 3), work.Zeros[int32](w, n)
	return work.LineJob(w, n, found, 8*n, func(i int) {
		found[i] = -1
		for at := int(keys[i]) % len(slots); slots[at] != 0; at = (at + 1) % len(slots) {
			if slots[at] == keys[i]%64 {
				found[i] = int32(at)
				break
			}
		}
	})
}
