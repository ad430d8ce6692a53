package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/build"
	"github.com/sickle/sickle/internal/build/gocmd"
	"github.com/sickle/sickle/internal/plugin"
)

const goDetails = `
It takes the arguments of "go %s", and passes on that command's output and exit
code. Your files are never changed. Beside the go command's flags:

  -backends=LIST  link only these back ends, such as cuda,cpu; host is always there
`

const profileDetails = `  -profile        afterwards, print the time of each kernel, and what was copied again and again
`

// goVerb is a verb of the go command's.
func goVerb(name, arguments, summary string) verb {
	details := fmt.Sprintf(goDetails, name)
	if name == "run" {
		details += profileDetails
	}
	return verb{name, arguments, summary, details, func(ctx context.Context, args []string) error {
		return withGoCommand(ctx, name, args, func(b *build.Build) error { return runGo(ctx, b) })
	}}
}

// withGoCommand is [withBuild] for the arguments of one of the go command's verbs.
func withGoCommand(ctx context.Context, name string, args []string, f func(*build.Build) error) error {
	own := []string{"backends="}
	if name == "run" {
		own = append(own, "profile")
	}
	c, err := gocmd.Parse(name, args, own...)
	if err != nil {
		return usageError(err.Error())
	}
	if err := dropBackends(c); err != nil {
		return err
	}
	return withBuild(ctx, c, f)
}

// runGo compiles the kernels, and has the go command do the rest.
func runGo(ctx context.Context, b *build.Build) error {
	var flags []string
	err := interruptible(ctx, func(ctx context.Context) (err error) {
		flags, err = b.Flags(ctx)
		return err
	})
	if err != nil {
		return err
	}
	c := b.Command
	relay := newRelay(b)
	run := func() error { return wait(c.Cmd(append(flags, relay.flags...)...), relay) }
	if c.Verb == "run" && c.On("profile") {
		return profile(b, run)
	}
	return run()
}

// passToGo runs the go command as it is, so that sickle can stand in for it in other tools.
func passToGo(args []string) error {
	catchSignals()
	cmd := exec.Command("go", args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return wait(cmd, relay{})
}

// dropBackends turns the -backends flag into build tags.
func dropBackends(c *gocmd.Command) error {
	list, given := c.Flag("backends")
	if !given {
		return nil
	}
	wanted, known := strings.Split(list, ","), []string{"host"}
	for _, b := range plugin.Backends {
		known = append(known, b.Name)
		if !slices.Contains(wanted, b.Name) {
			c.Tags = append(c.Tags, "sickle_no_"+b.Name)
		}
	}
	for _, name := range wanted {
		if !slices.Contains(known, name) {
			return usageError(fmt.Sprintf("-backends names %q, and the back ends are %s", name, strings.Join(known, ", ")))
		}
	}
	return nil
}
