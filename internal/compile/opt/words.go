package opt

import (
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

const wordBytes = 4

// isPartOfPrivateWord finds the narrow accesses to private memory. The frames of a warp's threads, or of a vector's
// lanes, are interleaved by words. So such an access costs as much as one of a word, and a wider one saves nothing.
func isPartOfPrivateWord(v *ir.Value) bool {
	return isPlainAccess(v) && v.Access.Space == ir.SpacePrivate && v.Access.Cell.Size() < wordBytes &&
		v.Access.Flags&ir.Frame == 0
}

// fillsPrivateWords reports whether several turns of a loop together store an aligned word of private memory.
func fillsPrivateWords(u *pass.Unit, l analysis.Loop, count analysis.Counter) bool {
	return count.Step == 1 && l.Has(func(v *ir.Value) bool {
		if v.Op != ir.OpStore || !isPartOfPrivateWord(v) {
			return false
		}
		p := v.Args[0]
		walks := p.Op == ir.OpIndex && p.Imm == v.Access.Cell.Size() && p.Args[1] == count.Phi && !l.Defines(p.Args[0])
		return walks && l.Initial(count.Phi).Is(0) && u.Multiple(p.Args[0], wordBytes, u.Layout).Holds
	})
}

// MergeIntoWords is [Vectorise] for a CPU, whose lanes hold a word each, and which needs no alignment in global memory.
// It takes the narrow accesses in loops, unless the words of neighbouring lanes would overlap.
//
//	x = load p cell=u16; y = load p+2 cell=u16    =>    w = load p cell=i32; x = and w 65535; y = shru w 16
func MergeIntoWords(u *pass.Unit) {
	f, flow := u.Func, u.Func.Flow()
	if len(flow.Loops) == 0 {
		return
	}
	polys := analysis.TypicalPolys(f, 0, analysis.Dependents(f, func(v *ir.Value) bool { return analysis.IsItemIndex(v, 0) }))
	wordsPay := func(r *Run) bool {
		if space := r.Accesses[0].Access.Space; space != ir.SpaceGlobal {
			return space == ir.SpacePrivate && u.Assume(u.Multiple(r.Base, wordBytes, u.Layout))
		}
		_, bytes := analysis.Decompose(r.Base, polys)
		stride := analysis.Stride(bytes, 0)
		return len(stride.Terms) > 0 || stride.Const%wordBytes == 0
	}
	pieces := map[*ir.Value]*piece{}
	for _, b := range f.Blocks {
		if flow.LoopOf(b) == nil {
			continue
		}
		for _, r := range RunsIn(u, b) {
			if len(r.Accesses) == 1 || !wordsPay(r) {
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
