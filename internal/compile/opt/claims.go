package opt

import (
	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/ir"
)

// applyClaims drops the checks that cannot fail, and does in 32 bits what fits.
func (l *lowering) applyClaims() {
	l.countWindows()
	applyClaims(l.f, l.Claims)
	l.noteItems()
}

var unsignedForms = map[ir.Op]ir.Op{ir.OpDivS: ir.OpDivU, ir.OpRemS: ir.OpRemU}

func applyClaims(f *ir.Func, claims []bounds.Claim) {
	holds := make([]uint8, f.NumValues())
	for _, c := range claims {
		holds[c.Value] |= 1 << c.Kind
	}
	has := func(v *ir.Value, kind bounds.Kind) bool { return int(v.ID) < len(holds) && holds[v.ID]>>kind&1 != 0 }
	n := newNarrower(f)
	var small, truncations []*ir.Value
	for v := range f.Values {
		if has(v, bounds.Natural) {
			v.Op = unsignedForms[v.Op]
		}
		switch decided, truth := has(v, bounds.Holds) || has(v, bounds.Fails), f.Bool(has(v, bounds.Holds)); {
		case decided && v.Op == ir.OpCheck:
			v.Delete()
		case decided && v.Type == ir.Bool:
			v.ReplaceWith(truth)
		case decided && v.Op.IsRemainder() && truth.Is(0):
			v.Op = ir.OpSub
		case decided:
			v.ReplaceWith(v.Args[1-truth.Imm])
		case has(v, bounds.Small):
			n.small[v], small = true, append(small, v)
		case v.Op == ir.OpNarrow:
			truncations = append(truncations, v)
		}
	}
	f.Sweep()
	for v := range f.Values {
		if v.Op == ir.OpCheck && n.small[v.Args[0]] {
			n.narrowMessage(v)
		}
	}
	for _, v := range small {
		switch {
		case v.Op == ir.OpIndex:
			v.Args[1] = n.low(v.Args[1])
		case v.Type == ir.I64:
			v.Args = []*ir.Value{n.low(v)}
			v.Op = ir.OpSExt
		default:
			for i, arg := range v.Args {
				v.Args[i] = n.low(arg)
			}
		}
	}
	for _, v := range truncations {
		if x := v.Args[0]; x.Op != ir.OpPhi || n.lows[x] != nil { // a second copy of a loop's variable may not pay
			v.ReplaceWith(n.low(x))
		}
	}
	n.place()
}

// unrollAndProve proves again what unrolling may have brought in reach: a sum of
// 25 bytes is small, and an index from an array in registers has bounds.
func (l *lowering) unrollAndProve() {
	const maxSize = 2000 // to keep compiling quick
	if !unrollAndPromote(l.f) || l.Prove == nil || Size(l.f) > maxSize {
		return
	}
	for v := range l.f.Values {
		costly := v.Op.IsDivision() || v.Op.IsMinMax() || v.Op.IsComparison() || v.Op == ir.OpSToF
		if costly && v.Args[0].Type == ir.I64 {
			applyClaims(l.f, l.Prove(bounds.Analyse(l.f, bounds.Options{Count: CountOf})))
			return
		}
	}
}
