package main

import (
	"context"
	"os"
	"strings"

	"github.com/sickle/sickle/internal/build"
	"github.com/sickle/sickle/internal/build/gocmd"
)

const vetDetails = `
It checks the packages and their tests as a build would. Each problem is printed
as file:line:col: message, and the calls that lead to it follow on indented lines.
Host code is never reported. A func that a launch may pick at run time gets a
warning, which does not change the exit status.

The same check runs as an analyzer: go vet -vettool=$(which sickle) ./...
`

func vet(ctx context.Context, args []string) error {
	c, err := gocmd.Parse("build", args)
	if err != nil {
		return usageError(err.Error())
	}
	c.Verb = "test"
	return inspect(ctx, c, func(b *build.Build, ctx context.Context) error { return b.Check(ctx, os.Stderr) })
}

// inspect calls f on the packages that a command names.
func inspect(ctx context.Context, c *gocmd.Command, f func(*build.Build, context.Context) error) error {
	if name := c.UnknownFlag; name != "" {
		return usageError("unknown flag -" + name)
	}
	return withBuild(ctx, c, func(b *build.Build) error {
		return interruptible(ctx, func(ctx context.Context) error { return f(b, ctx) })
	})
}

// calledByGoVet reports whether the arguments are those that go vet gives its -vettool.
func calledByGoVet(args []string) bool {
	_, notVerb := findVerb(args[0])
	return args[0] == "-V=full" || args[0] == "-flags" || notVerb != nil && strings.HasSuffix(args[len(args)-1], "vet.cfg")
}
