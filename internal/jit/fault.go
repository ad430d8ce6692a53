package jit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
)

// Fault places a fault that the device found in this launch. There is no stack
// to print, so the calls that led to each access follow the message.
func (r Reporter) Fault(f *plugin.Fault) Panic {
	p, calls := r.placeFault(f, "this one")
	if f.Other != nil {
		other, otherCalls := r.placeFault(f.Other, "the other")
		p.Msg += fmt.Sprintf(" by item (%d, %d, %d) at %s:%d", other.Item[0], other.Item[1], other.Item[2], other.File, other.Line)
		calls += otherCalls
	}
	p.Msg += calls
	return p
}

func (r Reporter) placeFault(f *plugin.Fault, name string) (p Panic, calls string) {
	var item [3]int
	for d := range item {
		item[d] = f.Group[d]*r.variant.Tile[d] + f.Local[d]*r.variant.PerThread[d]
	}
	frames := userFrames(f.Pos)
	if len(frames) == 0 {
		return r.panicAt(f.Pos, item, f.Msg), ""
	}
	for i, caller := range frames[1:] {
		calls += fmt.Sprintf("\n\t%s is in %s, called at %s:%d", name, frames[i].Func, caller.File, caller.Line)
	}
	return r.panicAt(frames[0], item, f.Msg), calls
}

// userFrames lists a position and its callers, without those in Sickle's own packages.
func userFrames(pos *ir.Pos) (frames []*ir.Pos) {
	for ; pos != nil; pos = pos.Caller {
		if pkg, _, _ := strings.Cut(pos.Func, "."); !slices.Contains(ownPackages, pkg) {
			frames = append(frames, pos)
		}
	}
	return frames
}

var ownPackages = []string{"sickle", "devlib", "group", "collective", "algo"}
