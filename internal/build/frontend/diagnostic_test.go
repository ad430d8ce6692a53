package frontend

import (
	"go/token"
	"maps"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"
)

func TestDiagnostics(t *testing.T) {
	c, pkgs := load(t, false, "./testdata/refused", Devlib)
	user := pkgs[slices.IndexFunc(pkgs, func(p *packages.Package) bool { return p.Name == "refused" })]
	pkg := c.prog.Package(user.Types)
	reach := func(c *Compiler) *Unit {
		var roots []*Func
		for _, name := range slices.Sorted(maps.Keys(pkg.Members)) {
			if fn, ok := pkg.Members[name].(*ssa.Function); ok && token.IsExported(name) {
				roots = append(roots, c.static(fn))
			}
		}
		return c.reach(roots, true)
	}
	u := reach(c)

	t.Run("lines", func(t *testing.T) {
		want := wants(c, user.Syntax[0])
		missing := maps.Clone(want)
		for _, d := range u.Diagnostics {
			chain := slices.DeleteFunc(slices.Clone(d.Chain), func(f Frame) bool { return f.Package != user.Types })
			pos := c.prog.Fset.Position(chain[len(chain)-1].Pos)
			if pattern, ok := want[pos.Line]; !ok || !regexp.MustCompile(pattern).MatchString(d.Reason) {
				t.Errorf("%s: unexpected: %s", pos, d.Reason)
			}
			if d.Advice == "" {
				t.Errorf("%s: no advice", pos)
			}
			if d.Possible != (d.Chain[0].Func == "refused.Method") {
				t.Errorf("%s: Possible is %v", pos, d.Possible)
			}
			delete(missing, pos.Line)
		}
		for line, pattern := range missing {
			t.Errorf("line %d: no diagnostic matches %q", line, pattern)
		}
	})

	t.Run("chain", func(t *testing.T) {
		chain := c.Reach(c.static(pkg.Func("Chain"))).Diagnostics[0].Chain
		got := mapped(chain, func(f Frame) string { return f.Func })
		if diff := cmp.Diff([]string{"refused.Chain", "refused.middle", "refused.last"}, got); diff != "" {
			t.Error(diff)
		}
	})

	t.Run("missing", func(t *testing.T) {
		// A library that is refused by name is not loaded.
		if diff := cmp.Diff([]string{"errors", "fmt", "time"}, u.Missing); diff != "" {
			t.Error(diff)
		}
	})

	t.Run("repeatable", func(t *testing.T) {
		text := func(f *Func) string {
			if err := f.IR.Verify(); err != nil {
				t.Error(err)
			}
			return f.IR.String()
		}
		if diff := cmp.Diff(mapped(u.Funcs, text), mapped(reach(New(c.prog, c.config)).Funcs, text)); diff != "" {
			t.Error(diff)
		}
	})
}
