package schedule

import (
	"math"
	"slices"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/target"
)

// Reshaper finds a better range for the items of a For launch. Programs often
// number a grid's cells with one index, or put the rows in X. The proofs, the
// tiles and the hardware all want X to run along memory, and Y across it.
//
//	For(w*h): x = i%w; y = i/w    =>    For2(w, h): i = y*w + x
//	For2(h, w): a[x*w + y]        =>    For2(w, h): a[y*w + x]
type Reshaper struct {
	f         *ir.Func
	lead      int        // the dimension that runs along memory
	divisions []division // each after the one that gives its dividend
}

// division takes the index of a launch of one dimension apart, as in i/w%h.
type division struct {
	*ir.Value
	of int // the division that gives its dividend, or -1 for the index
}

// Reshaping is a way to run a launch. The zero value leaves it as it is.
type Reshaping struct {
	lead int // trades places with X
	dims int // that one dimension is cut into
	// cuts tells, for each division, between which dimensions it cuts: 1 after X, 2 after Y, or 0.
	cuts [maxDivisions]uint8
}

const maxDivisions = 12

// NewReshaper analyses a linked kernel, which must not change afterwards.
func NewReshaper(f *ir.Func, t *target.Target) *Reshaper {
	r := &Reshaper{f: f}
	switch {
	case t.OneItemPerThread, f.Launch == ir.ForGroups:
	case f.Launch == ir.For1:
		r.findDivisions()
	default:
		r.lead = leadingDimension(f, f.Launch.Dims())
	}
	return r
}

func (r *Reshaper) findDivisions() {
	for v := range r.f.Values {
		if !v.Op.IsDivision() || v.Args[1].Block != nil || len(r.divisions) == maxDivisions {
			continue
		}
		x := v.Args[0]
		of := slices.IndexFunc(r.divisions, func(d division) bool { return d.Value == x })
		isIndex := x.Op == ir.OpAdd && x.Args[0] == r.f.Params[launch.InputOffset] && x.Args[1].Op == ir.OpGlobalID
		if of >= 0 || isIndex {
			r.divisions = append(r.divisions, division{v, of})
		}
	}
}

// leadingDimension is X, unless another has far more accesses that move by one element with it.
func leadingDimension(f *ir.Func, dims int) (lead int) {
	flow := f.Flow()
	var weights [3]float64
	for d := range dims {
		varies := analysis.Dependents(f, func(v *ir.Value) bool { return analysis.IsItemIndex(v, d) })
		accesses := newAccesses(f, d, varies)
		for v := range f.Values {
			if _, ok := accesses.streamOf(v); ok {
				weights[d] += analysis.Frequency(flow, v.Block)
			}
		}
		if weights[d] > 1.5*weights[lead] {
			lead = d
		}
	}
	return lead
}

// HasChoice is false if every launch runs as it is.
func (r *Reshaper) HasChoice() bool { return r.lead > 0 || r.divisions != nil }

// Choose returns the way to run a launch with these parameters, and the range that it then has.
func (r *Reshaper) Choose(count [3]int, params []int64) (Reshaping, [3]int) {
	if r.lead > 0 && count[r.lead] >= min(count[0], analysis.LongRow) {
		count[0], count[r.lead] = count[r.lead], count[0]
		return Reshaping{lead: r.lead}, count
	}
	if r.divisions == nil || params[launch.InputOffset] != 0 {
		return Reshaping{}, count
	}
	items, steps := count[0], r.steps(count[0], params)
	row := slices.Min(steps[:len(r.divisions)])
	if row < analysis.LongRow || items%row != 0 {
		return Reshaping{}, count
	}
	plane := items
	for _, step := range steps[:len(r.divisions)] {
		if row < step && step < plane && step%row == 0 && items%step == 0 {
			plane = step
		}
	}
	way := Reshaping{dims: 2}
	for i, step := range steps[:len(r.divisions)] {
		if step == row {
			way.cuts[i] = 1
		} else if step == plane {
			way.cuts[i], way.dims = 2, 3
		}
	}
	return way, [3]int{row, plane / row, items / plane}
}

// steps gives, for each division, after how many items its quotient grows: w*h
// for i/w%h. It is math.MaxInt where that is more than there are, or makes no sense.
func (r *Reshaper) steps(items int, params []int64) (steps [maxDivisions]int) {
	for i, d := range r.divisions {
		unit, of := 1, d.of
		for of >= 0 && r.divisions[of].Op.IsRemainder() {
			of = r.divisions[of].of
		}
		if of >= 0 {
			unit = steps[of]
		}
		divisor := d.Args[1].Imm
		if !d.Args[1].IsConst() {
			divisor = params[divisor]
		}
		steps[i] = math.MaxInt
		if 0 < divisor && divisor <= int64(items/unit) {
			steps[i] = unit * int(divisor)
		}
	}
	return steps
}

// Original is an item's index as the program knows it. count is the range that came with the reshaping.
func (way Reshaping) Original(item, count [3]int) [3]int {
	if way.dims > 0 {
		return [3]int{item[0] + count[0]*(item[1]+count[1]*item[2])}
	}
	item[0], item[way.lead] = item[way.lead], item[0]
	return item
}

// Apply returns the kernel for a reshaping.
func (r *Reshaper) Apply(way Reshaping) *ir.Func {
	if way == (Reshaping{}) {
		return r.f
	}
	f := r.f.Clone()
	if way.dims > 0 {
		r.cut(f, way)
		f.Launch = ir.For(way.dims)
		return f
	}
	for v := range f.Values {
		if v.Op == ir.OpGlobalID && (v.Imm == 0 || v.Imm == int64(way.lead)) {
			v.Imm = int64(way.lead) - v.Imm
		}
	}
	return f
}

// digits are the dimensions, from first up to end, that a part of the index is made of.
type digits struct{ first, end int }

// cut spells the index, and each division that falls between two dimensions, with the indexes of those.
func (r *Reshaper) cut(f *ir.Func, way Reshaping) {
	whole, parts := digits{0, way.dims}, map[int32]digits{}
	extents := [2]*ir.Value{f.Params[launch.InputCount], f.Params[launch.InputCount+1]}
	for i, d := range r.divisions {
		from, cut := whole, int(way.cuts[i])
		if d.of >= 0 {
			from = parts[r.divisions[d.of].ID]
		}
		if cut <= from.first || cut >= from.end {
			continue
		}
		parts[d.ID] = digits{cut, from.end}
		if d.Op.IsRemainder() {
			parts[d.ID] = digits{from.first, cut}
		}
		if cut == from.first+1 { // the kernel's other indexes are likely to use this very value
			extents[from.first] = edit.CopyExpression(&ir.Builder{Block: f.Entry()}, d.Args[1], nil)
		}
	}
	edit.Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		part, ok := parts[v.ID]
		if v.Op == ir.OpGlobalID {
			part = whole
		} else if !ok {
			return nil
		}
		index := edit.ID(b, ir.OpGlobalID, ir.I64, part.end-1)
		for d := part.end - 2; d >= part.first; d-- {
			index = b.Op(ir.OpAdd, b.Op(ir.OpMul, index, extents[d]), edit.ID(b, ir.OpGlobalID, ir.I64, d))
		}
		return index
	})
	edit.FixParams(f, map[int]int64{launch.InputOffset: 0})
	opt.Simplify(f)
}
