package main

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"strings"
)

// source is a Go file that explain quotes. It is empty if the file cannot be read.
type source struct {
	lines       []string
	expressions map[[2]int]string // by the line and column of the token that stands for each
}

func readSource(name string) *source {
	data, _ := os.ReadFile(name)
	text, fset := string(data), token.NewFileSet()
	s := &source{strings.Split(text, "\n"), map[[2]int]string{}}
	file, _ := parser.ParseFile(fset, name, text, parser.SkipObjectResolution)
	for n := range ast.Preorder(file) {
		expr, ok := n.(ast.Expr)
		if !ok {
			continue
		}
		at, start, end := fset.Position(mainToken(expr)), fset.Position(expr.Pos()), fset.Position(expr.End())
		switch key := [2]int{at.Line, at.Column}; {
		case s.expressions[key] != "": // the outermost wins
		case start.IsValid() && start.Line == end.Line:
			s.expressions[key] = text[start.Offset:end.Offset]
		default:
			s.expressions[key] = types.ExprString(expr)
		}
	}
	return s
}

// mainToken is the position that go/ssa gives an expression's instruction.
func mainToken(expr ast.Expr) token.Pos {
	switch expr := expr.(type) {
	case *ast.IndexExpr:
		return expr.Lbrack
	case *ast.SliceExpr:
		return expr.Lbrack
	case *ast.SelectorExpr:
		return expr.Sel.Pos()
	case *ast.BinaryExpr:
		return expr.OpPos
	case *ast.CallExpr:
		return expr.Lparen
	}
	return expr.Pos()
}

func (s *source) line(n int) string {
	if n < 1 || n > len(s.lines) {
		return ""
	}
	return strings.TrimSpace(s.lines[n-1])
}

func (s *source) expression(line, column int) string {
	return cmp.Or(s.expressions[[2]int{line, column}], "this statement")
}
