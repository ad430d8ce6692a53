package rewrite

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
)

// Covered makes the edits for a file in what the cover tool made of it. That
// holds the same expressions in the same order, and statements whose text
// starts with counters or with the tool's name for sync/atomic.
func Covered(original, covered []byte, counters string, edits []Edit) ([]byte, error) {
	from, err := anchors(original, counters)
	if err != nil {
		return nil, err
	}
	to, err := anchors(covered, counters)
	if err != nil {
		return nil, err
	}
	moved := map[int]int{atEnd: atEnd}
	for i, at := range from {
		if i >= len(to) || original[at] != covered[to[i]] {
			return nil, fmt.Errorf("the cover tool changed the code at offset %d", at)
		}
		moved[at] = to[i]
	}
	edits = slices.Clone(edits)
	for i := range edits {
		edits[i].At = moved[edits[i].At]
	}
	return Apply(covered, edits), nil
}

// anchors lists the offsets of all the bytes that an edit can stand beside.
func anchors(text []byte, counters string) ([]int, error) {
	fset := token.NewFileSet()
	f, err := parser.ParseFile(fset, "", text, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	offset := fset.File(f.FileStart).Offset
	offsets := []int{offset(f.Package)}
	ast.Inspect(f, func(n ast.Node) bool {
		var body *ast.BlockStmt
		switch n := n.(type) {
		case *ast.ImportSpec:
			return false
		case *ast.AssignStmt, *ast.IncDecStmt, *ast.ExprStmt:
			rest := text[offset(n.Pos()):]
			return !bytes.HasPrefix(rest, []byte(counters)) && !bytes.HasPrefix(rest, []byte("_cover_atomic_."))
		case *ast.DeclStmt:
			offsets = append(offsets, offset(n.End())-1)
		case *ast.CallExpr:
			offsets = append(offsets, offset(n.Lparen))
		case *ast.FuncDecl:
			body = n.Body
		case *ast.FuncLit:
			body = n.Body
		}
		if body != nil {
			offsets = append(offsets, offset(body.Lbrace))
		}
		if _, ok := n.(ast.Expr); ok {
			offsets = append(offsets, offset(n.Pos()), offset(n.End())-1)
		}
		return true
	})
	return offsets, nil
}
