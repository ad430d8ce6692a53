package cuda

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/test/testenv"
)

// header returns cuda.h, without its comments, from the toolkit that ptxas belongs to.
func header(t *testing.T) string {
	ptxas, err := filepath.EvalSymlinks(testenv.Tool(t, "ptxas"))
	if err != nil {
		t.Fatal(err)
	}
	found, _ := filepath.Glob(filepath.Join(filepath.Dir(ptxas), "..", "targets", "*", "include", "cuda.h"))
	if len(found) == 0 {
		testenv.Missing(t, "cuda.h")
	}
	return regexp.MustCompile(`(?s)/\*.*?\*/`).ReplaceAllString(string(testenv.Read(t, found[0])), "")
}

func TestConstantsMatchHeader(t *testing.T) {
	h := header(t)
	constants := regexp.MustCompile(`= (\d+) +// (CU\w+)`).FindAllStringSubmatch(string(testenv.Read(t, "driver.go")), -1)
	if len(constants) == 0 {
		t.Fatal("found no constants")
	}
	for _, c := range constants {
		m := regexp.MustCompile(`\b` + c[2] + `[ =]+(\w+)`).FindStringSubmatch(h)
		if m == nil {
			t.Errorf("cuda.h has no %s", c[2])
		} else if want, _ := strconv.ParseInt(m[1], 0, 64); strconv.FormatInt(want, 10) != c[1] {
			t.Errorf("%s is %s, and in cuda.h %s", c[2], c[1], m[1])
		}
	}
}

// TestCallsMatchHeader checks that each entry point is the one that C code
// gets, and that each call has its number of arguments.
func TestCallsMatchHeader(t *testing.T) {
	h, params := header(t), map[string]int{}
	for _, m := range regexp.MustCompile(`cu\.(\w+).* = lib\.\w+\("((cu[A-Za-z0-9]+)\w*)"\)`).FindAllStringSubmatch(string(testenv.Read(t, "driver.go")), -1) {
		field, symbol, name := m[1], m[2], m[3]
		if macro := regexp.MustCompile(`#define (cu\w+) +` + symbol + `\b`).FindStringSubmatch(h); macro != nil {
			name = macro[1]
		} else if symbol != name && strings.Contains(h, "CUDAAPI "+symbol+"(") { // C code spells this version out
			name = symbol
		}
		renamed := regexp.MustCompile(`#define ` + name + ` .*\b(` + name + `(_v\d|WithFlags))`).FindStringSubmatch(h)
		// Drivers before 12.8 have only the first cuEventElapsedTime, which takes the same arguments.
		if want := append(renamed, name, name)[1]; symbol != want && name != "cuEventElapsedTime" {
			t.Errorf("%s should be %s", symbol, want)
		}
		prototype := regexp.MustCompile(`CUDAAPI\s+` + name + `\s*\(([^)]*)\)`).FindStringSubmatch(h)
		if prototype == nil {
			t.Fatalf("cuda.h has no %s", name)
		}
		params[field] = 1 + strings.Count(prototype[1], ",")
	}
	called := map[string]bool{}
	files, _ := filepath.Glob("*.go")
	for _, file := range files {
		syntax, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(syntax) {
			if field, args := driverCall(node); field != "" {
				if called[field] = true; args != params[field] {
					t.Errorf("%s: cu.%s gets %d arguments, and takes %d", file, field, args, params[field])
				}
			}
		}
	}
	if len(called) == 0 || len(called) != len(params) {
		t.Errorf("found calls of %d of the %d entry points", len(called), len(params))
	}
}

// driverCall recognises cu.f.Call(args), cu.f.Quick(args), call(cu.f, args) and quick(cu.f, args).
func driverCall(node ast.Node) (field string, args int) {
	call, ok := node.(*ast.CallExpr)
	if !ok || len(call.Args) == 0 {
		return "", 0
	}
	callee := types.ExprString(call.Fun)
	if m := regexp.MustCompile(`^cu\.(\w+)\.(Call|Quick)$`).FindStringSubmatch(callee); m != nil {
		return m[1], len(call.Args)
	}
	if field, ok := strings.CutPrefix(types.ExprString(call.Args[0]), "cu."); ok && callee != "check" {
		return field, len(call.Args) - 1
	}
	return "", 0
}
