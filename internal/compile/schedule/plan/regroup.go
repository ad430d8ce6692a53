package plan

import (
	"maps"
	"math"
	"slices"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/nest"
)

// A Regrouping gives a launch the range that a contraction wants: one operand
// depends on X, the other on Y, and both on Z. It sees each index as a number with
// several digits, which the kernel's divisions take apart, and deals those out anew.
//
//	For3(w, h, images*filters): in[z/filters][y][x] * weight[z%filters]    =>    For2(w*h*images, filters)
//
// The zero value leaves a launch as it is.
type Regrouping struct {
	promoted bool // the digits are those of the range that a [promotion] gives
	n        int
	digits   [maxDigits]digit // from each index's least significant on
	spans    [maxParts]span   // of each part
}

const (
	maxDigits = 8
	maxParts  = 16
)

// A digit is taken from one dimension of the launch, and given to another.
type digit struct{ from, to uint8 }

// A span is the digits from first up to end. The zero span is for a part that is not made of whole digits.
type span struct{ first, end uint8 }

// alwaysZero is the span of a part that has no digit, as the image's number has in a batch of one.
var alwaysZero = span{1, 1}

// Radices are how many values each digit has. They follow a launch's other parameters.
type Radices [maxDigits]int64

// A part is an index, or a quotient or a remainder of a part by something that is the same for all items.
type part struct {
	*ir.Value
	dim int
	of  int // the part that is divided, or -1 for an index
}

// findParts lists the parts of the indexes. The first three are the indexes themselves.
func (p *Planner) findParts() {
	p.parts = []part{{nil, 0, -1}, {nil, 1, -1}, {nil, 2, -1}}
	for v := range p.f.Values {
		if !v.Op.IsDivision() || len(p.parts) == maxParts || v.Args[1].Block != nil {
			continue
		}
		x := v.Args[0]
		of := p.partOf(x)
		if x.Op == ir.OpAdd && x.Args[1].Op == ir.OpGlobalID && x.Args[0] == p.f.Params[launch.InputOffset+x.Args[1].Imm] {
			of = int(x.Args[1].Imm)
		}
		if of >= 0 {
			p.parts = append(p.parts, part{v, p.parts[of].dim, of})
		}
	}
}

// traceParts gives each value of a clone of the kernel bit i if it is computed from part i.
func (p *Planner) traceParts(steps nest.Steps) nest.Flow {
	flow, opaque := nest.Flow{}, nest.Set()
	for v := range steps.Values {
		if i := p.partOf(v); i >= 0 {
			flow[v], opaque[v] = 1<<i, true
		} else if isRowLength(v) { // which is mostly the same for all rows
			opaque[v] = true
		} else if v.Op == ir.OpGlobalID {
			flow[v] = 1 << v.Imm
		}
	}
	// A counter that starts alike in all items stands for the turn, wherever each item's loop ends.
	wide := maps.Clone(flow)
	wide.Trace(steps, opaque)
	for s := range steps.All {
		for i := 0; s.Loop != nil && i < len(s.Loop.Vars); i++ {
			x := s.Loop.Vars[i]
			opaque[x.Phi] = x.Stride != nil && wide.Of(x.Initial, x.Stride) == 0
		}
	}
	flow.Trace(steps, opaque)
	return flow
}

func (p *Planner) partOf(v *ir.Value) int {
	return slices.IndexFunc(p.parts, func(x part) bool { return x.Value != nil && x.ID == v.ID })
}

// A window is a part's value as index % high / low. The zero window stands for any other.
type window struct{ low, high int64 }

// windows finds each part's window in a launch.
func (p *Planner) windows(count [3]int, params []int64, offset bool) (windows [maxParts]window) {
	for i, x := range p.parts {
		if x.of < 0 {
			windows[i] = window{1, int64(count[x.dim])}
			continue
		}
		whole := windows[x.of]
		divisor, _ := estimate(x.Args[1], params, count, longest)
		if offset || whole.low == 0 || divisor <= 0 || whole.high/whole.low%divisor != 0 {
			continue
		}
		windows[i] = window{whole.low * divisor, whole.high}
		if x.Op.IsRemainder() {
			windows[i] = window{whole.low, whole.low * divisor}
		}
	}
	return windows
}

// cut makes a digit between each two edges of the windows. It fails unless each edge divides the next.
func (p *Planner) cut(count [3]int, windows *[maxParts]window) (way Regrouping, radices Radices, ok bool) {
	for _, dim := range p.order {
		for low := int64(1); low < int64(count[dim]); way.n++ {
			high := int64(count[dim])
			for i, x := range p.parts {
				for _, edge := range [2]int64{windows[i].low, windows[i].high} {
					if x.dim == dim && low < edge {
						high = min(high, edge)
					}
				}
			}
			if high%low != 0 || way.n == maxDigits {
				return way, radices, false
			}
			for i, x := range p.parts {
				if s := &way.spans[i]; x.dim == dim && windows[i].low == low && high <= windows[i].high {
					*s = span{uint8(way.n), uint8(way.n + 1)}
				} else if x.dim == dim && s.end > 0 && high <= windows[i].high {
					s.end++
				}
			}
			way.digits[way.n].from, radices[way.n], low = uint8(dim), high/low, high
		}
	}
	for i, w := range windows[:len(p.parts)] {
		if w.low != 0 && w.low == w.high {
			way.spans[i] = alwaysZero
		}
	}
	return way, radices, true
}

