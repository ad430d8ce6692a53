package build

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/sickle/sickle/internal/build/frontend"
	"github.com/sickle/sickle/internal/build/gocmd"
)

// Check returns the [Problems] of the packages' kernels, as a build would find
// them. If the command's verb is test, it checks their tests too. It writes
// the problems that are only warnings to w, unless that is nil.
func (b *Build) Check(ctx context.Context, w io.Writer) error {
	roots := roots(b.graph)
	for _, r := range roots {
		r.warns = w != nil
	}
	p, err := makePlan(ctx, b.graph, roots)
	if err != nil {
		return err
	}
	var warnings, certain Problems
	for _, problem := range p.Problems {
		if problem.Warning {
			warnings = append(warnings, problem)
		} else {
			certain = append(certain, problem)
		}
	}
	if err := warnings.err(); err != nil {
		fmt.Fprintln(w, err)
	}
	return errors.Join(b.compileErrors(roots), certain.err())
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
		errs = append(errs, gocmd.Error(message))
	}
	return errors.Join(errs...)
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
var builtIn = []string{Module, Module + "/math32", Module + "/group", Module + "/half", frontend.Devlib}
