// Package rewrite changes Go source so that func values carry the IDs of their
// device code, and a program carries that code. It only inserts text, and every
// line keeps its number.
package rewrite

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/token"
	"go/version"
	"slices"

	"github.com/sickle/sickle/internal/build/frontend"
	"github.com/sickle/sickle/internal/build/load"
)

// Offload is the package that inserted code calls.
const Offload = frontend.Module + "/offload"

// Edit inserts text beside one byte of a file.
type Edit struct {
	At    int // the byte's offset, or atEnd
	After bool
	Text  string
}

const atEnd = -1

// Edits holds edits by the name of their file.
type Edits map[string][]Edit

// Add adds other's edits. Two builds may ask for the same one, which counts once.
func (e Edits) Add(other Edits) {
	for name, edits := range other {
		e[name] = append(e[name], edits...)
	}
}

// Apply returns text with the edits made.
func Apply(text []byte, edits []Edit) []byte {
	offset := func(e Edit) int {
		switch {
		case e.At == atEnd:
			return len(text)
		case e.After:
			return e.At + 1
		}
		return e.At
	}
	edits = slices.Compact(slices.SortedFunc(slices.Values(edits), func(a, b Edit) int {
		return cmp.Or(cmp.Compare(offset(a), offset(b)), cmp.Compare(uint(a.At), uint(b.At)), cmp.Compare(a.Text, b.Text))
	}))
	var out []byte
	done := 0
	for _, e := range edits {
		out = append(append(out, text[done:offset(e)]...), e.Text...)
		done = offset(e)
	}
	return append(out, text[done:]...)
}

// editor collects edits to one file.
type editor struct {
	*load.File
	tokens *token.File
	// prefix starts every name that is inserted. It comes from a hash of the
	// file, so that the user's own names cannot clash with it.
	prefix string
	edits  []Edit
}

func newEditor(fset *token.FileSet, f *load.File) editor {
	return editor{File: f, tokens: fset.File(f.Syntax.FileStart), prefix: "_sickle" + shortHash(f.Text)}
}

func shortHash(data []byte) string {
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x", sum[:4])
}

func (e *editor) before(n ast.Node, text string) {
	e.edits = append(e.edits, Edit{e.tokens.Offset(n.Pos()), false, text})
}

func (e *editor) after(n ast.Node, text string) {
	e.edits = append(e.edits, Edit{e.tokens.Offset(n.End()) - 1, true, text})
}

// insideParentheses surrounds a call's arguments, with all that other sites insert around those.
func (e *editor) insideParentheses(call *ast.CallExpr, opening, closing string) {
	e.edits = append(e.edits, Edit{e.tokens.Offset(call.Lparen), true, opening},
		Edit{e.tokens.Offset(call.Rparen), false, closing})
}

// declare puts a declaration first in a function's body.
func (e *editor) declare(body *ast.BlockStmt, text string) {
	e.edits = append(e.edits, Edit{e.tokens.Offset(body.Lbrace), true, text + ";"})
}

func (e *editor) append(text string) {
	e.edits = append(e.edits, Edit{At: atEnd, Text: "\n" + text + "\n"})
}

// qualifier imports a package, and returns its name in this file.
func (e *editor) qualifier(path string) string {
	name := e.prefix
	if path != Offload {
		name += "_" + shortHash([]byte(path))
	}
	e.after(e.Syntax.Name, fmt.Sprintf(";import %s %q", name, path))
	return name
}

// allowGenerics raises the language version of a file in an old module. Go 1.21
// is the oldest that a file can ask for, and changes no program's meaning.
func (e *editor) allowGenerics(src *load.Source) error {
	if v := src.Types.GoVersion(); v == "" || version.Compare(v, "go1.18") >= 0 || e.Syntax.GoVersion != "" {
		return nil
	}
	if bytes.Contains(e.Text[:e.tokens.Offset(e.Syntax.Package)], []byte("//go:build")) {
		return fmt.Errorf("%s has a build constraint, and its module is older than Go 1.18; "+
			"raise the go line of that go.mod", e.Name)
	}
	at := e.tokens.Position(e.Syntax.Package)
	e.before(e.Syntax, fmt.Sprintf("\n//go:build go1.21\n\n/*line :%d:%d*/", at.Line, at.Column))
	return nil
}
