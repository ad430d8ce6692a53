package frontend

import (
	"go/types"
	"slices"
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
		seq := s.sequence(v.X)
		if uses := s.c.usesOf(v); !uses.written && !uses.returned {
			return scalars(seq.data, seq.len, seq.len)
		} else if seq.len.IsConst() && seq.len.Imm <= maxStringCopy {
			return scalars(s.copyBytes(seq, seq.len.Imm), seq.len, seq.len)
		}
	case isBytes(from):
		seq := s.sequence(v.X)
		if s.unchanged(v, v.X, elem(from)) {
			return scalars(seq.data, seq.len)
		} else if array, ok := rootOf(v.X).(*ssa.Alloc); ok && s.c.layout(elem(array.Type())).size <= maxStringCopy {
			return scalars(s.copyBytes(seq, s.c.layout(elem(array.Type())).size), seq.len)
		}
	case is(from, types.IsString) && !slices.ContainsFunc(users(v), func(user ssa.Instruction) bool { return builtinName(user) != "len" }):
		n := s.callDevlib("CountRunes", s.parts(v.X), ir.I64)[0]
		return scalars(s.null(), n, n)
	}
	return s.refuse(allocates("converting "+s.c.typeName(v.X.Type())+" to "+s.c.typeName(v.Type()),
		"convert on the host, or index the string or slice as it is"))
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
