// Package compile takes a linked kernel to a variant that its target can emit.
// It holds the order of the passes, which are in three packages: opt improves
// the code, schedule maps items to threads, and lower removes what targets lack.
package compile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/compile/fuse"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/lower"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule"
	"github.com/sickle/sickle/internal/compile/schedule/plan"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/pipeline"
)

// Options are what tools and tests may add to a compilation.
type Options struct {
	// Trace, if it is not nil, takes the dumps and the remarks.
	Trace *pipeline.Trace
	// Schedule, if it is not nil, is applied in place of the one that would be chosen.
	Schedule pass.Schedule
}

// Lower makes a variant of a linked kernel, which it does not change.
func Lower(kernel *ir.Func, spec *launch.Spec, options Options) (*launch.Lowered, error) {
	if err := checkDisabled(); err != nil {
		return nil, err
	}
	passes := pipeline.Pipeline[*pass.Unit]{
		Passes: gpu(), Order: order, Cleanup: new(opt.Simplifier).Simplify,
		Func: func(u *pass.Unit) *ir.Func { return u.Func },
	}
	if spec.Target.Lanes {
		passes.Passes = vectorCPU()
	}
	u := pass.NewUnit(kernel, spec, options.Trace)
	u.Schedule = options.Schedule
	if err := passes.Run(u, u.Trace); err != nil {
		return nil, err
	}
	return new(u.Lowered), u.Func.Verify()
}

// start is what every pipeline begins with. It sees one item.
func start() []step {
	return []step{
		raw(required("number", lower.NumberChecks)),
		raw(optional("copies", opt.CopyForwards)),
		raw(optional("claims", opt.ApplyClaims)),
		required("items", lower.NoteItems),
		required("constants", opt.ApplyConstants),
		{Name: "tile", Run: schedule.ApplyEarly, Raw: true},
		optional("arrays", opt.UnrollAndPromote),
		optional("atomics", opt.RelaxAtomics),
		optional("tallies", opt.MarkTallies),
		optional("stores", onFunc(opt.SinkStores)),
		optional("ifconvert", onFunc(opt.IfConvert)),
		optional("rotate", onFunc(opt.RotateLoops)),
		optional("inductions", onFunc(opt.MergeInductions)),
		optional("addresses", onFunc(opt.ReassociateIndexes)),
		optional("hoist", opt.Hoist),
		optional("memory", opt.KeepInRegisters),
	}
}

// gpu is for targets that run a thread for each item, or for each tile of items.
func gpu() []step {
	return slices.Concat(start(), []step{
		raw(optional("choose", schedule.ChooseForGPU)),
		{Name: "coarsen", Run: schedule.ApplyLate},
		optional("coalesce", schedule.CoalesceStores),
		optional("jam", opt.UnrollAndJam),
		optional("divide", opt.DivideByMultiplying),
		optional("hoist", opt.Hoist),
		optional("unroll", opt.UnrollForLatency),
		optional("addresses", onFunc(opt.ReassociateIndexes)), // again: the copies now share bases and loads
		optional("shifts", opt.ShareShifts),
		optional("vectorise", opt.Vectorise),
		optional("unpack", onFunc(opt.UnpackAfterJoins)),
		optional("dots", opt.FormDotProducts),
		raw(required("grid", schedule.MapToGrid)),
		required("idle", schedule.IdleBeyondRange),
		optional("privatise", schedule.PrivatiseTallies),
		optional("speculate", opt.SpeculateTileLoads),
		optional("stack", schedule.LocaliseStack),
		raw(optional("raise", onFunc(opt.RaiseOverBranches))),
		optional("batch", opt.BatchChecksClamping),
		optional("hoist", opt.Hoist),
		optional("strength", onFunc(opt.ReduceStrength)),
	}, end())
}

