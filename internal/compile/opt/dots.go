package opt

import (
	"math"
	"slices"

	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// FormDotProducts finds, in a sum of integers, the products of each byte of one word with that byte of another.
//
//	s + sext8(x)*sext8(y) + sext8(x>>8)*sext8(y>>8) + ...    =>    dot4s x y s
func FormDotProducts(u *pass.Unit) {
	if !u.Target.Has(ir.OpDot4S) {
		return
	}
	uses, inner := u.Func.UseCounts(), map[*ir.Value]bool{}
	for v := range u.Func.Values {
		for i := 0; v.Op == ir.OpAdd && i < 2; i++ {
			arg := v.Args[i]
			inner[arg] = arg.Op == ir.OpAdd && arg.Block == v.Block && uses[arg.ID] == 1
		}
	}
	edit.Rebuild(u.Func, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op != ir.OpAdd || inner[v] {
			return nil
		}
		var terms []*ir.Value
		for work := slices.Clone(v.Args); len(work) > 0; work = work[1:] {
			if inner[work[0]] {
				work = append(work, work[0].Args...)
			} else {
				terms = append(terms, work[0])
			}
		}
		return sumWithDots(b, terms)
	})
}

// dot is two words, whose bytes are multiplied as op says.
type dot struct {
	op   ir.Op
	x, y *ir.Value
}

// sumWithDots is nil if the terms hold no whole dot product.
func sumWithDots(b *ir.Builder, terms []*ir.Value) *ir.Value {
	const mostInWord = 1 << 12 // dot products whose sum surely fits an I32
	t := terms[0].Type
	var dots []dot
	found := map[dot][4]int{} // for each place, the number of a term, counted from 1
	for i, term := range terms {
		d, place, ok := byteProduct(term)
		if !ok || len(dots) == mostInWord {
			continue
		}
		places := found[d]
		places[place] = i + 1
		if found[d] = places; !slices.Contains(places[:], 0) {
			delete(found, d)
			dots = append(dots, d)
			for _, n := range places {
				terms[n-1] = b.Const(t, 0)
			}
		}
	}
	if dots == nil {
		return nil
	}
	others := b.Const(t, 0)
	for _, term := range terms {
		others = b.Op(ir.OpAdd, others, term)
	}
	sum := others
	if t == ir.I64 {
		sum = b.Const(ir.I32, 0)
	}
	for _, d := range dots {
		sum = b.Op(d.op, d.x, d.y, sum)
	}
	if t == ir.I64 {
		return b.Op(ir.OpAdd, others, b.Op(ir.OpSExt, sum))
	}
	return sum
}

// byteProduct matches the product of the bytes that two words have in one place.
func byteProduct(v *ir.Value) (d dot, place int64, ok bool) {
	if v.Op == ir.OpSExt {
		v = v.Args[0]
	}
	if v.Op != ir.OpMul {
		return d, 0, false
	}
	x, place, xSigned := byteOf(v.Args[0])
	y, other, ySigned := byteOf(v.Args[1])
	switch {
	case x == nil || y == nil || place != other:
		return d, 0, false
	case xSigned && !ySigned, xSigned == ySigned && x.ID > y.ID:
		x, y = y, x
	}
	d = dot{ir.OpDot4US, x, y}
	if xSigned && ySigned {
		d.op = ir.OpDot4S
	} else if !xSigned && !ySigned {
		d.op = ir.OpDot4U
	}
	return d, place, true
}

// byteOf returns the word of which v is a byte, or nil.
func byteOf(v *ir.Value) (word *ir.Value, place int64, signed bool) {
	widened := v.Op
	if widened == ir.OpSExt || widened == ir.OpZExt {
		v = v.Args[0]
	}
	word, mask, masked := analysis.ConstOperand(v, ir.OpAnd)
	switch {
	case v.Type != ir.I32:
		return nil, 0, false
	case v.Op == ir.OpSExt8 && widened != ir.OpZExt:
		word, signed = v.Args[0], true
	case v.Op == ir.OpShrU && v.Args[1].Is(24):
		word = v
	case !masked || mask != math.MaxUint8:
		return nil, 0, false
	}
	if whole, shift, ok := analysis.ConstOperand(word, ir.OpShrU); ok && shift%8 == 0 && uint64(shift) < 32 {
		return whole, shift / 8, signed
	}
	return word, 0, signed
}
