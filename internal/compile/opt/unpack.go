package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// UnpackAfterJoins lets a word that a branch loads cross the join whole, so that
// it takes one register and nothing waits for it inside the branch.
//
//	b1: w = load p; x = sext8 w           b1: w = load p
//	b2: y = phi undefined x        =>     b2: v = phi undefined w; y = sext8 v
func UnpackAfterJoins(f *ir.Func) {
	for _, join := range f.Blocks {
		if len(join.Preds) != 2 {
			continue
		}
		phis, joined := slices.Clone(join.Phis()), map[*ir.Value]*ir.Value{}
		var words []*ir.Value
		edit.InsertAfterPhis(join, nil, func(b *ir.Builder) {
			for _, phi := range phis {
				undefined, part := phi.Args[0].Resolved(), phi.Args[1]
				if undefined.Op != ir.OpUndefined || undefined.Type != ir.I32 || !unpacks(part) {
					continue
				}
				word := part
				for unpacks(word) {
					word = word.Args[0]
				}
				if joined[word] == nil {
					joined[word] = f.NewValue(ir.OpPhi, ir.I32, undefined, word)
					words = append(words, joined[word])
				}
				phi.ReplaceWith(unpackFrom(b, joined[word], part))
			}
		})
		for _, word := range words {
			word.Block = join
		}
		join.Values = slices.Concat(words, join.Values)
	}
	f.Sweep()
}

// unpacks reports whether v is a step in taking a narrow value out of a word.
func unpacks(v *ir.Value) bool {
	switch v.Op {
	case ir.OpSExt8, ir.OpSExt16:
		return v.Type == ir.I32
	case ir.OpShrU, ir.OpShrS, ir.OpAnd:
		return v.Type == ir.I32 && v.Args[1].IsConst()
	}
	return false
}

// unpackFrom repeats the steps that made a part, on another word.
func unpackFrom(b *ir.Builder, word, part *ir.Value) *ir.Value {
	if !unpacks(part) {
		return word
	}
	b.Pos = part.Pos
	return b.Op(part.Op, append([]*ir.Value{unpackFrom(b, word, part.Args[0])}, part.Args[1:]...)...)
}
