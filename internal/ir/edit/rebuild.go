package edit

import (
	"iter"
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// Rebuild calls visit for each value, with a builder that appends just before
// it. A result other than nil replaces the value.
func Rebuild(f *ir.Func, visit func(b *ir.Builder, v *ir.Value) *ir.Value) {
	var b ir.Builder
	for _, block := range f.Blocks {
		values := block.Values
		block.Values = make([]*ir.Value, 0, len(values))
		for _, v := range values {
			ResolveArgs(v)
			b = ir.Builder{Block: block, Pos: v.Pos}
			if w := visit(&b, v); w != nil {
				v.ReplaceWith(w)
			} else {
				block.Append(v)
			}
		}
	}
	f.Sweep()
}

// Expand replaces each value that matches by code that may branch. That code
// is appended by expand, which leaves the builder at an open block and returns
// the value's replacement, if it has a result.
func Expand(f *ir.Func, matches func(*ir.Value) bool, expand func(b *ir.Builder, v *ir.Value) *ir.Value) {
	for _, block := range slices.Clone(f.Blocks) {
		if !slices.ContainsFunc(block.Values, matches) {
			continue
		}
		rest := block.Split(len(block.Phis()))
		b := &ir.Builder{Block: block}
		for _, v := range rest.Values {
			if !matches(v) {
				b.Block.Append(v)
				continue
			}
			ResolveArgs(v)
			b.Pos = v.Pos
			if w := expand(b, v); w != nil {
				v.ReplaceWith(w)
			}
		}
		rest.Values = nil
		b.Block.TakeExit(rest)
	}
	f.Sweep()
}

// ResolveArgs carries out the replacements of v's operands, ahead of the next Sweep.
func ResolveArgs(v *ir.Value) {
	for i, arg := range v.Args {
		v.Args[i] = arg.Resolved()
	}
}

// Uses yields each operand, to read or to set, and the block that needs it. For a phi that is the predecessor.
func Uses(f *ir.Func) iter.Seq2[**ir.Value, *ir.Block] {
	return func(yield func(**ir.Value, *ir.Block) bool) {
		for _, b := range f.Blocks {
			for _, v := range b.Values {
				for i := range v.Args {
					at := b
					if v.Op == ir.OpPhi {
						at = b.Preds[i]
					}
					if !yield(&v.Args[i], at) {
						return
					}
				}
			}
			for i := range b.Args {
				if !yield(&b.Args[i], b) {
					return
				}
			}
		}
	}
}

// FixParams replaces each use of some parameters, given by number, with a constant.
func FixParams(f *ir.Func, values map[int]int64) {
	for operand := range Uses(f) {
		if v := *operand; v.Op == ir.OpParam {
			if x, ok := values[int(v.Imm)]; ok {
				*operand = f.Const(v.Type, x)
			}
		}
	}
}

// RemoveDead deletes the values that no effect and no exit depends on.
func RemoveDead(f *ir.Func) {
	live := make([]bool, f.NumValues())
	var work []*ir.Value
	mark := func(values ...*ir.Value) {
		for _, v := range values {
			if !live[v.ID] {
				live[v.ID] = true
				work = append(work, v)
			}
		}
	}
	for _, b := range f.Blocks {
		mark(b.Args...)
		for _, v := range b.Values {
			if v.Op.Effect() >= ir.Writes {
				mark(v)
			}
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		mark(v.Args...)
	}
	for _, b := range f.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool { return !live[v.ID] })
	}
}
