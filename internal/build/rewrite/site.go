package rewrite

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"

	"github.com/sickle/sickle/internal/build/flow"
	"github.com/sickle/sickle/internal/build/load"
)

// Site is an expression that makes a func value: a literal, a function's name,
// a method value, a method expression or a call such as slices.Values(s), where it is not simply called.
type Site struct {
	Source *load.Source
	Expr   ast.Expr
	// ID is the ID of its values. Inside a generic function, each type argument is mixed in.
	ID uint64

	file *editor
	// These are in the file as the user wrote it. Expr is in what cgo made of it, if cgo ran.
	written ast.Expr
	body    *ast.BlockStmt // of the innermost function, if any
	decl    *ast.FuncDecl  // may be nil
}

// Sites finds the sites of a program.
type Sites struct {
	prog     *load.Program
	searched map[*load.Source]map[ast.Expr]*Site
}

// NewSites returns a finder that searches each package when it is first asked about it.
func NewSites(prog *load.Program) *Sites {
	return &Sites{prog, map[*load.Source]map[ast.Expr]*Site{}}
}

// At returns the site that expr is, or nil.
func (s *Sites) At(src *load.Source, expr ast.Expr) *Site {
	if s.searched[src] == nil {
		s.searched[src] = map[ast.Expr]*Site{}
		for _, f := range src.Syntax {
			s.search(src, f)
		}
	}
	return s.searched[src][expr]
}

func (s *Sites) search(src *load.Source, f *ast.File) {
	file, written := s.original(src, f)
	if file == nil {
		return
	}
	notValue := map[ast.Expr]bool{}
	ast.PreorderStack(f, nil, func(n ast.Node, stack []ast.Node) bool {
		expr, _ := n.(ast.Expr)
		if call, ok := n.(*ast.CallExpr); ok {
			notValue[ast.Unparen(call.Fun)] = true
		}
		if _, isLiteral := n.(*ast.FuncLit); !isLiteral && funcName(src.Info, expr) == nil && !isClosureCall(src.Info, n) {
			return true
		}
		if part := namePart(expr); part != nil {
			notValue[part] = true
		}
		if at := written(n, stack); !notValue[expr] && at != nil {
			site := &Site{Source: src, Expr: expr, file: file, written: at[len(at)-1].(ast.Expr)}
			for _, outer := range at[:len(at)-1] {
				switch outer := outer.(type) {
				case *ast.FuncDecl:
					site.decl, site.body = outer, outer.Body
				case *ast.FuncLit:
					site.body = outer.Body
				}
			}
			site.ID = file.idOf(src, site.written)
			s.searched[src][expr] = site
		}
		return true
	})
}

// idOf is an ID for a node, which is the same in every program that has the file.
func (e *editor) idOf(src *load.Source, n ast.Node) uint64 {
	sum := sha256.Sum256(fmt.Appendln(nil, src.Path(), filepath.Base(e.Name), e.tokens.Offset(landmark(n))))
	return binary.LittleEndian.Uint64(sum[:])
}

// funcName returns the name of the function or method that expr denotes, or nil.
func funcName(info *types.Info, expr ast.Expr) *ast.Ident {
	for ; expr != nil; expr = namePart(expr) {
		if name, ok := expr.(*ast.Ident); ok {
			if _, isFunc := info.Uses[name].(*types.Func); isFunc {
				return name
			}
		}
	}
	return nil
}

// isClosureCall recognises a call such as slices.Values(s).
func isClosureCall(info *types.Info, n ast.Node) bool {
	call, ok := n.(*ast.CallExpr)
	return ok && flow.MakesClosure(info.Uses[funcName(info, call.Fun)]) && !info.Types[call.Args[0]].IsNil()
}

// namePart strips one qualifier, or list of type arguments.
func namePart(expr ast.Expr) ast.Expr {
	switch expr := expr.(type) {
	case *ast.SelectorExpr:
		return expr.Sel
	case *ast.IndexExpr:
		return ast.Unparen(expr.X)
	case *ast.IndexListExpr:
		return ast.Unparen(expr.X)
	}
	return nil
}

// landmark is the position of a token that no other site starts from.
func landmark(n ast.Node) token.Pos {
	switch n := n.(type) {
	case *ast.SelectorExpr:
		return n.Sel.Pos()
	case *ast.IndexExpr:
		return n.Lbrack
	case *ast.IndexListExpr:
		return n.Lbrack
	case *ast.CallExpr:
		return n.Lparen
	}
	return n.Pos()
}

// original returns the user's file that f is, or that cgo made f from. written
// takes a node of f and its ancestors to the path to that node in the user's file.
func (s *Sites) original(src *load.Source, f *ast.File) (file *editor, written func(ast.Node, []ast.Node) []ast.Node) {
	fset := s.prog.Fset
	name := fset.File(f.FileStart).Name()
	if !slices.Contains(src.Files(src.GoFiles), name) {
		name = fset.Position(f.Package).Filename
		if !slices.Contains(src.Files(src.CgoFiles), name) {
			return nil, nil
		}
	}
	parsed, err := s.prog.Parse(name)()
	if err != nil {
		return nil, nil // cgo has parsed it, so it was changed since, and the go command will say how
	}
	file = new(newEditor(fset, parsed))
	if parsed.Syntax == f {
		return file, func(n ast.Node, stack []ast.Node) []ast.Node { return append(stack, n) }
	}
	paths := pathsInOriginal(fset, f, parsed.Syntax)
	return file, func(n ast.Node, _ []ast.Node) []ast.Node { return paths[n] }
}

// pathsInOriginal matches the nodes of cgo's output with the user's, by their places.
// Under the user's own line directives many share one, and those match in order.
func pathsInOriginal(fset *token.FileSet, output, original *ast.File) map[ast.Node][]ast.Node {
	key := func(n ast.Node) string {
		at := fset.Position(landmark(n))
		if selector, ok := n.(*ast.SelectorExpr); ok {
			return fmt.Sprintf(".%s %d:%d", selector.Sel, at.Line, at.Column)
		} else if name, ok := n.(*ast.Ident); ok {
			return fmt.Sprintf("%s %d:%d", name, at.Line, at.Column)
		}
		return fmt.Sprintf("%T %d:%d", n, at.Line, at.Column)
	}
	unmatched := map[string][][]ast.Node{}
	ast.PreorderStack(original, nil, func(n ast.Node, stack []ast.Node) bool {
		unmatched[key(n)] = append(unmatched[key(n)], append(slices.Clone(stack), n))
		return true
	})
	paths := map[ast.Node][]ast.Node{}
	for n := range ast.Preorder(output) {
		alike := unmatched[key(n)]
		if len(alike) > 0 {
			paths[n] = alike[0]
		}
		if len(alike) > 1 { // the last stays, since cgo may repeat an expression
			unmatched[key(n)] = alike[1:]
		}
	}
	return paths
}

// File is the name of the site's file.
func (s *Site) File() string { return s.file.Name }

// Method returns the selection of a method value, or nil for another site.
func (s *Site) Method() *types.Selection {
	if expr, ok := s.Expr.(*ast.SelectorExpr); ok {
		if selection := s.Source.Info.Selections[expr]; selection != nil && selection.Kind() == types.MethodVal {
			return selection
		}
	}
	return nil
}
