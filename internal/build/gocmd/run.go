package gocmd

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Setenv sets a variable for every run of the go command from now on.
func (c *Command) Setenv(name, value string) { c.setenv = append(c.setenv, name+"="+value) }

// Error is a message in the go command's own words.
type Error string

func (e Error) Error() string { return strings.TrimSpace(string(e)) }

// output runs the go command for its output. If it fails, the error is an [Error].
func (c *Command) output(ctx context.Context, args ...string) ([]byte, error) {
	out, err := c.goCommand(ctx, args).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = Error(cmp.Or(string(exit.Stderr), "go: "+exit.String()))
	}
	return out, err
}

func (c *Command) goCommand(ctx context.Context, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = c.Dir
	cmd.Env = append(cmd.Environ(), c.setenv...)
	return cmd
}

// Cmd is the user's command, on this process's own input and output, with more flags before the user's.
func (c *Command) Cmd(flags ...string) *exec.Cmd {
	args := []string{c.Verb, "-tags=" + strings.Join(c.Tags, ",")}
	if mod, given := c.flags["mod"]; mod == "mod" {
		// go list has made the updates that the user's own code needs.
		args = append(args, "-mod=readonly")
	} else if given {
		args = append(args, "-mod="+mod)
	}
	cmd := c.goCommand(context.Background(), slices.Concat(args, flags, c.args))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd
}

// PinVersions handles run and install of package@version. Those have no go.mod
// and take no overlay of one, so it makes a workspace in dir that requires the
// packages, and drops the versions from the command line.
func (c *Command) PinVersions(ctx context.Context, dir string) error {
	versioned := func(pattern string) bool {
		return strings.Contains(pattern, "@") && !strings.HasPrefix(pattern, ".") && !filepath.IsAbs(pattern)
	}
	if c.Verb != "run" && c.Verb != "install" || !slices.ContainsFunc(c.Patterns, versioned) {
		return nil
	}
	setup := Command{Dir: dir, setenv: append(slices.Clone(c.setenv), "GOWORK=off", "GOFLAGS=-mod=mod")}
	get := append([]string{"get", "--"}, c.Patterns...)
	for _, args := range [][]string{{"mod", "init", "sickle-versions"}, get, {"work", "init", "."}} {
		if _, err := setup.output(ctx, args...); err != nil {
			return err
		}
	}
	c.Env.GOWORK, c.flags["mod"] = filepath.Join(dir, "go.work"), "readonly"
	c.Setenv("GOWORK", c.Env.GOWORK)
	c.Patterns = slices.Clone(c.Patterns)
	for i, pattern := range c.Patterns {
		c.Patterns[i], _, _ = strings.Cut(pattern, "@")
		c.args[slices.Index(c.args, pattern)] = c.Patterns[i]
	}
	return nil
}
