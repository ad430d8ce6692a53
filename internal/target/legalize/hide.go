package legalize

import "github.com/sickle/sickle/internal/ir"

// hidden returns x in a form that the driver's compiler cannot see through: no
// grid has 2³¹ groups in a row, but the compiler does not know that.
func (b *builder) hidden(x *ir.Value) *ir.Value {
	if x.Type.IsFloat() {
		return b.Typed(ir.OpBitcast, x.Type, b.hidden(b.bits(x)))
	}
	zero := b.imm(ir.OpShrU, b.Typed(ir.OpGroupID, ir.I32), 31)
	if x.Type == ir.I64 {
		zero = b.Op(ir.OpZExt, zero)
	}
	return b.Op(ir.OpXor, x, zero)
}

// hideSums hides each float that one round of a loop may hand to the next: in a
// phi, through memory, or as bits. See [Quirks.ReordersSums].
//
//	vsum = phi 0 vnext        becomes    vsum = phi 0 vhidden
//	vnext = fadd vsum vx                 vhidden = bitcast (xor (bitcast vnext) vzero)
func (u *unit) hideSums() {
	if !u.ReordersSums {
		return
	}
	hide := func(b *builder, operand **ir.Value) {
		if x := *operand; x.Type.IsFloat() && !x.IsConst() {
			*operand = b.hidden(x)
		}
	}
	flow := u.f.Flow()
	rebuild(u.f, func(b *builder, v *ir.Value) *ir.Value {
		handsOn := v.Op == ir.OpStore || v.Op == ir.OpStoreVec || v.Op == ir.OpBitcast
		for i := 0; i < len(v.Args) && handsOn && flow.LoopOf(v.Block) != nil; i++ {
			hide(b, &v.Args[i])
		}
		return nil
	})
	for _, loop := range flow.Loops {
		for i, pred := range loop.Header.Preds {
			if loop.Contains(pred) {
				for _, phi := range loop.Header.Phis() {
					hide(at(pred), &phi.Args[i])
				}
			}
		}
	}
}

// hideNegations leaves nothing that a compiler would take for a negation, or for
// the sign of one. See [Quirks.BadNegation].
//
//	vy = fneg vx    becomes    vy = bitcast (xor (bitcast vx) (xor sign vzero))
func (u *unit) hideNegations() {
	if !u.BadNegation {
		return
	}
	rebuild(u.f, func(b *builder, v *ir.Value) *ir.Value {
		switch {
		case v.Op == ir.OpFNeg:
			return b.negate(v.Args[0])
		case v.Op == ir.OpMulHiS && v.Type == ir.I64: // the driver's own takes its operands' signs
			return b.signedUpperHalf(v.Args[0], v.Args[1])
		}
		for i, arg := range v.Args {
			if arg.IsConst() && revealsSign(v, i) {
				v.Args[i] = b.hidden(arg)
			}
		}
		return nil
	})
}

func signOf(t ir.Type) int64 { return -1 << (t.Bits() - 1) }

// revealsSign reports whether v's operand i, a constant, may make v a negation, as in x * -1, or take a sign.
func revealsSign(v *ir.Value, i int) bool {
	c := v.Args[i]
	switch v.Op {
	case ir.OpFSub, ir.OpFMul, ir.OpFDiv, ir.OpApproxDiv, ir.OpFMA, ir.OpCopySign:
		return c.Imm&signOf(c.Type) != 0
	case ir.OpXor, ir.OpOr, ir.OpAdd: // of a float's bits
		return c.Type != ir.Bool && c.Is(signOf(c.Type))
	case ir.OpSub:
		return c.Is(0) || c.Is(signOf(c.Type))
	case ir.OpMul:
		return c.Is(-1)
	case ir.OpShrS, ir.OpShrU:
		return i == 1 && c.Is(v.Type.Bits()-1)
	}
	return false
}

func (b *builder) negate(x *ir.Value) *ir.Value {
	bits := b.bits(x)
	return b.Typed(ir.OpBitcast, x.Type, b.Op(ir.OpXor, bits, b.hidden(b.Const(bits.Type, signOf(bits.Type)))))
}

// signedUpperHalf corrects the unsigned product, in which a negative operand counts 2⁶⁴ too much.
func (b *builder) signedUpperHalf(x, y *ir.Value) *ir.Value {
	top := b.hidden(b.i32(63))
	excess := func(p, q *ir.Value) *ir.Value { return b.Op(ir.OpAnd, b.Op(ir.OpShrS, p, top), q) }
	return b.Op(ir.OpSub, b.Op(ir.OpMulHiU, x, y), b.Op(ir.OpAdd, excess(x, y), excess(y, x)))
}
