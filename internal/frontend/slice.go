package frontend

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// bound is an index, with the type in which a panic prints it.
type bound struct {
	*ir.Value
	kind ir.ArgKind
}

func (s *builder) bound(v ssa.Value) bound {
	if is(v.Type(), types.IsUnsigned) {
		return bound{s.integer(v), ir.ArgUint64}
	}
	return bound{s.integer(v), ir.ArgInt}
}

func (s *builder) checkBound(op ir.Op, x bound, limit *ir.Value, format, ifNegative string) {
	msg := ir.Message{{Style: ir.StyleBounds, Format: format + "\n" + ifNegative, Args: []ir.ArgKind{x.kind, ir.ArgInt}}}
	s.check(s.op(op, x.Value, limit), msg, x.Value, limit)
}

func (s *builder) checkIndex(index ssa.Value, length *ir.Value) *ir.Value {
	i := s.bound(index)
	s.checkBound(ir.OpLtU, i, length, "index out of range [%d] with length %d", "index out of range [%d]")
	return i.Value
}

// sequence is a slice, a string, or the array behind a pointer.
type sequence struct {
	t              types.Type
	data, len, cap *ir.Value
}

func (s *builder) sequence(v ssa.Value) sequence {
	if has[*types.Pointer](v.Type()) {
		array := elem(v.Type()).Underlying().(*types.Array)
		return sequence{array, s.pointer(v), s.i64(array.Len()), s.i64(array.Len())}
	}
	parts := s.parts(v)
	return sequence{v.Type(), parts[0], parts[1], parts[len(parts)-1]}
}

func (s *builder) indexAddress(x, index ssa.Value) *ir.Value {
	seq := s.sequence(x)
	return s.element(seq.t, seq.data, s.checkIndex(index, seq.len))
}

func (s *builder) index(v *ssa.Index) value {
	array, ok := v.X.Type().Underlying().(*types.Array)
	if !ok {
		return value{parts: s.load(v.Type(), s.indexAddress(v.X, v.Index))}
	}
	x, i := s.value(v.X), s.checkIndex(v.Index, s.i64(array.Len()))
	if x.isZero() {
		return x
	}
	start := 0
	if i.IsConst() && uint64(i.Imm) < uint64(array.Len()) {
		start = int(i.Imm) * len(s.c.layout(v.Type()).scalars)
	} else {
		x = value{addr: s.address(array, x)}
	}
	return s.part(v.Type(), x, start, func() *ir.Value { return s.element(array, x.addr, i) })
}

func (s *builder) slice(v *ssa.Slice) value {
	seq := s.sequence(v.X)
	operand := func(v ssa.Value, otherwise *ir.Value) bound {
		if v == nil {
			return bound{otherwise, ir.ArgInt}
		}
		return s.bound(v)
	}
	low, high, limit := operand(v.Low, s.i64(0)), operand(v.High, seq.len), operand(v.Max, seq.cap)
	check := func(given ssa.Value, x bound, limit *ir.Value, format, ifNegative string) {
		if given != nil {
			s.checkBound(ir.OpLeU, x, limit, "slice bounds out of range "+format, "slice bounds out of range "+ifNegative)
		}
	}
	with := " with length %d"
	if has[*types.Slice](seq.t) {
		with = " with capacity %d"
	}
	switch alloc, _ := v.X.(*ssa.Alloc); {
	case alloc != nil && alloc.Comment == "makeslice" && alloc.Pos() == v.Pos():
		s.checkMake(high.Value, seq.cap)
	case v.Max != nil:
		check(v.Max, limit, seq.cap, "[::%d]"+with, "[::%d]")
		check(v.High, high, limit.Value, "[:%d:%d]", "[:%d:]")
		check(v.Low, low, high.Value, "[%d:%d:]", "[%d::]")
	default:
		check(v.High, high, seq.cap, "[:%d]"+with, "[:%d]")
		check(v.Low, low, high.Value, "[%d:%d]", "[%d:]")
	}
	parts := list(seq.data, high.Value, limit.Value)[:len(wordsOf(v.Type()))]
	if !low.Is(0) || has[*types.Array](seq.t) {
		parts[0] = s.element(seq.t, seq.data, low.Value)
	}
	for i := 1; i < len(parts) && !low.Is(0); i++ {
		parts[i] = s.op(ir.OpSub, parts[i], low.Value)
	}
	return value{parts: parts}
}

func (s *builder) checkMake(length, capacity *ir.Value) {
	s.check(s.op(ir.OpLeS, s.i64(0), length), ir.Text("makeslice: len out of range"))
	s.check(s.op(ir.OpLeS, length, capacity), ir.Text("makeslice: cap out of range"))
}

