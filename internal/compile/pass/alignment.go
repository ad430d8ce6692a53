package opt

import (
	"maps"
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// multiple reports whether an integer or an address is sure to be a multiple of a power of two.
func (l *lowering) multiple(v *ir.Value, of int64) bool {
	type question struct {
		v  *ir.Value
		of int64
	}
	answers := map[question]bool{}
	var ask func(v *ir.Value, of int64) bool
	scaled := func(v *ir.Value, factor, of int64) bool { return factor == 0 || ask(v, of/min(of, factor&-factor)) }
	decide := func(v *ir.Value, of int64) bool {
		switch v.Op {
		case ir.OpParam:
			return v.Imm == InputConstants || (v.Imm >= NumInputs || v.Imm < InputGroupSize) && l.Args[v.Imm].Derived == Itself && l.isMultiple(int(v.Imm), of)
		case ir.OpLoad:
			return v.Type == ir.Ptr && v.Imm != 0 && l.isMultiple(int(v.Imm), of)
		case ir.OpData, ir.OpAlloca:
			return of <= 16
		case ir.OpGlobalID, ir.OpLocalID:
			return int64(l.PerThread[v.Imm])%of == 0 && !(v.Imm == 0 && l.spread)
		case ir.OpOffset:
			return v.Imm%of == 0 && ask(v.Args[0], of)
		case ir.OpIndex:
			return scaled(v.Args[1], v.Imm, of) && ask(v.Args[0], of)
		case ir.OpMul, ir.OpAnd:
			if c := v.Args[1]; c.IsConst() && v.Op == ir.OpMul {
				return c.Imm%of == 0 || scaled(v.Args[0], c.Imm, of)
			}
			return ask(v.Args[1], of) || ask(v.Args[0], of)
		case ir.OpSelect:
			return ask(v.Args[1], of) && ask(v.Args[2], of)
		case ir.OpAdd, ir.OpSub, ir.OpRemS, ir.OpRemU, ir.OpOr, ir.OpMinS, ir.OpMaxS, ir.OpPhi, ir.OpSExt, ir.OpZExt, ir.OpNarrow:
			return !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return !ask(arg, of) })
		}
		return false
	}
	ask = func(v *ir.Value, of int64) bool {
		if v = v.Resolved(); of == 1 || v.IsConst() {
			return v.Imm%of == 0
		}
		q := question{v, of}
		if answer, asked := answers[q]; asked {
			return answer
		}
		answers[q] = true // by induction, for a loop's variable
		answer := decide(v, of)
		if !answer && v.Op == ir.OpPhi {
			maps.DeleteFunc(answers, func(_ question, yes bool) bool { return yes }) // some rested on that
		}
		answers[q] = answer
		return answer
	}
	return ask(v, of)
}
