package analysis

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// Evaluate computes v from constants and the values that leaf knows, through at most depth ops.
func Evaluate(v *ir.Value, leaf func(*ir.Value) (int64, bool), depth int) (int64, bool) {
	if v.IsConst() {
		return v.Imm, true
	} else if !v.Op.IsArithmetic() || depth == 0 {
		return leaf(v)
	}
	var x [3]int64
	for i, arg := range v.Args {
		var ok bool
		if x[i], ok = Evaluate(arg, leaf, depth-1); !ok {
			return 0, false
		}
	}
	return ir.Eval(v.Op, v.Type, v.Args[0].Type, x[0], x[1], x[2])
}

// FromParams computes v, if it follows in a few steps from constants and those values of the parameters.
func FromParams(v *ir.Value, params []int64) (int64, bool) {
	const depth = 6
	return Evaluate(v, func(v *ir.Value) (int64, bool) {
		if v.Op != ir.OpParam || int(v.Imm) >= len(params) {
			return 0, false
		}
		return params[v.Imm], true
	}, depth)
}

// Wide is the value whose low half v is, or v.
func Wide(v *ir.Value) *ir.Value {
	if v.Op == ir.OpNarrow {
		return v.Args[0]
	}
	return v
}

// ConstOperand returns x and c if v is x op c.
func ConstOperand(v *ir.Value, op ir.Op) (x *ir.Value, c int64, ok bool) {
	if v.Op == op && v.Args[1].IsConst() {
		return v.Args[0], v.Args[1].Imm, true
	}
	return nil, 0, false
}

// OnlyOperand is the one value, other than itself, that a phi can take, or nil.
func OnlyOperand(phi *ir.Value) (only *ir.Value) {
	for _, arg := range phi.Args {
		if arg = arg.Resolved(); arg != phi && arg != only {
			if only != nil {
				return nil
			}
			only = arg
		}
	}
	return only
}

// Users lists, for each value, the values that have it as an operand, once for each use.
func Users(f *ir.Func) [][]*ir.Value {
	counts, total := f.UseCounts(), 0
	for _, n := range counts {
		total += int(n)
	}
	users, room := make([][]*ir.Value, len(counts)), make([]*ir.Value, total)
	for id, n := range counts {
		users[id], room = room[:0:n], room[n:]
	}
	for v := range f.Values {
		for _, arg := range v.Args {
			users[arg.ID] = append(users[arg.ID], v)
		}
	}
	return users
}

// Is returns the test of whether a value has one of the ops.
func Is(ops ...ir.Op) func(*ir.Value) bool {
	return func(v *ir.Value) bool { return slices.Contains(ops, v.Op) }
}
