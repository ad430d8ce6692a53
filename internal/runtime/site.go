package runtime

import (
	"fmt"
	goruntime "runtime"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/trace"
)

// launchingPackages lie between a user's call and the launches that it makes.
var launchingPackages = []string{"", "/algo", "/native", "/internal/runtime"}

// madeAt is the file and line of the call that made b's buffer.
func (b *block) madeAt() string {
	made, _ := goruntime.CallersFrames([]uintptr{b.origin}).Next()
	return fmt.Sprintf("%s:%d", made.File, made.Line)
}

// siteOf finds the user's call that makes a launch with that Name option. It is nil unless the program is traced.
func siteOf(name string) *trace.Site {
	if !trace.Enabled() {
		return nil
	}
	site := &trace.Site{Name: name}
	var callers [64]uintptr
	frames := goruntime.CallersFrames(callers[:goruntime.Callers(2, callers[:])])
	for more := true; more; {
		var f goruntime.Frame
		f, more = frames.Next()
		rest, isOurs := strings.CutPrefix(f.Function, plugin.RootPackage)
		pkg, function, _ := strings.Cut(strings.TrimSuffix(rest, "[...]"), ".")
		if !isOurs || !slices.Contains(launchingPackages, pkg) || strings.HasSuffix(f.File, "_test.go") {
			site.Call = fmt.Sprintf("%s:%d", f.File, f.Line)
			break
		}
		if pkg == "/algo" {
			site.Algorithm = "algo." + function
		}
	}
	return site
}
