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
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/sickle/sickle/internal/build/gocmd"
	"github.com/sickle/sickle/internal/build/load"
)

// buildTag is the tag under which package sickle links the device plugins.
const buildTag = "sickle"

// coverTag tells package offload of -cover, for which the go command sets no tag.
const coverTag = "sickle_cover"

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
	Command *gocmd.Command
	Temp    string // a folder that Close removes
	graph   *load.Graph
}

// New starts a build. The caller must call List next, and Close last.
func New(ctx context.Context, c *gocmd.Command) (*Build, error) {
	go selfHash() // while the go command is at work
	if err := c.ReadEnv(ctx); err != nil {
		return nil, err
	}
	if c.Env.GOARCH == "amd64" || c.Env.GOARCH == "arm64" { // others have no trampoline, and get plain Go
		c.Tags = append(c.Tags, buildTag)
	}
	if c.Covers() {
		c.Tags = append(c.Tags, coverTag)
	}
	temp, err := makeTemp(c.Abs(cmp.Or(c.Env.GOTMPDIR, os.TempDir())))
	if err != nil {
		return nil, err
	}
	if !c.On("work") {
		c.Setenv("GOTMPDIR", temp) // an interrupted go command leaves its own files behind
	}
	return &Build{Command: c, Temp: temp}, nil
}

// makeTemp makes the first of sickle-0, sickle-1 and so on that does not exist.
// The name must repeat from build to build: testing.T.TempDir reads GOTMPDIR,
// and the go command reuses a test's result only if what it read is the same.
func makeTemp(parent string) (string, error) {
	for n := 0; ; n++ {
		dir := filepath.Join(parent, fmt.Sprint("sickle-", n))
		if err := os.Mkdir(dir, 0o700); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

// List finds the packages.
func (b *Build) List(ctx context.Context) (err error) {
	if err = b.Command.PinVersions(ctx, b.Temp); err == nil {
		b.graph, err = load.List(ctx, b.Command)
	}
	return err
}

// Close removes the build's temporary files.
func (b *Build) Close() { os.RemoveAll(b.Temp) }

// Flags compiles the kernels, and returns the flags with which the go command
// builds them in. Kernels that cannot run on a device give [Problems].
func (b *Build) Flags(ctx context.Context) ([]string, error) {
	testing := b.Command.Verb == "test"
	p, err := makePlan(ctx, b.graph, slices.DeleteFunc(roots(b.graph), func(r *root) bool { return r.test != testing }))
	if err != nil {
		return nil, err
	}
	if err := p.Problems.err(); err != nil {
		return nil, err
	}
	o, err := writeOverlay(b.graph, p.Edits, b.Temp)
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
