package frontend

import (
	"fmt"
	"go/token"
	"go/types"
	"math"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/ir"
)

func (s *builder) typeWord(t types.Type) *ir.Value {
	s.refuseIfAmbiguous(t)
	return s.i64(int64(s.c.TypeWord(t)))
}

// isPointerShaped reports whether an interface holds a t in its data word, and not behind it.
func (c *Compiler) isPointerShaped(t types.Type) bool {
	return c.layout(t).size == 8 && c.layout(t).hasPointers()
}

// box puts x in an interface.
func (s *builder) box(t types.Type, x value) value {
	s.out.boxed = append(s.out.boxed, t)
	if s.c.isPointerShaped(t) {
		return s.tagged(t, s.flatten(t, x)[0])
	}
	var p *ir.Value
	if size := s.c.layout(t).size; size == 0 {
		p = s.temporary(t)
	} else {
		p = s.variable(size, "interface value")
		s.store(t, p, x)
	}
	if s.c.layout(t).hasPointers() && !is(t, types.IsString) {
		return s.tagged(t, p)
	}
	return scalars(s.typeWord(t), p)
}

// tagged is an interface whose data leads to pointers, which the linker must not take for another type's.
func (s *builder) tagged(t types.Type, data *ir.Value) value {
	data = s.Op(ir.OpBox, data)
	data.Imm = int64(s.c.TypeWord(t))
	return scalars(s.typeWord(t), data)
}

// unbox is the value of type t that an interface's data word stands for.
func (s *builder) unbox(t types.Type, data *ir.Value) value {
	data = s.Op(ir.OpUnbox, data)
	data.Imm, data.Size = int64(s.c.TypeWord(t)), s.c.layout(t).size
	if s.c.isPointerShaped(t) {
		data.Size = s.c.targetSize(t)
		return scalar(data)
	}
	return s.loaded(t, data)
}

// targetSize is the size of what the one pointer in a value of type t points to.
func (c *Compiler) targetSize(t types.Type) int64 {
	switch t := t.Underlying().(type) {
	case *types.Pointer:
		return c.layout(t.Elem()).size
	case *types.Signature:
		return math.MaxInt64
	case *types.Array:
		return c.targetSize(t.Elem())
	case *types.Struct:
		for field := range t.Fields() {
			if c.layout(field.Type()).size > 0 {
				return c.targetSize(field.Type())
			}
		}
	}
	return 0
}

// holds reports whether an interface's dynamic type is t.
func (s *builder) holds(iface []*ir.Value, t types.Type) *ir.Value {
	return s.op(ir.OpEq, iface[0], s.typeWord(t))
}

// dataIf is an interface's data word if a test of its type holds, and otherwise
// nil. That tells the linker not to read other types' data as this one.
func (s *builder) dataIf(holds *ir.Value, iface []*ir.Value) *ir.Value {
	return s.Op(ir.OpSelect, holds, iface[1], s.f.Const(ir.Ptr, 0))
}

// dispatch calls the code that the dynamic type of iface has for sel.
func (s *builder) dispatch(sel Selector, iface, args []*ir.Value) *ir.Value {
	sel.pos = s.pos
	s.out.selectors = append(s.out.selectors, sel)
	if s.offer != nil {
		s.offerPanic(s.op(ir.OpXor, iface[0], s.i64(int64(sel.Key))))
	}
	call := s.Op(ir.OpCallDynamic, append(list(iface[0], iface[1]), args...)...)
	call.Imm, call.Text = int64(sel.Key), sel.Name
	return call
}

// methodOf is t's method with the name of m.
func (c *Compiler) methodOf(t types.Type, m *types.Func) *ssa.Function {
	return c.prog.LookupMethod(t, m.Pkg(), m.Name())
}

