package conformance

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/bits"
	"testing"

	"github.com/sickle/sickle"
)

// These are small whole programs, written as they would be with no device in mind.

func editDistance(a, b string) int {
	var rows [2][64]int
	previous, current := rows[0][:len(b)+1], rows[1][:len(b)+1]
	for j := range previous {
		previous[j] = j
	}
	for i := range len(a) {
		current[0] = i + 1
		for j := range len(b) {
			cost := 1
			if a[i] == b[j] {
				cost = 0
			}
			current[j+1] = min(previous[j]+cost, previous[j+1]+1, current[j]+1)
		}
		previous, current = current, previous
	}
	return previous[len(b)]
}

func TestEditDistance(t *testing.T) {
	words := []string{"", "kitten", "sitting", "saturday", "sunday", "a much longer phrase than the others"}
	Agree(t, 36, func(i int) int { return editDistance(words[i/6], words[i%6]) })
}

func TestSHA256(t *testing.T) {
	// The constants are the fractions of the roots of the first primes.
	var roundKeys [64]uint32
	var initial [8]uint32
	for n, p := 0, 2; n < 64; p++ {
		prime := true
		for d := 2; d < p; d++ {
			prime = prime && p%d != 0
		}
		if prime {
			roundKeys[n] = uint32(uint64(math.Cbrt(float64(p)) * (1 << 32)))
			if n < 8 {
				initial[n] = uint32(uint64(math.Sqrt(float64(p)) * (1 << 32)))
			}
			n++
		}
	}
	sum := func(message []byte) (digest [32]byte) {
		var block [64]byte
		block[copy(block[:], message)] = 0x80
		binary.BigEndian.PutUint64(block[56:], uint64(len(message))*8)
		var w [64]uint32
		for k := range w {
			if k < 16 {
				w[k] = binary.BigEndian.Uint32(block[4*k:])
				continue
			}
			x, y := w[k-15], w[k-2]
			w[k] = w[k-16] + w[k-7] + (bits.RotateLeft32(x, -7) ^ bits.RotateLeft32(x, -18) ^ x>>3) + (bits.RotateLeft32(y, -17) ^ bits.RotateLeft32(y, -19) ^ y>>10)
		}
		v := initial
		for k, key := range roundKeys {
			a, e := v[0], v[4]
			t1 := v[7] + (bits.RotateLeft32(e, -6) ^ bits.RotateLeft32(e, -11) ^ bits.RotateLeft32(e, -25)) + (e&v[5] ^ v[6]&^e) + key + w[k]
			t2 := (bits.RotateLeft32(a, -2) ^ bits.RotateLeft32(a, -13) ^ bits.RotateLeft32(a, -22)) + (a&v[1] ^ a&v[2] ^ v[1]&v[2])
			v = [8]uint32{t1 + t2, a, v[1], v[2], v[3] + t1, e, v[5], v[6]}
		}
		for k := range v {
			binary.BigEndian.PutUint32(digest[4*k:], v[k]+initial[k])
		}
		return digest
	}
	text := Table(55, func(i int) byte { return byte(i * i) })
	Each(t, func(t *testing.T, q *sickle.Queue) {
		digests, checks := make([][32]byte, 56), make([]uint32, 56)
		Must(t, q.For(56, func(i int) {
			digests[i] = sum(text[:i])
			crc := ^uint32(0)
			for _, b := range text[:i] {
				crc = crc32.IEEETable[byte(crc)^b] ^ crc>>8
			}
			checks[i] = ^crc
		}))
		Equal(t, digests, Table(56, func(i int) [32]byte { return sha256.Sum256(text[:i]) }))
		Equal(t, checks, Table(56, func(i int) uint32 { return crc32.ChecksumIEEE(text[:i]) }))
	})
}

