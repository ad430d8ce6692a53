package spmd

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/pipeline"
)

// Vectorise builds the program that runs a kernel on that many lanes, a power of two. trace may be nil.
func Vectorise(kernel *ir.Func, lanes int, trace *pipeline.Trace) (*Program, error) {
	kernel = kernel.Clone()
	kernel.Stage = ir.Addressed // its branches will lead straight to phis
	g := &grid{f: kernel, kernel: kernel, lanes: lanes, ragged: Divisible(kernel)}
	if err := passes.Run(g, trace); err != nil {
		return nil, err
	}
	g.program.Plan = newPlan(g.f, lanes)
	g.program.guessOdds(g.edges)
	return &g.program, nil
}

var passes = pipeline.Pipeline[*grid]{
	Passes: []pipeline.Pass[*grid]{
		newPass("prepare", (*grid).prepare),
		newPass("loops", (*grid).wrapInLoops),
		newPass("normalise", func(g *grid) {
			normalise(g.f)
			delaySteps(g.f)
		}),
	},
	Func:   func(g *grid) *ir.Func { return g.f },
	Verify: verify,
}

func newPass(name string, run func(*grid)) pipeline.Pass[*grid] {
	return pipeline.Pass[*grid]{Name: "spmd-" + name, Run: func(g *grid) error {
		run(g)
		return nil
	}}
}

// prepare puts the kernel in the form that can be planned and copied.
func (g *grid) prepare() {
	if g.kernel.Kernel.GroupSize[0] < g.lanes/2 {
		flatten(g.kernel)
	}
	g.size = g.kernel.Kernel.GroupSize
	normalise(g.kernel)
	g.splitAtBarriers()
}

// verify allows for the operand that LocalID has in a [Program].
func verify(f *ir.Func) error {
	for v := range f.Values {
		if args := v.Args; v.Op == ir.OpLocalID {
			v.Args = nil
			defer func() { v.Args = args }()
		}
	}
	return f.Verify()
}
