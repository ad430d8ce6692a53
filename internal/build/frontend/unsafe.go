package frontend

import (
	"go/token"
	"go/types"
	"math"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// An unsafe.Pointer is an ordinary pointer to the IR, and arithmetic on one is an index. What is left to do is
// to tell the linker of each cast, by an [ir.OpCast], and to keep a device from an access that is not aligned.

// punned is the type that p really points to, if p is (*T)(unsafe.Pointer(q)) and is only used on the spot.
func (c *Compiler) punned(p ssa.Value) types.Type {
	cast, _ := p.(*ssa.Convert)
	if cast == nil || !has[*types.Pointer](cast.Type()) {
		return nil
	}
	erased, _ := cast.X.(*ssa.Convert)
	if erased == nil || !has[*types.Pointer](erased.X.Type()) {
		return nil
	}
	seen, actual := elem(cast.Type()), elem(erased.X.Type())
	spare := c.layout(actual).size - c.layout(seen).size
	if !c.isPlainData(seen) || !c.isPlainData(actual) || spare < 0 {
		return nil
	}
	for _, user := range users(cast) {
		_, loads := user.(*ssa.UnOp)
		if store, _ := user.(*ssa.Store); !loads && (store == nil || store.Val == p || spare > 0) {
			return nil
		}
	}
	return actual
}

// unsafeSlice is unsafe.Slice or unsafe.String, from an element of a slice or a string to at most its end.
func (s *builder) unsafeSlice(name string, p, length ssa.Value) value {
	var available, spare *ir.Value
	if element, ok := p.(*ssa.IndexAddr); ok && has[*types.Slice](element.X.Type()) {
		available, spare = s.capacity(s.sequence(element.X))
		available = s.op(ir.OpSub, available, s.integer(element.Index))
	} else if call, ok := p.(*ssa.Call); ok && strings.HasSuffix(builtinName(call), "Data") {
		available, spare = s.capacity(s.sequence(call.Call.Args[0]))
	} else {
		return s.sliceFrom(name, p, length)
	}
	n := s.integer(length)
	s.checkUnsafeLength(name, p, n)
	tooLong := ir.Part{Format: "unsafe." + name + ": len out of range", Args: []ir.ArgKind{ir.ArgInt, ir.ArgInt}}
	msg, operands := withSpare(tooLong, "unsafe."+name+" of %d elements with length %d", n, available, spare)
	s.check(s.op(ir.OpLeU, n, available), msg, operands...)
	if name == "String" {
		return scalars(s.scalar(p), n)
	}
	return scalars(s.scalar(p), n, n)
}

func (s *builder) checkUnsafeLength(name string, p ssa.Value, n *ir.Value) {
	most := s.i64(math.MaxInt64 / max(1, s.c.layout(elem(p.Type())).size))
	s.check(s.op(ir.OpLeU, n, most), ir.Text("unsafe."+name+": len out of range"))
	hasData := s.op(ir.OpOr, s.op(ir.OpEq, n, s.i64(0)), s.op(ir.OpNe, s.scalar(p), s.null()))
	s.check(hasData, ir.Text("unsafe."+name+": ptr is nil and len is not zero"))
}

// sliceFrom is unsafeSlice for any other pointer.
func (s *builder) sliceFrom(name string, p, length ssa.Value) value {
	n, t := s.integer(length), elem(p.Type())
	s.checkUnsafeLength(name, p, n)
	data := s.scalar(p)
	if size := s.c.layout(t).size; size > 0 && !n.Is(0) && !n.Is(1) {
		data = s.cast(data, t, size, size)
	}
	if name == "String" {
		return scalars(data, n)
	}
	return scalars(data, n, n)
}

func (s *builder) cast(p *ir.Value, t types.Type, bytes, stride int64) *ir.Value {
	if p.IsConst() {
		return p
	}
	p = s.Op(ir.OpCast, p)
	p.Size, p.Imm = bytes, stride
	if s.c.layout(t).hasPointers() {
		p.Access.Flags = ir.Nested
	}
	return p
}

// moved is unsafe.Add.
func (s *builder) moved(p, bytes *ir.Value) *ir.Value {
	if bytes.Is(0) {
		return p
	}
	return s.Index(s.cast(p, types.Typ[types.Byte], 1, 1), bytes, 1)
}

// convertPointer converts to or from unsafe.Pointer.
func (s *builder) convertPointer(v *ssa.Convert) *ir.Value {
	x := s.scalar(v.X)
	switch {
	case is(v.Type(), types.IsInteger):
		return s.addressOf(x)
	case x.Type == ir.I64:
		return s.pointerFrom(x)
	case !has[*types.Pointer](v.Type()):
		return s.erased(v.X.Type(), x)
	case s.c.punned(v) != nil:
		return x
	}
	to, from := elem(v.Type()), castFrom(v)
	switch l := s.c.layout(to); {
	case from != nil && types.Identical(from.Underlying(), to.Underlying()), l.size == 0:
		return x
	case from != nil && s.c.layout(from).hasPointers() != l.hasPointers() && !isBytesOrByte(from):
		s.refuse(noUnsafe)
		return x
	case s.c.unalignedBase(v) != nil, sizes.Alignof(to) == 1 && isBytesOrByte(to):
		return s.cast(x, to, l.size, ir.AsBytes)
	case from == nil || sizes.Alignof(from) < sizes.Alignof(to):
		low := s.op(ir.OpAnd, s.typed(ir.OpBitcast, ir.I64, x), s.i64(sizes.Alignof(to)-1))
		if !l.hasPointers() { // Go itself needs those aligned
			s.require(s.op(ir.OpEq, low, s.i64(0)), "a kernel cannot keep a "+s.c.typeName(v.Type())+" that is not aligned")
		}
	}
	return s.cast(x, to, s.c.layout(to).size, 0)
}

func isBytesOrByte(t types.Type) bool {
	if has[*types.Array](t) {
		t = elem(t)
	}
	return isBytes(types.NewSlice(t))
}

// castFrom is the type that the operand of a cast pointed to, if that is in plain sight.
func castFrom(cast *ssa.Convert) types.Type {
	if erased, ok := cast.X.(*ssa.Convert); ok && has[*types.Pointer](erased.X.Type()) {
		return elem(erased.X.Type())
	}
	return nil
}

// erased is a pointer of type t as an unsafe.Pointer. One to an array of bytes becomes one to its
// first, so that steps from there are seen to stay in the array.
func (s *builder) erased(t types.Type, p *ir.Value) *ir.Value {
	if !has[*types.Pointer](t) || !has[*types.Array](elem(t)) || !isBytesOrByte(elem(t)) || s.c.isPlainData(elem(t)) {
		return p
	}
	return s.element(elem(t), p, s.i64(0))
}

// addressMask clears a bit that no address has. Without it, a comparison of two uintptrs would look like
// the test by which copy picks its direction. Where the slices are apart, the optimiser gives that any answer.
const addressMask = ^(1 << 60)

// addressOf converts a pointer to a uintptr.
func (s *builder) addressOf(p *ir.Value) *ir.Value {
	return s.op(ir.OpAnd, s.typed(ir.OpBitcast, ir.I64, p), s.i64(addressMask))
}

// pointerFrom converts a uintptr that has just been computed from a pointer.
func (s *builder) pointerFrom(x *ir.Value) *ir.Value {
	var split func(x *ir.Value) (p, bytes *ir.Value)
	split = func(x *ir.Value) (p, bytes *ir.Value) {
		switch x.Op {
		case ir.OpBitcast:
			return x.Args[0], s.i64(0)
		case ir.OpAdd, ir.OpSub, ir.OpAnd, ir.OpXor:
			p, bytes = split(x.Args[0])
			switch {
			case p == nil && x.Op == ir.OpAdd:
				if p, bytes = split(x.Args[1]); p != nil {
					bytes = s.op(ir.OpAdd, bytes, x.Args[0])
				}
			case p == nil, x.Op == ir.OpXor && x.Args[1].Is(0), x.Op == ir.OpAnd && x.Args[1].Is(addressMask):
			case x.Op.IsRing():
				bytes = s.op(x.Op, bytes, x.Args[1])
			default:
				bytes = s.op(ir.OpSub, x, s.typed(ir.OpBitcast, ir.I64, p))
			}
		}
		return p, bytes
	}
	if p, bytes := split(x); p != nil && p.Type == ir.Ptr {
		return s.moved(p, bytes)
	}
	if !x.Is(0) {
		s.refuse(noUnsafe)
	}
	return s.null()
}

// isAddress reports whether a phi is a uintptr that only steps through memory, and
// is made a pointer again. It is merged as a pointer, so that it can be followed.
func isAddress(phi *ssa.Phi) bool {
	if t, ok := phi.Type().Underlying().(*types.Basic); !ok || t.Kind() != types.Uintptr {
		return false
	}
	seen, converted := map[ssa.Value]bool{}, false
	var isFromPointer func(v ssa.Value) bool
	isFromPointer = func(v ssa.Value) bool {
		if seen[v] {
			return true
		}
		seen[v] = true
		switch v := v.(type) {
		case *ssa.Const:
			return v.Uint64() == 0
		case *ssa.Convert:
			converted = true
			return !is(v.X.Type(), types.IsNumeric)
		case *ssa.BinOp:
			return (v.Op == token.ADD || v.Op == token.SUB) && isFromPointer(v.X)
		case *ssa.Phi:
			return every(v.Edges, isFromPointer)
		}
		return false
	}
	return isFromPointer(phi) && converted
}

// storedType is the type that a field has in a kernel.
// The Data of reflect's headers is a pointer, so that it can be followed.
func storedType(field *types.Var) types.Type {
	isOfReflect := field.Pkg() != nil && field.Pkg().Path() == "reflect"
	if isOfReflect && field.Name() == "Data" && is(field.Type(), types.IsInteger) {
		return pointerType
	}
	return field.Type()
}

func isHeaderData(address ssa.Value) bool {
	field, ok := address.(*ssa.FieldAddr)
	if !ok {
		return false
	}
	f := elem(field.X.Type()).Underlying().(*types.Struct).Field(field.Field)
	return storedType(f) != f.Type()
}

// unalignedBase is the cast that an address comes from, if that may not be aligned and
// is only used on the spot, as in *(*uint64)(unsafe.Pointer(&b[i])). It is then accessed by bytes.
func (c *Compiler) unalignedBase(address ssa.Value) *ssa.Convert {
	cast, _ := baseOf(address).(*ssa.Convert)
	if cast == nil || !has[*types.Pointer](cast.Type()) || c.punned(cast) != nil {
		return nil
	}
	to, from := elem(cast.Type()), castFrom(cast)
	if c.layout(to).hasPointers() || sizes.Alignof(to) == 1 || from != nil && sizes.Alignof(from) >= sizes.Alignof(to) {
		return nil
	}
	var isUsedOnTheSpot func(p ssa.Value) bool
	isUsedOnTheSpot = func(p ssa.Value) bool {
		return every(users(p), func(user ssa.Instruction) bool {
			switch user := user.(type) {
			case *ssa.FieldAddr, *ssa.IndexAddr:
				return isUsedOnTheSpot(user.(ssa.Value))
			case *ssa.Store:
				return user.Val != p && c.layout(elem(p.Type())).size <= maxScalars
			}
			_, loads := user.(*ssa.UnOp)
			return loads && c.layout(elem(p.Type())).size <= maxScalars
		})
	}
	if !isUsedOnTheSpot(cast) {
		return nil
	}
	return cast
}

// eachByte visits the addresses of the bytes of a t, at an address that has an [Compiler.unalignedBase].
func (s *builder) eachByte(t types.Type, address ssa.Value, visit func(i int64, p *ir.Value)) {
	cast := s.c.unalignedBase(address)
	base, offset := s.pointer(cast), s.i64(0)
	for p := s.scalar(address); p != base; p = p.Args[0] {
		step := s.i64(p.Imm)
		if p.Op == ir.OpIndex {
			step = s.op(ir.OpMul, p.Args[1], step)
		}
		offset = s.op(ir.OpAdd, offset, step)
	}
	whole := types.NewArray(types.Typ[types.Byte], s.c.layout(elem(cast.Type())).size)
	for i := range s.c.layout(t).size {
		visit(i, s.element(whole, base, s.op(ir.OpAdd, offset, s.i64(i))))
	}
}

func (s *builder) loadBytewise(t types.Type, address ssa.Value) []*ir.Value {
	var bytes []*ir.Value
	s.eachByte(t, address, func(_ int64, p *ir.Value) { bytes = append(bytes, s.load(types.Typ[types.Byte], p)...) })
	return s.bitcastParts(t, types.NewArray(types.Typ[types.Byte], int64(len(bytes))), bytes)
}

func (s *builder) storeBytewise(t types.Type, address ssa.Value, x value) {
	bytes := s.bitcastParts(types.NewArray(types.Typ[types.Byte], s.c.layout(t).size), t, s.flatten(t, x))
	s.eachByte(t, address, func(i int64, p *ir.Value) { s.store(types.Typ[types.Byte], p, scalar(bytes[i])) })
}
