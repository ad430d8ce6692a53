package amd64

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
)

// A mask has one register for each register of the values that it governs: a
// mask register under AVX-512, and lanes of all ones or all zeros under AVX2.

// comparison is an AVX-512 comparison, which can be repeated inverted or under a mask.
type comparison struct {
	form      *x86.Form
	predicate int64
	x, y      []x86.Reg
	laneBytes int
}

// Predicates, which are the same for integers and floats.
const (
	equal, less, lessEqual = 0, 1, 2
	inverted               = 4
)

var predicates = map[ir.Op]int64{
	ir.OpEq: equal, ir.OpNe: equal | inverted, ir.OpLtS: less, ir.OpLeS: lessEqual, ir.OpLtU: less, ir.OpLeU: lessEqual,
	ir.OpFEq: equal, ir.OpFNe: equal | inverted, ir.OpFLt: less, ir.OpFLe: lessEqual,
}

func (c *compiler) mask(laneBytes int, part func(i int) x86.Reg) *value {
	return &value{typ: ir.Bool, laneBytes: laneBytes, parts: c.registers(laneBytes, part)}
}

// maskParts returns a Bool as a mask for lanes of that size.
func (c *compiler) maskParts(m *value, laneBytes int) []x86.Reg {
	switch {
	case m.uniform():
		all := c.wholeMask(m)
		return c.registers(laneBytes, func(int) x86.Reg { return all })
	case m.laneBytes == laneBytes:
		return m.parts
	case c.isa == AVX2 && laneBytes == 4:
		return c.lowWords(m.parts)
	}
	return c.registers(laneBytes, func(i int) x86.Reg {
		switch {
		case c.isa == AVX2:
			return c.vector(x86.VSExt[0][1], 0, c.half(m.parts, i))
		case laneBytes == 4:
			return c.single(x86.KJoin, 0, m.parts[2*i+1], m.parts[2*i])
		case i%2 == 1:
			return c.single(x86.KShift, 8, m.parts[i/2])
		}
		return m.parts[i/2]
	})
}

// wholeMask returns a mask register in which every lane is the uniform m.
func (c *compiler) wholeMask(m *value) x86.Reg {
	ones := c.op(ir.OpSub, constant(ir.I32, 0), c.as(ir.I32, m))
	switch {
	case c.isa == AVX2:
		return c.parts(ones)[0]
	case ones.known:
		return c.constantMask(ones.bits)
	}
	return c.single(x86.KFromGPR, 0, c.scalar(ones))
}

// activeParts is the mask of the active lanes. Its registers are none if all are active.
func (c *compiler) activeParts(laneBytes int) []x86.Reg {
	if c.active.mask.is(1) {
		return c.registers(laneBytes, func(int) x86.Reg { return 0 })
	}
	return c.maskParts(c.active.mask, laneBytes)
}

// maskOp computes a Bool from operands that are not all uniform.
func (c *compiler) maskOp(op ir.Op, args []*value) *value {
	x, y := args[0], args[1]
	switch {
	case op == ir.OpSelect:
		return c.op(ir.OpOr, c.op(ir.OpAnd, x, y), c.op(ir.OpAnd, c.not(x), args[2]))
	case x.typ != ir.Bool:
		return c.compare(op, x, y)
	case op == ir.OpAnd:
		return c.and(x, y)
	case op == ir.OpOr:
		return c.logic(x86.KOr, x86.VOr, x, y)
	case op == ir.OpEq:
		return c.not(c.op(ir.OpXor, x, y))
	case y.is(1):
		return c.not(x)
	}
	return c.logic(x86.KXor, x86.VXor, x, y)
}

func (c *compiler) logic(onMasks x86.Pair, onVectors *x86.Form, x, y *value) *value {
	laneBytes := max(x.laneBytes, y.laneBytes)
	if x.laneBytes != y.laneBytes && !x.uniform() && !y.uniform() {
		laneBytes = c.maskLane
	}
	form := onVectors
	if c.isa == AVX512 {
		form = onMasks.Of(laneBytes)
	}
	xs, ys := c.maskParts(x, laneBytes), c.maskParts(y, laneBytes)
	return c.mask(laneBytes, func(i int) x86.Reg { return c.vector(form, 0, xs[i], ys[i]) })
}

func (c *compiler) and(x, y *value) *value {
	if y.comparison == nil && y.inverse == nil {
		x, y = y, x
	}
	switch {
	case y.comparison != nil && (x.uniform() || x.laneBytes == y.laneBytes):
		return c.compared(*y.comparison, c.maskParts(x, y.laneBytes))
	case y.inverse != nil:
		return c.logic(x86.KAndNot, x86.VAndNot, y.inverse, x)
	}
	return c.logic(x86.KAnd, x86.VAnd, x, y)
}

func (c *compiler) not(m *value) *value {
	var n *value
	switch {
	case m.uniform():
		return c.op(ir.OpXor, m, allLanes)
	case m.comparison != nil:
		opposite := *m.comparison
		opposite.predicate ^= inverted
		return c.compared(opposite, nil)
	case m.inverse != nil:
		return m.inverse
	case c.isa == AVX512:
		n = c.mask(m.laneBytes, func(i int) x86.Reg { return c.vector(x86.KNot.Of(m.laneBytes), 0, m.parts[i]) })
	default:
		n = c.logic(x86.KXor, x86.VXor, m, allLanes)
	}
	n.inverse = m
	return n
}

