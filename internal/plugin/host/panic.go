package host

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/plugin"
)

// An item panics with these when the fault is not in the code that is running.
type (
	// misuse is a broken rule. It is reported at the user's call into Sickle.
	misuse string
	// refusal is a launch that the device cannot run.
	refusal struct{ error }
	// abort unwinds an item whose group has failed already.
	abort struct{}
)

var (
	ownPackage = plugin.RootPackage + "/internal/plugin/host."
	// To the user, functions with these prefixes are the language itself.
	hiddenFuncs = []string{
		"runtime.", "internal/runtime/", ownPackage, plugin.RootPackage + ".", plugin.RootPackage + "/internal/devlib.",
	}
	// A misuse is in the code that calls these.
	libraryFuncs = slices.Concat(hiddenFuncs, []string{
		plugin.RootPackage + "/group.", plugin.RootPackage + "/internal/devlib/collective.",
	})
	// These call a kernel's func.
	callersOfKernels = []string{ownPackage + "(*job).runItems", ownPackage + "(*item).run"}
)

// failure describes a recovered value. It must be called by the deferred
// function, while the stack that panicked is still there.
func failure(recovered any, item [3]int) error {
	p, hidden := &plugin.Panic{Item: item}, hiddenFuncs
	switch v := recovered.(type) {
	case nil:
		p.Msg = "the kernel called runtime.Goexit"
	case refusal:
		return v.error
	case misuse:
		p.Msg, hidden = string(v), libraryFuncs
	case runtime.Error:
		p.Msg = strings.TrimPrefix(v.Error(), "runtime error: ")
	default:
		p.Msg = fmt.Sprint(v)
	}
	p.Stack = kernelStack(hidden)
	if n := len(p.Stack); n > 0 {
		p.Kernel = p.Stack[n-1].Func
	}
	return p
}

// kernelStack lists the calling goroutine's frames, out to the kernel's func.
func kernelStack(hidden []string) (stack plugin.Stack) {
	pcs := make([]uintptr, 64)
	n := runtime.Callers(0, pcs)
	for ; n == len(pcs); n = runtime.Callers(0, pcs) {
		pcs = make([]uintptr, 4*n)
	}
	frames := runtime.CallersFrames(pcs[:n])
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		if slices.Contains(callersOfKernels, f.Function) {
			break
		}
		if !slices.ContainsFunc(hidden, func(prefix string) bool { return strings.HasPrefix(f.Function, prefix) }) {
			stack = append(stack, plugin.Frame{Func: ShortName(f.Function), File: f.File, Line: f.Line})
		}
	}
	// Of a deep recursion only the ends are kept, as in Go's own tracebacks.
	const kept = 50
	if len(stack) > 2*kept {
		stack = slices.Delete(stack, kept, len(stack)-kept)
	}
	return stack
}

// ShortName drops all but the last element of the import path from a function's name, as other devices do.
func ShortName(function string) string { return function[strings.LastIndex(function, "/")+1:] }
