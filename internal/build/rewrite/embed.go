package rewrite

import (
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/build/frontend"
	"github.com/sickle/sickle/internal/build/load"
)

// contentsSymbol is the variable that package abi reads.
const contentsSymbol = frontend.Module + "/internal/abi.contents"

// Embed returns the edits that put device code and the addresses of package
// variables at the end of one of src's files. All of it is static data.
func Embed(prog *load.Program, src *load.Source, file string, contents *abi.Contents,
	globals map[string]*types.Var, isStd func(*types.Package) bool) (Edits, error) {
	parsed, err := prog.Parse(file)()
	if err != nil {
		return nil, err
	}
	e := newEditor(prog.Fset, parsed)
	offload, unsafe := e.qualifier(Offload), e.qualifier("unsafe")

	var aliases, table strings.Builder
	for i, symbol := range slices.Sorted(maps.Keys(globals)) {
		v := globals[symbol]
		name := v.Name()
		switch {
		case v.Pkg() == src.Types:
		case !isStd(v.Pkg()):
			name = fmt.Sprintf("%s_g%d", e.prefix, i)
			fmt.Fprintf(&aliases, "//go:linkname %s %s\nvar %[1]s [0]byte\n", name, symbol)
		case v.Exported() && canImport(src.Path(), v.Pkg().Path()):
			name = e.qualifier(v.Pkg().Path()) + "." + name
		default:
			continue // the linker allows no other way into the standard library
		}
		fmt.Fprintf(&table, "{Symbol: %+q, Address: %s.Pointer(&%s)},\n", symbol, unsafe, name)
	}
	var index strings.Builder
	for _, entry := range contents.Index {
		fmt.Fprintf(&index, "{ID: %#x, Start: %d, End: %d},\n", entry.ID, entry.Start, entry.End)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s\nvar _ %s.Pointer\n", &aliases, unsafe)
	fmt.Fprintf(&text, "//go:linkname %s_contents %s\n", e.prefix, contentsSymbol)
	fmt.Fprintf(&text, "var %s_contents = %s.Contents{", e.prefix, offload)
	fmt.Fprintf(&text, "Containers: %+q, Needs: %d,\n", contents.Containers, contents.Needs)
	fmt.Fprintf(&text, "Index: []%s.Entry{%s},\n", offload, &index)
	fmt.Fprintf(&text, "Globals: []%s.Global{%s}}", offload, &table)
	e.append(text.String())
	return Edits{file: e.edits}, nil
}
