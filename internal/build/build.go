// Package build makes the go command build programs that carry their kernels.
//
// For each executable it finds the func values that can reach a launch (package
// flow), compiles them (package frontend), and edits copies of the source so that
// they are bound to that code (package rewrite). The go command reads the copies
// through an overlay, and the user's files never change.
package build

import (
	"cmp"
	"context"
	"os"
	"runtime/debug"
	"slices"

	"github.com/sickle/sickle/internal/build/gocmd"
	"github.com/sickle/sickle/internal/build/load"
)

// Tag is the build tag under which package sickle links the device plugins.
const Tag = "sickle"

// Version is the version of this command.
func Version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "(devel)"
	}
	if i := slices.IndexFunc(info.Deps, func(m *debug.Module) bool { return m.Path == Module }); i >= 0 {
		return info.Deps[i].Version
	}
	return cmp.Or(info.Main.Version, "(devel)")
}

// Build is a go command line, and the packages that it names.
type Build struct {
	*load.Graph
	Temp string // a folder that Close removes
}

// Open lists the packages of a command. The caller must call Close.
func Open(ctx context.Context, c *gocmd.Command) (*Build, error) {
	go selfHash() // while the go command is at work
	if err := c.ReadEnv(ctx); err != nil {
		return nil, err
	}
	c.Tags = append(c.Tags, Tag)
	temp, err := os.MkdirTemp(c.Env.GOTMPDIR, "sickle-")
	if err != nil {
		return nil, err
	}
	b := &Build{Temp: temp}
	if !c.On("work") {
		c.Setenv("GOTMPDIR", temp) // an interrupted go command leaves its own files behind
	}
	if err = c.PinVersions(ctx, temp); err == nil {
		b.Graph, err = load.List(ctx, c)
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Close removes the build's temporary files.
func (b *Build) Close() { os.RemoveAll(b.Temp) }

// Flags compiles the kernels, and returns the flags with which the go command
// builds them in. Kernels that cannot run on a device give [Problems].
func (b *Build) Flags(ctx context.Context) ([]string, error) {
	testing := b.Command.Verb == "test"
	p, err := makePlan(ctx, b.Graph, slices.DeleteFunc(roots(b.Graph), func(r *root) bool { return r.test != testing }))
	if err != nil {
		return nil, err
	}
	if err := p.Problems.err(); err != nil {
		return nil, err
	}
	o, err := writeOverlay(b.Graph, p.Edits, b.Temp)
	if err != nil {
		return nil, err
	}
	overlay, err := o.flag()
	if err != nil {
		return nil, err
	}
	toolexec, err := o.toolexecFlags()
	return append(toolexec, overlay), err
}
