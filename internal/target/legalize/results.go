package legalize

import "github.com/sickle/sickle/internal/ir"

// hoistResults puts each result of a vector load right after it, so that only
// scalars are live between blocks:
//
//	vv = loadvec vp imm=2                vv = loadvec vp imm=2
//	jump b1                   becomes    vx = result vv imm=1
//	b1: vx = result vv imm=1             jump b1
func hoistResults(f *ir.Func) {
	results := map[*ir.Value][]*ir.Value{}
	for v := range f.Values {
		if v.Op == ir.OpResult {
			results[v.Args[0]] = append(results[v.Args[0]], v)
		}
	}
	for _, b := range f.Blocks {
		values := b.Values
		b.Values = nil
		for _, v := range values {
			if v.Op != ir.OpResult {
				b.Append(v)
			}
			for _, result := range results[v] {
				b.Append(result)
			}
		}
	}
}
