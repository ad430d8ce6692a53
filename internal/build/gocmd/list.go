package gocmd

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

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
	SFiles, IgnoredGoFiles    []string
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

// IsTestFile reports whether only go test builds a Go file.
func IsTestFile(name string) bool { return strings.HasSuffix(name, "_test.go") }

// selection returns the flags that decide which packages and files a build uses.
func (c *Command) selection() []string {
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
	const fields = "-json=ImportPath,Name,Dir,ForTest,Standard,DepOnly,Module,Imports,ImportMap,Error," +
		"GoFiles,CgoFiles,HFiles,SFiles,IgnoredGoFiles,CompiledGoFiles,Export"
	out, err := c.output(ctx, slices.Concat([]string{"list", "-e", "-buildvcs=false", "-pgo=off", fields},
		c.selection(), flags, []string{"--"}, patterns)...)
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
