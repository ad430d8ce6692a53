package lower

import (
	"math"

	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// OptionalOps spells out the conversions of 16-bit floats that the target has no instruction for, and
// makes undefined values 0 for one that has no word for them. The other optional ops are only made on request.
//
//	h = tobfloat x    =>    w = bitcast x; h = select (fne x x) 0x7fc0 (shru (w + 0x7fff + w>>16&1) 16)
func OptionalOps(u *pass.Unit) {
	edit.Rebuild(u.Func, func(b *ir.Builder, v *ir.Value) *ir.Value {
		switch w := (words{b}); {
		case u.Target.Has(v.Op):
		case v.Op == ir.OpUndefined:
			return b.Const(v.Type, 0)
		case v.Op == ir.OpFromHalf:
			return w.fromHalf(v.Args[0])
		case v.Op == ir.OpToHalf:
			return w.toHalf(v.Args[0])
		case v.Op == ir.OpToBFloat:
			x := v.Args[0]
			return b.Op(ir.OpSelect, b.Op(ir.OpFNe, x, x), b.Const(ir.I32, 0x7fc0), w.dropBits(w.bits(x), 16))
		}
		return nil
	})
}

// words works on the bits of float32s. It makes no subnormal one, which a device might flush.
type words struct{ *ir.Builder }

const (
	exponentUnit = 1 << 23
	rebias       = (127 - 15) * exponentUnit
	leastNormal  = rebias + exponentUnit // of binary16, as a float32
)

func (w words) with(op ir.Op, x *ir.Value, n int64) *ir.Value { return w.Op(op, x, w.Const(ir.I32, n)) }
func (w words) bits(x *ir.Value) *ir.Value                    { return edit.Bitcast(w.Builder, x, ir.I32) }
func (w words) float(x *ir.Value) *ir.Value                   { return edit.Bitcast(w.Builder, x, ir.F32) }

// below is yes if x is less than a limit, and else no.
func (w words) below(x *ir.Value, limit int64, yes, no *ir.Value) *ir.Value {
	return w.Op(ir.OpSelect, w.with(ir.OpLtS, x, limit), yes, no)
}

func (w words) dropBits(x *ir.Value, n int64) *ir.Value {
	odd := w.with(ir.OpAnd, w.with(ir.OpShrU, x, n), 1)
	return w.with(ir.OpShrU, w.with(ir.OpAdd, w.Op(ir.OpAdd, x, odd), 1<<(n-1)-1), n)
}

func (w words) fromHalf(h *ir.Value) *ir.Value {
	magnitude := w.with(ir.OpShl, w.with(ir.OpAnd, h, 0x7fff), 13)
	// A subnormal is read with the least exponent, and loses the leading 1 that this gives it.
	withOne := w.float(w.with(ir.OpAdd, magnitude, leastNormal))
	subnormal := w.bits(w.Op(ir.OpFSub, withOne, w.Const(ir.F32, leastNormal)))
	bias := w.below(magnitude, 31*exponentUnit, w.Const(ir.I32, rebias), w.Const(ir.I32, 2*rebias))
	magnitude = w.below(magnitude, exponentUnit, subnormal, w.Op(ir.OpAdd, magnitude, bias))
	return w.float(w.Op(ir.OpOr, magnitude, w.with(ir.OpShl, w.with(ir.OpAnd, h, 0x8000), 16)))
}

func (w words) toHalf(x *ir.Value) *ir.Value {
	const infinity, tooLarge = 0xff * exponentUnit, (127 + 16) * exponentUnit
	magnitude := w.with(ir.OpAnd, w.bits(x), math.MaxInt32)
	// The last place of 0.5 is that of a subnormal, so adding it rounds.
	half := w.Block.Func.Float(ir.F32, 0.5)
	subnormal := w.with(ir.OpSub, w.bits(w.Op(ir.OpFAdd, w.float(magnitude), half)), half.Imm)
	finite := w.below(magnitude, leastNormal, subnormal, w.dropBits(w.with(ir.OpSub, magnitude, rebias), 13))
	special := w.below(magnitude, infinity+1, w.Const(ir.I32, 0x7c00), w.Const(ir.I32, 0x7e00))
	sign := w.with(ir.OpAnd, w.with(ir.OpShrU, w.bits(x), 16), 0x8000)
	return w.Op(ir.OpOr, w.below(magnitude, tooLarge, finite, special), sign)
}
