package edit

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

// SSA turns variables that several blocks assign into SSA values, by the method
// of Braun and others. All assignments come before the first lookup, and Finish
// after the last. The zero value is ready to use.
type SSA struct {
	phis []*ir.Value // made by lookups, and in no block's list until Finish
}

// Variable is one variable of an [SSA]. It is zero where nothing has assigned it.
type Variable struct {
	// End holds its last value in each block that assigns it.
	End map[*ir.Block]*ir.Value
	// Define, if it is not nil, is asked when a lookup reaches the end of a block that End
	// lacks. It gives the value there, or nil if the block leaves the variable as it is.
	Define func(*ir.Block) *ir.Value

	t     ir.Type
	start map[*ir.Block]*ir.Value
	ssa   *SSA
}

// Variable returns a new variable.
func (s *SSA) Variable(t ir.Type) *Variable {
	return &Variable{End: map[*ir.Block]*ir.Value{}, t: t, start: map[*ir.Block]*ir.Value{}, ssa: s}
}

// AtEnd is the variable's value at the end of a block.
func (x *Variable) AtEnd(b *ir.Block) *ir.Value {
	if v := x.End[b]; v != nil {
		return v
	}
	if x.Define != nil {
		if v := x.Define(b); v != nil {
			x.End[b] = v
			return v
		}
	}
	return x.AtStart(b)
}

// AtStart is the variable's value on entry to a block.
func (x *Variable) AtStart(b *ir.Block) *ir.Value {
	if v := x.start[b]; v != nil {
		return v.Resolved()
	}
	switch len(b.Preds) {
	case 0:
		return b.Func.Const(x.t, 0)
	case 1:
		x.start[b] = x.AtEnd(b.Preds[0])
		return x.start[b]
	}
	phi := b.Func.NewValue(ir.OpPhi, x.t)
	phi.Block, x.start[b] = b, phi
	for _, pred := range b.Preds {
		phi.Args = append(phi.Args, x.AtEnd(pred))
	}
	if only := analysis.OnlyOperand(phi); only != nil {
		phi.ReplaceWith(only)
	} else {
		x.ssa.phis = append(x.ssa.phis, phi)
	}
	return phi.Resolved()
}

// Finish places the phis that lookups needed, and sweeps the function.
func (s *SSA) Finish(f *ir.Func) {
	byBlock := map[*ir.Block][]*ir.Value{}
	for _, phi := range s.phis {
		byBlock[phi.Block] = append(byBlock[phi.Block], phi)
	}
	for b, first := range byBlock {
		b.Values = append(first, b.Values...)
	}
	f.Sweep()
}
