package footprint

import (
	"cmp"
	"iter"
	"slices"
)

// Field is a part of an object or of an element: Bytes at Offset, and again at each step along its axes.
type Field struct {
	Offset, Bytes int64
	Axes          []Axis // the outermost first
}

// Axis is an array that a field lies in.
type Axis struct{ Stride, Count int64 }

// Runs yields the start and the end of each run of the field's bytes, cut to those between from and to.
func (f *Field) Runs(from, to int64) iter.Seq2[int64, int64] {
	return func(yield func(start, end int64) bool) {
		if f.Axes != nil {
			f.walk(f.Offset, f.Axes, from, to, yield)
		} else if start, end := max(f.Offset, from), min(f.Offset+f.Bytes, to); start < end {
			yield(start, end)
		}
	}
}

func (f *Field) walk(at int64, axes []Axis, from, to int64, yield func(start, end int64) bool) bool {
	if len(axes) == 0 {
		start, end := max(at, from), min(at+f.Bytes, to)
		return start >= end || yield(start, end)
	}
	outer, reach := axes[0], f.Bytes
	for _, inner := range axes[1:] {
		reach += (inner.Count - 1) * inner.Stride
	}
	for i := max(0, (from-at-reach)/outer.Stride); i < outer.Count && at+i*outer.Stride < to; i++ {
		if !f.walk(at+i*outer.Stride, axes[1:], from, to, yield) {
			return false
		}
	}
	return true
}

// field is that many bytes at each of the location's addresses.
func (l location) field(bytes int64) Field {
	f := Field{Offset: l.offset, Bytes: bytes}
	for a := l.axis; a != nil; a = a.outer {
		f.Axes = slices.Insert(f.Axes, 0, a.Axis)
	}
	return f
}

// merged joins the fields that touch and have the same axes, and drops each axis along which a field leaves no gap.
func merged(fields []Field) []Field {
	byAxis := func(a, b Axis) int { return cmp.Or(cmp.Compare(a.Stride, b.Stride), cmp.Compare(a.Count, b.Count)) }
	slices.SortFunc(fields, func(a, b Field) int {
		return cmp.Or(slices.CompareFunc(a.Axes, b.Axes, byAxis), cmp.Compare(a.Offset, b.Offset))
	})
	var out []Field
	for _, f := range fields {
		if n := len(out) - 1; n >= 0 && slices.Equal(f.Axes, out[n].Axes) && f.Offset <= out[n].Offset+out[n].Bytes {
			out[n].Bytes = max(out[n].Bytes, f.Offset+f.Bytes-out[n].Offset)
		} else {
			out = append(out, f)
		}
	}
	again := false
	for i, f := range out {
		if n := len(f.Axes) - 1; n >= 0 && f.Bytes >= f.Axes[n].Stride {
			outer := append([]Axis(nil), f.Axes[:n]...)
			out[i], again = Field{f.Offset, f.Bytes + (f.Axes[n].Count-1)*f.Axes[n].Stride, outer}, true
		}
	}
	if again {
		return merged(out)
	}
	return out
}

// narrowWrites gives Written its final form.
func (o *Object) narrowWrites() {
	o.Written = merged(o.Written)
	for i := range o.Written {
		o.Written[i].Offset -= o.Start
	}
	if slices.ContainsFunc(o.Written, func(f Field) bool { return f.Bytes >= o.Size-o.Start }) {
		o.Written = nil
	}
}
