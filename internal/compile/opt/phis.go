package opt

import "github.com/sickle/sickle/internal/ir"

// removeTrivialPhis replaces each phi that has one value, or that repeats another.
func removeTrivialPhis(f *ir.Func) (removed bool) {
	for changed := true; changed; {
		changed = false
		for _, b := range f.Blocks {
			for i, v := range b.Values {
				if v.Op == ir.OpCopy {
					continue
				} else if v.Op != ir.OpPhi {
					break
				}
				if w := simplerPhi(v, b.Values[:i]); w != nil {
					v.ReplaceWith(w)
					changed, removed = true, true
				}
			}
		}
	}
	if removed {
		f.Sweep()
	}
	return removed
}

func simplerPhi(phi *ir.Value, earlier []*ir.Value) *ir.Value {
	if only := onlyOperand(phi); only != nil {
		return only
	}
next:
	for _, other := range earlier {
		if other.Op != ir.OpPhi || other.Type != phi.Type {
			continue
		}
		for i, arg := range phi.Args {
			if a, b := arg.Resolved(), other.Args[i].Resolved(); a != b && (a != phi || b != other) {
				continue next
			}
		}
		return other
	}
	return nil
}

// onlyOperand is the one value, other than itself, that a phi can take.
func onlyOperand(phi *ir.Value) *ir.Value {
	var only *ir.Value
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
