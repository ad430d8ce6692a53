package intrinsic

import "github.com/sickle/sickle/internal/ir"

// These convert 16-bit floats, which are the low half of a word: see [ir.OpFromHalf].

func FromHalf(h uint32) float32 { return ir.FromHalf(uint16(h)) }
func ToHalf(x float32) uint32   { return uint32(ir.ToHalf(x)) }
func ToBFloat(x float32) uint32 { return uint32(ir.ToBFloat(x)) }
