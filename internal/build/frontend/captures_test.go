package frontend

import (
	"go/ast"
	"strings"
	"testing"
)

func TestCaptures(t *testing.T) {
	c, pkgs := load(t, false, "./testdata/captures")
	for _, file := range pkgs[0].Syntax {
		want := wants(c, file)
		for node := range ast.Preorder(file) {
			if lit, ok := node.(*ast.FuncLit); ok {
				got := strings.Join(mapped(c.Captures(pkgs[0].Types, lit), func(c Capture) string {
					if c.ByValue {
						return c.Var.Name()
					}
					return "&" + c.Var.Name()
				}), " ")
				if pos := c.prog.Fset.Position(lit.Pos()); got != want[pos.Line] {
					t.Errorf("%s: got %q, want %q", pos, got, want[pos.Line])
				}
			}
		}
	}
}
