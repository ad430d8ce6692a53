package frontend

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

func (s *builder) alloca(size int64, name string) *ir.Value {
	p := s.Op(ir.OpAlloca)
	p.Size, p.Text = size, name
	return p
}

// temporary is memory whose address never outlives the next run of the code at hand.
func (s *builder) temporary(t types.Type) (p *ir.Value) {
	s.inEntry(func() { p = s.alloca(s.c.layout(t).size, "") })
	return p
}

// variable is memory that is new each time the code at hand runs.
func (s *builder) variable(size int64, name string) (p *ir.Value) {
	if s.inLoop() {
		return s.alloca(size, name)
	}
	s.inEntry(func() { p = s.alloca(size, name) })
	return p
}

// pointer is the value of v, which is about to be followed.
func (s *builder) pointer(v ssa.Value) *ir.Value {
	p := s.scalar(v)
	switch v.(type) {
	case *ssa.Alloc, *ssa.Global, *ssa.FieldAddr, *ssa.IndexAddr:
		return p
	case *ssa.FreeVar:
		if s.fn.Parent() != nil {
			return p
		}
	}
	if p.Op != ir.OpAlloca {
		s.checkNotNil(p)
	}
	return p
}

// element is the address of element i of the slice, string or array t, whose elements begin at p.
func (s *builder) element(t types.Type, p, i *ir.Value) *ir.Value {
	v := s.Index(p, i, s.c.layout(elem(t)).size)
	if has[*types.Array](t) {
		v.Size = s.c.layout(t).size
	}
	return v
}

// walk visits the parts that are not aggregates of the values of type t at some
// addresses. Large arrays are walked by a loop. blank is set within a field named _.
func (s *builder) walk(t types.Type, addrs []*ir.Value, blank bool, visit func(types.Type, []*ir.Value, bool)) {
	l := s.c.layout(t)
	if l.size == 0 {
		return
	}
	switch t := t.Underlying().(type) {
	case *types.Struct:
		for i, offset := range l.offsets {
			f := t.Field(i)
			fields := mapped(addrs, func(p *ir.Value) *ir.Value { return s.Offset(p, offset) })
			s.walk(storedType(f), fields, blank || f.Name() == "_", visit)
		}
	case *types.Array:
		each := func(i *ir.Value) {
			s.walk(t.Elem(), mapped(addrs, func(p *ir.Value) *ir.Value { return s.element(t, p, i) }), blank, visit)
		}
		if l.large {
			s.countedLoop(s.i64(t.Len()), each)
			return
		}
		for i := range t.Len() {
			each(s.i64(i))
		}
	default:
		visit(t, addrs, blank)
	}
}

// access loads or stores word number i of the value at p, which is not an aggregate.
func (s *builder) access(op ir.Op, t types.Type, i int, p *ir.Value, stored ...*ir.Value) *ir.Value {
	word := wordsOf(t)[i]
	v := s.Memory(op, word, append(list(s.Offset(p, int64(i)*word.Cell.Size())), stored...)...)
	if word.Role == ir.RolePointer || word.Role == ir.RoleElements {
		target := s.c.layout(elem(t))
		v.Size = target.size
		if target.hasPointers() {
			v.Access.Flags |= ir.Nested
		}
	}
	return v
}

// load reads a value that is not large.
func (s *builder) load(t types.Type, p *ir.Value) (parts []*ir.Value) {
	s.walk(t, list(p), false, func(t types.Type, addrs []*ir.Value, _ bool) {
		for i := range wordsOf(t) {
			parts = append(parts, s.access(ir.OpLoad, t, i, addrs[0]))
		}
	})
	return parts
}

// loaded is the value at p, which stays there if it is large.
func (s *builder) loaded(t types.Type, p *ir.Value) value {
	if s.c.layout(t).large {
		return value{addr: p}
	}
	return value{parts: s.load(t, p)}
}

