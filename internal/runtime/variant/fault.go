package variant

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
)

// Stacks leave out the frames of these packages, whose paths follow [plugin.RootPackage].
var (
	// To the user these are as the Go runtime's own frames.
	intrinsicPackages = []string{"", "/internal/devlib"}
	// A fault, such as a race or a missed barrier, is in the code that calls these.
	libraryPackages = append([]string{"/group", "/internal/devlib/collective", "/algo"}, intrinsicPackages...)
)

// stackOf lists a position, or else the kernel's, and its callers. It leaves out those in the hidden packages
// unless there is no other.
func (r Reporter) stackOf(pos *ir.Pos, hidden []string) (stack []plugin.Frame) {
	own := r.variant.Pos
	for pos = cmp.Or(pos, own); pos != nil; pos = pos.Caller {
		if stack != nil && own != nil && *pos == *own {
			break // a method value's wrapper, which calls the method from its declaration
		}
		path, inModule := strings.CutPrefix(pos.Pkg, plugin.RootPackage)
		isLastResort := pos.Caller == nil && stack == nil
		if isHidden := inModule && slices.Contains(hidden, path); !isHidden || isLastResort {
			stack = append(stack, plugin.Frame{Func: pos.Func, File: pos.File, Line: pos.Line})
		}
	}
	return stack
}

// Place describes a fault that the device found in this launch. Where two accesses
// are at fault, the message has the other's place and the calls that led to it.
func (r Reporter) Place(f *plugin.Fault) plugin.Panic {
	p := r.placeAccess(f)
	if f.Other != nil {
		other := r.placeAccess(f.Other)
		p.Msg += fmt.Sprintf(" by item (%d, %d, %d)", other.Item[0], other.Item[1], other.Item[2])
		if len(other.Stack) > 0 {
			p.Msg += fmt.Sprintf(" at %s:%d", other.Stack[0].File, other.Stack[0].Line)
		}
		for i := 1; i < len(other.Stack); i++ {
			caller := other.Stack[i]
			p.Msg += fmt.Sprintf("\n\tthe other is in %s, called at %s:%d", other.Stack[i-1].Func, caller.File, caller.Line)
		}
	}
	return p
}

func (r Reporter) placeAccess(f *plugin.Fault) plugin.Panic {
	var item [3]int
	for d := range item {
		item[d] = f.Group[d]*r.variant.Tile[d] + f.Local[d]*r.variant.PerThread[d]
	}
	p := r.panicAt(nil, item, f.Msg)
	p.Stack = r.stackOf(f.Pos, libraryPackages)
	return p
}