// invoke calls an interface's method. lent numbers the arguments for which [isLent] holds.
func (s *builder) invoke(t types.Type, iface []*ir.Value, m *types.Func, args []*ir.Value, lent ...int) value {
	s.checkNotNil(iface[0])
	sig := m.Signature()
	sel := newSelector(fmt.Sprint("method ", m.Id(), lent), m.Name(), t, func(s *builder, t types.Type) {
		if s.c.formats[t] != nil && m.Name() == "Error" {
			s.defineErrorText(t)
			return
		}
		method := s.c.methodOf(t, m)
		s.at(method.Pos())
		s.f.Pos = s.Pos
		params := s.signature(sig, false)
		words := slices.Clone(s.f.Params[1:]) // the places of large results are among them, and pass straight on
		for _, i := range lent {
			if !s.c.usesOfParameter(method, 1+i).onlyRead() {
				bytes := sequence{t: sig.Params().At(i).Type(), data: params[i].parts[0], len: params[i].parts[1]}
				words[slices.Index(words, bytes.data)] = s.clone(bytes, 0)
			}
		}
		s.passPanicOn(method)
		call := s.callFunc(s.c.static(method), s.null(), append(s.pass(t, s.unbox(t, s.closure)), words...))
		s.Block.Return(s.resultsOf(call, 0, s.f.Results)...)
	})
	return s.receive(sig, args, func(args []*ir.Value) *ir.Value { return s.dispatch(sel, iface, args) })
}

// equalData compares two interfaces that have the same dynamic type.
func (s *builder) equalData(t types.Type, x, y []*ir.Value) *ir.Value {
	word := y[0]
	if x[0].IsConst() {
		word = x[0]
	}
	bits := func(mask int64) *ir.Value { return s.op(ir.OpAnd, word, s.i64(mask)) }
	isNil := s.op(ir.OpEq, word, s.i64(0))
	direct := s.op(ir.OpEq, bits(abi.Direct|abi.Uncomparable), s.i64(abi.Direct))
	return s.ifElse(s.op(ir.OpOr, isNil, direct),
		func() []*ir.Value { return list(s.op(ir.OpOr, isNil, s.op(ir.OpEq, x[1], y[1]))) },
		func() []*ir.Value {
			sel := newSelector("==", "==", t, (*builder).defineEqual)
			return list(s.Result(s.dispatch(sel, list(word, x[1]), y[1:]), 0, ir.Bool))
		})[0]
}

// isComparable reports whether == can take an interface's dynamic type.
func isComparable(s *builder, _ *ssa.Function, args []ssa.Value) value {
	return scalar(s.op(ir.OpEq, s.op(ir.OpAnd, s.scalar(args[0]), s.i64(abi.Uncomparable)), s.i64(0)))
}

func (s *builder) defineEqual(t types.Type) {
	other := s.f.NewParam(ir.Ptr, "other")
	s.f.Results = []ir.Type{ir.Bool}
	if !types.Comparable(t) {
		s.check(s.f.Bool(false), ir.Text("comparing uncomparable type "+s.c.typeName(t)))
		return
	}
	equal := s.equal(t, s.unbox(t, s.closure), s.unbox(t, other))
	s.Block.Return(equal)
}

func (s *builder) assert(v *ssa.TypeAssert) value {
	from, to, iface := v.X.Type(), v.AssertedType, s.parts(v.X)
	var ok *ir.Value
	var result func() value
	switch boxed, _ := v.X.(*ssa.MakeInterface); {
	case boxed != nil && types.IsInterface(to):
		ok, result = s.f.Bool(types.AssignableTo(boxed.X.Type(), to)), func() value { return value{parts: iface} }
	case boxed != nil && types.Identical(boxed.X.Type(), to):
		ok, result = s.f.Bool(true), func() value { return s.value(boxed.X) }
	default:
		ok, result = s.testType(from, iface, to)
	}
	if v.CommaOk {
		x := s.ifElse(ok,
			func() []*ir.Value { return s.pass(to, result()) },
			func() []*ir.Value { return s.pass(to, value{}) })
		return value{tuple: []value{received(s.c.layout(to), x), scalar(ok)}}
	}
	if types.Identical(from, to) && users(v) == nil && v.Pos() != token.NoPos {
		s.checkNotNil(iface[0]) // this is how go/ssa checks the receiver of a method value
		return result()
	}
	const prefix = "interface conversion: "
	subject, name := s.c.typeName(writtenType(v.X)), s.c.typeName(to)
	if types.IsInterface(to) {
		subject = "interface"
	}
	s.ifThen(s.not(ok), func() {
		s.check(s.op(ir.OpNe, iface[0], s.i64(0)), ir.Text(prefix+subject+" is nil, not "+name))
		s.panicAbout(from, iface, "assert "+subject+" "+s.c.typeKey(to), func(c *Compiler, t types.Type) string {
			if target, ok := to.Underlying().(*types.Interface); ok {
				if m, _ := types.MissingMethod(t, target, true); m != nil {
					return prefix + c.typeName(t) + " is not " + name + ": missing method " + m.Name()
				}
			}
			return prefix + subject + " is " + c.typeName(t) + ", not " + name + c.namesakes(t, to)
		})
	})
	return result()
}

