package rewrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"

	"github.com/sickle/sickle/internal/build/load"
)

// LocalType is a type that is declared in a function.
type LocalType struct {
	ID    uint64
	File  string
	Edits Edits // follow the declaration with a call of offload.Declare
}

// LocalType finds the type whose name is declared at pos. It returns nil if no call can be sure to follow that.
func (s *Sites) LocalType(src *load.Source, pos token.Pos) (local *LocalType) {
	i := slices.IndexFunc(src.Syntax, func(f *ast.File) bool { return f.FileStart <= pos && pos < f.FileEnd })
	if i < 0 {
		return nil
	}
	file, written := s.original(src, src.Syntax[i])
	if file == nil || file.allowGenerics(src) != nil {
		return nil
	}
	ast.PreorderStack(src.Syntax[i], nil, func(n ast.Node, stack []ast.Node) bool {
		if spec, ok := n.(*ast.TypeSpec); ok && spec.Pos() == pos && spec.TypeParams == nil {
			if path := written(n, stack); path != nil {
				local = file.declareType(src, path)
			}
		}
		return n.Pos() <= pos && pos < n.End()
	})
	return local
}

// declareType takes the path from the file to a TypeSpec.
func (e *editor) declareType(src *load.Source, path []ast.Node) *LocalType {
	i := len(path) - 3 // before the GenDecl
	statement, ok := path[i].(*ast.DeclStmt)
	if !ok || mayBeSkipped(statement, path[:i]) {
		return nil
	}
	spec := path[len(path)-1].(*ast.TypeSpec)
	id := e.idOf(src, spec)
	e.after(statement, fmt.Sprintf(";%s.Declare[%s](%#x)", e.qualifier(Offload), spec.Name.Name, id))
	return &LocalType{id, e.Name, Edits{e.Name: e.edits}}
}

// mayBeSkipped reports whether a goto can jump over a declaration and into its scope.
func mayBeSkipped(statement *ast.DeclStmt, ancestors []ast.Node) bool {
	var block ast.Node
	for _, block = range slices.Backward(ancestors) {
		if _, labelled := block.(*ast.LabeledStmt); !labelled {
			break
		}
	}
	targets := map[string]bool{}
	for n := range ast.Preorder(block) {
		switch n := n.(type) {
		case *ast.BranchStmt:
			if n.Tok == token.GOTO && n.Pos() < statement.Pos() {
				targets[n.Label.Name] = true
			}
		case *ast.LabeledStmt:
			if n.Pos() > statement.Pos() && targets[n.Label.Name] {
				return true
			}
		}
	}
	return false
}
