package footprint_test

import (
	"slices"
	"testing"

	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/test/irtest"
)

// pointees reads comments such as "points vp flat 4". The kinds are flat and nested, for slices, and variable.
type pointees struct{ *irtest.Case }

func (c pointees) Pointee(param *ir.Value) footprint.Pointee {
	for s := range slices.Chunk(c.Settings("points"), 3) {
		if s[0] == param.Text {
			return footprint.Pointee{Elements: s[1] != "variable", Flat: s[1] == "flat", Size: c.Int(s[2])}
		}
	}
	return footprint.Pointee{}
}

func (pointees) FuncID(*ir.Value) int64 { return 0 }

func TestSteps(t *testing.T) {
	irtest.Run(t, func(c *irtest.Case) {
		analysis := footprint.Analyse(c.Func, pointees{c})
		found := analysis.Find(true)
		c.List(c.Func)
		for i, o := range found.Objects {
			describe(c, i, o)
		}
		for _, s := range found.Summaries {
			c.Say("summary addresses=%t %v", s.Addresses, s.Words)
		}
		c.Say("compares %t", found.ComparesPointers)
	})
}

func describe(c *irtest.Case, number int, o footprint.Object) {
	name := "loaded"
	if o.Param != nil {
		name = o.Param.Text
	}
	c.Say("object %d %s read=%t write=%t bytes=%d..%d class=%d", number, name, o.Read, o.Write, o.Start, o.Size, o.Class)
	for _, f := range o.Written {
		c.Say("written %d offset=%d bytes=%d %v", number, f.Offset, f.Bytes, f.Axes)
	}
	for _, e := range o.Edges {
		c.Say("edge %d offset=%d to %d", number, e.Offset, e.Target)
	}
	for _, g := range o.Guards {
		c.Say("guard %d offset=%d %s", number, g.Offset, g.Role)
	}
	if o.Overwrite != nil {
		c.Say("overwrite %d all100=%t", number, o.Overwrite.Whole(c.Params(), 100))
	}
}

// Each of many variables is stored in one place, from which as many pointers are loaded.
func TestPointersWithTheSameTargetsShareThem(t *testing.T) {
	const many = 3000
	f := ir.NewFunc("f")
	for i := range launch.NumInputs {
		name, kind := launch.InputInfo(i)
		f.NewParam(kind, name)
	}
	b, word := &ir.Builder{Block: f.Entry()}, ir.Access{Cell: ir.CellPtr, Role: ir.RolePointer}
	variable := func() *ir.Value {
		p := b.Op(ir.OpAlloca)
		p.Size = 16
		return p
	}
	place := variable()
	var fields []*ir.Value
	for range many {
		b.Memory(ir.OpStore, word, place, variable())
		fields = append(fields, b.Offset(b.Memory(ir.OpLoad, word, place), 8))
	}
	b.Block.Return()
	a := footprint.Analyse(f, pointees{})
	if found := len(slices.Collect(a.Variables(fields[0]))); found != many {
		t.Errorf("a pointer has %d targets, want %d", found, many)
	}
	if slices.ContainsFunc(fields, func(p *ir.Value) bool { return a.TargetsOf(p) != a.TargetsOf(fields[0]) }) {
		t.Error("equal sets of targets differ")
	}
}
