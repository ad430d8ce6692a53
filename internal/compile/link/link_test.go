package link_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/target"
	"github.com/sickle/sickle/internal/test/irtest"
)

// program is a case's functions. Every package variable is the same array.
type program []*ir.Func

func (p program) Func(id uint64) (*ir.Func, error) {
	if i := slices.IndexFunc(p, func(f *ir.Func) bool { return f.ID == id }); i >= 0 {
		return p[i], nil
	}
	return nil, nil
}

var variable [4]int64

func (program) Global(string) unsafe.Pointer { return unsafe.Pointer(&variable) }

// closure is what the body of each case with the comment "launch" has captured.
type closure struct {
	abi.Header
	f func()  // at 24, with the ID 7
	s []int64 // at 32
}

func newClosure() unsafe.Pointer {
	return unsafe.Pointer(&closure{f: abi.Bind(new(abi.Header), func() {}, 7), s: []int64{10, 20, 30}[:2]})
}

// Each case is named after a step or a rewrite. Its result is the kernel as that last left it,
// or the error, and then the values that a launch reads.
func TestSteps(t *testing.T) {
	irtest.Run(t, func(c *irtest.Case) {
		var after *ir.Func
		request := link.Request{ID: c.Func.ID, Kind: ir.For1, Trace: &pipeline.Trace{Dump: func(step string, f *ir.Func) {
			if step == c.Pass {
				after = f.Clone()
			}
		}}}
		request.FastMath, request.StrictMath = c.Has("fastmath"), c.Has("strictmath")
		if c.Has("groups") {
			request.Kind = ir.ForGroups
		}
		if c.Has("launch") {
			request.Body, request.Inputs = newClosure(), new([launch.NumInputs]int64)
			request.Held = func(unsafe.Pointer, int64) bool { return false }
		}
		linker := &link.Linker{Program: program(c.Funcs), Target: c.Target()}
		kernel, err := linker.Link(request)
		if after != nil {
			c.List(after)
		}
		if err != nil {
			first, _, _ := strings.Cut(err.Error(), "\n")
			c.Say("error unsupported=%t %s", errors.Is(err, errors.ErrUnsupported), first)
			return
		}
		c.Say("loststores %t", kernel.LostStores)
		listParams(c, kernel, request)
	})
}

func listParams(c *irtest.Case, kernel *link.Kernel, request link.Request) {
	words := make([]int64, len(kernel.Func.Params))
	if request.Body != nil {
		slots, ok := kernel.Read(nil, request.Body, request.Inputs, request.Held)
		if !ok {
			c.Error("the launch that the kernel was linked for fails its guards")
		}
		words = kernel.Params(nil, slots)
	}
	for i := launch.NumInputs; i < len(words); i++ {
		c.Say("param %s %d", kernel.Func.Params[i].Text, words[i])
	}
}

func TestDeepCallsAreInlinedFromTheTop(t *testing.T) {
	const depth = 100
	var text strings.Builder
	for id := 1; id <= depth; id++ {
		fmt.Fprintf(&text, "func \"f\" id=%d (vc:ptr, vi:i64) () {\nb0:\nprint vi [println \"\" int]\n", id)
		if id < depth {
			fmt.Fprintf(&text, "vcall:void = call vc vi imm=%d\n", id+1)
		}
		text.WriteString("return\n}\n")
	}
	funcs, err := ir.Parse(text.String())
	if err != nil {
		t.Fatal(err)
	}
	late := false
	trace := &pipeline.Trace{Dump: func(step string, _ *ir.Func) { late = late || step == "inline" }}
	linker := &link.Linker{Program: program(funcs), Target: new(target.Target)}
	kernel, err := linker.Link(link.Request{ID: 1, Kind: ir.For1, Trace: trace})
	if err != nil {
		t.Fatal(err)
	}
	if prints := strings.Count(kernel.Func.String(), "\tprint "); !late || prints != depth {
		t.Errorf("inlined late: %t, with %d prints; want true and %d", late, prints, depth)
	}
}
