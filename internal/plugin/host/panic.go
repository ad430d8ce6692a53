package host

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
)

// Panic is an item's panic.
type Panic struct {
	File string
	Line int
	Item [3]int
	Msg  string
}

func (p *Panic) Error() string { return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Msg) }

// An item panics with these when the fault is not in the code that is running.
type (
	// misuse is a broken rule. It is reported at the user's call into Sickle.
	misuse string
	// refusal is a launch that the device cannot run.
	refusal struct{ error }
	// abort unwinds an item whose group has failed already.
	abort struct{}
)

var module = strings.TrimSuffix(reflect.TypeFor[Panic]().PkgPath(), "/internal/plugin/host")

// failure describes a recovered value. It must be called by the deferred
// function, while the stack that panicked is still there.
func failure(recovered any, item [3]int) error {
	p := &Panic{Item: item}
	skip := []string{"runtime.", "internal/runtime/"}
	switch v := recovered.(type) {
	case nil:
		p.Msg = "the kernel called runtime.Goexit"
	case refusal:
		return v.error
	case misuse:
		p.Msg = string(v)
		skip = append(skip, module+".Item.", module+"/group.", module+"/internal/devlib/collective.", module+"/internal/plugin/host.")
	case runtime.Error:
		p.Msg = strings.TrimPrefix(v.Error(), "runtime error: ")
	default:
		p.Msg = fmt.Sprint(v)
	}

	var pcs [32]uintptr
	const ownFrames = 3 // Callers, failure and the deferred function
	frames := runtime.CallersFrames(pcs[:runtime.Callers(ownFrames, pcs[:])])
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		p.File, p.Line = f.File, f.Line
		if !hasAnyPrefix(f.Function, skip) {
			break
		}
	}
	return p
}

func hasAnyPrefix(s string, prefixes []string) bool {
	for _, p := range prefixes {
		if strings.HasPrefix(s, p) {
			return true
		}
	}
	return false
}
