package build

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/rogpeppe/go-internal/cache"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/build/gocmd"
	"github.com/sickle/sickle/internal/build/load"
	"github.com/sickle/sickle/internal/build/rewrite"
)

// plan is all that a build needs to know of a root's kernels.
type plan struct {
	Edits    rewrite.Edits
	Problems Problems
}

func (p *plan) add(other *plan) {
	p.Edits.Add(other.Edits)
	p.Problems = append(p.Problems, other.Problems...)
}

func (u *unit) plan() (*plan, error) {
	contents, err := u.pack()
	if err != nil {
		return nil, err
	}
	program := abi.Open(contents)
	p := &plan{Problems: u.problems(program)}
	if !u.links() || contents.Index == nil {
		return p, nil
	}
	contents.Needs = u.needs(program)
	carrier, file := u.carrier()
	edits, err := rewrite.Embed(u.prog, u.prog.Sources[carrier], file, contents, u.Globals, u.isStd)
	p.Edits = u.edits
	p.Edits.Add(edits)
	return p, err
}

// makePlan joins the plans of some roots. It keeps each in the go command's own
// build cache, so a build in which no input has changed loads no source.
func makePlan(ctx context.Context, g *load.Graph, roots []*root) (*plan, error) {
	all := &plan{Edits: rewrite.Edits{}}
	if len(roots) == 0 {
		return all, nil
	}
	store, err := cache.Open(g.Command.Env.GOCACHE)
	if err != nil {
		return nil, err
	}
	keys, inputs := map[*root]cache.ActionID{}, inputs{g.Command, map[*gocmd.Package][]byte{}}
	var missed []*root
	for _, r := range roots {
		if keys[r], err = inputs.key(r); err != nil {
			return nil, err
		}
		var p plan
		data, _, err := store.GetBytes(keys[r])
		if err == nil && !g.Command.On("a") && gob.NewDecoder(bytes.NewReader(data)).Decode(&p) == nil {
			all.add(&p)
		} else {
			missed = append(missed, r)
		}
	}
	return all, compile(ctx, g, missed, func(u *unit) error {
		p, err := u.plan()
		if err != nil {
			return err
		}
		all.add(p)
		var data bytes.Buffer
		if gob.NewEncoder(&data).Encode(p) == nil {
			store.PutBytes(keys[u.root], data.Bytes()) // a failure costs only time
		}
		return nil
	})
}

// inputs hashes what plans depend on.
type inputs struct {
	*gocmd.Command
	packages map[*gocmd.Package][]byte
}

func (in inputs) key(r *root) (key cache.ActionID, err error) {
	self, err := selfHash()
	if err != nil {
		return key, err
	}
	h, env := sha256.New(), in.Env
	settings := []string{env.GOVERSION, env.GOOS, env.GOARCH, env.GOEXPERIMENT, env.CGO_CFLAGS, env.CGO_CPPFLAGS}
	fmt.Fprintf(h, "sickle %x %q %t %t\n", self, settings, in.On("trimpath"), r.warns)
	for _, p := range r.deps {
		if in.packages[p] == nil {
			if in.packages[p], err = in.hash(p); err != nil {
				return key, err
			}
		}
		h.Write(in.packages[p])
	}
	return cache.ActionID(h.Sum(nil)), nil
}

func (in inputs) hash(p *gocmd.Package) ([]byte, error) {
	h, files := sha256.New(), p.Files(p.GoFiles, p.CgoFiles, p.HFiles)
	if len(p.SFiles) > 0 { // kernels may take its portable files
		files = append(files, p.Files(p.IgnoredGoFiles)...)
	}
	fmt.Fprintf(h, "%q %q %q\n", p.ImportPath, files, p.Imports)
	if m := p.Module; m != nil {
		fmt.Fprintln(h, m.Path, m.Version, m.GoVersion, m.Main)
	}
	overlaid := slices.ContainsFunc(files, func(name string) bool { return in.Env.Overlay[name] != "" })
	if !overlaid && (p.Standard || inModuleCache(in.Command, p)) {
		return h.Sum(nil), nil // such files never change
	}
	for _, name := range files {
		text, err := in.ReadFile(name)
		if err != nil {
			return nil, err
		}
		fmt.Fprintln(h, len(text))
		h.Write(text)
	}
	return h.Sum(nil), nil
}

// selfHash identifies this command, whose compiler made the plans.
var selfHash = sync.OnceValues(func() ([]byte, error) {
	name, err := os.Executable()
	if err != nil {
		return nil, err
	}
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	h := sha256.New()
	_, err = io.Copy(h, f)
	return h.Sum(nil), err
})
