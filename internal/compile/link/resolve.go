package link

import (
	"fmt"

	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

// Limits on runaway inlining.
const (
	maxValues = 200_000 // in a kernel
	maxDepth  = 100     // of calls through func values, one inside another
)

// rewrites uncover work for one another: a load from the host gives a func value, whose body loads
// more. Each reports whether it changed the kernel. They are in the order of their cost.
var rewrites = []struct {
	name    string
	run     func(*linking) bool
	inlines bool
}{
	{name: "inline", run: (*linking).inlineLate},
	{name: "recover", run: (*linking).noticeRecover},
	{name: "subroutines", run: (*linking).callSubroutines},
	{name: "allocations", run: (*linking).fixAllocations},
	{name: "views", run: (*linking).foldViews},
	{name: "messages", run: (*linking).expandMessages},
	{name: "lift", run: (*linking).lift},
	{name: "devirtualise", run: (*linking).devirtualise, inlines: true},
	{name: "elements", run: (*linking).liftElements},
	{name: "unroll", run: (*linking).unroll},
	{name: "tables", run: (*linking).selectElements},
	{name: "render", run: (*linking).renderInterfaces},
	{name: "promote", run: (*linking).promoteCalls, inlines: true},
	{name: "arms", run: (*linking).dropRefusedTypes},
	{name: "guard", run: (*linking).guardCalls},
	{name: "close", run: (*linking).closeSubroutines},
}

// resolve is the linker's one fixed point. It applies the first rewrite that finds work, until none does.
func (k *linking) resolve() {
	k.tidyAfter("tidy")
	for i, depth := 0, 0; i < len(rewrites) && k.err == nil; i++ {
		r := rewrites[i]
		if !r.run(k) || k.err != nil {
			continue
		}
		if r.inlines {
			depth++
		}
		if depth > maxDepth {
			k.fail(k.lastInlined, "calls through func values and interfaces nest more than %d deep", maxDepth)
			return
		}
		k.tidyAfter(r.name)
		i = -1
	}
}

// tidyAfter ends a rewrite, and has the driver dump and verify the result under its name.
func (k *linking) tidyAfter(name string) {
	k.err = pipelineOf(named(name, func(k *linking) {
		k.watchStores(k.own, opt.Tidy)
		k.err = k.checkSize(k.f)
	})).Run(k, k.Trace)
}

func (k *linking) unroll() (changed bool) {
	// Copies would share the blocks that leave a loop, and those must lie in one region.
	if k.subroutines != nil || analysis.Any(k.f.Blocks, analysis.Is(ir.OpTry)) {
		return false
	}
	k.watchStores(k.own, func(f *ir.Func) { changed = opt.Unroll(f) })
	return changed
}

// selectElements puts small tables of funcs in registers, so that their calls are resolved. Other
// small arrays can wait until their loops are unrolled, unless they would by then be in the heap.
func (k *linking) selectElements() bool { return opt.SelectElements(k.f, k.subroutines == nil) }

// checkSize first has linking start again, with large functions shared among their callers.
func (k *linking) checkSize(f *ir.Func) error {
	switch {
	case analysis.Size(f) <= maxValues:
		return nil
	case !k.outlines:
		k.outlines = true
		return errAgain
	}
	return &Refusal{f.Pos, fmt.Sprintf("%s has more than %d operations; split it into several launches", f.Name, maxValues)}
}

// refuseWhatIsLeft reports the first thing that folding has not removed, and that cannot run.
func (k *linking) refuseWhatIsLeft() {
	for v := range k.f.Values {
		switch {
		case v.Op == ir.OpRefuse:
			k.fail(v.Pos, "%s", v.Text)
		case v.Msg.Has(ir.ArgVariadic):
			k.fail(v.Pos, "the number of values to format must be constant, and at most %d", maxVariadic)
		}
	}
}