// regroup fails unless a loop has two kinds of operand, each with a digit that the other lacks.
func (p *Planner) regroup(l *loop, count [3]int, params []int64, offset bool) (Regrouping, Radices, bool) {
	if len(l.operands) < 2 || float64(count[0])*float64(count[1])*float64(count[2]) > math.MaxInt64/2 {
		return Regrouping{}, Radices{}, false
	}
	windows := p.windows(count, params, offset)
	way, radices, ok := p.cut(count, &windows)
	digitsOf := func(sources nest.Sources) (digits uint) {
		for i, x := range p.parts {
			s := way.spans[i]
			if windows[i].low == 0 {
				s = way.spans[x.dim]
			}
			if sources>>i&1 != 0 {
				digits |= 1<<s.end - 1<<s.first
			}
		}
		return digits
	}
	var sides [2]uint
	found := 0
	for _, operand := range l.operands {
		own := digitsOf(operand)
		within := func(other nest.Sources) bool { return own&^digitsOf(other) == 0 && own != digitsOf(other) }
		if !slices.ContainsFunc(l.operands, within) && !slices.Contains(sides[:min(found, 2)], own) {
			sides[found%2], found = own, found+1
		}
	}
	columns, rows := sides[0]&^sides[1], sides[1]&^sides[0]
	if rows&-rows < columns&-columns { // X is to run along the stores
		columns, rows = rows, columns
	}
	for i := range way.n {
		way.digits[i].to = 2 - 2*uint8(columns>>i&1) - uint8(rows>>i&1)
	}
	return way, radices, ok && found == 2
}

// flatten lays all of a range along X.
func flatten(count [3]int) (way Regrouping, radices Radices) {
	for d, n := range count {
		way.digits[d], way.spans[d], radices[d] = digit{from: uint8(d)}, span{uint8(d), uint8(d + 1)}, int64(n)
	}
	way.n = len(count)
	return way, radices
}

// Count is the regrouped range.
func (way Regrouping) Count(radices Radices) [3]int {
	count := [3]int{1, 1, 1}
	for i, d := range way.digits[:way.n] {
		count[d.to] *= int(radices[i])
	}
	return count
}

// Params lists the parameters that the regrouped kernel has beyond the linked one's.
func (way Regrouping) Params(radices *Radices) []int64 { return radices[:way.n] }

// Original is an item's index as the program knows it.
func (way Regrouping) Original(item [3]int, radices Radices) (original [3]int) {
	if way.n == 0 {
		return item
	}
	weights := [3]int{1, 1, 1}
	for i, d := range way.digits[:way.n] {
		radix := int(radices[i])
		original[d.from] += item[d.to] % radix * weights[d.from]
		item[d.to], weights[d.from] = item[d.to]/radix, weights[d.from]*radix
	}
	return original
}

// Apply returns the kernel for a regrouping.
func (p *Planner) Apply(way Regrouping) *ir.Func {
	if way.promoted {
		way.promoted = false
		return p.promotion.Apply(way)
	} else if way.n == 0 {
		return p.f
	}
	f := p.f.Clone()
	f.Launch = ir.For(3)
	var radices, digits []*ir.Value
	for range way.n {
		radices = append(radices, f.NewParam(ir.I64, "radix"))
	}
	var ids [3]*ir.Value
	edit.InsertAfterPhis(f.Entry(), f.Pos, func(b *ir.Builder) {
		for dim := range ids {
			ids[dim] = edit.ID(b, ir.OpGlobalID, ir.I64, dim)
		}
		rest := ids
		for i, d := range way.digits[:way.n] {
			digits = append(digits, rest[d.to])
			if slices.ContainsFunc(way.digits[i+1:way.n], func(e digit) bool { return e.to == d.to }) {
				digits[i], rest[d.to] = b.Op(ir.OpRemU, rest[d.to], radices[i]), b.Op(ir.OpDivU, rest[d.to], radices[i])
			}
		}
	})
	edit.Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		i := p.partOf(v)
		if v.Op == ir.OpGlobalID && !slices.Contains(ids[:], v) {
			i = int(v.Imm)
		} else if i < 0 || way.spans[i].end == 0 {
			return nil
		}
		number, s := b.Const(ir.I64, 0), way.spans[i]
		for j := int(s.end) - 1; j >= int(s.first); j-- {
			number = b.Op(ir.OpAdd, b.Op(ir.OpMul, number, radices[j]), digits[j])
		}
		return number
	})
	opt.Simplify(f)
	return f
}
