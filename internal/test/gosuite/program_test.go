package gosuite

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/test/testenv"
)

// folders lists the parts of GOROOT/test that are read.
var folders = []string{".", "ken", "abi", "interface", "typeparam"}

// hostImports marks the programs that drive other programs or the compiler. None
// could be a kernel, and linking their imports would take most of the test's time.
var hostImports = []string{"C", "go", "internal", "net", "os/exec", "testing", "text"}

// program is one of Go's tests, turned into a package that can be imported.
type program struct {
	name   string // such as ken/array.go
	source []byte
}

// readPrograms returns the programs that are to be run with no flags on this system.
func readPrograms(t *testing.T, goroot string) (programs []program) {
	for _, folder := range folders {
		dir := filepath.Join(goroot, "test", folder)
		entries, err := os.ReadDir(dir)
		if err != nil {
			testenv.Missing(t, dir)
		}
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) != ".go" {
				continue
			}
			file := filepath.Join(dir, entry.Name())
			text := testenv.Read(t, file)
			if !bytes.HasPrefix(text, []byte("// run\n")) {
				continue
			}
			matches, err := build.Default.MatchFile(dir, entry.Name())
			must(t, err)
			if source, ok := importable(t, file, text); matches && ok {
				programs = append(programs, program{path.Join(folder, entry.Name()), source})
			}
		}
	}
	return programs
}

// importable renames a program's package, and exports SuiteSetup and SuiteMain. Its init
// functions wait for SuiteSetup, so that they run only when it is this program's turn.
func importable(t *testing.T, file string, text []byte) (source []byte, ok bool) {
	fset := token.NewFileSet()
	syntax, err := parser.ParseFile(fset, file, text, parser.SkipObjectResolution)
	must(t, err)
	if slices.ContainsFunc(syntax.Imports, needsHost) {
		return nil, false
	}
	source = fmt.Appendf(nil, "//line %s:1\n", file)
	copied := 0
	rename := func(id *ast.Ident, name string) {
		start := fset.File(id.Pos()).Offset(id.Pos())
		source = append(append(source, text[copied:start]...), name...)
		copied = start + len(id.Name)
	}
	rename(syntax.Name, "program")
	var inits []string
	for _, decl := range syntax.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv == nil && fn.Name.Name == "init" {
			name := fmt.Sprint("suiteInit", len(inits))
			rename(fn.Name, name)
			inits = append(inits, name+"()")
		}
	}
	source = append(source, text[copied:]...)
	return fmt.Appendf(source, "\nfunc SuiteSetup() { %s }\nfunc SuiteMain() { main() }\n", strings.Join(inits, "; ")), true
}

func needsHost(spec *ast.ImportSpec) bool {
	imported, _ := strconv.Unquote(spec.Path.Value)
	return slices.ContainsFunc(hostImports, func(prefix string) bool { return strings.HasPrefix(imported+"/", prefix+"/") })
}
