package frontend

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// maxAllocation is the most bytes that Go lets make ask for.
const maxAllocation = 1 << 48

// allocate is a new slice of type t, whose n elements are unspecified. bound, unless it is 0, is the most bytes they take.
func (s *builder) allocate(t types.Type, n *ir.Value, bound int64) sequence {
	size := s.c.layout(elem(t)).size
	p := s.Op(ir.OpAllocate, s.op(ir.OpMul, n, s.i64(size)))
	p.Size, p.Imm = size, bound
	return sequence{t, p, n, n}
}

// zero clears the first n elements.
func (s *builder) zero(seq sequence, n *ir.Value) {
	if s.c.layout(elem(seq.t)).size > 0 {
		s.countedLoop(n, func(i *ir.Value) { s.store(elem(seq.t), s.element(seq.t, seq.data, i), value{}) })
	}
}

// from is seq's elements from number i on.
func (s *builder) from(seq sequence, i *ir.Value) sequence {
	return sequence{t: seq.t, data: s.element(seq.t, seq.data, i)}
}

func (s *builder) checkMake(t types.Type, length, capacity *ir.Value) {
	most := s.i64(1<<63 - 1)
	if size := s.c.layout(elem(t)).size; size > 0 {
		most = s.i64(maxAllocation / size)
	}
	s.check(s.op(ir.OpLeU, length, most), ir.Text("makeslice: len out of range"))
	if length != capacity {
		fits := s.and(s.op(ir.OpLeS, length, capacity), s.op(ir.OpLeU, capacity, most))
		s.check(fits, ir.Text("makeslice: cap out of range"))
	}
}

// makeSlice is make with a size that is no constant to Go.
func (s *builder) makeSlice(v *ssa.MakeSlice) value {
	length := s.integer(v.Len)
	capacity := length
	if v.Cap != v.Len {
		capacity = s.integer(v.Cap)
	}
	s.checkMake(v.Type(), length, capacity)
	seq := s.allocate(v.Type(), capacity, 0)
	s.zero(seq, capacity)
	return scalars(seq.data, length, capacity)
}

func (s *builder) append(to, more ssa.Value) value {
	dst, src := s.sequence(to), s.sequence(more)
	usable, spare := s.capacity(dst)
	length := s.op(ir.OpAdd, dst.len, src.len)
	if s.c.layout(elem(dst.t)).size == 0 {
		s.check(s.op(ir.OpLeS, s.i64(0), length), ir.Text("growslice: len out of range"))
		isNil := s.op(ir.OpEq, length, s.i64(0))
		return scalars(s.selectOf(isNil, dst.data, s.variable(0, "makeslice")), length, s.op(ir.OpMaxS, length, usable))
	}
	_, packing, _ := Packed(more)
	mayOverlap := packing == nil && !is(src.t, types.IsString)
	inPlace := func() []*ir.Value {
		s.move(s.from(dst, dst.len), src, src.len, mayOverlap)
		return list(dst.data, dst.cap)
	}
	grown := s.ifElse(s.op(ir.OpLeU, length, usable), inPlace, func() []*ir.Value {
		if !spare.Is(0) {
			beyond := s.Op(ir.OpCheck, s.op(ir.OpLtU, s.op(ir.OpAdd, usable, spare), length), usable)
			beyond.Imm, beyond.Msg = ir.Fatal, withIntegers("append beyond length %d: "+noSpareCapacity)
		}
		l := s.c.layout(elem(dst.t))
		operands := list(s.op(ir.OpAdd, usable, spare), length, s.i64(l.size), s.f.Bool(l.hasPointers()))
		larger := s.allocate(dst.t, s.callDevlib("GrownCapacity", operands, ir.I64)[0], 0)
		s.move(larger, dst, dst.len, false)
		s.move(s.from(larger, dst.len), src, src.len, false)
		s.zero(s.from(larger, length), s.op(ir.OpSub, larger.cap, length))
		return list(larger.data, larger.cap)
	})
	return scalars(grown[0], length, grown[1])
}

// sortSlice is sort.Slice and its kin, for a slice whose type is known.
func sortSlice(s *builder, fn *ssa.Function, args []ssa.Value) value {
	slice := unwrapped(args[0])
	if !has[*types.Slice](slice.Type()) {
		return s.cannot(s.c.funcName(fn)+" needs reflection for a slice of unknown type, and a device has none",
			"use slices.SortFunc")
	}
	operands := append(append(list(s.null()), s.parts(slice)...), s.scalar(args[1]))
	results := make([]ir.Type, fn.Signature.Results().Len())
	for i := range results {
		results[i] = ir.Bool
	}
	return value{parts: s.callGeneric("Sorter", []types.Type{elem(slice.Type())}, fn.Name(), operands, results...)}
}
