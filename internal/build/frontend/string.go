package frontend

import (
	"go/types"
	"unicode/utf8"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// maxStringCopy is the size of the largest array or constant that a conversion may copy.
const maxStringCopy = 1024

func isBytes(t types.Type) bool {
	return has[*types.Slice](t) && is(elem(t), types.IsInteger) && basicOf(elem(t)).cell == ir.CellU8
}

// convertString allows the conversions of strings that need no copy, or one of a known size.
func (s *builder) convertString(v *ssa.Convert) value {
	switch from, to := v.X.Type(), v.Type(); {
	case is(from, types.IsString) && is(to, types.IsString):
		return s.value(v.X)
	case is(from, types.IsInteger):
		return s.runeToString(v.X)
	case isBytes(to):
		switch seq, uses := s.sequence(v.X), s.c.usesOf(v); {
		case uses.onlyRead() || isLent(v):
			return scalars(seq.data, seq.len, seq.len)
		case seq.len.IsConst() && seq.len.Imm <= maxStringCopy:
			return scalars(s.copyBytes(seq, seq.len.Imm), seq.len, seq.len)
		case uses.invoked && !uses.written:
			return scalars(s.copyForMethod(seq), seq.len, seq.len)
		}
	case isBytes(from):
		seq := s.sequence(v.X)
		if s.isUnclobbered(v, v.X, elem(from)) {
			return scalars(seq.data, seq.len)
		} else if array, ok := baseOf(v.X).(*ssa.Alloc); ok && s.c.layout(elem(array.Type())).size <= maxStringCopy {
			return scalars(s.copyBytes(seq, s.c.layout(elem(array.Type())).size), seq.len)
		}
	case is(from, types.IsString) && every(users(v), func(use ssa.Instruction) bool { return builtinName(use) == "len" }):
		n := s.callDevlib("CountRunes", s.parts(v.X), ir.I64)[0]
		return scalars(s.null(), n, n)
	}
	return s.refuse(allocates("converting "+s.c.typeName(v.X.Type())+" to "+s.c.typeName(v.Type()),
		"convert on the host, or index the string or slice as it is"))
}

// isLent reports whether v is []byte(s) and goes straight to an interface's method. It then
// shares the string's bytes, and is copied only for a dynamic type whose method may change it.
func isLent(v ssa.Value) bool {
	conversion, ok := v.(*ssa.Convert)
	if !ok || !is(conversion.X.Type(), types.IsString) || !isBytes(v.Type()) || len(users(v)) != 1 {
		return false
	}
	call, ok := users(v)[0].(*ssa.Call)
	return ok && call.Call.IsInvoke() && call.Block() == conversion.Block() // so it runs once for each conversion
}

// copyForMethod copies a string for a method that may change its bytes.
func (s *builder) copyForMethod(src sequence) *ir.Value {
	tooLong := withIntegers("a method may change this []byte of a string of length %d: a kernel cannot copy more than %d bytes")
	s.check(s.op(ir.OpLeU, src.len, s.i64(maxStringCopy)), tooLong, src.len, s.i64(maxStringCopy))
	return s.copyBytes(src, maxStringCopy)
}

// newBytes is the start of a new array of n bytes, whose contents are unspecified.
func (s *builder) newBytes(n int64) sequence {
	array := types.NewArray(types.Typ[types.Byte], n)
	return sequence{types.NewSlice(array.Elem()), s.element(array, s.variable(n, "makeslice"), s.i64(0)), s.i64(n), s.i64(n)}
}

// copyBytes copies src, which has at most limit bytes, to a new array.
func (s *builder) copyBytes(src sequence, limit int64) *ir.Value {
	dst := s.newBytes(limit)
	s.move(dst, src, src.len, false)
	return dst.data
}

func (s *builder) runeToString(r ssa.Value) value {
	dst := s.newBytes(utf8.UTFMax)
	return scalars(dst.data, s.callDevlib("EncodeRune", list(dst.data, dst.len, dst.cap, s.integer(r)), ir.I64)[0])
}
