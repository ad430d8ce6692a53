package devlib

import "math/bits"

// Nothing stands for a function that builds a table which a device does not use.
func Nothing() {}

// UpdateCRC32 is hash/crc32's update, a byte at a time.
func UpdateCRC32(crc uint32, table *[256]uint32, data []byte, _ bool) uint32 {
	return updateCRC(crc, table, data)
}

// ChecksumIEEE is hash/crc32's.
func ChecksumIEEE(data []byte) uint32 { return updateCRC(0, &ieeeTable, data) }

// UpdateCRC64 is hash/crc64's update, a byte at a time.
func UpdateCRC64(crc uint64, table *[256]uint64, data []byte) uint64 {
	return updateCRC(crc, table, data)
}

func updateCRC[T uint32 | uint64](crc T, table *[256]T, data []byte) T {
	remainder := ^crc
	for _, b := range data {
		remainder = remainder>>8 ^ table[b^byte(remainder)]
	}
	return ^remainder
}

// XORBytes is crypto/subtle's, but does not check for overlap.
func XORBytes(dst, x, y []byte) int {
	n := min(len(x), len(y))
	if n > len(dst) {
		panic("subtle.XORBytes: dst too short")
	}
	for i := range n {
		dst[i] = x[i] ^ y[i]
	}
	return n
}

// ChaCha8Blocks fills out with four blocks of the ChaCha8Rand generator, from number
// counter on. Their 32-bit words are interleaved, and only the key is added back.
func ChaCha8Blocks(seed *[4]uint64, out *[32]uint64, counter uint32) {
	clear(out[:])
	for block := range uint32(4) {
		var key [16]uint32
		for i, word := range seed {
			key[4+2*i], key[5+2*i] = uint32(word), uint32(word>>32)
		}
		x := key
		x[0], x[1], x[2], x[3], x[12] = 0x61707865, 0x3320646e, 0x79622d32, 0x6b206574, counter+block
		for range 4 {
			for i := range 4 {
				quarterRound(&x, i, 4+i, 8+i, 12+i)
			}
			for i := range 4 {
				quarterRound(&x, i, 4+(i+1)%4, 8+(i+2)%4, 12+(i+3)%4)
			}
		}
		for i := range uint32(16) {
			out[2*i+block/2] |= uint64(x[i]+key[i]) << (block % 2 * 32)
		}
	}
}

func quarterRound(x *[16]uint32, a, b, c, d int) {
	mix := func(sum, term, mixed, turn int) {
		x[sum] += x[term]
		x[mixed] = bits.RotateLeft32(x[mixed]^x[sum], turn)
	}
	mix(a, b, d, 16)
	mix(c, d, b, 12)
	mix(a, b, d, 8)
	mix(c, d, b, 7)
}

// Keccak is the permutation Keccak-f[1600] of FIPS 202, on little-endian lanes.
func Keccak(state *[200]byte) {
	var lanes [25]uint64 // by x + 5y
	for i := range lanes {
		for j := range 8 {
			lanes[i] |= uint64(state[8*i+j]) << (8 * j)
		}
	}
	register := byte(1) // its output makes the round constants
	for range 24 {
		keccakRound(&lanes)
		for j := range 7 {
			lanes[0] ^= uint64(register&1) << (1<<j - 1)
			register = register<<1 ^ register>>7*0x71
		}
	}
	for i, lane := range lanes {
		for j := range 8 {
			state[8*i+j] = byte(lane >> (8 * j))
		}
	}
}

// keccakRound is the steps θ, ρ, π and χ.
func keccakRound(lanes *[25]uint64) {
	var parity [5]uint64
	for i, lane := range lanes {
		parity[i%5] ^= lane
	}
	for i := range lanes {
		lanes[i] ^= parity[(i+4)%5] ^ bits.RotateLeft64(parity[(i+1)%5], 1)
	}
	moved := [25]uint64{lanes[0]}
	x, y := 1, 0
	for t := range 24 {
		lane := bits.RotateLeft64(lanes[x+5*y], (t+1)*(t+2)/2)
		x, y = y, (2*x+3*y)%5
		moved[x+5*y] = lane
	}
	for i := range lanes {
		row := i - i%5
		lanes[i] = moved[i] ^ moved[row+(i+2)%5]&^moved[row+(i+1)%5]
	}
}