// makeSlice is make with a size that is no constant to Go. It may be one here, as after n := 4.
func (s *builder) makeSlice(v *ssa.MakeSlice) value {
	length, capacity := s.integer(v.Len), s.integer(v.Cap)
	if !capacity.IsConst() || uint64(capacity.Imm) >= 1<<31 {
		return s.refuse(allocates("make with a size that is not constant", "give it a constant capacity, or slice a buffer that the host made"))
	}
	s.checkMake(length, capacity)
	array := types.NewArray(elem(v.Type()), capacity.Imm)
	p := s.variable(s.c.layout(array).size, "makeslice")
	s.store(array, p, value{})
	return scalars(s.element(array, p, s.i64(0)), length, capacity)
}

func (s *builder) sliceToArray(v *ssa.SliceToArrayPointer) value {
	seq, n := s.sequence(v.X), s.i64(elem(v.Type()).Underlying().(*types.Array).Len())
	s.check(s.op(ir.OpLeU, n, seq.len), ir.Message{{Style: ir.StylePrintf, Args: []ir.ArgKind{ir.ArgInt, ir.ArgInt},
		Format: "cannot convert slice with length %d to array or pointer to array with length %d"}}, seq.len, n)
	return scalar(seq.data)
}

// convertString allows the conversions between bytes and strings that need no copy.
func (s *builder) convertString(v *ssa.Convert) value {
	isBytes := func(t types.Type) bool { return has[*types.Slice](t) && basicOf(elem(t)).cell == ir.CellU8 }
	switch from, to := v.X.Type(), v.Type(); {
	case is(from, types.IsString) && is(to, types.IsString):
		return s.value(v.X)
	case isBytes(to) && s.c.onlyRead(v):
		seq := s.sequence(v.X)
		return scalars(seq.data, seq.len, seq.len)
	case isBytes(from) && s.c.onlyRead(v) && s.unchanged(v, v.X, elem(from)):
		return value{parts: s.parts(v.X)[:2]}
	case is(from, types.IsString) && !slices.ContainsFunc(users(v), func(user ssa.Instruction) bool { return !isLen(user) }):
		n := s.callDevlib("CountRunes", s.parts(v.X), ir.I64)[0]
		return scalars(s.null(), n, n)
	}
	return s.refuse(allocates("converting "+s.c.typeName(v.X.Type())+" to "+s.c.typeName(v.Type()),
		"convert on the host, or index the string or slice as it is"))
}

func isLen(instr ssa.Instruction) bool {
	call, ok := instr.(*ssa.Call)
	if !ok {
		return false
	}
	builtin, ok := call.Call.Value.(*ssa.Builtin)
	return ok && builtin.Name() == "len"
}

// appendInPlace is an append that is known to fit.
func (s *builder) appendInPlace(to, more ssa.Value) value {
	dst, src := s.sequence(to), s.sequence(more)
	s.move(sequence{t: dst.t, data: s.element(dst.t, dst.data, dst.len)}, src, src.len, true)
	return scalars(dst.data, s.op(ir.OpAdd, dst.len, src.len), dst.cap)
}

// onlyRead reports whether each use of a string or a slice just reads it.
func (c *Compiler) onlyRead(v ssa.Value) bool {
	return !slices.ContainsFunc(users(v), func(user ssa.Instruction) bool {
		switch user := user.(type) {
		case *ssa.BinOp:
			return user.Op == token.ADD
		case *ssa.IndexAddr:
			return !c.onlyRead(user)
		case *ssa.UnOp, *ssa.Index, *ssa.Range:
			return false
		case *ssa.Call:
			if builtin, ok := user.Call.Value.(*ssa.Builtin); ok {
				return builtin.Name() != "len" && (builtin.Name() != "copy" || user.Call.Args[0] == v)
			}
			return c.writes(&user.Call) ||
				slices.ContainsFunc(typesOf(user.Call.Signature().Results()), func(t types.Type) bool { return c.layout(t).hasPointers() })
		}
		return true
	})
}

// startRange gives a string and the address of an index into it.
func (s *builder) startRange(v *ssa.Range) value {
	if !is(v.X.Type(), types.IsString) {
		return s.refuse(noMaps)
	}
	seq := s.sequence(v.X)
	return scalars(seq.data, seq.len, s.address(types.Typ[types.Int], value{}))
}

func (s *builder) nextRune(v *ssa.Next) value {
	if !v.IsString {
		// The loop's body is still read, for its diagnostics.
		return value{tuple: []value{scalar(s.Op(ir.OpEq, s.closure, s.null())), {}, {}}}
	}
	state, index := s.value(v.Iter).parts, types.Typ[types.Int]
	i := s.load(index, state[2])[0]
	more := s.op(ir.OpLtS, i, state[1])
	r := s.choose(more, func() []*ir.Value {
		decoded := s.callDevlib("NextRune", list(state[0], state[1], i), ir.I32, ir.I64)
		s.store(index, state[2], scalar(decoded[1]))
		return decoded[:1]
	}, func() []*ir.Value { return list(s.i32(0)) })
	return value{tuple: []value{scalar(more), scalar(i), scalar(r[0])}}
}
