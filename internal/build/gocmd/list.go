package gocmd

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Env is the part of the go command's environment that matters here.
type Env struct {
	GOARCH, GOOS, GOVERSION, GOEXPERIMENT, GOFLAGS string
	GOCACHE, GOMODCACHE, GOMOD, GOWORK, GOTMPDIR   string
	CGO_CFLAGS, CGO_CPPFLAGS                       string

	// Overlay is the user's own -overlay, with absolute paths.
	Overlay map[string]string `json:"-"`
	// Temp, if set, is where the go command keeps its temporary files.
	Temp string `json:"-"`
}

// ReadEnv sets c.Env, and applies GOFLAGS.
func (c *Command) ReadEnv(ctx context.Context) error {
	out, err := c.Output(ctx, "env", "-json", "GOARCH", "GOOS", "GOVERSION", "GOEXPERIMENT", "GOFLAGS",
		"GOCACHE", "GOMODCACHE", "GOMOD", "GOWORK", "GOTMPDIR", "CGO_CFLAGS", "CGO_CPPFLAGS")
	if err != nil {
		return err
	}
	if err := json.Unmarshal(out, &c.Env); err != nil {
		return fmt.Errorf("go env: %w", err)
	}
	c.mergeGOFLAGS()
	c.Env.Overlay = map[string]string{}
	if name := c.flags["overlay"]; name != "" {
		var overlay struct{ Replace map[string]string }
		data, err := os.ReadFile(c.Abs(name))
		if err == nil {
			err = json.Unmarshal(data, &overlay)
		}
		if err != nil {
			return fmt.Errorf("-overlay=%s: %w", name, err)
		}
		for from, to := range overlay.Replace {
			if to != "" {
				to = c.Abs(to)
			}
			c.Env.Overlay[c.Abs(from)] = to
		}
	}
	return nil
}

// Abs resolves a path as the go command would.
func (c *Command) Abs(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.Dir, path)
	}
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// ReadFile reads a file through the user's overlay.
func (c *Command) ReadFile(name string) ([]byte, error) {
	if actual, ok := c.Env.Overlay[name]; ok {
		name = actual
	}
	return os.ReadFile(name)
}

// Package is what go list says of a package.
type Package struct {
	ImportPath string // with a suffix such as " [p.test]" if it is built anew for a test
	Name, Dir  string
	ForTest    string
	Standard   bool
	DepOnly    bool
	Module     *Module
	Imports    []string
	ImportMap  map[string]string
	Error      *struct{ Err string }

	GoFiles, CgoFiles, HFiles []string
	CompiledGoFiles           []string // with -compiled
	Export                    string   // with -export
}

// Module is what go list says of a module.
type Module struct {
	Path, Version, GoVersion string
	Dir, GoMod, Sum          string
	Main                     bool
	Replace                  *Module
}

// Path is the package's import path.
func (p *Package) Path() string {
	path, _, _ := strings.Cut(p.ImportPath, " ")
	return path
}

// Files returns the full names of some of the package's files.
func (p *Package) Files(lists ...[]string) []string {
	names := slices.Concat(lists...)
	for i, name := range names {
		if !filepath.IsAbs(name) {
			names[i] = filepath.Join(p.Dir, name)
		}
	}
	return names
}

// Selection returns the flags that decide which packages and files a build uses.
func (c *Command) Selection() []string {
	flags := []string{"-tags=" + strings.Join(c.Tags, ",")}
	for _, name := range []string{"race", "msan", "asan", "mod", "modfile", "modcacherw", "overlay", "trimpath"} {
		if value, given := c.flags[name]; given {
			flags = append(flags, "-"+name+"="+value)
		}
	}
	return flags
}

// List runs go list on the patterns, with the flags of c that affect it.
func (c *Command) List(ctx context.Context, patterns []string, flags ...string) ([]*Package, error) {
	fields := "-json=ImportPath,Name,Dir,ForTest,Standard,DepOnly,Module,Imports,ImportMap,Error,GoFiles,CgoFiles,HFiles,CompiledGoFiles,Export"
	out, err := c.Output(ctx, slices.Concat([]string{"list", "-e", "-buildvcs=false", "-pgo=off", fields},
		c.Selection(), flags, []string{"--"}, patterns)...)
	if err != nil {
		return nil, err
	}
	var packages []*Package
	for d := json.NewDecoder(bytes.NewReader(out)); d.More(); {
		p := new(Package)
		if err := d.Decode(p); err != nil {
			return nil, fmt.Errorf("go list: %w", err)
		}
		packages = append(packages, p)
	}
	return packages, nil
}

// Output runs the go command for its output. An error holds its own message.
func (c *Command) Output(ctx context.Context, args ...string) ([]byte, error) {
	out, err := c.goCommand(ctx, args).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	return out, err
}

func (c *Command) goCommand(ctx context.Context, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = c.Dir
	if c.Env.Temp != "" {
		cmd.Env = append(cmd.Environ(), "GOTMPDIR="+c.Env.Temp)
	}
	return cmd
}

// Cmd is the user's command, on this process's own input and output, with more flags before the user's.
func (c *Command) Cmd(flags ...string) *exec.Cmd {
	cmd := c.goCommand(context.Background(), slices.Concat([]string{c.Verb, "-tags=" + strings.Join(c.Tags, ",")}, flags, c.args))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd
}
