package frontend

import (
	"go/types"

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
	data, len, cap *ir.Value // a slice's cap is its third word: see [ir.OpCapacity]
}

// capacity splits seq's capacity into the elements that a kernel may use, and the spare ones of a captured slice.
func (s *builder) capacity(seq sequence) (usable, spare *ir.Value) {
	if seq.cap.IsConst() || !has[*types.Slice](seq.t) {
		return seq.cap, s.i64(0)
	}
	return s.Op(ir.OpUsable, seq.cap), s.Op(ir.OpSpare, seq.cap)
}

const noSpareCapacity = "a kernel cannot use the spare capacity of a captured slice"

// withSpare completes the message and the operands of a check that n elements can be used. If only
// spare ones are lacking, the message is format, of n and usable.
func withSpare(part ir.Part, format string, n, usable, spare *ir.Value) (ir.Message, []*ir.Value) {
	if spare.Is(0) {
		return ir.Message{part}, list(n, usable)
	}
	format += ": " + noSpareCapacity
	return ir.Message{part, {Style: ir.StyleSpare, Format: format, Args: []ir.ArgKind{ir.ArgInt}}}, list(n, usable, spare)
}

func (s *builder) sequence(v ssa.Value) sequence {
	if has[*types.Pointer](v.Type()) {
		array := arrayAt(v)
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
	usable, spare := s.capacity(seq)
	boundOr := func(v ssa.Value, otherwise *ir.Value) bound {
		if v == nil {
			return bound{otherwise, ir.ArgInt}
		}
		return s.bound(v)
	}
	low, high, limit := boundOr(v.Low, s.i64(0)), boundOr(v.High, seq.len), boundOr(v.Max, usable)
	check := func(given ssa.Value, x bound, limit *ir.Value, format, ifNegative string) {
		if given != nil {
			s.checkBound(ir.OpLeU, x, limit, "slice bounds out of range "+format, "slice bounds out of range "+ifNegative)
		}
	}
	with := " with length %d"
	if has[*types.Slice](seq.t) {
		with = " with capacity %d"
	}
	checkCapacity := func(given ssa.Value, x bound, format string) {
		if given != nil {
			format = "slice bounds out of range " + format
			kinds := []ir.ArgKind{x.kind, ir.ArgInt}
			part := ir.Part{Style: ir.StyleBounds, Format: format + with + "\n" + format, Args: kinds}
			msg, operands := withSpare(part, format+" with length %d", x.Value, usable, spare)
			s.check(s.op(ir.OpLeU, x.Value, usable), msg, operands...)
		}
	}
	switch alloc, _ := v.X.(*ssa.Alloc); {
	case alloc != nil && alloc.Comment == "makeslice" && alloc.Pos() == v.Pos():
		s.checkMake(v.Type(), high.Value, seq.cap)
	case v.Max != nil:
		checkCapacity(v.Max, limit, "[::%d]")
		check(v.High, high, limit.Value, "[:%d:%d]", "[:%d:]")
		check(v.Low, low, high.Value, "[%d:%d:]", "[%d::]")
	default:
		checkCapacity(v.High, high, "[:%d]")
		check(v.Low, low, high.Value, "[%d:%d]", "[%d:]")
	}
	parts := list(seq.data, high.Value, limit.Value)[:len(wordsOf(v.Type()))]
	if !low.Is(0) || has[*types.Array](seq.t) {
		parts[0] = s.element(seq.t, seq.data, low.Value)
	}
	for i := 1; i < len(parts) && !low.Is(0); i++ {
		parts[i] = s.op(ir.OpSub, parts[i], low.Value)
	}
	if v.Max != nil && limit.Is(0) { // as in slices.Clone: nothing that is appended to it can reach the old array
		parts[0] = s.selectOf(s.op(ir.OpEq, seq.data, s.null()), s.null(), s.variable(0, "makeslice"))
	}
	if v.Max == nil && !spare.Is(0) {
		parts[2] = s.Op(ir.OpCapacity, parts[2], spare)
	}
	return value{parts: parts}
}

func (s *builder) sliceToArray(v *ssa.SliceToArrayPointer) value {
	seq, n := s.sequence(v.X), s.i64(arrayAt(v).Len())
	tooShort := withIntegers("cannot convert slice with length %d to array or pointer to array with length %d")
	s.check(s.op(ir.OpLeU, n, seq.len), tooShort, seq.len, n)
	return scalar(seq.data)
}
