package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/poly"
)

// LoopBound is an integer parameter that, as a constant, would fix how often a loop runs,
// or that may be the stride which puts a tensor's elements side by side.
type LoopBound struct {
	Param int
	most  int64
}

// maxFixedBound is the largest bound that is worth a variant, unless an array would gain registers by it.
const maxFixedBound = 32

const unitStride = 1

// IsSmall reports whether a launch's value for the bound should become a constant.
func (b LoopBound) IsSmall(params []int64) bool {
	return -b.most <= params[b.Param] && params[b.Param] <= b.most
}

// IsStride reports whether the parameter bounds no loop.
func (b LoopBound) IsStride() bool { return b.most == unitStride }

// LoopBounds lists those of a linked kernel.
func LoopBounds(f *ir.Func) (all []LoopBound) {
	f = f.Clone()
	most := map[int]int64{}
	for _, l := range edit.Loops(f) {
		limit := int64(maxFixedBound)
		if indexesArray(l) {
			limit = analysis.MaxTrips
		}
		for _, p := range boundingParams(l) {
			most[int(p.Imm)] = max(most[int(p.Imm)], limit)
		}
	}
	for _, p := range strides(f) {
		most[int(p.Imm)] = max(most[int(p.Imm)], unitStride)
	}
	for param := launch.NumInputs; param < len(f.Params); param++ {
		if most[param] > 0 {
			all = append(all, LoopBound{param, most[param]})
		}
	}
	return all
}

// strides lists the parameters that scale the terms of an index, if every term that varies has one.
//
//	data[i*s0 + j*s1]
func strides(f *ir.Func) (params []*ir.Value) {
	polys := poly.Table{}
	isParam := func(v *ir.Value) bool { return v.Op == ir.OpParam }
	for v := range f.Values {
		if v.Op != ir.OpIndex {
			continue
		}
		var scales []*ir.Value
		for _, term := range polys.Of(v.Args[1]).Terms {
			factors := slices.DeleteFunc(slices.Clone(term.Factors()), func(v *ir.Value) bool { return !isParam(v) })
			if len(factors) == 0 {
				scales = nil
				break
			} else if len(factors) == 1 && len(term.Factors()) > 1 {
				scales = append(scales, factors[0])
			}
		}
		params = append(params, scales...)
	}
	return params
}

func boundingParams(l analysis.Loop) (params []*ir.Value) {
	for _, exit := range l.Exits() {
		var found []*ir.Value
		if l.OnEveryTrip(exit) && dependsOnlyOnParams(l, exit.Args[0], map[*ir.Value]bool{}, &found) {
			params = append(params, found...)
		}
	}
	if _, width, ok := window(l); ok {
		for i := range width.Terms {
			params = append(params, width.Terms[i].Factors()...)
		}
	}
	return params
}

func dependsOnlyOnParams(l analysis.Loop, v *ir.Value, visited map[*ir.Value]bool, params *[]*ir.Value) bool {
	switch {
	case visited[v] || v.IsConst():
		return true
	case v.Op == ir.OpParam:
		*params = append(*params, v)
		return v.Type.IsInt()
	case !v.Op.IsArithmetic() && (v.Op != ir.OpPhi || v.Block != l.Header):
		return false
	}
	visited[v] = true
	for _, arg := range v.Args {
		if !dependsOnlyOnParams(l, arg, visited, params) {
			return false
		}
	}
	return true
}

// window matches a loop such as "for j := i - r; j <= i + r; j++", whose ends
// move from item to item, a fixed width apart.
func window(l analysis.Loop) (c analysis.Counter, width poly.Poly, ok bool) {
	polys := poly.Table{}
	if c, ok = l.Counter(polys); !ok || !c.RisesToLimit() || c.Phi.Type != ir.I64 {
		return c, width, false
	}
	computed := func(v *ir.Value) bool { return v.Op != ir.OpParam }
	width = polys.Of(c.Limit).Plus(polys.Of(l.Initial(c.Phi)), -1)
	return c, width, width.Count(computed) == 0 && polys.Of(c.Limit).Count(computed) > 0
}

// countWindows makes a window of constant width count from zero, so that it can
// be unrolled. That is exact where both ends are proved small, and so cannot wrap.
//
//	for j := i-2; j <= i+2; j++    =>    for j, done := i-2, 0; done <= 4; j, done = j+1, done+1
func countWindows(u *pass.Unit, claims []bounds.Claim) {
	const widest = 1 << 16
	small := map[int32]bool{}
	for _, claim := range claims {
		small[claim.Value] = small[claim.Value] || claim.Kind == bounds.Small
	}
	for _, loop := range edit.Loops(u.Func) {
		c, width, ok := window(loop)
		if !ok || !small[c.Exit.Args[0].ID] {
			continue
		}
		n := width.Value(func(param *ir.Value) int64 {
			x, fixed := u.Fixed[int(param.Imm)]
			ok = ok && fixed
			return x
		})
		if !ok || n < 0 || n > widest {
			continue
		}
		b := &ir.Builder{Block: c.Exit, Pos: c.Exit.Args[0].Pos}
		done := edit.AddLoopVariable(loop, b.Const(ir.I32, 0), func(b *ir.Builder, done *ir.Value) *ir.Value {
			return b.Op(ir.OpAdd, done, b.Const(ir.I32, c.Step))
		})
		c.Exit.Args[0] = b.Op(c.Op, done, b.Const(ir.I32, n-c.Ahead))
		if loop.ExitOf(c.Exit) == 0 {
			c.Exit.Args[0] = b.Not(c.Exit.Args[0])
		}
	}
}
