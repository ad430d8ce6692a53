package frontend

import (
	"cmp"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

func (s *builder) builtin(builtin *ssa.Builtin, args []ssa.Value) value {
	name := builtin.Name()
	takesAnyType := slices.Contains([]string{"print", "println", "panic", "Sizeof", "Alignof"}, name)
	if !takesAnyType && len(args) > 0 {
		switch t := args[0].Type(); {
		case has[*types.Map](t):
			return s.mapBuiltin(name, args)
		case has[*types.Chan](t):
			return s.refuse(noChannels)
		}
	}
	switch name {
	case "len":
		return scalar(s.sequence(args[0]).len)
	case "cap":
		usable, spare := s.capacity(s.sequence(args[0]))
		return scalar(s.op(ir.OpAdd, usable, spare))
	case "real":
		return scalar(s.parts(args[0])[0])
	case "imag":
		return scalar(s.parts(args[0])[1])
	case "complex":
		return scalars(s.scalar(args[0]), s.scalar(args[1]))
	case "min", "max":
		return s.extreme(name == "min", args)
	case "copy":
		dst, src := s.sequence(args[0]), s.sequence(args[1])
		n := s.op(ir.OpMinS, dst.len, src.len)
		s.move(dst, src, n, !is(src.t, types.IsString) && !areDisjoint(args[0], args[1]))
		return scalar(n)
	case "clear":
		seq := s.sequence(args[0])
		s.zero(seq, seq.len)
	case "print", "println":
		s.printBuiltin(name == "println", args)
	case "panic":
		s.panicWith(args[0])
	case "append":
		return s.append(args[0], args[1])
	case "SliceData", "StringData":
		return scalar(s.sequence(args[0]).data)
	case "Slice", "String":
		return s.unsafeSlice(name, args[0], args[1])
	case "recover":
		return s.recover()
	case "Sizeof":
		return scalar(s.i64(s.c.layout(args[0].Type()).size))
	case "Alignof":
		return scalar(s.i64(sizes.Alignof(args[0].Type())))
	case "ssa:wrapnilchk":
		recv, method := elem(args[0].Type()), constant.StringVal(args[2].(*ssa.Const).Value)
		short := s.c.spell(recv, func(*types.Package) string { return "" })[1:]
		s.check(s.op(ir.OpNe, s.scalar(args[0]), s.null()),
			ir.Text("value method "+s.c.spell(recv, s.c.linkPath)+"."+method+" called using nil *"+short+" pointer"))
		return s.value(args[0])
	case "Add":
		return scalar(s.moved(s.scalar(args[0]), s.integer(args[1])))
	case "ssa:deferstack":
		return scalar(cmp.Or(s.stack, s.null()))
	default:
		return s.refuse(noUnsafe)
	}
	return value{}
}

// builtinName is the name of the built-in function that instr calls, if it calls one.
func builtinName(instr ssa.Instruction) string {
	if call, ok := instr.(*ssa.Call); ok {
		if builtin, ok := call.Call.Value.(*ssa.Builtin); ok {
			return builtin.Name()
		}
	}
	return ""
}

// extreme is min or max.
func (s *builder) extreme(least bool, args []ssa.Value) value {
	t, best := args[0].Type(), s.parts(args[0])
	op := operator{ir.OpMaxS, ir.OpMaxU, ir.OpFMax}
	if least {
		op = operator{ir.OpMinS, ir.OpMinU, ir.OpFMin}
	}
	for _, arg := range args[1:] {
		x := s.parts(arg)
		if !is(t, types.IsString) {
			best = list(s.op(op.of(t), best[0], x[0]))
			continue
		}
		low, high := best, x
		if least {
			low, high = x, best
		}
		better := s.less(token.LSS, t, low, high)
		best = list(s.selectOf(better, x[0], best[0]), s.selectOf(better, x[1], best[1]))
	}
	return value{parts: best}
}
