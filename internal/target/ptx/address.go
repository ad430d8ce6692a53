package ptx

import (
	"fmt"
	"math/bits"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// fitsOffset reports whether a load or a store can add n bytes for free.
func fitsOffset(n int64) bool { return -1<<23 <= n && n < 1<<23 }

// splitConstant writes an integer or a pointer as rest + n, where n fits an
// offset. rest is nil if nothing is left.
func splitConstant(v *ir.Value) (rest *ir.Value, n int64) {
	for {
		var next *ir.Value
		var step int64
		switch {
		case v.IsConst() && v.Type != ir.Ptr:
			step = v.Imm
		case v.Op == ir.OpOffset:
			next, step = v.Args[0], v.Imm
		case v.Op == ir.OpAdd && v.Args[1].IsConst():
			next, step = v.Args[0], v.Args[1].Imm
		case v.Op == ir.OpAdd && v.Args[0].IsConst():
			next, step = v.Args[1], v.Args[0].Imm
		case v.Op == ir.OpSub && v.Args[1].IsConst():
			next, step = v.Args[0], -v.Args[1].Imm
		default:
			return v, n
		}
		if !fitsOffset(n + step) {
			return v, n
		}
		v, n = next, n+step
		if v == nil {
			return nil, n
		}
	}
}

// exposeOffsets turns (p+a)[i+b] into p[i] + c, so that neighbouring accesses
// share one address register. The driver cannot do this for a 32-bit index,
// since it does not know that the sum does not wrap.
func exposeOffsets(f *ir.Func) error {
	edit.Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op != ir.OpIndex || !fitsOffset(v.Imm) {
			return nil
		}
		base, bytes := splitConstant(v.Args[0])
		index, elements := splitConstant(v.Args[1])
		bytes += elements * v.Imm
		if fitsOffset(bytes) && (base != v.Args[0] || index != v.Args[1]) {
			if index != nil {
				base = b.Index(base, index, v.Imm)
			}
			v.Op, v.Args, v.Imm = ir.OpOffset, []*ir.Value{base}, bytes
		}
		return nil
	})
	return nil
}

// pointer writes an OpOffset or an OpIndex.
func (e *emitter) pointer(v *ir.Value) {
	dst, base, imm := e.name(v), e.name(v.Args[0]), e.name(e.f.Const(ir.I64, v.Imm))
	if v.Op == ir.OpOffset {
		e.op("add.s64", dst, base, imm)
		return
	}
	index := e.register(v.Args[1])
	if v.Args[1].Type == ir.I32 {
		if v.Imm == int64(int32(v.Imm)) {
			// The driver makes one IMAD.WIDE of these two, but two instructions of a mad.wide.
			e.op("add.s64", dst, base, e.compute(ir.I64, "mul.wide.s32", index, imm))
			return
		}
		index = e.compute(ir.I64, "cvt.s64.s32", index)
	}
	if stride := uint64(v.Imm); bits.OnesCount64(stride) == 1 {
		e.op("add.s64", dst, base, e.compute(ir.I64, "shl.b64", index, fmt.Sprint(bits.TrailingZeros64(stride))))
	} else {
		e.op("mad.lo.s64", dst, index, imm, base)
	}
}

var (
	spaceSuffixes = [...]string{ir.SpaceGlobal: ".global", ir.SpaceLocal: ".shared", ir.SpacePrivate: ".local"}
	spaceSymbols  = [...]string{ir.SpaceLocal: "group_memory", ir.SpacePrivate: "frame"}
)

// address is a memory op's address operand.
func (e *emitter) address(v *ir.Value) string {
	space := v.Access.Space
	e.spaces[space] = true
	rest, offset := splitConstant(v.Args[0])
	base := spaceSymbols[space]
	switch {
	case space == ir.SpaceGlobal:
		base = e.register(rest)
	case rest != nil:
		base = e.compute(ir.I32, "add.s32", e.compute(ir.I32, "mov.u32", base), e.name(rest))
	}
	if offset == 0 {
		return "[" + base + "]"
	}
	return fmt.Sprintf("[%s+%d]", base, offset)
}