func TestBreadthFirstSearch(t *testing.T) {
	const n = 300
	neighbours := Table(n, func(v int) []int32 { return []int32{int32(v * 2 % n), int32((v + 7) % n), int32(v / 3)}[:2+v%2] })
	want := Table(n, func(v int) int32 { return -int32(min(v, 1)) })
	for frontier := []int32{0}; len(frontier) > 0; frontier = frontier[1:] {
		for _, w := range neighbours[frontier[0]] {
			if want[w] < 0 {
				want[w], frontier = want[frontier[0]]+1, append(frontier, w)
			}
		}
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		levels, claims := Table(n, func(v int) int32 { return -int32(min(v, 1)) }), make([]int32, n)
		frontier, next := make([]int32, n), make([]int32, n)
		claims[0] = 1
		for level, size := int32(1), 1; size > 0; level++ {
			found := 0
			Launched(t, q, q.For(size, func(i int) {
				for _, w := range neighbours[frontier[i]] {
					if sickle.AtomicAdd(&claims[w], 1) == 1 {
						levels[w], next[sickle.AtomicAdd(&found, 1)-1] = level, w
					}
				}
			}))
			frontier, next, size = next, frontier, found
		}
		Equal(t, levels, want)
	})
}

type matrix4 [4][4]float32

func (m matrix4) inverse() (inverse matrix4, ok bool) {
	for k := range inverse {
		inverse[k][k] = 1
	}
	for col := range m {
		pivot := col
		for row := col + 1; row < len(m); row++ {
			if m[row][col]*m[row][col] > m[pivot][col]*m[pivot][col] {
				pivot = row
			}
		}
		if m[pivot][col] == 0 {
			return matrix4{}, false
		}
		m[col], m[pivot], inverse[col], inverse[pivot] = m[pivot], m[col], inverse[pivot], inverse[col]
		for row := range m {
			factor := m[row][col] / m[col][col]
			for _, side := range []*matrix4{&m, &inverse} {
				for k, v := range side[col] {
					if row != col {
						side[row][k] -= float32(factor * v)
					}
				}
			}
		}
	}
	for row := range m {
		for k := range inverse[row] {
			inverse[row][k] /= m[row][row]
		}
	}
	return inverse, true
}

func TestBatchOfSmallInverses(t *testing.T) {
	AgreeOnMemory(t, 40, func() ([]matrix4, func(int)) {
		batch := Table(40, func(i int) (m matrix4) {
			for k := range 16 {
				m[k/4][k%4] = float32(i * k * k * k % 11)
			}
			return m
		})
		return batch, func(i int) {
			if inverse, ok := batch[i].inverse(); ok {
				batch[i] = inverse
			}
		}
	})
}

func TestQueens(t *testing.T) {
	const n = 6
	Agree(t, n*n, func(i int) (solutions int) {
		type frame struct{ columns, left, right, untried uint16 }
		stack := make([]frame, 1, n+1)
		stack[0].untried = 1 << (i % n)
		for len(stack) > 0 {
			top := &stack[len(stack)-1]
			if len(stack) == 2 {
				top.untried &= 1 << (i / n)
			}
			if top.untried == 0 {
				solutions += bits.OnesCount16(top.columns) / n
				stack = stack[:len(stack)-1]
				continue
			}
			queen := top.untried & -top.untried
			top.untried ^= queen
			next := frame{top.columns | queen, (top.left | queen) << 1, (top.right | queen) >> 1, 0}
			next.untried = ^(next.columns | next.left | next.right) & (1<<n - 1)
			stack = stack[:len(stack)+1]
			stack[len(stack)-1] = next
		}
		return solutions
	})
}

func TestSortingEachRowInPlace(t *testing.T) {
	type entry struct {
		key   int16
		spare bool
		value float32
	}
	AgreeOnMemory(t, 33, func() ([]entry, func(int)) {
		starts := Table(34, func(i int) int32 { return int32(i * i / 3) })
		entries := Table(int(starts[33]), func(i int) entry { return entry{int16(i*7919%101 - 50), i%2 == 0, float32(i)} })
		return entries, func(i int) {
			row := entries[starts[i]:starts[i+1]]
			for k := 1; k < len(row); k++ {
				for j := k; j > 0 && row[j].key < row[j-1].key; j-- {
					row[j], row[j-1] = row[j-1], row[j]
				}
			}
		}
	})
}
