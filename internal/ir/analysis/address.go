package analysis

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/poly"
)

// Base strips the fields and indexes from an address.
func Base(p *ir.Value) *ir.Value {
	for p.Op == ir.OpOffset || p.Op == ir.OpIndex {
		p = p.Args[0]
	}
	return p
}

// ConstantAddress splits an address into a base and a constant number of bytes.
func ConstantAddress(p *ir.Value) (base *ir.Value, offset int64) {
	for ; ; p = p.Args[0] {
		switch {
		case p.Op == ir.OpOffset:
			offset += p.Imm
		case p.Op == ir.OpIndex && p.Args[1].IsConst():
			offset += p.Args[1].Imm * p.Imm
		default:
			return p, offset
		}
	}
}

// ConstantBytes returns the n bytes at p, if they are constant data.
func ConstantBytes(p *ir.Value, n int64) (string, bool) {
	data, offset := ConstantAddress(p)
	if data.Op != ir.OpData || offset < 0 || n < 0 || offset > int64(len(data.Text))-n {
		return "", n == 0
	}
	return data.Text[offset : offset+n], true
}

// AccessBytes is how many bytes a memory op touches.
func AccessBytes(v *ir.Value) int64 {
	switch v.Op {
	case ir.OpLoadVec, ir.OpStoreVec:
		return v.Imm * v.Access.Cell.Size()
	case ir.OpLoadMatrix:
		return 16
	}
	return v.Access.Cell.Size()
}

// Decompose splits an address into its [Base] and a polynomial for its distance from that, in bytes.
func Decompose(p *ir.Value, polys poly.Table) (base *ir.Value, bytes poly.Poly) {
	for ; p.Op == ir.OpOffset || p.Op == ir.OpIndex; p = p.Args[0] {
		if p.Op == ir.OpOffset {
			bytes.Const += p.Imm
		} else {
			bytes = bytes.Plus(polys.Of(p.Args[1]), p.Imm)
		}
	}
	return p, bytes
}

// Stride is how far an index moves from one item to the next in a dimension.
// Terms that are not linear in the item's index count for nothing.
func Stride(index poly.Poly, dim int) (stride poly.Poly) {
	for _, term := range index.Terms {
		if i := slices.IndexFunc(term.Factors(), func(v *ir.Value) bool { return IsItemIndex(v, dim) }); i >= 0 {
			part, _, _ := poly.Poly{Terms: []poly.Term{term}}.Split(term.Factors()[i])
			stride = stride.Plus(part, 1)
		}
	}
	return stride
}

// FollowsItem reports whether x is a short sum with the item's index in X as a term.
func FollowsItem(x *ir.Value) bool { return followsItem(x, 8) }

func followsItem(x *ir.Value, depth int) bool {
	switch x.Op {
	case ir.OpAdd, ir.OpSub, ir.OpSExt, ir.OpZExt, ir.OpNarrow:
		return depth > 0 && slices.ContainsFunc(x.Args, func(arg *ir.Value) bool { return followsItem(arg, depth-1) })
	}
	return IsItemIndex(x, 0)
}

// LongRow is the least length of a row that fills several sub-groups or vectors of items.
const LongRow = 64

// TypicalPolys expands indexes as they are for most items of a dimension. It
// looks through clamps, and through wrapping at the edge of a row, so it may
// steer a choice but never justify one. varies tells what depends on the item.
func TypicalPolys(f *ir.Func, dim int, varies []bool) poly.Table {
	polys, varying := poly.Table{}, func(v *ir.Value) bool { return varies[v.ID] }
	for v := range f.Values {
		switch {
		case v.Op.IsRemainder() && varying(v.Args[0]) && !varying(v.Args[1]):
			// This is (x+n-1)%n, and neither i%3 nor hash%n.
			p, long := polys.Of(v.Args[0]), !v.Args[1].IsConst() || v.Args[1].Imm >= LongRow
			if long && p.Count(varying) == 1 && Stride(p, dim).Const == 1 {
				polys[v] = p
			}
		case v.Op == ir.OpMinS || v.Op == ir.OpMaxS:
			if i := slices.IndexFunc(v.Args, varying); i >= 0 {
				polys[v] = polys.Of(v.Args[i])
			}
		}
	}
	return polys
}