// writtenType is the type that the source gives the operand of an assertion. go/ssa converts
// the operand to any if, in this instance of a generic function, the assertion must fail.
func writtenType(operand ssa.Value) types.Type {
	// A conversion that is used once has no debug reference.
	if converted, ok := operand.(*ssa.ChangeInterface); ok && len(*converted.Referrers()) == 1 {
		return converted.X.Type()
	}
	return operand.Type()
}

// namesakes is what the run time adds to a failed assertion between two types that print alike.
func (c *Compiler) namesakes(t, u types.Type) string {
	declaredIn := func(t types.Type) *types.Package {
		if p, ok := types.Unalias(t).(*types.Pointer); ok && types.NewMethodSet(p).Len() > 0 {
			t = p.Elem()
		}
		if named, ok := types.Unalias(t).(*types.Named); ok {
			return named.Obj().Pkg()
		}
		return nil
	}
	switch {
	case c.typeName(t) != c.typeName(u):
		return ""
	case declaredIn(t) != declaredIn(u):
		return " (types from different packages)"
	}
	return " (types from different scopes)"
}

// testType tells whether an interface of type from holds a to. result is valid where it does.
func (s *builder) testType(from types.Type, iface []*ir.Value, to types.Type) (ok *ir.Value, result func() value) {
	if types.IsInterface(to) {
		return s.implements(from, iface, to), func() value { return value{parts: iface} }
	}
	ok = s.holds(iface, to)
	data := s.dataIf(ok, iface)
	if start := s.c.startOfFault(to); start != "" {
		fault := s.callDevlib("AsFault", slices.Concat(iface, s.stringOf(start).parts), ir.Ptr)[0]
		result = func() value { return scalar(s.selectOf(s.holds(iface, to), s.unbox(to, data).parts[0], fault)) }
		return s.op(ir.OpOr, ok, s.op(ir.OpNe, fault, s.null())), result
	}
	return ok, func() value { return s.unbox(to, data) }
}

// panicAbout panics with a text that depends on an interface's dynamic type.
func (s *builder) panicAbout(t types.Type, iface []*ir.Value, key string, text func(*Compiler, types.Type) string) {
	s.dispatch(newSelector(key, "(type)", t, func(s *builder, t types.Type) {
		s.check(s.f.Bool(false), ir.Text(text(s.c, t)))
	}), iface, nil)
	s.unreachable()
}

// implements reports whether the value in iface has the methods of the interface type to.
func (s *builder) implements(from types.Type, iface []*ir.Value, to types.Type) *ir.Value {
	target := to.Underlying().(*types.Interface)
	notNil := s.op(ir.OpNe, iface[0], s.i64(0))
	if types.Implements(from, target) {
		return notNil
	}
	sel := newSelector("implements "+s.c.typeKey(target), "("+s.c.typeName(to)+")", from, func(s *builder, t types.Type) {
		s.f.Results = []ir.Type{ir.Bool}
		s.Block.Return(s.f.Bool(types.Implements(t, target)))
	})
	return s.logicalAnd(notNil, func() *ir.Value { return s.Result(s.dispatch(sel, iface, nil), 0, ir.Bool) })
}
