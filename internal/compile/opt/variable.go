package opt

import "github.com/sickle/sickle/internal/ir"

// variable turns assignments in several blocks into SSA, adding phis where a
// lookup needs them. All assignments come before the first lookup.
type variable struct {
	t          ir.Type
	start, end map[*ir.Block]*ir.Value
	phis       *[]*ir.Value // made by lookups, and in no block's list until placePhis
}

func newVariable(t ir.Type, phis *[]*ir.Value) *variable {
	return &variable{t, map[*ir.Block]*ir.Value{}, map[*ir.Block]*ir.Value{}, phis}
}

func (x *variable) atEnd(b *ir.Block) *ir.Value {
	if v := x.end[b]; v != nil {
		return v
	}
	return x.atStart(b)
}

func (x *variable) atStart(b *ir.Block) *ir.Value {
	if v := x.start[b]; v != nil {
		return v
	}
	switch len(b.Preds) {
	case 0:
		return b.Func.Const(x.t, 0)
	case 1:
		x.start[b] = x.atEnd(b.Preds[0])
		return x.start[b]
	}
	phi := b.Func.NewValue(ir.OpPhi, x.t)
	phi.Block, x.start[b] = b, phi
	for _, pred := range b.Preds {
		phi.Args = append(phi.Args, x.atEnd(pred))
	}
	if only := onlyOperand(phi); only != nil {
		phi.ReplaceWith(only)
	} else {
		*x.phis = append(*x.phis, phi)
	}
	return phi
}

func placePhis(phis []*ir.Value) {
	byBlock := map[*ir.Block][]*ir.Value{}
	for _, phi := range phis {
		byBlock[phi.Block] = append(byBlock[phi.Block], phi)
	}
	for b, first := range byBlock {
		b.Values = append(first, b.Values...)
	}
}
