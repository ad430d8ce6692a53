package edit

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// Narrower computes the low 32 bits of values in 32 bits. For addition,
// multiplication and the bit operations that is exact whatever overflows.
type Narrower struct {
	f             *ir.Func
	Small         map[*ir.Value]bool // other ops that can be done on the low bits
	lows          map[*ir.Value]*ir.Value
	before, after map[*ir.Value][]*ir.Value // new values, by neighbour
	first         []*ir.Value               // for the start of the function
}

// NewNarrower returns a narrower for f, whose new values are in no block until Place.
func NewNarrower(f *ir.Func) *Narrower {
	return &Narrower{f: f, Small: map[*ir.Value]bool{}, lows: map[*ir.Value]*ir.Value{},
		before: map[*ir.Value][]*ir.Value{}, after: map[*ir.Value][]*ir.Value{}}
}

// Has reports whether the low bits of v have been asked for.
func (n *Narrower) Has(v *ir.Value) bool { return n.lows[v] != nil }

// Low is the I32 that holds the low bits of an integer or a pointer.
func (n *Narrower) Low(v *ir.Value) *ir.Value {
	switch v = v.Resolved(); {
	case v.Type == ir.I32:
		return v
	case v.IsConst():
		return n.f.Const(ir.I32, v.Imm)
	case n.lows[v] != nil:
		return n.lows[v]
	case v.Op == ir.OpSExt || v.Op == ir.OpZExt:
		return v.Args[0]
	}
	w := n.f.NewValue(v.Op, ir.I32)
	w.Pos, n.lows[v] = v.Pos, w
	switch {
	case v.Op == ir.OpOffset:
		w.Op, w.Args = ir.OpAdd, []*ir.Value{nil, n.f.Const(ir.I32, v.Imm)}
		w.Args[0] = n.Low(v.Args[0])
	case v.Op == ir.OpIndex:
		scaled := n.f.NewValue(ir.OpMul, ir.I32, n.Low(v.Args[1]), n.f.Const(ir.I32, v.Imm))
		w.Op, w.Args = ir.OpAdd, []*ir.Value{n.Low(v.Args[0]), scaled}
		n.before[v] = append(n.before[v], scaled)
	case v.Op.IsItemID():
		w.Imm = v.Imm
	case n.Small[v], v.Op == ir.OpPhi, v.Op == ir.OpSelect, v.Op.IsRing(), v.Op.IsBitwise():
		w.Args = slices.Clone(v.Args)
		for i, arg := range w.Args {
			if arg.Type == v.Type {
				w.Args[i] = n.Low(arg)
			}
		}
	default:
		n.truncate(v, w)
		return w
	}
	n.before[v] = append(n.before[v], w)
	return w
}

// NarrowMessage lets a check report the 32-bit values that it compares, so that nothing computes the rest.
func (n *Narrower) NarrowMessage(check *ir.Value) {
	for i, arg := range check.Args {
		if arg.Block != nil && slices.Contains(check.Args[0].Args, arg) {
			check.Args[i] = n.f.NewValue(ir.OpSExt, ir.I64, n.Low(arg))
			n.before[check] = append(n.before[check], check.Args[i])
		}
	}
}

// truncate makes w take the low bits of v once that is computed.
func (n *Narrower) truncate(v, w *ir.Value) {
	made := []*ir.Value{w}
	w.Op, w.Args = ir.OpNarrow, []*ir.Value{v}
	if v.Type == ir.Ptr {
		w.Args[0] = n.f.NewValue(ir.OpBitcast, ir.I64, v)
		made = []*ir.Value{w.Args[0], w}
	}
	if v.Block == nil {
		n.first = append(n.first, made...)
	} else {
		n.after[v] = made
	}
}

// Place puts the new values in their blocks, and sweeps the function.
func (n *Narrower) Place() {
	for _, b := range n.f.Blocks {
		values := b.Values
		b.Values = nil
		if b == n.f.Entry() {
			values = append(n.first, values...)
		}
		for _, v := range values {
			for _, w := range n.before[v] {
				b.Append(w)
			}
			b.Append(v)
			for _, w := range n.after[v] {
				b.Append(w)
			}
		}
	}
	n.f.Sweep()
}
