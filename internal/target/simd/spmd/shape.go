package spmd

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// Shape says how a value differs between the lanes that compute it together.
type Shape struct {
	Kind   Kind
	Stride int64
}

// Kind is a class of shapes.
type Kind uint8

const (
	unknown Kind = iota
	Linear       // lane n holds lane 0's value plus n*Stride, wrapping
	Likely       // it varies, but is often linear with this Stride, as a clamped index is
	Irregular
)

// The shapes of a value that is the same in all lanes, and of one that follows no rule.
var (
	Uniform = Shape{Kind: Linear}
	Varying = Shape{Kind: Irregular}
)

// Shape is the shape of v.
func (p *Plan) Shape(v *ir.Value) Shape {
	if v.Block == nil {
		return Uniform
	}
	return p.shapes[v.ID]
}

func shaped(kind Kind, t ir.Type, stride int64) Shape {
	stride = ir.Canonical(t, stride)
	if kind == Irregular || kind == Likely && stride == 0 {
		return Varying
	}
	return Shape{kind, stride}
}

// either is the shape of a value that has shape a in all lanes, or else b in all.
func either(a, b Shape) Shape {
	switch {
	case a == b || b.Kind == unknown:
		return a
	case a.Kind == unknown:
		return b
	case a.Stride == b.Stride || b == Uniform:
		return mixed(a)
	case a == Uniform:
		return mixed(b)
	case a.Stride == -b.Stride: // as for an index that is mirrored at the ends
		return mixed(Shape{max(a.Kind, b.Kind), max(a.Stride, b.Stride)})
	}
	return Varying
}

// mixed is the shape of a value whose lanes come from different values of shape s.
func mixed(s Shape) Shape { return shaped(max(s.Kind, Likely), ir.I64, s.Stride) }

// findShapes takes a block's values one step towards the fixed point, and reports whether any moved.
func (p *Plan) findShapes(b *ir.Block) (changed bool) {
	for _, v := range b.Values {
		s := Uniform
		if p.lanes > 1 && !p.Cold(b) {
			s = either(p.shapes[v.ID], p.shapeOf(v))
		}
		if s != p.shapes[v.ID] {
			p.shapes[v.ID], changed = s, true
		}
	}
	return changed
}

func (p *Plan) shapeOf(v *ir.Value) Shape {
	switch {
	case v.Op == ir.OpPhi:
		var s Shape
		for _, arg := range v.Args {
			s = either(s, p.Shape(arg))
		}
		if p.nodes[v.Block.ID].merges {
			return mixed(s)
		}
		return s
	case v.Op == ir.OpLocalID && v.Imm == 0:
		return Shape{Linear, 1}
	case v.Access.Space == ir.SpacePrivate, v.Op.IsAtomic() && v.Op != ir.OpAtomicLoad:
		return Varying
	}
	var args [3]Shape
	uniform := true
	for i, arg := range v.Args {
		args[i] = p.Shape(arg)
		uniform = uniform && args[i] == Uniform
	}
	if uniform {
		return Uniform
	}
	x, y := args[0], args[1]
	if stride, ok := linearStride(v, x.Stride, y.Stride); ok {
		return shaped(max(x.Kind, y.Kind), v.Type, stride)
	}
	switch v.Op {
	case ir.OpShuffle:
		if y == Uniform {
			return Uniform
		}
	case ir.OpShrS, ir.OpShrU:
		if count := v.Args[1]; x == (Shape{Linear, 1}) && count.IsConst() && p.carriesNothing(v.Args[0], count.Imm) {
			return Uniform
		}
	case ir.OpSelect:
		if x == Uniform {
			return either(y, args[2])
		}
		return mixed(either(y, args[2]))
	case ir.OpSExt, ir.OpZExt:
		if v.Args[0].Op == ir.OpLocalID {
			return x
		}
		return mixed(x)
	case ir.OpMinS, ir.OpMinU, ir.OpMaxS, ir.OpMaxU:
		return mixed(either(x, y))
	case ir.OpRemS, ir.OpRemU, ir.OpAnd:
		if divisor := v.Args[1]; y == Uniform && (!divisor.IsConst() || divisor.Imm >= longPeriod*int64(p.lanes)) {
			return mixed(x)
		}
	}
	return Varying
}

// carriesNothing reports whether the lanes of v, which count up by one, differ only in so many low bits.
// They do where a schedule has put them at a multiple of their number, as for the scale of a block of turns.
func (p *Plan) carriesNothing(v *ir.Value, bits int64) bool {
	return 0 <= bits && bits < v.Type.Bits() && 1<<bits >= int64(p.lanes) && p.startsVector(v, map[*ir.Value]bool{})
}

// startsVector reports whether the first lane of v is a multiple of the number of lanes. The values in assumed are.
func (p *Plan) startsVector(v *ir.Value, assumed map[*ir.Value]bool) bool {
	const mostValues = 32
	lanes := int64(p.lanes)
	fails := func(arg *ir.Value) bool { return !p.startsVector(arg, assumed) }
	switch {
	case v.IsConst():
		return v.Imm%lanes == 0
	case assumed[v]: // by induction, for a loop's variable
		return true
	case len(assumed) > mostValues:
		return false
	}
	assumed[v] = true
	switch v.Op {
	case ir.OpLocalID:
		return len(v.Args) > 0 && !fails(v.Args[0])
	case ir.OpMul, ir.OpAnd:
		return v.Args[1].IsConst() && !fails(v.Args[1])
	case ir.OpShl:
		return v.Args[1].IsConst() && 1<<(v.Args[1].Imm&(v.Type.Bits()-1))%lanes == 0
	case ir.OpAdd, ir.OpSub, ir.OpPhi, ir.OpSExt, ir.OpZExt, ir.OpNarrow:
		return !slices.ContainsFunc(v.Args, fails)
	}
	return false
}

// maxLanes bounds the lanes of a vector.
const maxLanes = 64

// A value that wraps around no more often than once in this many vectors is taken to be linear.
const longPeriod = 4

// linearStride gives the stride of an op that keeps linear operands linear, from theirs.
func linearStride(v *ir.Value, x, y int64) (stride int64, ok bool) {
	switch v.Op {
	case ir.OpAdd:
		return x + y, true
	case ir.OpSub:
		return x - y, true
	case ir.OpMul:
		if v.Args[0].IsConst() {
			return v.Args[0].Imm * y, true
		}
		return x * v.Args[1].Imm, v.Args[1].IsConst()
	case ir.OpShl:
		return x << (v.Args[1].Imm & (v.Type.Bits() - 1)), v.Args[1].IsConst()
	case ir.OpNarrow, ir.OpOffset:
		return x, true
	case ir.OpBitcast:
		return x, !v.Type.IsFloat()
	case ir.OpIndex:
		// An I32 index is 2²⁴ from wrapping, which the widest vector must not span.
		return x + y*v.Imm, v.Args[1].Type == ir.I64 || max(y, -y) <= 1<<24/maxLanes
	}
	return 0, false
}
