// Package half has 16-bit floats, for storage. They have no arithmetic: convert to float32, compute, and convert back.
// Every device gives the same bits, but for a NaN's payload.
//
// A sum of products of such conversions runs on a GPU's matrix units, if the launch has sickle.Reassociate:
//
//	for k := range n {
//		sum += a[i*n+k].Float32() * b[j*n+k].Float32()
//	}
package half

import (
	"math"
	"strconv"

	"github.com/sickle/sickle/internal/devlib/intrinsic"
)

// Float16 is an IEEE 754 binary16: 11 bits of precision, up to 65504. == compares bits.
type Float16 struct{ bits uint16 }

// BFloat16 is the upper half of a float32: 8 bits of precision, with a float32's range. == compares bits.
type BFloat16 struct{ bits uint16 }

// ToFloat16 rounds to nearest, with ties to even. A NaN stays a NaN.
func ToFloat16(x float32) Float16 { return Float16{uint16(intrinsic.ToHalf(x))} }

// ToBFloat16 rounds to nearest, with ties to even. A NaN stays a NaN.
func ToBFloat16(x float32) BFloat16 { return BFloat16{uint16(intrinsic.ToBFloat(x))} }

// Float16FromBits is the reverse of [Float16.Bits].
func Float16FromBits(b uint16) Float16 { return Float16{b} }

// BFloat16FromBits is the reverse of [BFloat16.Bits].
func BFloat16FromBits(b uint16) BFloat16 { return BFloat16{b} }

// Float32 is exact.
func (h Float16) Float32() float32 { return intrinsic.FromHalf(uint32(h.bits)) }

// Float32 is exact.
func (h BFloat16) Float32() float32 { return math.Float32frombits(uint32(h.bits) << 16) }

// Bits is the number's encoding.
func (h Float16) Bits() uint16 { return h.bits }

// Bits is the number's encoding.
func (h BFloat16) Bits() uint16 { return h.bits }

// String is what fmt prints for the number's float32.
func (h Float16) String() string { return format(h.Float32()) }

// String is what fmt prints for the number's float32.
func (h BFloat16) String() string { return format(h.Float32()) }

func format(x float32) string { return strconv.FormatFloat(float64(x), 'g', -1, 32) }