// vectorCPU is for targets that run neighbouring items in lanes. It keeps in
// sight the indexes from which they tell that the lanes' elements are adjacent.
func vectorCPU() []step {
	return slices.Concat(start(), []step{
		raw(optional("choose", schedule.ChooseForLanes)),
		{Name: "coarsen", Run: schedule.ApplyLate},
		optional("divide", opt.DivideAllButRows),
		optional("hoist", opt.Hoist),
		optional("unroll", opt.UnrollRowWalks),
		optional("addresses", onFunc(opt.ReassociateIndexes)),
		optional("shifts", opt.ShareShifts),
		optional("words", opt.MergeIntoWords),
		optional("dots", opt.FormDotProducts),
		required("grid", schedule.MapToGrid),
		optional("batch", opt.BatchChecks),
		optional("hoist", opt.Hoist),
	}, end())
}

// end is what every pipeline ends with.
func end() []step {
	return []step{
		required("optional", lower.OptionalOps),
		required("polls", lower.PollForStop),
		required("messages", lower.Messages),
		required("spaces", lower.Spaces),
		raw(optional("sink", onFunc(opt.Sink))),
		raw(required("finish", lower.Finish)),
		{Name: "features", Run: lower.CheckFeatures, Raw: true},
	}
}

// order is asserted whenever passes are verified.
var order = []pipeline.Before{
	{First: "number", Second: "claims", Why: "remarks speak of proved checks too"},
	{First: "copies", Second: "claims", Why: "it matches the loop as the front end wrote it, in one type"},
	{First: "claims", Second: "items", Why: "claims name the values of the linked kernel, which Simplify changes"},
	{First: "items", Second: "tile", Why: "a check must carry its item wherever it is copied to"},
	{First: "atomics", Second: "tallies", Why: "only relaxed additions are tallies"},
	{First: "stores", Second: "ifconvert", Why: "an arm that stores is not converted"},
	{First: "rotate", Second: "hoist", Why: "a load is hoisted only from a body that is sure to run"},
	{First: "ifconvert", Second: "choose", Why: "items share no work inside branches"},
	{First: "choose", Second: "coarsen", Why: "it applies what was chosen"},
	{First: "coarsen", Second: "divide", Why: "coarsening settles most remainders of neighbours"},
	{First: "unroll", Second: "vectorise", Why: "the copies of a body have adjacent accesses"},
	{First: "vectorise", Second: "grid", Why: "alignment follows from the indexes of items, not of threads"},
	{First: "idle", Second: "privatise", Why: "idle threads must reach its barriers"},
	{First: "stack", Second: "strength", Why: "it finds a frame's offset in its address"},
	{First: "batch", Second: "messages", Why: "it looks for checks, not for their cold blocks"},
	{First: "polls", Second: "messages", Why: "the item that holds the claim must finish writing its record"},
	{First: "messages", Second: "spaces", Why: "a message reads strings from any space"},
	{First: "spaces", Second: "sink", Why: "Simplify, which follows spaces, would undo some of it"},
}

type step = pipeline.Pass[*pass.Unit]

func required(name string, run func(*pass.Unit)) step {
	return step{Name: name, Run: func(u *pass.Unit) error { run(u); return nil }}
}

func optional(name string, run func(*pass.Unit)) step {
	return step{Name: name, Run: required(name, run).Run, Optional: true}
}

func raw(s step) step {
	s.Raw = true
	return s
}

func onFunc(run func(*ir.Func)) func(*pass.Unit) { return func(u *pass.Unit) { run(u.Func) } }

// checkDisabled refuses a word in the environment that would turn nothing off.
func checkDisabled() error {
	for _, word := range pipeline.Disabled() {
		known := []string{"all", "none", plan.Name, fuse.Name}
		for _, s := range slices.Concat(gpu(), vectorCPU()) {
			if s.Optional && !slices.Contains(known, s.Name) {
				known = append(known, s.Name)
			}
		}
		if !slices.Contains(known, word) {
			return fmt.Errorf("%s holds %q, which is none of %s", pipeline.NoOpt, word, strings.Join(known, ", "))
		}
	}
	return nil
}
