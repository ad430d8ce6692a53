package frontend

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// keyHash compiles intrinsic.Hash, as a call of devlib for each part of the key that == looks at.
func keyHash(s *builder, _ *ssa.Function, args []ssa.Value) value {
	word, t := types.Typ[types.Uint64], args[3].Type()
	state := s.address(word, scalar(s.scalar(args[0])))
	multiplier, salt := s.scalar(args[1]), s.scalar(args[2])
	mix := func(name string, operands ...*ir.Value) {
		operands = append(list(s.load(word, state)[0], multiplier), operands...)
		s.store(word, state, scalar(s.callDevlib(name, operands, ir.I64)[0]))
	}
	s.walk(t, list(s.address(t, s.value(args[3]))), false, func(t types.Type, addrs []*ir.Value, blank bool) {
		if blank || !is(t, types.IsConstType) {
			return
		}
		parts := s.load(t, addrs[0])
		if is(t, types.IsString) {
			mix("HashString", parts...)
			return
		}
		for _, x := range parts {
			switch x.Type {
			case ir.Bool:
				mix("HashWord", s.selectOf(x, s.i64(1), s.i64(0)))
			case ir.F32:
				mix("HashFloat32", salt, s.bitsOf(x))
			case ir.F64:
				mix("HashFloat64", salt, s.bitsOf(x))
			default:
				mix("HashWord", s.resize(x, ir.I64, false))
			}
		}
	})
	return scalar(s.load(word, state)[0])
}

func wordAround(s *builder, _ *ssa.Function, args []ssa.Value) value {
	t := args[0].Type()
	at := s.element(t, s.parts(args[0])[0], s.scalar(args[1]))
	place := s.op(ir.OpAnd, s.typed(ir.OpBitcast, ir.I64, at), s.i64(7))
	aligned := s.element(t, at, s.op(ir.OpSub, s.i64(0), place))
	return value{tuple: []value{{parts: s.load(types.Typ[types.Uint64], aligned)}, scalar(place)}}
}
