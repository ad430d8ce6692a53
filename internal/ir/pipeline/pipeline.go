// Package pipeline runs passes, for the linker, the optimiser and the targets.
// It asserts their order, dumps and verifies the code after each, takes their
// remarks, and leaves out the optional ones on request.
package pipeline

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/ir"
)

// NoOpt is the environment variable that turns verification on and optional
// passes off. It is "all", "none", or the names of passes with commas between.
const NoOpt = "SICKLE_NOOPT"

// Verifying makes pipelines verify the IR after every pass. Tests set it.
var Verifying bool

// Pass is a step that works on a state S.
type Pass[S any] struct {
	Name string
	Run  func(S) error
	// Optional means that the code is right without it.
	Optional bool
	// Raw means that the pipeline's Cleanup does not follow it.
	Raw bool
}

// Before says that some run of the pass First must precede every run of Second.
type Before struct{ First, Second, Why string }

// Pipeline is passes in the order in which they run.
type Pipeline[S any] struct {
	Passes []Pass[S]
	Order  []Before
	// Func is the state's code, and Cleanup, if it is not nil, follows each pass.
	Func    func(S) *ir.Func
	Cleanup func(*ir.Func)
	// Verify, if it is not nil, takes the place of the IR's own verifier.
	Verify func(*ir.Func) error
}

// Run stops at the first error. trace may be nil.
func (p *Pipeline[S]) Run(state S, trace *Trace) error {
	off := Disabled()
	verifying := Verifying || off != nil
	if verifying {
		if err := p.checkOrder(); err != nil {
			return err
		}
	}
	if trace != nil {
		defer func(outer string) { trace.pass = outer }(trace.pass)
	}
	for _, pass := range p.Passes {
		if pass.Optional && IsOff(off, pass.Name) {
			continue
		}
		if trace != nil {
			trace.pass = pass.Name
		}
		if err := pass.Run(state); err != nil {
			return err
		}
		f := p.Func(state)
		if pass.Raw || p.Cleanup == nil {
			f.Sweep()
		} else {
			p.Cleanup(f)
		}
		if trace != nil && trace.Dump != nil {
			trace.Dump(pass.Name, f)
		}
		if verifying {
			if err := p.verify(f); err != nil {
				return fmt.Errorf("internal compiler error after the pass %s: %w", pass.Name, err)
			}
		}
	}
	return nil
}

// Disabled lists the words of [NoOpt].
func Disabled() []string {
	if words := os.Getenv(NoOpt); words != "" {
		return strings.Split(words, ",")
	}
	return nil
}

// IsOff reports whether those words turn off an optional pass.
func IsOff(words []string, name string) bool {
	return slices.Contains(words, "all") || slices.Contains(words, name)
}

// checkOrder ignores the rules about passes that this pipeline lacks.
func (p *Pipeline[S]) checkOrder() error {
	place := func(name string) int {
		return slices.IndexFunc(p.Passes, func(pass Pass[S]) bool { return pass.Name == name })
	}
	for _, rule := range p.Order {
		if second := place(rule.Second); 0 <= second && second < place(rule.First) {
			return fmt.Errorf("the pass %s must come before %s: %s", rule.First, rule.Second, rule.Why)
		}
	}
	return nil
}

func (p *Pipeline[S]) verify(f *ir.Func) error {
	if p.Verify != nil {
		return p.Verify(f)
	}
	return f.Verify()
}
