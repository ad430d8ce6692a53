package frontend

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/ir"
)

// A kernel's own map is a pointer to a devlib.Table. It reads a map of the host's through
// a table too, which the host makes at the launch: see [ir.OpMapTable].

// mapUse is the Imm of an [ir.OpMapTable].
type mapUse int64

const (
	toRead mapUse = iota
	toChange
)

func keyAndElem(t types.Type) []types.Type {
	m := t.Underlying().(*types.Map)
	return []types.Type{m.Key(), m.Elem()}
}

func (s *builder) tableOf(m ssa.Value, use mapUse) *ir.Value {
	parts := keyAndElem(m.Type())
	table := s.Op(ir.OpMapTable, s.scalar(m))
	table.Imm, table.Size = int64(use), abi.MapTableBytes
	table.Text = abi.DescribeMap(s.c.checked(parts[0]), s.c.checked(parts[1]))
	return table
}

// onTable calls a method of the table for the map type t.
func (s *builder) onTable(t types.Type, method string, args []*ir.Value, results ...ir.Type) []*ir.Value {
	return s.callGeneric("Table", keyAndElem(t), method, args, results...)
}

func (s *builder) withKey(table *ir.Value, key ssa.Value) []*ir.Value {
	return append(list(table), s.pass(key.Type(), s.value(key))...)
}

func (s *builder) makeMap(v *ssa.MakeMap) value {
	return value{parts: s.onTable(v.Type(), "New", list(s.null()), ir.Ptr)}
}

func cloneMap(s *builder, _ *ssa.Function, args []ssa.Value) value {
	return value{parts: s.onTable(args[0].Type(), "Clone", list(s.tableOf(args[0], toRead)), ir.Ptr)}
}

func (s *builder) lookUp(v *ssa.Lookup) value {
	t := elem(v.X.Type())
	p := s.onTable(v.X.Type(), "Find", s.withKey(s.tableOf(v.X, toRead), v.Index), ir.Ptr, ir.Bool)
	found := p[1]
	x := s.valueIf(found, t, p[0])
	if v.CommaOk {
		return value{tuple: []value{x, scalar(found)}}
	}
	return x
}

// valueIf is a copy of the value at p if ok holds, and otherwise zero.
func (s *builder) valueIf(ok *ir.Value, t types.Type, p *ir.Value) value {
	x := s.snapshot(t, value{})
	s.ifThen(ok, func() { s.store(t, x.addr, value{addr: p}) })
	return s.loaded(t, x.addr)
}

func (s *builder) updateMap(update *ssa.MapUpdate) {
	t := update.Map.Type()
	s.check(s.op(ir.OpNe, s.scalar(update.Map), s.null()), ir.Text("assignment to entry in nil map"))
	p := s.onTable(t, "Insert", s.withKey(s.tableOf(update.Map, toChange), update.Key), ir.Ptr)[0]
	s.store(elem(t), p, s.value(update.Value))
}

func (s *builder) mapBuiltin(name string, args []ssa.Value) value {
	switch m := args[0]; name {
	case "len":
		return value{parts: s.onTable(m.Type(), "Len", list(s.tableOf(m, toRead)), ir.I64)}
	case "delete":
		s.onTable(m.Type(), "Delete", s.withKey(s.tableOf(m, toChange), args[1]))
	default:
		s.onTable(m.Type(), "Clear", list(s.tableOf(m, toChange)))
	}
	return value{}
}

func (s *builder) nextEntry(v *ssa.Next) value {
	t, state := v.Iter.(*ssa.Range).X.Type(), s.value(v.Iter).parts
	step := s.onTable(t, "Next", list(state[0], s.load(intType, state[1])[0]), ir.Ptr, ir.Ptr, ir.I64)
	s.store(intType, state[1], scalar(step[2]))
	more, parts := s.op(ir.OpNe, step[2], s.i64(0)), keyAndElem(t)
	return value{tuple: []value{scalar(more), s.valueIf(more, parts[0], step[0]), s.valueIf(more, parts[1], step[1])}}
}

// hashKey is devlib's. It must agree with the host's hash, in package abi.
func hashKey(s *builder, fn *ssa.Function, args []ssa.Value) value {
	t := fn.TypeArgs()[0]
	return scalar(s.hashInto(s.i64(0), t, s.value(args[0]), s.scalar(args[1])))
}

// mayHoldFloats is devlib's.
func mayHoldFloats(s *builder, fn *ssa.Function, _ []ssa.Value) value {
	var may func(t types.Type) bool
	may = func(t types.Type) bool {
		switch t := t.Underlying().(type) {
		case *types.Array:
			return may(t.Elem())
		case *types.Struct:
			return slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return may(f.Type()) })
		}
		return types.IsInterface(t) || is(t, types.IsFloat|types.IsComplex)
	}
	return scalar(s.f.Bool(may(fn.TypeArgs()[0])))
}

// hashInto mixes x into h. Addresses count only if byAddress holds.
func (s *builder) hashInto(h *ir.Value, t types.Type, x value, byAddress *ir.Value) *ir.Value {
	sum := s.snapshot(intType, scalar(h)).addr
	mix := func(name string, operands ...*ir.Value) {
		s.store(intType, sum, value{parts: s.callDevlib(name, append(s.load(intType, sum), operands...), ir.I64)})
	}
	s.walk(t, list(s.address(t, x)), false, func(t types.Type, addrs []*ir.Value, blank bool) {
		switch {
		case blank:
		case is(t, types.IsString):
			mix("MixString", s.load(t, addrs[0])...)
		case types.IsInterface(t):
			iface := s.load(t, addrs[0])
			mix("Mix", iface[0])
			s.ifThen(s.op(ir.OpNe, iface[0], s.i64(0)), func() {
				sel := newSelector("map key", "(hash)", t, (*builder).defineHash)
				call := s.dispatch(sel, iface, append(s.load(intType, sum), byAddress))
				s.store(intType, sum, scalar(s.Result(call, 0, ir.I64)))
			})
		default:
			for _, x := range s.load(t, addrs[0]) {
				mix("Mix", s.hashedWord(x, byAddress))
			}
		}
	})
	return s.load(intType, sum)[0]
}

func (s *builder) hashedWord(x, byAddress *ir.Value) *ir.Value {
	switch x.Type {
	case ir.Bool:
		return s.selectOf(x, s.i64(1), s.i64(0))
	case ir.Ptr:
		return s.selectOf(byAddress, s.Typed(ir.OpBitcast, ir.I64, x), s.i64(0))
	case ir.F32, ir.F64:
		bits := s.bitsOf(x)
		isZero := s.op(ir.OpEq, s.op(ir.OpShl, bits, s.i32(1)), s.Const(bits.Type, 0))
		x = s.selectOf(isZero, s.Const(bits.Type, 0), bits)
	}
	return s.resize(x, ir.I64, false)
}

func (s *builder) defineHash(t types.Type) {
	h, byAddress := s.f.NewParam(ir.I64, "hash"), s.f.NewParam(ir.Bool, "byAddress")
	s.f.Results = []ir.Type{ir.I64}
	if !types.Comparable(t) {
		s.check(s.f.Bool(false), ir.Text("hash of unhashable type "+s.c.typeName(t)))
		return
	}
	sum := s.hashInto(h, t, s.unbox(t, s.closure), byAddress)
	s.Block.Return(sum)
}
