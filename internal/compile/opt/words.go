package opt

import (
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

const wordBytes = 4

// MergeIntoWords is [Vectorise] for a CPU, whose lanes hold a word each, and which needs no alignment.
// It takes the narrow accesses in loops, unless the words of neighbouring lanes would overlap.
//
//	x = load p cell=u16; y = load p+2 cell=u16    =>    w = load p cell=i32; x = and w 65535; y = shru w 16
func MergeIntoWords(u *pass.Unit) {
	f, flow := u.Func, u.Func.Flow()
	if len(flow.Loops) == 0 {
		return
	}
	polys := analysis.TypicalPolys(f, 0, analysis.Dependents(f, func(v *ir.Value) bool { return analysis.IsItemIndex(v, 0) }))
	pieces := map[*ir.Value]*piece{}
	for _, b := range f.Blocks {
		if flow.LoopOf(b) == nil {
			continue
		}
		for _, r := range RunsIn(u, b) {
			if len(r.Accesses) == 1 || r.Accesses[0].Access.Space != ir.SpaceGlobal {
				continue
			}
			_, bytes := analysis.Decompose(r.Base, polys)
			if stride := analysis.Stride(bytes, 0); len(stride.Terms) == 0 && stride.Const%wordBytes != 0 {
				continue
			}
			for _, p := range filledPieces(u, r.Base, r.Accesses, wordBytes) {
				for _, v := range p.Accesses {
					pieces[v] = p
				}
			}
		}
	}
	mergePieces(f, pieces)
}
