package opt

import (
	"cmp"

	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// ApplyClaims uses what the launch has proved. It drops the checks that cannot fail, and does in 32 bits what fits.
//
//	check (ltu i n); p = index a i    =>    p = index a (narrow i)
func ApplyClaims(u *pass.Unit) {
	if u.Prover != nil {
		claims := u.Prover.ClaimsIn(u.Proved)
		countWindows(u, claims)
		applyClaims(u.Func, claims)
	}
}

// Prove runs a new proof on the code as it is now, if the variant may, and applies its claims.
func Prove(u *pass.Unit, options bounds.Options) {
	if u.ProveMore {
		applyClaims(u.Func, u.Prove(options))
	}
}

var unsignedForms = map[ir.Op]ir.Op{ir.OpDivS: ir.OpDivU, ir.OpRemS: ir.OpRemU}

func applyClaims(f *ir.Func, claims []bounds.Claim) {
	holds := make([]uint8, f.NumValues())
	for _, c := range claims {
		holds[c.Value] |= 1 << c.Kind
	}
	has := func(v *ir.Value, kind bounds.Kind) bool { return int(v.ID) < len(holds) && holds[v.ID]>>kind&1 != 0 }
	n := edit.NewNarrower(f)
	var small, truncations []*ir.Value
	words := map[*ir.Value]bool{}
	for v := range f.Values {
		if has(v, bounds.Natural) {
			v.Op = unsignedForms[v.Op]
		}
		switch decided, truth := has(v, bounds.Holds) || has(v, bounds.Fails), f.Bool(has(v, bounds.Holds)); {
		case decided && v.Op == ir.OpCheck:
			v.Delete()
		case decided && v.Op == ir.OpLoad:
			v.ReplaceWith(f.Params[v.Imm])
		case decided && v.Type == ir.Bool:
			v.ReplaceWith(truth)
		case decided && v.Op.IsRemainder() && truth.Is(0):
			v.Op = ir.OpSub
		case decided:
			v.ReplaceWith(v.Args[1-truth.Imm])
		case has(v, bounds.Small):
			n.Small[v], small = true, append(small, v)
		case has(v, bounds.Word):
			words[v] = true
		case v.Op == ir.OpNarrow:
			truncations = append(truncations, v)
		}
	}
	f.Sweep()
	for v := range f.Values {
		if v.Op == ir.OpCheck && n.Small[v.Args[0]] {
			n.NarrowMessage(v)
		}
	}
	for _, v := range small {
		switch {
		case v.Op == ir.OpIndex:
			v.Args[1] = n.Low(v.Args[1])
		case v.Type == ir.I64:
			v.Args = []*ir.Value{n.Low(v)}
			v.Op = ir.OpSExt
		default:
			for i, arg := range v.Args {
				v.Args[i] = n.Low(arg)
			}
		}
	}
	for _, v := range truncations {
		if x := v.Args[0]; x.Op != ir.OpPhi || n.Has(x) { // a second copy of a loop's variable may not pay
			v.ReplaceWith(n.Low(x))
		}
	}
	n.Place()
	divideWords(f, words)
}

// divideWords does some unsigned divisions in 32 bits.
func divideWords(f *ir.Func, chosen map[*ir.Value]bool) {
	if len(chosen) == 0 {
		return
	}
	edit.Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if !chosen[v] {
			return nil
		}
		op := cmp.Or(unsignedForms[v.Op], v.Op)
		return b.Op(ir.OpZExt, b.Op(op, b.Op(ir.OpNarrow, v.Args[0]), b.Op(ir.OpNarrow, v.Args[1])))
	})
}
