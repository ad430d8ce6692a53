package irtest

import (
	"math"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/target"
)

// Target is a small GPU, or a vector CPU if the case has the comment "lanes".
func (c *Case) Target() *target.Target {
	t := &target.Target{
		MaxGroupSize: 1024, MaxGroupDims: [3]int{1024, 1024, 64}, LocalBytes: 48 << 10, MaxFrameBytes: 1 << 10,
		ResidentItems: 2048, SubGroupSize: 32, Float64: true, VectorAccess: true, Costs: target.GPUCosts,
	}
	if c.Has("lanes") {
		t.Lanes, t.SubGroupSize, t.VectorAccess, t.Costs = true, 1, false, target.CPUCosts
		t.Costs.VectorWords, t.Costs.Registers, t.Cores = 8, 128, 4
	}
	return t
}

// Param is the number of the kernel's parameter with that name.
func (c *Case) Param(name string) int {
	i := slices.IndexFunc(c.Func.Params, func(p *ir.Value) bool { return p.Text == name })
	if i < 0 {
		c.Fatalf("there is no parameter %s", name)
	}
	return i
}

// Params are the values of a launch, as in "given vn=9". Others are zero, but for counts of 1 and aligned pointers.
func (c *Case) Params() []int64 {
	params := make([]int64, len(c.Func.Params))
	for i, p := range c.Func.Params {
		if p.Type == ir.Ptr {
			params[i] = int64(i) << 20
		} else if strings.HasPrefix(p.Text, "vcount.") {
			params[i] = 1
		}
	}
	for _, setting := range c.Settings("given") {
		name, value, _ := strings.Cut(setting, "=")
		params[c.Param(name)] = c.Int(value)
	}
	return params
}

// Unit starts a variant that is tailored to the case's Params. These comments say more:
//
//	fixed vn        the parameter becomes a constant
//	slice va vn 4   va points to vn elements of 4 bytes
//	overlap         the classes up to 9 may overlap
//	stoppable
func (c *Case) Unit() *pass.Unit {
	t, params := c.Target(), c.Params()
	spec := &launch.Spec{Target: t, Stoppable: c.Has("stoppable")}
	spec.Shape = schedule.ShapeOf([3]int{int(params[0]), int(params[1]), int(params[2])}, [3]int{}, t)
	spec.Facts = launch.Facts{
		Prover: bounds.Analyse(c.Func, bounds.Options{Count: launch.CountOf}), Typical: params, Bits: params,
		Fixed: map[int]int64{}, Slices: map[int]launch.Slice{}, SharedClasses: 9, Disjoint: math.MaxUint64,
	}
	spec.Proved = spec.Prover.Run(params)
	if c.Has("overlap") {
		spec.Disjoint = 0
	}
	for _, name := range c.Settings("fixed") {
		spec.Fixed[c.Param(name)] = params[c.Param(name)]
	}
	for s := range slices.Chunk(c.Settings("slice"), 3) {
		spec.Slices[c.Param(s[0])] = launch.Slice{Length: c.Param(s[1]), ElementBytes: c.Int(s[2])}
	}
	return pass.NewUnit(c.Func, spec, new(pipeline.Trace))
}

// ListUnit adds a unit's code to the result, and then lines such as "guard vp 15" and "remark unrolled fully".
func (c *Case) ListUnit(u *pass.Unit) {
	c.List(u.Func)
	for _, g := range u.Guards {
		c.Say("guard %s %d", c.Func.Params[g.Param].Text, g.Mask)
	}
	for _, r := range u.Remarks {
		c.Say("remark %s %s", r.Kind, r.Detail)
	}
}
