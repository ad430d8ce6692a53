package build

import (
	"cmp"
	"path/filepath"

	"github.com/sickle/sickle/internal/build/gocmd"
)

// recordedName returns a function that gives a file the name it has in stack traces.
func recordedName(c *gocmd.Command, packages []*gocmd.Package) func(string) string {
	if !c.On("trimpath") {
		return filepath.ToSlash
	}
	trimmed := map[string]string{}
	for _, p := range packages {
		if _, known := trimmed[p.Dir]; known {
			continue // the package itself comes before its tests
		}
		trimmed[p.Dir] = p.Path()
		if m := p.Module; m != nil && m.Version != "" {
			trimmed[p.Dir] = m.Path + "@" + m.Version + p.Path()[len(m.Path):]
		}
	}
	return func(name string) string { return cmp.Or(trimmed[filepath.Dir(name)], "_") + "/" + filepath.Base(name) }
}

type sourceFile struct {
	name string
	pkg  *gocmd.Package
}

// recordedFiles is the inverse of [recordedName].
func recordedFiles(c *gocmd.Command, packages []*gocmd.Package) map[string]sourceFile {
	files, recorded := map[string]sourceFile{}, recordedName(c, packages)
	for _, p := range packages {
		for _, name := range p.Files(p.GoFiles, p.CgoFiles) {
			files[recorded(name)] = sourceFile{name, p}
		}
	}
	return files
}