// store writes x, which if it is large lies either at p or apart from it.
func (s *builder) store(t types.Type, p *ir.Value, x value) {
	large, addrs := s.c.layout(t).large, list(p)
	var parts []*ir.Value
	if !large {
		parts = s.flatten(t, x)
	} else if x.addr != nil {
		addrs = append(addrs, x.addr)
	}
	s.walk(t, addrs, false, func(t types.Type, addrs []*ir.Value, _ bool) {
		if len(addrs) == 2 {
			parts = s.load(t, addrs[1])
		} else if large {
			parts = s.flatten(t, value{})
		}
		for i := range wordsOf(t) {
			s.access(ir.OpStore, t, i, addrs[0], parts[0])
			parts = parts[1:]
		}
	})
}

// dereference is *p. An aggregate is left in memory if it is large or will be indexed.
func (s *builder) dereference(load *ssa.UnOp) value {
	t := load.Type()
	x := value{addr: s.pointer(load.X)}
	switch actual := s.c.punned(load.X); {
	case actual != nil:
		return value{parts: s.bitcastParts(t, actual, s.load(actual, x.addr))}
	case s.c.unalignedBase(load.X) != nil:
		return value{parts: s.loadBytewise(t, load.X)}
	case isHeaderData(load.X):
		return scalar(s.addressOf(s.load(pointerType, x.addr)[0]))
	case !s.c.layout(t).large && !indexedByVariable(load):
		return value{parts: s.load(t, x.addr)}
	case s.isUnclobbered(load, load.X, t):
		return x
	}
	return s.snapshot(t, x)
}

func (s *builder) assign(store *ssa.Store) {
	t, x := store.Val.Type(), s.value(store.Val)
	if actual := s.c.punned(store.Addr); actual != nil {
		t, x = actual, value{parts: s.bitcastParts(actual, t, s.flatten(t, x))}
	} else if s.c.unalignedBase(store.Addr) != nil {
		s.storeBytewise(t, store.Addr, x)
		return
	} else if isHeaderData(store.Addr) {
		t, x = pointerType, scalar(s.pointerFrom(s.flatten(t, x)[0]))
	}
	if x.addr != nil {
		if alloc, _ := elidedCopy(store); alloc != nil {
			s.values[alloc] = scalar(x.addr)
			return
		}
	}
	p := s.pointer(store.Addr)
	// Two arrays overlap in part if they were converted from slices.
	mayOverlap := x.addr != nil && x.addr.Op != ir.OpAlloca && p.Op != ir.OpAlloca
	if array, ok := t.Underlying().(*types.Array); ok && s.c.layout(t).large && mayOverlap {
		s.move(sequence{t: t, data: p}, sequence{t: t, data: x.addr}, s.i64(array.Len()), true)
		return
	}
	s.store(t, p, x)
}

// move copies n elements.
func (s *builder) move(dst, src sequence, n *ir.Value, mayOverlap bool) {
	var backward, last *ir.Value
	if mayOverlap {
		backward = s.Op(ir.OpLtU, s.Typed(ir.OpBitcast, ir.I64, src.data), s.Typed(ir.OpBitcast, ir.I64, dst.data))
		last = s.op(ir.OpSub, n, s.i64(1))
	}
	s.countedLoop(n, func(i *ir.Value) {
		if mayOverlap {
			i = s.selectOf(backward, s.op(ir.OpSub, last, i), i)
		}
		s.store(elem(dst.t), s.element(dst.t, dst.data, i), value{addr: s.element(src.t, src.data, i)})
	})
}

func (s *builder) field(t types.Type, x value, index int) value {
	fields := t.Underlying().(*types.Struct)
	start := 0
	for i := range index {
		start += len(s.c.layout(fields.Field(i).Type()).scalars)
	}
	address := func() *ir.Value { return s.Offset(x.addr, s.c.layout(t).offsets[index]) }
	field := s.part(storedType(fields.Field(index)), x, start, address)
	if storedType(fields.Field(index)) != fields.Field(index).Type() {
		return scalar(s.addressOf(s.flatten(pointerType, field)[0]))
	}
	return field
}

// part is a field or an element of x, of type t. Its scalars begin at number start.
func (s *builder) part(t types.Type, x value, start int, address func() *ir.Value) (part value) {
	if x.parts != nil {
		part.parts = x.parts[start:][:len(s.c.layout(t).scalars)]
	}
	switch {
	case x.addr == nil:
	case isAggregate(t):
		part.addr = address()
	case x.parts == nil:
		part.parts = s.load(t, address())
	}
	return part
}
