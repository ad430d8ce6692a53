package frontend

import (
	"go/types"
	"unicode/utf8"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// maxSmallCopy is the size of the largest array whose parts are copied to a variable of the same size, and not to the heap.
const maxSmallCopy = 1024

func isBytes(t types.Type) bool {
	return has[*types.Slice](t) && is(elem(t), types.IsInteger) && basicOf(elem(t)).cell == ir.CellU8
}

// convertString copies bytes only if something may change them while the result is in use.
func (s *builder) convertString(v *ssa.Convert) value {
	switch from, to := v.X.Type(), v.Type(); {
	case is(from, types.IsString) && is(to, types.IsString):
		return s.value(v.X)
	case is(from, types.IsInteger):
		return s.runeToString(v.X)
	case isBytes(to):
		seq := s.sequence(v.X)
		if !s.c.usesOf(v).onlyRead() && !isLent(v) {
			seq.data = s.clone(seq, 0)
		}
		return scalars(seq.data, seq.len, seq.len)
	case isBytes(from):
		seq := s.sequence(v.X)
		if !s.isUnclobbered(v, v.X, elem(from)) {
			seq.data = s.clone(seq, s.c.smallArrayOf(v.X))
		}
		return scalars(seq.data, seq.len)
	case !is(from, types.IsString):
		return value{parts: s.callDevlib("RunesToString", s.parts(v.X), stringScalars...)}
	case every(users(v), func(use ssa.Instruction) bool { return builtinName(use) == "len" }):
		n := s.callDevlib("CountRunes", s.parts(v.X), ir.I64)[0]
		return scalars(s.null(), n, n)
	}
	return value{parts: s.callDevlib("StringToRunes", s.parts(v.X), ir.Ptr, ir.I64, ir.I64)}
}

// smallArrayOf is the size of the small variable that a slice lies in, or 0.
func (c *Compiler) smallArrayOf(slice ssa.Value) int64 {
	array, ok := baseOf(slice).(*ssa.Alloc)
	if ok && c.layout(elem(array.Type())).size <= maxSmallCopy {
		return c.layout(elem(array.Type())).size
	}
	return 0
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

var (
	byteSlice     = types.NewSlice(types.Typ[types.Byte])
	stringScalars = []ir.Type{ir.Ptr, ir.I64}
)

// clone copies bytes. bound is as for [builder.allocate].
func (s *builder) clone(src sequence, bound int64) *ir.Value {
	dst := s.allocate(byteSlice, src.len, bound)
	s.move(dst, src, src.len, false)
	return dst.data
}

// join is the concatenation of strings.
func (s *builder) join(strings ...[]*ir.Value) []*ir.Value {
	if len(strings) == 1 {
		return strings[0]
	}
	starts := list(s.i64(0))
	for i, part := range strings {
		starts = append(starts, s.op(ir.OpAdd, starts[i], part[1]))
	}
	all := s.allocate(byteSlice, starts[len(strings)], 0)
	for i, part := range strings {
		s.move(s.from(all, starts[i]), sequence{t: byteSlice, data: part[0]}, part[1], false)
	}
	return list(all.data, all.len)
}

func (s *builder) runeToString(r ssa.Value) value {
	dst := s.allocate(byteSlice, s.i64(utf8.UTFMax), 0)
	return scalars(dst.data, s.callDevlib("EncodeRune", list(dst.data, dst.len, dst.cap, s.integer(r)), ir.I64)[0])
}
