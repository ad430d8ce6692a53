package opt

import (
	"math/big"
	"math/bits"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// DivideByMultiplying rewrites each division by a constant or a parameter. The host derives a parameter's multiplier.
//
//	q = divu x d    =>    h = mulhiu x m; q = ((x-h)>>s1 + h) >> s2
func DivideByMultiplying(u *pass.Unit) {
	divideByMultiplying(u, func(x, d *ir.Value) bool { return false })
}

// DivideAllButRows leaves the divisions that find an item's row. Neighbouring
// lanes mostly share that quotient, which the target must be able to see.
func DivideAllButRows(u *pass.Unit) {
	divideByMultiplying(u, func(x, d *ir.Value) bool {
		return (!d.IsConst() || d.Imm >= analysis.LongRow) && analysis.FollowsItem(x)
	})
}

func divideByMultiplying(u *pass.Unit, keep func(x, d *ir.Value) bool) {
	edit.Rebuild(u.Func, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if !v.Op.IsDivision() {
			return nil
		}
		x, d, source := v.Args[0], v.Args[1], analysis.Wide(v.Args[1])
		if source.Block != nil || d.Is(0) || keep(x, d) {
			return nil
		}
		signed := v.Op == ir.OpDivS || v.Op == ir.OpRemS
		number := func(derived launch.Derivation, t ir.Type) *ir.Value {
			arg := launch.Arg{Derived: derived, Type: v.Type, Signed: signed}
			if d.IsConst() {
				return b.Const(t, arg.Value([]int64{d.Imm}))
			}
			arg.Param = int(source.Imm)
			return u.Derived(arg, t)
		}
		quotient := quotientByConstant(b, x, d, signed)
		if quotient == nil {
			quotient = quotientOfMagnitudes(b, x, d, signed, func(x *ir.Value) *ir.Value {
				high := b.Op(ir.OpMulHiU, x, number(launch.Multiplier, v.Type))
				half := b.Op(ir.OpShrU, b.Op(ir.OpSub, x, high), number(launch.FirstShift, ir.I32))
				return b.Op(ir.OpShrU, b.Op(ir.OpAdd, half, high), number(launch.SecondShift, ir.I32))
			})
		}
		if !v.Op.IsRemainder() {
			return quotient
		}
		return b.Op(ir.OpAdd, x, b.Op(ir.OpMul, quotient, b.Op(ir.OpSub, b.Const(v.Type, 0), d)))
	})
}

func quotientOfMagnitudes(b *ir.Builder, x, d *ir.Value, signed bool, divide func(*ir.Value) *ir.Value) *ir.Value {
	if !signed {
		return divide(x)
	}
	sign := func(x *ir.Value) *ir.Value { return b.Op(ir.OpShrS, x, b.Const(ir.I32, x.Type.Bits()-1)) }
	times := func(x, sign *ir.Value) *ir.Value { return b.Op(ir.OpSub, b.Op(ir.OpXor, x, sign), sign) }
	return times(divide(times(x, sign(x))), b.Op(ir.OpXor, sign(x), sign(d)))
}

// quotientByConstant returns nil unless d is a positive constant with a multiplier that fits its type.
func quotientByConstant(b *ir.Builder, x, d *ir.Value, signed bool) *ir.Value {
	if !d.IsConst() || d.Imm < 2 {
		return nil
	}
	width, count := x.Type.Bits(), func(n int64) *ir.Value { return b.Const(ir.I32, n) }
	shift := int64(bits.Len64(uint64(d.Imm)) - 1)
	if signed && d.Imm == 1<<shift {
		signs := x // in its top bits
		if shift > 1 {
			signs = b.Op(ir.OpShrS, x, count(width-1))
		}
		bias := b.Op(ir.OpShrU, signs, count(width-shift))
		return b.Op(ir.OpShrS, b.Op(ir.OpAdd, x, bias), count(shift))
	}
	power := new(big.Int).Lsh(big.NewInt(1), uint(width+shift))
	multiplier, remainder := power.QuoRem(power, big.NewInt(d.Imm), new(big.Int))
	m := b.Const(x.Type, int64(multiplier.Uint64()+1))
	if signed { // m has its top bit set, so the signed product is short by x
		floor := b.Op(ir.OpShrS, b.Op(ir.OpAdd, b.Op(ir.OpMulHiS, x, m), x), count(shift))
		return b.Op(ir.OpAdd, floor, b.Op(ir.OpShrU, x, count(width-1)))
	} else if d.Imm-remainder.Int64() > 1<<shift || d.Imm == 1<<shift {
		return nil
	}
	return b.Op(ir.OpShrU, b.Op(ir.OpMulHiU, x, m), count(shift))
}
