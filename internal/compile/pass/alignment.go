package pass

import (
	"maps"
	"slices"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

// Multiple answers whether an integer or an address is a multiple of a power of two, if threads have that layout.
func (u *Unit) Multiple(v *ir.Value, of int64, layout launch.Layout) Answer {
	best := &alignment{Unit: u, layout: layout, answers: map[divisibility]bool{}, hopeful: true}
	if !best.ask(v, of) {
		return Answer{}
	} else if best.failed == nil {
		return Answer{true, best.passed}
	}
	actual := &alignment{Unit: u, layout: layout, answers: map[divisibility]bool{}}
	if actual.ask(v, of) {
		return Answer{true, actual.passed}
	}
	return Answer{false, best.failed}
}

// alignment is one search for the known low bits of a value.
type alignment struct {
	*Unit
	layout         launch.Layout
	hopeful        bool // it goes on as if a guard that fails had passed
	answers        map[divisibility]bool
	passed, failed launch.Guards
	asked          int
}

// maxAsked keeps the search for one address from growing with the kernel.
const maxAsked = 512

type divisibility struct {
	v  *ir.Value
	of int64
}

func (a *alignment) ask(v *ir.Value, of int64) bool {
	if v = v.Resolved(); of == 1 || v.IsConst() {
		return v.Imm%of == 0
	}
	q := divisibility{v, of}
	if answer, asked := a.answers[q]; asked {
		return answer
	}
	if a.asked++; a.asked > maxAsked {
		return false
	}
	a.answers[q] = true // by induction, for a loop's variable
	answer := a.decide(v, of)
	if !answer && v.Op == ir.OpPhi {
		maps.DeleteFunc(a.answers, func(_ divisibility, yes bool) bool { return yes }) // some rested on that
	}
	a.answers[q] = answer
	return answer
}

func (a *alignment) decide(v *ir.Value, of int64) bool {
	switch v.Op {
	case ir.OpParam:
		// The other inputs are set only after the guards have run.
		guardable := (v.Imm >= launch.NumInputs || v.Imm < launch.InputGroupSize) && a.Args[v.Imm].Derived == launch.Itself
		return v.Imm == launch.InputConstants || guardable && a.param(v.Imm, of)
	case ir.OpLoad:
		return v.Type == ir.Ptr && v.Imm != 0 && a.param(v.Imm, of)
	case ir.OpData, ir.OpAlloca:
		return of <= 16
	case ir.OpGlobalID, ir.OpLocalID:
		return int64(a.layout.PerThread[v.Imm])%of == 0 && !(v.Imm == 0 && a.layout.Interleaved)
	case ir.OpOffset:
		return v.Imm%of == 0 && a.ask(v.Args[0], of)
	case ir.OpIndex:
		return a.scaled(v.Args[1], v.Imm, of) && a.ask(v.Args[0], of)
	case ir.OpMul, ir.OpAnd:
		if x, c, ok := analysis.ConstOperand(v, ir.OpMul); ok {
			return a.scaled(x, c, of)
		}
		return a.ask(v.Args[1], of) || a.ask(v.Args[0], of)
	case ir.OpSelect:
		return a.ask(v.Args[1], of) && a.ask(v.Args[2], of)
	case ir.OpAdd, ir.OpSub, ir.OpRemS, ir.OpRemU, ir.OpOr, ir.OpMinS, ir.OpMaxS,
		ir.OpPhi, ir.OpSExt, ir.OpZExt, ir.OpNarrow:
		return !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return !a.ask(arg, of) })
	}
	return false
}

// scaled asks about v*factor.
func (a *alignment) scaled(v *ir.Value, factor, of int64) bool {
	return factor%of == 0 || a.ask(v, of/(factor&-factor))
}

func (a *alignment) param(number, of int64) bool {
	answer := a.KnownZero(int(number), of-1)
	if answer.Holds {
		a.passed = append(a.passed, answer.guards...)
		return true
	}
	a.failed = append(a.failed, answer.guards...)
	return a.hopeful && answer.guards != nil
}
