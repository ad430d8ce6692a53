package build

import (
	"cmp"
	"context"
	"fmt"
	"go/constant"
	"go/types"
	"maps"
	"slices"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/build/frontend"
	"github.com/sickle/sickle/internal/build/gocmd"
	"github.com/sickle/sickle/internal/build/load"
	"github.com/sickle/sickle/internal/build/rewrite"
)

// compile finds and compiles the device code of each root, and calls done with
// it. It leaves out a root that the go command will itself refuse to build.
//
// Which packages' source is needed shows only as kernels are compiled, and a
// package's types must come from one place. So it loads again when a root wants more.
func compile(ctx context.Context, g *load.Graph, pending []*root, done func(*unit) error) error {
	loader := load.NewLoader(g)
	for len(pending) > 0 {
		wanted := map[*gocmd.Package]bool{}
		for _, r := range pending {
			maps.Copy(wanted, r.sources)
		}
		prog, err := loader.Load(ctx, wanted, frontend.Mode)
		if err != nil {
			return err
		}
		if pending, err = wellTyped(ctx, prog, pending); err != nil {
			return err
		}
		sites := rewrite.NewSites(prog)
		var again []*root
		for _, r := range pending {
			if err := cmp.Or(ctx.Err(), checkFit(prog, r)); err != nil {
				return err
			}
			u, err := findUnit(ctx, prog, sites, r)
			if err != nil {
				return err
			}
			if u == nil {
				again = append(again, r)
			} else if err := done(u); err != nil {
				return err
			}
		}
		pending = again
	}
	return nil
}

// wellTyped drops the roots with a package that does not compile, which the go
// command will report. A package that only we cannot load is an error.
func wellTyped(ctx context.Context, prog *load.Program, pending []*root) (good []*root, err error) {
	var rejected map[*gocmd.Package]string
	for _, r := range pending {
		failed := func(p *gocmd.Package) bool { return prog.Sources[p] != nil && prog.Sources[p].Err != nil }
		i := slices.IndexFunc(r.deps, failed)
		if i < 0 {
			good = append(good, r)
			continue
		}
		if rejected == nil {
			if rejected, err = prog.Rejected(ctx); err != nil {
				return nil, err
			}
		}
		j := slices.IndexFunc(r.deps, func(p *gocmd.Package) bool { return rejected[p] != "" })
		if j < 0 {
			return nil, fmt.Errorf("%w\nThe go command accepts this package. "+
				"If it is newer than the one that built sickle, install sickle again", prog.Sources[r.deps[i]].Err)
		}
		r.rejected = rejected[r.deps[j]]
	}
	return good, nil
}

// checkFit checks that the root's library is one that this command generates code for.
func checkFit(prog *load.Program, r *root) error {
	if offload := prog.Sources[r.byPath[rewrite.Offload]]; offload != nil {
		protocol, ok := offload.Types.Scope().Lookup("Protocol").(*types.Const)
		if ok && protocol.Val().ExactString() == constant.MakeInt64(abi.Protocol).ExactString() {
			return nil
		}
	}
	sickle := r.byPath[Module]
	library, mend := "in "+sickle.Dir, fmt.Sprintf("go -C %q install ./cmd/sickle", sickle.Dir)
	if m := sickle.Module; m != nil && m.Version != "" && m.Replace == nil {
		library, mend = m.Version, "go install "+Module+"/cmd/sickle@"+m.Version
	}
	return fmt.Errorf("this command (%s) does not fit the Sickle library that %s uses (%s); "+
		"install the one that does:\n\t%s", Version(), r.ImportPath, library, mend)
}
