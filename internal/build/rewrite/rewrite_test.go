package rewrite

import (
	"encoding/json"
	"go/ast"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sickle/sickle/internal/build/frontend"
	"github.com/sickle/sickle/internal/build/gocmd"
	"github.com/sickle/sickle/internal/build/load"
	"github.com/sickle/sickle/internal/test/testenv"
)

var must = testenv.Must

func TestApply(t *testing.T) {
	edits := []Edit{
		{At: atEnd, Text: "!"}, {At: 1, Text: "["}, {At: 0, After: true, Text: ")"},
		{At: 0, Text: "("}, {At: 0, Text: "("}, {At: 1, After: true, Text: "]"},
	}
	if got := string(Apply([]byte("ab"), edits)); got != "(a)[b]!" {
		t.Errorf("got %s", got)
	}
}

// editAll binds every site of testdata/sites, and declares every local type that can be.
func editAll(t *testing.T) (file string, edits []Edit, undeclared int) {
	c, err := gocmd.Parse("build", []string{"./testdata/sites"})
	must(t, err)
	must(t, c.ReadEnv(t.Context()))
	g, err := load.List(t.Context(), c)
	must(t, err)
	main := g.Packages[len(g.Packages)-1]
	prog, err := load.NewLoader(g).Load(t.Context(), map[*gocmd.Package]bool{main: true}, frontend.Mode)
	must(t, err)
	src := prog.Sources[main]
	must(t, src.Err)

	compiler := frontend.New(prog.SSA, frontend.Config{
		Source: func(*types.Package) *frontend.Source { return &frontend.Source{Files: src.Syntax, Info: src.Info} },
		Std:    func(*types.Package) bool { return false },
	})
	sites, all := NewSites(prog), Edits{}
	for n := range ast.Preorder(src.Syntax[0]) {
		if spec, ok := n.(*ast.TypeSpec); ok && spec.Name.Name == "tag" {
			if local := sites.LocalType(src, spec.Pos()); local != nil {
				all.Add(local.Edits)
			} else {
				undeclared++
			}
		}
		expr, _ := n.(ast.Expr)
		if site := sites.At(src, expr); site != nil {
			var captures []frontend.Capture
			if literal, ok := expr.(*ast.FuncLit); ok {
				captures = compiler.Captures(src.Types, literal)
			}
			more, err := site.Bind(captures)
			must(t, err)
			all.Add(more)
		}
	}
	file = main.Files(main.GoFiles)[0]
	return file, all[file], undeclared
}

func goCommand(t *testing.T, args ...string) []byte {
	t.Helper()
	cmd := exec.Command("go", args...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	must(t, err)
	return out
}

func TestEditedProgram(t *testing.T) {
	file, edits, undeclared := editAll(t)
	original := testenv.Read(t, file)
	if undeclared != 1 {
		t.Errorf("%d types are not declared, and a goto skips just one", undeclared)
	}

	t.Run("does what it did, on the same lines", func(t *testing.T) {
		dir := t.TempDir()
		edited, overlay := filepath.Join(dir, "main.go"), filepath.Join(dir, "overlay.json")
		replace, err := json.Marshal(map[string]map[string]string{"Replace": {file: edited}})
		must(t, err)
		must(t, os.WriteFile(edited, Apply(original, edits), 0o666))
		must(t, os.WriteFile(overlay, replace, 0o666))
		want := strings.ReplaceAll(string(goCommand(t, "run", "./testdata/sites")), ": false", ": true")
		if diff := cmp.Diff(want, string(goCommand(t, "run", "-overlay="+overlay, "./testdata/sites"))); diff != "" {
			t.Error(diff)
		}
	})

	t.Run("gets the same edits after the cover tool", func(t *testing.T) {
		const counters = "GoCover"
		covered, err := Covered(original, goCommand(t, "tool", "cover", "-mode=set", "-var="+counters, file), counters, edits)
		must(t, err)
		// Without the tool's additions, it is the edited original.
		got := squeezed(regexp.MustCompile(`GoCover\.Count\[\d+\] = 1;|//line .*|(?s)var GoCover = .*`).ReplaceAll(covered, nil))
		if diff := cmp.Diff(squeezed(Apply(original, edits)), got); diff != "" {
			t.Error(diff)
		}
	})
}

func squeezed(text []byte) string { return strings.Join(strings.Fields(string(text)), "") }
