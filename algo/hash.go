package algo

import (
	"hash/maphash"
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/devlib"
	"github.com/sickle/sickle/internal/devlib/intrinsic"
)

// A hasher is a hash function, chosen at random.
type hasher struct {
	state, multiplier, last uint64
	onHost                  maphash.Seed
}

func newHasher() hasher {
	return hasher{rand.Uint64(), rand.Uint64() | 1, rand.Uint64() | 1, maphash.MakeSeed()}
}

// hashOf hashes the key at an index. NaNs get different hashes, or they would all queue for one slot.
func hashOf[K comparable](h hasher, index int, key K) uint64 {
	if intrinsic.OnDevice() {
		return h.finish(intrinsic.Hash(h.state, h.multiplier, uint64(index)^h.last, key))
	}
	return maphash.Comparable(h.onHost, key)
}

// finish removes the pattern that one multiplication leaves in an arithmetic progression.
func (h hasher) finish(x uint64) uint64 {
	x = (x ^ x>>32) * h.last
	x = (x ^ x>>32) * 0x9e3779b97f4a7c15
	return x ^ x>>32
}

// A digest is a short string in full: its length in one byte, and then its bytes.
type digest [3]uint64

func (d digest) exists() bool { return d[0] != 0 }

// text hashes a string, and gives its digest if it has one.
func (h hasher) text(s string) (hash uint64, d digest) {
	if intrinsic.OnDevice() {
		if 0 < len(s) && len(s) < sizeOf[digest]() {
			d = digest{devlib.WordAt(s, 0)<<8 | uint64(len(s)), devlib.WordAt(s, 7), devlib.WordAt(s, 15)}
			hash = h.state
			for _, word := range d {
				hash = devlib.HashWord(hash, h.multiplier, word)
			}
			return h.finish(hash), d
		}
	}
	return hashOf(h, 0, s), d
}

// sameText is a == b, a word at a time.
func sameText(a, b string) bool {
	if intrinsic.OnDevice() {
		if len(a) != len(b) {
			return false
		}
		var differences uint64
		for start := 0; start < len(a); start += 8 {
			differences |= devlib.WordAt(a, start) ^ devlib.WordAt(b, start)
		}
		return differences == 0
	}
	return a == b
}

// A sketch estimates how many hashes are distinct, to about a fifteenth. It is Flajolet's
// HyperLogLog, of a sample of the hashes, so that few items touch it.
type sketch []uint32

const (
	sketchRegisters = 256
	sampleBits      = 6
	// sketchFloor is the count below which a sketch says little.
	sketchFloor = sketchRegisters << sampleBits
)

func (s sketch) add(hash uint64) {
	if hash>>(64-sampleBits) != 0 {
		return
	}
	register, rank := &s[hash%sketchRegisters], uint32(bits.LeadingZeros64(hash))-sampleBits+1
	if rank > sickle.AtomicLoad(register) {
		sickle.AtomicMax(register, rank)
	}
}

func (s sketch) estimate() int {
	const bias = 0.718
	var sum float64
	for _, rank := range s {
		sum += math.Ldexp(1, -int(rank))
	}
	return int(bias * sketchRegisters * sketchFloor / sum)
}