// compared makes a comparison in the lanes of within, or in all if that is nil.
func (c *compiler) compared(k comparison, within []x86.Reg) *value {
	m := c.mask(k.laneBytes, func(i int) x86.Reg {
		in := inst(k.form, k.predicate, c.width, k.x[i], k.y[i])
		if within != nil {
			in.Mask = within[i]
		}
		return c.Pure(in)
	})
	if within == nil && c.isa == AVX512 {
		m.comparison = &k
	}
	return m
}

func (c *compiler) compare(op ir.Op, x, y *value) *value {
	if nx, ny := x.signedNarrow(), y.signedNarrow(); nx != nil && ny != nil {
		x, y = nx, ny
	}
	unsigned := op == ir.OpLtU || op == ir.OpLeU
	using := func(forms x86.Pair, predicate int64, x, y *value) *value {
		return c.compared(comparison{forms.Of(x.size()), predicate, c.parts(x), c.parts(y), x.size()}, nil)
	}
	switch {
	case x.typ.IsFloat():
		return using([...]x86.Pair{x86.VCmpFloat, x86.KCmpFloat}[c.isa], predicates[op], x, y)
	case c.isa == AVX512 && unsigned:
		return using(x86.KCmpU, predicates[op], x, y)
	case c.isa == AVX512:
		return using(x86.KCmpS, predicates[op], x, y)
	case unsigned:
		sign := int64(1) << (x.typ.Bits() - 1)
		x, y = c.with(ir.OpXor, x, sign), c.with(ir.OpXor, y, sign)
	}
	switch predicates[op] {
	case equal:
		return using(x86.VCmpEq, 0, x, y)
	case less:
		return using(x86.VCmpGt, 0, y, x)
	case lessEqual:
		return c.not(using(x86.VCmpGt, 0, x, y))
	}
	return c.not(using(x86.VCmpEq, 0, x, y))
}

// blend selects between vectors, or between scalar floats.
func (c *compiler) blend(m, x, y *value) *value {
	if m.inverse != nil {
		m, x, y = m.inverse, y, x
	}
	size := x.size()
	pick := func(bytes uint8, mask, x, y x86.Reg) x86.Reg {
		if c.isa == AVX2 {
			return c.Pure(inst(x86.VBlend.Of(size), 0, bytes, y, x, mask))
		}
		in := inst(x86.KBlend.Of(size), 0, bytes, y, x)
		in.Mask = mask
		return c.Pure(in)
	}
	if m.uniform() && x.uniform() && y.uniform() {
		return &value{typ: x.typ, reg: pick(16, c.wholeMask(m), c.scalar(x), c.scalar(y))}
	}
	masks, xs, ys := c.maskParts(m, size), c.parts(x), c.parts(y)
	parts := c.registers(size, func(i int) x86.Reg { return pick(c.width, masks[i], xs[i], ys[i]) })
	return &value{typ: x.typ, parts: parts}
}

// anyLane returns a comparison that holds if m does in some lane.
func (c *compiler) anyLane(m *value) x86.Inst {
	if m.uniform() {
		return c.flags(m)
	}
	or, left := x86.VOr, 1
	if c.isa == AVX512 {
		or, left = x86.KOr.Of(m.laneBytes), 2
	}
	parts := m.parts
	for len(parts) > left {
		parts = append(parts[2:len(parts):len(parts)], c.vector(or, 0, parts[0], parts[1]))
	}
	test := inst(x86.KTest.Of(m.laneBytes), 0, 0, parts[0], parts[len(parts)-1])
	if c.isa == AVX2 {
		signs := c.vector(x86.VSigns[0], 0, parts[0])
		test = inst(x86.Test[0], 0, 0, signs, signs)
	}
	test.Cond = x86.NotEqual
	return test
}

// laneBits is a uniform I64 with a bit for each lane in which m holds.
func (c *compiler) laneBits(m *value) *value {
	if m.uniform() {
		return c.op(ir.OpSelect, m, constant(ir.I64, int64(^uint64(0)>>(64-c.lanes))), constant(ir.I64, 0))
	}
	bits, form := constant(ir.I64, 0), [...]x86.Pair{x86.VSigns, x86.KToGPR}[c.isa].Of(m.laneBytes)
	for i, part := range m.parts {
		some := &value{typ: ir.I64, reg: c.vector(form, 0, part)}
		bits = c.op(ir.OpOr, bits, c.with(ir.OpShl, some, int64(i*c.perRegister(m.laneBytes))))
	}
	return bits
}

// firstLane is the number, as an I64, of the first lane in which m holds.
func (c *compiler) firstLane(m *value) *value {
	if m.uniform() {
		return constant(ir.I64, 0)
	}
	return c.each(ir.I64, x86.Tzcnt[1], 0, c.laneBits(m))
}
