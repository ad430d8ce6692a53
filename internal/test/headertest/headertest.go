// Package headertest compares a plugin's constants and structs with its vendor's C header.
package headertest

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/test/testenv"
)

// Compare has gcc check every constant and struct in a Go file with no imports.
// prelude is C that includes the header. A Go name must be the header's, less one
// of the prefixes and a struct's _t, apart from case and underscores. A field has
// the header's own name, with an underscore after a keyword.
func Compare(t *testing.T, goFile, prelude string, prefixes ...string) {
	gcc := func(source string, args ...string) (string, error) {
		cmd := exec.Command(testenv.Tool(t, "gcc"), append(args, "-x", "c", "-")...)
		cmd.Stdin = strings.NewReader(source)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	header, err := gcc(prelude, "-E", "-P", "-dD")
	if err != nil {
		testenv.Missing(t, fmt.Sprintf("the header of %q", prelude))
	}
	names := map[string]string{}
	for _, name := range regexp.MustCompile(`\b[A-Za-z]\w*`).FindAllString(header, -1) {
		if names[fold(name)] == "" || name == strings.ToUpper(name) {
			names[fold(name)] = name
		}
	}
	cName := func(goName string) string {
		for _, prefix := range prefixes {
			if name := names[fold(prefix+goName)]; name != "" {
				return name
			}
		}
		t.Fatalf("the header has nothing like %s", goName)
		return ""
	}
	checks := assertions(declarations(t, goFile), cName)
	if len(checks) == 0 {
		t.Fatalf("%s declares nothing to compare", goFile)
	}
	source := prelude + "\n#include <stddef.h>\n"
	for _, check := range checks {
		source += fmt.Sprintf("_Static_assert(%s, %[1]q);\n", check)
	}
	if out, err := gcc(source, "-fsyntax-only"); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

func declarations(t *testing.T, goFile string) *types.Scope {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, goFile, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg, err := new(types.Config).Check(file.Name.Name, files, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return pkg.Scope()
}

func assertions(scope *types.Scope, cName func(string) string) (checks []string) {
	sizes := types.SizesFor("gc", "amd64")
	for _, name := range scope.Names() {
		object := scope.Lookup(name)
		if c, ok := object.(*types.Const); ok {
			checks = append(checks, fmt.Sprintf("%s == %s", cName(name), c.Val().ExactString()))
		} else if s, ok := object.Type().Underlying().(*types.Struct); ok {
			cType := cName(name + "_t")
			checks = append(checks, fmt.Sprintf("sizeof(%s) == %d", cType, sizes.Sizeof(s)))
			var fields []*types.Var
			for field := range s.Fields() {
				fields = append(fields, field)
			}
			for i, offset := range sizes.Offsetsof(fields) {
				checks = append(checks, fmt.Sprintf("offsetof(%s, %s) == %d && sizeof(((%[1]s *)0)->%[2]s) == %[4]d",
					cType, strings.TrimSuffix(fields[i].Name(), "_"), offset, sizes.Sizeof(fields[i].Type())))
			}
		}
	}
	return checks
}
