package ir

import "math"

// FromHalf is the value of an IEEE binary16.
func FromHalf(h uint16) float32 {
	sign, magnitude := uint32(h>>15)<<31, uint32(h&0x7fff)<<13
	switch exponent := magnitude >> 23; exponent {
	case 0:
		magnitude = math.Float32bits(float32(h&0x3ff) * 0x1p-24)
	case 31:
		magnitude |= 0xff << 23
	default:
		magnitude += (127 - 15) << 23
	}
	return math.Float32frombits(sign | magnitude)
}

// ToHalf is the nearest IEEE binary16, with ties to even.
func ToHalf(x float32) uint16 {
	bits := math.Float32bits(x)
	sign, magnitude := uint16(bits>>31)<<15, bits&math.MaxInt32
	switch size := math.Float32frombits(magnitude); {
	case x != x:
		return sign | 0x7e00
	case size >= 0x1p16:
		return sign | 0x7c00
	case size < 0x1p-14:
		return sign | uint16(math.RoundToEven(float64(size)*0x1p24))
	}
	return sign | dropBits(magnitude-(127-15)<<23, 13)
}

// ToBFloat is the upper half of the nearest float32 whose lower half is 0, with ties to even.
func ToBFloat(x float32) uint16 {
	if x != x {
		return uint16(math.Float32bits(x)>>16) | 0x40
	}
	return dropBits(math.Float32bits(x), 16)
}

// dropBits rounds a float's bits. A carry goes into the exponent, as it should.
func dropBits(bits uint32, n int) uint16 { return uint16((bits + 1<<(n-1) - 1 + bits>>n&1) >> n) }
