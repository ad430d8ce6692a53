package stdlib

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// declarations gives a package's declarations by the names that keys have for them. Only functions have a type.
func declarations(t *testing.T, goarch, dir string) map[string]*ast.FuncType {
	context := build.Default
	context.GOARCH = goarch
	pkg, err := context.ImportDir(dir, 0)
	if err != nil {
		t.Fatal(err)
	}
	declared := map[string]*ast.FuncType{}
	for _, name := range pkg.GoFiles {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		ast.Inspect(file, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.FuncDecl:
				declared[receiverPrefix(n)+n.Name.Name] = n.Type
			case *ast.TypeSpec:
				declared[n.Name.Name] = nil
			case *ast.ValueSpec:
				for _, id := range n.Names {
					declared[id.Name] = nil
				}
			default:
				return true
			}
			return false
		})
	}
	return declared
}

func receiverPrefix(fn *ast.FuncDecl) string {
	if fn.Recv != nil {
		for n := range ast.Preorder(fn.Recv.List[0].Type) {
			if id, ok := n.(*ast.Ident); ok {
				return id.Name + "."
			}
		}
	}
	return ""
}

func TestKeysExistInGOROOT(t *testing.T) {
	keys := slices.Concat(slices.Collect(maps.Keys(standIns)), slices.Collect(maps.Keys(effects)))
	for _, goarch := range []string{"amd64", "arm64"} {
		devlib := declarations(t, goarch, "../../../devlib")
		packages := map[string]map[string]*ast.FuncType{}
		for _, key := range keys {
			path, name, _ := strings.Cut(strings.TrimSuffix(key, "/..."), ".")
			dir := filepath.Join(build.Default.GOROOT, "src", path)
			if _, err := os.Stat(dir); err != nil {
				t.Errorf("%s: %v", key, err)
				continue
			}
			if name == "" || name == "*" {
				continue
			}
			if packages[path] == nil {
				packages[path] = declarations(t, goarch, dir)
			}
			original, ok := packages[path][name]
			if !ok {
				t.Errorf("%s is not declared for %s", key, goarch)
			}
			switch row := standIns[key]; row.Kind {
			case Devlib:
				checkReplacement(t, key, original, devlib[row.Text])
			case Portable:
				checkReplacement(t, key, original, packages[path][row.Text])
			}
		}
	}
}

// checkReplacement takes a nil original for a variable that holds a func.
func checkReplacement(t *testing.T, key string, original, replacement *ast.FuncType) {
	counts := func(f *ast.FuncType) [2]int { return [2]int{f.Params.NumFields(), f.Results.NumFields()} }
	if original != nil && strings.Count(path.Base(key), ".") == 2 { // a method's receiver comes first
		params := &ast.FieldList{List: append(original.Params.List, &ast.Field{})}
		original = &ast.FuncType{Params: params, Results: original.Results}
	}
	switch {
	case replacement == nil:
		t.Errorf("%s: there is no function %s", key, standIns[key].Text)
	case original != nil && counts(original) != counts(replacement):
		t.Errorf("%s has %v parameters and results, and its stand-in %v", key, counts(original), counts(replacement))
	}
}

func TestTheNarrowestKeyCounts(t *testing.T) {
	for name, want := range map[Name]Kind{
		{Package: "fmt", Member: "Println"}:                    Print,
		{Package: "fmt", Member: "Scanln"}:                     Refused,
		{Package: "math/rand/v2", Member: "IntN"}:              Refused,
		{Package: "math/rand/v2", Member: "NewPCG"}:            Source,
		{Package: "math/rand/v2", Type: "Rand", Member: "Int"}: Source,
		{Package: "iter", Member: "Pull"}:                      Refused,
		{Package: "net/http"}:                                  Refused,
		{Package: "net/netip", Member: "AddrFrom4"}:            Source,
		{Package: "sync/atomic", Type: "Int32", Member: "Add"}: Source,
	} {
		if got := Lookup(name).Kind; got != want {
			t.Errorf("%v has kind %d, want %d", name, got, want)
		}
	}
}
