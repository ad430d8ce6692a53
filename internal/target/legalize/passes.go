package legalize

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/pipeline"
)

// Kernel rewrites f in place. Afterwards no op is undefined in C for any
// operands, and an abort may be treated as a return. Unless they are native, it
// holds no rotation, bit reversal, count of trailing zeros, narrow extension,
// minimum, maximum or atomic addition of floats.
func Kernel(f *ir.Func, opts Options, trace *pipeline.Trace) error {
	return run(&unit{f: f, Options: opts}, trace, results, negations, sums, expand, yield, vote, edges)
}

// Interleave rewrites a kernel so that an item in a wait loop lets the rest of its
// group run, on a device that switches between items only at barriers. The
// kernel then needs [ReservedLocalBytes].
func Interleave(f *ir.Func, trace *pipeline.Trace) error {
	return run(&unit{f: f}, trace, yield, edges)
}

// unit is a kernel that is being legalized.
type unit struct {
	Options
	f        *ir.Func
	hasFlags bool // its local memory has been moved up
}

var (
	results   = newPass("results", func(u *unit) { hoistResults(u.f) })
	negations = newPass("negations", (*unit).hideNegations)
	sums      = newPass("sums", (*unit).hideSums)
	expand    = newPass("expand", (*unit).expandOps)
	yield     = newPass("yield", (*unit).yieldInWaitLoops)
	vote      = newPass("vote", (*unit).reachEveryBarrier)
	edges     = newPass("edges", func(u *unit) {
		edit.SplitPhiEdges(u.f)
		u.f.Stage = ir.Lowered
	})
)

var order = []pipeline.Before{
	{First: results.Name, Second: yield.Name, Why: "a state machine carries only scalars"},
	{First: expand.Name, Second: yield.Name, Why: "an atomic update may become a loop"},
	{First: yield.Name, Second: vote.Name, Why: "an item that aborts must reach the barrier of each round"},
}

func newPass(name string, run func(*unit)) pipeline.Pass[*unit] {
	return pipeline.Pass[*unit]{Name: "legalize-" + name, Run: func(u *unit) error {
		run(u)
		return nil
	}}
}

func run(u *unit, trace *pipeline.Trace, passes ...pipeline.Pass[*unit]) error {
	u.f.Stage = ir.Addressed // until its edges are split again
	p := pipeline.Pipeline[*unit]{Passes: passes, Order: order, Cleanup: (*ir.Func).Order,
		Func: func(u *unit) *ir.Func { return u.f }}
	return p.Run(u, trace)
}
