package build

import (
	"context"
	"errors"
	"slices"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/build/flow"
	"github.com/sickle/sickle/internal/frontend"
)

// Check returns the [Problems] of the packages' kernels, as a build would find
// them. If the command's verb is test, it checks their tests too.
func (b *Build) Check(ctx context.Context) error {
	roots := roots(b.graph)
	p, err := makePlan(ctx, b.graph, roots)
	if err != nil {
		return err
	}
	return errors.Join(b.compileErrors(roots), p.Problems.err())
}

// compileErrors is what the go command would have said of the packages that were left out.
func (b *Build) compileErrors(roots []*root) error {
	var messages []string
	for _, p := range b.graph.Packages {
		if p.Error != nil {
			messages = append(messages, p.Error.Err)
		}
	}
	for _, r := range roots {
		if r.rejected != "" {
			messages = append(messages, r.rejected)
		}
	}
	slices.Sort(messages)
	var errs []error
	for _, message := range slices.Compact(messages) {
		errs = append(errs, errors.New(message))
	}
	return errors.Join(errs...)
}

// Kernel is a function that can be the body of a launch.
type Kernel struct {
	Name     string
	Program  abi.Program
	ID       uint64
	Dims     int      // as in jit.Launch
	Captures []string // as name@offset
}

// Kernels compiles the packages' kernels. It gives [Problems] as a build would.
func (b *Build) Kernels(ctx context.Context) ([]Kernel, error) {
	var (
		kernels  []Kernel
		problems Problems
		roots    = roots(b.graph)
		seen     = map[[2]uint64]bool{}
	)
	err := compile(ctx, b.graph, roots, func(u *unit) error {
		contents, err := u.pack()
		if err != nil {
			return err
		}
		program := abi.Open(contents)
		problems = append(problems, u.problems(program)...)
		for _, v := range u.values {
			for _, goal := range v.goals {
				if key := [2]uint64{v.id, uint64(goal.Dims)}; v.err == nil && goal.Dims != flow.Called && !seen[key] {
					seen[key] = true
					kernels = append(kernels, Kernel{v.code.Name, program, v.id, goal.Dims, u.compiler.DescribeClosure(v.fn)})
				}
			}
		}
		return nil
	})
	return kernels, errors.Join(err, b.compileErrors(roots), problems.err())
}

// UsersFiles maps the names that device code has for the files of the user's own modules to their paths.
func (b *Build) UsersFiles() map[string]string {
	paths := map[string]string{}
	for recorded, file := range recordedFiles(b.Command, b.graph.Packages) {
		if isUsers(file.pkg) && !slices.Contains(builtIn, file.pkg.Path()) {
			paths[recorded] = file.name
		}
	}
	return paths
}

// builtIn lists the packages that kernels call as if they were part of the language.
var builtIn = []string{Module, Module + "/math32", Module + "/group", frontend.Devlib}
