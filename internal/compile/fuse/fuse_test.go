package fuse_test

import (
	"slices"
	"testing"

	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/compile/fuse"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/test/irtest"
)

// flatSlices says that every pointer parameter is a slice of words.
type flatSlices struct{}

func (flatSlices) Pointee(*ir.Value) footprint.Pointee {
	return footprint.Pointee{Elements: true, Flat: true, Size: 4}
}

func (flatSlices) FuncID(*ir.Value) int64 { return 0 }

func partOf(f *ir.Func) *fuse.Part {
	return fuse.Analyse(&link.Kernel{Func: f, Footprint: footprint.Analyse(f, flatSlices{}).Find(false).Footprint})
}

// A case named part reports each object's pattern, for the parameters that are given. One named fuse
// joins its functions by the comments params, shared and strides, which count parameters after the inputs.
func TestFusion(t *testing.T) {
	irtest.Run(t, func(c *irtest.Case) {
		if c.Pass == "part" {
			describe(c, partOf(c.Func))
			return
		}
		plan := &fuse.Plan{Kind: c.Func.Launch}
		for _, f := range c.Funcs {
			plan.Parts = append(plan.Parts, partOf(f))
		}
		for _, word := range c.Settings("params") {
			plan.Params = append(plan.Params, launch.NumInputs+int(c.Int(word)))
		}
		for pair := range slices.Chunk(c.Settings("shared"), 2) {
			plan.Shared = append(plan.Shared, [2]int{int(c.Int(pair[0])), int(c.Int(pair[1]))})
		}
		if c.Has("strides") { // of Y; that of X is 1
			plan.Strides = []int{0, launch.NumInputs + int(c.Int(c.Settings("strides")[0]))}
		}
		kernel, err := fuse.Fuse(plan)
		if err != nil {
			c.Fatal(err)
		}
		c.List(kernel.Func)
		for _, o := range kernel.Objects {
			c.Say("object %s class=%d", o.Param.Text, o.Class)
		}
	})
}

func describe(c *irtest.Case, part *fuse.Part) {
	if part == nil {
		c.Say("resists")
		return
	}
	params := c.Params()
	for i, p := range part.Patterns {
		if name := part.Objects[i].Param.Text; p == nil {
			c.Say("anywhere %s", name)
		} else {
			c.Say("pattern %s bytes=%d first=%d x=%d y=%d", name, p.Bytes, p.First(params), p.Step(0, params), p.Step(1, params))
		}
	}
}
