package build

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/build/flow"
	"github.com/sickle/sickle/internal/build/frontend"
	"github.com/sickle/sickle/internal/build/gocmd"
	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin/emu"
)

// Problem is code that reaches a launch, and cannot run on a device.
type Problem struct {
	Note         // at the user's own line
	Chain []Note // from the launch to the cause
	// Warning means that the launch picks its func at run time, and may never pick this one.
	Warning bool
}

// Note is a message about a place.
type Note struct {
	Pos     token.Position
	Message string
}

func (n Note) String() string {
	n.Pos.Filename = gocmd.ShortPath(n.Pos.Filename)
	return n.Pos.String() + ": " + n.Message
}

// Problems is the error of a build whose kernels have problems.
type Problems []Problem

func (ps Problems) Error() string {
	var lines []string
	for _, p := range ps {
		if p.Warning {
			p.Message = "warning: " + p.Message
		}
		lines = append(lines, p.Note.String())
		for _, n := range p.Chain {
			lines = append(lines, "\t"+n.String())
		}
	}
	return strings.Join(lines, "\n")
}

// err sorts the problems, reports each once, and is nil if there are none.
func (ps Problems) err() error {
	if len(ps) == 0 {
		return nil
	}
	slices.SortStableFunc(ps, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Pos.Filename, b.Pos.Filename), a.Pos.Line-b.Pos.Line, a.Pos.Column-b.Pos.Column,
			cmp.Compare(a.Message, b.Message))
	})
	return slices.CompactFunc(ps, func(a, b Problem) bool { return a.String() == b.String() })
}

// step is a place on the way from a launch to a problem.
type step struct {
	pos token.Position
	in  string
	pkg *gocmd.Package // may be nil
}

// problems checks the func values that are certain to reach a launch, and if the root wants warnings, the user's
// that may. The linker decides, since it removes dead code. But the front end can list more than the first cause.
func (u *unit) problems(program abi.Program) Problems {
	var (
		found   = make([]Problems, len(u.values))
		linking errgroup.Group
	)
	linking.SetLimit(runtime.GOMAXPROCS(0))
	for i, v := range u.values {
		goal, ok := u.goalToCheck(v)
		if !ok {
			continue
		}
		if v.err != nil {
			name := strings.TrimSuffix(v.fn.Name(), "$bound")
			at := step{u.prog.Fset.Position(v.site.Expr.Pos()), name, v.site.Source.Package}
			found[i] = Problems{u.problem(v, goal, v.err.Error(), []step{at})}
			continue
		}
		var diagnosed Problems
		if len(u.Diagnostics) > 0 {
			diagnosed = u.diagnosed(v, goal)
		}
		if diagnosed != nil || goal.Kind != ir.NoLaunch {
			linking.Go(func() error {
				if found[i] = u.refused(program, v, goal); found[i] != nil && diagnosed != nil {
					found[i] = diagnosed
				}
				return nil
			})
		}
	}
	linking.Wait()
	return slices.Concat(found...)
}

func (u *unit) goalToCheck(v *value) (_ flow.Goal, ok bool) {
	i := slices.IndexFunc(v.goals, func(g flow.Goal) bool { return g.Launch != nil })
	switch {
	case v.isAlgos(): // package algo decides at run time which of its own kernels suit a type
		return flow.Goal{}, false
	case !isUsers(v.site.Source.Package):
		if !u.flow.IsCalledFrom(v.in, func(pkg *types.Package) bool { return isUsers(u.listed(pkg)) }) {
			return flow.Goal{}, false
		}
	case i < 0 && u.warns:
		i = slices.IndexFunc(v.goals, func(g flow.Goal) bool { return g.Kind != ir.NoLaunch })
	}
	if i < 0 {
		return flow.Goal{}, false
	}
	return v.goals[i], true
}

func (u *unit) diagnosed(v *value, goal flow.Goal) (problems Problems) {
	for _, d := range u.compiler.Diagnose(v.code) {
		if d.Possible {
			continue
		}
		// A call into a library gets one message, for the nearest of its causes.
		p := u.problem(v, goal, message(d), u.steps(d.Chain))
		isAtCause := p.Pos == p.Chain[len(p.Chain)-1].Pos
		if isAtCause || !slices.ContainsFunc(problems, func(old Problem) bool { return old.Pos == p.Pos }) {
			problems = append(problems, p)
		}
	}
	return problems
}

func message(d frontend.Diagnostic) string {
	if d.Advice == "" {
		return d.Reason
	}
	return d.Reason + "; " + d.Advice
}

func (u *unit) steps(chain []frontend.Frame) (steps []step) {
	for _, f := range chain {
		steps = append(steps, step{u.prog.Fset.Position(f.Pos), f.Func, u.listed(f.Package)})
	}
	return steps
}

func (u *unit) refused(program abi.Program, v *value, goal flow.Goal) Problems {
	refusal, ok := errors.AsType[*link.Refusal](link.Check(program, v.id, goal.Kind, emu.Target))
	if !ok {
		return nil
	}
	var steps []step
	files := recordedFiles(u.prog.Command, u.deps)
	for pos := refusal.Pos; pos != nil; pos = pos.Caller {
		file := files[pos.File]
		at := token.Position{Filename: cmp.Or(file.name, pos.File), Line: pos.Line, Column: pos.Col}
		steps = append(steps, step{at, pos.Func, file.pkg})
	}
	slices.Reverse(steps)
	return Problems{u.problem(v, goal, refusal.Reason, steps)}
}

// problem places a message at the last of the steps that the user can change.
func (u *unit) problem(v *value, goal flow.Goal, message string, steps []step) Problem {
	made := u.prog.Fset.Position(v.site.Expr.Pos())
	p := Problem{Note{made, message}, []Note{{made, "this func value may be launched"}}, goal.Launch == nil}
	if !p.Warning {
		launch := u.prog.Fset.Position(goal.Launch.Pos())
		p.Chain[0] = Note{launch, "a kernel is launched"}
		if made.Filename != launch.Filename || made.Line != launch.Line {
			p.Chain = append(p.Chain, Note{made, "with this func value"})
		}
	}
	steps = slices.DeleteFunc(steps, func(s step) bool { return !s.pos.IsValid() }) // wrappers
	for i, s := range steps {
		note, blamed := Note{s.pos, "in " + s.in}, message
		if i+1 < len(steps) {
			note.Message = fmt.Sprintf("%s calls %s", s.in, steps[i+1].in)
			blamed = fmt.Sprintf("%s cannot run on a device: %s", steps[i+1].in, message)
		}
		p.Chain = append(p.Chain, note)
		// A dependency's own kernel is blamed on that dependency.
		if isUsers(s.pkg) || !isUsers(v.site.Source.Package) && u.mayRewrite(s.pkg) {
			p.Note = Note{s.pos, blamed}
		}
	}
	return p
}

// isUsers reports whether a package is in a module that the user is working on.
func isUsers(p *gocmd.Package) bool {
	return p != nil && !p.Standard && (p.Module == nil || p.Module.Main)
}
