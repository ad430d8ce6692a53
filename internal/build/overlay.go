package build

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/sickle/sickle/internal/build/gocmd"
	"github.com/sickle/sickle/internal/build/load"
	"github.com/sickle/sickle/internal/build/rewrite"
)

// overlay is the files that the go command reads in place of the user's.
type overlay struct {
	*gocmd.Command
	dir     string
	replace map[string]string
	edits   rewrite.Edits // by the names that the go command will use
}

// writeOverlay makes the edits in copies of the files, in dir.
func writeOverlay(g *load.Graph, edits rewrite.Edits, dir string) (*overlay, error) {
	o := &overlay{g.Command, dir, maps.Clone(g.Command.Env.Overlay), rewrite.Edits{}}
	copies := map[gocmd.Module]string{}
	for _, p := range g.Packages {
		for _, name := range p.Files(p.GoFiles, p.CgoFiles) {
			if edits[name] == nil {
				continue
			}
			text, err := o.ReadFile(name)
			if err != nil {
				return nil, err
			}
			seenAs := name
			if inModuleCache(o.Command, p) {
				m := gocmd.Module{Path: p.Module.Path, Version: p.Module.Version}
				if copies[m], err = o.copyModule(p.Module); err != nil {
					return nil, err
				}
				seenAs = copies[m] + strings.TrimPrefix(name, p.Module.Dir)
			}
			if o.edits[seenAs] == nil {
				o.edits[seenAs] = edits[name]
				if err := o.put(seenAs, rewrite.Apply(text, edits[name])); err != nil {
					return nil, err
				}
			}
		}
	}
	if err := o.keepFileNames(g, copies); err != nil {
		return nil, err
	}
	return o, o.replaceModules(copies)
}

// keepFileNames makes stack traces name the module cache, as plain go and the
// devices do, and not the copies. Under -trimpath they name neither.
func (o *overlay) keepFileNames(g *load.Graph, copies map[gocmd.Module]string) error {
	named := map[string]bool{} // a package and its tests share files
	for _, p := range g.Packages {
		if o.On("trimpath") || !inModuleCache(o.Command, p) {
			continue
		}
		dir := copies[gocmd.Module{Path: p.Module.Path, Version: p.Module.Version}]
		for _, name := range p.Files(p.GoFiles) {
			inside, ok := strings.CutPrefix(name, p.Module.Dir)
			if dir == "" || !ok || named[name] {
				continue
			}
			named[name] = true
			text, err := os.ReadFile(cmp.Or(o.replace[dir+inside], name))
			if err == nil {
				text = bytes.TrimPrefix(text, []byte("\uFEFF"))
				err = o.put(dir+inside, fmt.Appendf(nil, "//line %s:1:1\n%s", name, text))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// put overlays a file. The copy keeps its base name, which cgo goes by.
func (o *overlay) put(name string, text []byte) error {
	dir, err := os.MkdirTemp(o.dir, "")
	if err != nil {
		return err
	}
	o.replace[name] = filepath.Join(dir, filepath.Base(name))
	return os.WriteFile(o.replace[name], text, 0o666)
}

// flag writes the overlay's description, and returns the flag that names it.
func (o *overlay) flag() (string, error) {
	name := filepath.Join(o.dir, "overlay.json")
	return "-overlay=" + name, writeJSON(name, struct{ Replace map[string]string }{o.replace})
}

func writeJSON[T any](name string, v T) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return os.WriteFile(name, data, 0o666)
}

func inModuleCache(c *gocmd.Command, p *gocmd.Package) bool {
	cache := filepath.Clean(c.Env.GOMODCACHE) + string(filepath.Separator)
	return p.Module != nil && !p.Module.Main && strings.HasPrefix(p.Dir, cache)
}

// copyModule returns a copy of a module from the module cache, where the go
// command allows no overlay. The copy stays in one place, so that builds stay warm.
func (o *overlay) copyModule(m *gocmd.Module) (string, error) {
	dir := filepath.Join(o.Env.GOCACHE, "sickle-modules", fmt.Sprintf("%s-%x", filepath.Base(m.Dir), contentID(m)))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return "", err
	}
	partial, err := os.MkdirTemp(filepath.Dir(dir), "partial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(partial)
	if err := os.CopyFS(partial, os.DirFS(m.Dir)); err != nil {
		return "", err
	}
	goMod, err := os.ReadFile(m.GoMod) // the module itself may have none
	if err == nil {
		err = os.WriteFile(filepath.Join(partial, "go.mod"), goMod, 0o666)
	}
	if err != nil {
		return "", err
	}
	if err := os.Rename(partial, dir); err != nil {
		if _, absent := os.Stat(dir); absent != nil { // else another build was first
			return "", err
		}
	}
	return dir, nil
}

// contentID tells apart modules of one name, also from different proxies.
func contentID(m *gocmd.Module) []byte {
	sum := sha256.Sum256([]byte(cmp.Or(cmp.Or(m.Replace, m).Sum, m.Dir)))
	return sum[:6]
}

// replaceModules overlays go.work or go.mod with one that uses the copies.
func (o *overlay) replaceModules(copies map[gocmd.Module]string) error {
	if len(copies) == 0 {
		return nil
	}
	name, workspace := o.Env.GOMOD, o.Env.GOWORK != "" && o.Env.GOWORK != "off"
	if modFile, _ := o.Flag("modfile"); modFile != "" {
		name = o.Abs(modFile)
	} else if workspace {
		name = o.Env.GOWORK
	}
	text, err := o.ReadFile(name)
	if err != nil {
		return err
	}
	var (
		syntax     *modfile.FileSyntax
		addReplace func(oldPath, oldVersion, newPath, newVersion string) error
	)
	if workspace {
		f, err := modfile.ParseWork(name, text, nil)
		if err != nil {
			return err
		}
		syntax, addReplace = f.Syntax, f.AddReplace
	} else {
		f, err := modfile.Parse(name, text, nil)
		if err != nil {
			return err
		}
		syntax, addReplace = f.Syntax, f.AddReplace
	}
	byPath := func(a, b gocmd.Module) int { return cmp.Compare(a.Path, b.Path) }
	for _, m := range slices.SortedFunc(maps.Keys(copies), byPath) {
		if err := addReplace(m.Path, m.Version, copies[m], ""); err != nil {
			return err
		}
	}
	syntax.Cleanup()
	return o.put(name, modfile.Format(syntax))
}
