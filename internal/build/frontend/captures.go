package frontend

import (
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"slices"
	"strings"
)

// maxByValue is the size of the largest variable that is captured by value.
const maxByValue = 128

// Capture is a variable that a func literal uses and does not declare.
//
// A closure holds its captures in order from [ir.ClosureCaptures] on, each at the
// next multiple of 8. A method value's one capture is its receiver, by value, as
// the type that the method declares.
type Capture struct {
	Var     *types.Var
	ByValue bool // else the closure holds its address
}

// Captures lists the captures of a literal in pkg, which has source.
func (c *Compiler) Captures(pkg *types.Package, lit *ast.FuncLit) []Capture {
	vars := c.variables(pkg)
	var captures []Capture
	seen := map[*types.Var]bool{}
	ast.Inspect(lit.Body, func(node ast.Node) bool {
		e, _ := node.(ast.Expr)
		if vars.info.Types[e].Value != nil {
			return false // a constant, such as the length of an array, reads no variable
		}
		id, _ := node.(*ast.Ident)
		v, ok := vars.info.Uses[id].(*types.Var)
		isLocal := ok && !v.IsField() && v.Kind() != types.PackageVar
		if isLocal && !seen[v] && !within(v.Pos(), lit) {
			seen[v] = true
			captures = append(captures, Capture{v, vars.fixedAt(v, lit.Pos()) && roughSize(v.Type()) <= maxByValue})
		}
		return true
	})
	return captures
}

func within(pos token.Pos, node ast.Node) bool { return node.Pos() <= pos && pos < node.End() }

// roughSize ignores padding, and takes a type parameter as an interface, so
// that all instances of a literal capture alike.
func roughSize(t types.Type) int64 {
	switch t := t.Underlying().(type) {
	case *types.Struct:
		var size int64
		for f := range t.Fields() {
			size = min(size+roughSize(f.Type()), maxByValue+1)
		}
		return size
	case *types.Array:
		return min(t.Len(), maxByValue+1) * min(roughSize(t.Elem()), maxByValue+1)
	}
	return sizes.Sizeof(t.Underlying())
}

// change is a set of ways in which a variable may change after its declaration.
type change uint8

const (
	assigned  change = 1 << iota
	addressed        // by &, by slicing, or by calling a method on its pointer
	indirect         // an element of the slice that it holds is assigned
)

// variables is what a package's syntax says of its variables.
type variables struct {
	info    *types.Info
	changes map[*types.Var]change
	// steps holds the body of the loop whose post statement changes a variable.
	// That is the next iteration's copy, so the body never sees it change.
	steps map[*types.Var]*ast.BlockStmt
	inits map[*types.Var]ast.Expr // of package variables
	// linknames holds the symbols that //go:linkname gives package variables, by their names.
	linknames map[string]string
}

// fixedAt reports whether a closure made at pos can never see v change.
func (vars *variables) fixedAt(v *types.Var, pos token.Pos) bool {
	body := vars.steps[v]
	return vars.changes[v]&(assigned|addressed) == 0 && v.Kind() != types.ResultVar && (body == nil || within(pos, body))
}

func (c *Compiler) variables(pkg *types.Package) *variables {
	if vars := c.vars[pkg]; vars != nil {
		return vars
	}
	source := c.config.Source(pkg)
	vars := &variables{
		info:      source.Info,
		changes:   map[*types.Var]change{},
		steps:     map[*types.Var]*ast.BlockStmt{},
		inits:     map[*types.Var]ast.Expr{},
		linknames: map[string]string{},
	}
	for _, file := range source.Files {
		vars.scan(file)
		if !c.config.Std(pkg) {
			vars.scanLinknames(pkg, file)
		}
	}
	c.vars[pkg] = vars
	return vars
}

func (vars *variables) scan(file *ast.File) {
	goVersion := vars.info.FileVersions[file]
	perIteration := !version.IsValid(goVersion) || version.Compare(goVersion, "go1.22") >= 0
	loops := map[ast.Node]*ast.ForStmt{} // by post statement
	for node := range ast.Preorder(file) {
		assign := func(targets ...ast.Expr) {
			for _, target := range targets {
				v, how := vars.root(target, assigned)
				if loop := loops[node]; v != nil && loop != nil && within(v.Pos(), loop.Init) {
					vars.steps[v] = loop.Body
				} else if v != nil {
					vars.changes[v] |= how
				}
			}
		}
		switch node := node.(type) {
		case *ast.ForStmt:
			if perIteration && node.Init != nil && node.Post != nil {
				loops[node.Post] = node
			}
		case *ast.AssignStmt:
			assign(node.Lhs...)
		case *ast.IncDecStmt:
			assign(node.X)
		case *ast.RangeStmt:
			assign(node.Key, node.Value)
			for _, e := range []ast.Expr{node.Key, node.Value} {
				id, _ := e.(*ast.Ident)
				if v, ok := vars.info.Defs[id].(*types.Var); ok && !perIteration {
					vars.changes[v] |= assigned
				}
			}
		case *ast.UnaryExpr:
			if node.Op == token.AND {
				vars.takeAddress(node.X)
			}
		case *ast.SliceExpr:
			if vars.inPlace(node.X) {
				vars.takeAddress(node.X)
			}
		case *ast.SelectorExpr:
			if sel := vars.info.Selections[node]; sel != nil && sel.Kind() == types.MethodVal && !throughPointer(sel) {
				if recv := sel.Obj().(*types.Func).Signature().Recv(); recv != nil && has[*types.Pointer](recv.Type()) {
					vars.takeAddress(node.X)
				}
			}
		case *ast.ValueSpec:
			for i, name := range node.Names {
				v, ok := vars.info.Defs[name].(*types.Var)
				if ok && v.Kind() == types.PackageVar && len(node.Values) == len(node.Names) {
					vars.inits[v] = node.Values[i]
				}
			}
		}
	}
}

// scanLinknames finds the variables that other packages can reach, whatever their names.
func (vars *variables) scanLinknames(pkg *types.Package, file *ast.File) {
	for _, group := range file.Comments {
		for _, comment := range group.List {
			words := strings.Fields(comment.Text)
			if len(words) < 2 || words[0] != "//go:linkname" {
				continue
			}
			if v, ok := pkg.Scope().Lookup(words[1]).(*types.Var); ok {
				vars.changes[v] |= addressed
			}
			if len(words) == 3 {
				vars.linknames[words[1]] = words[2]
			}
		}
	}
}

func (vars *variables) takeAddress(e ast.Expr) {
	if v, how := vars.root(e, addressed); v != nil && how == addressed {
		vars.changes[v] |= addressed
	}
}

// inPlace reports whether e may be an array, whose elements are part of it.
func (vars *variables) inPlace(e ast.Expr) bool {
	t := vars.info.TypeOf(e)
	return t != nil && mayBeArray(t)
}

func mayBeArray(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Array:
		return true
	case *types.Interface: // a type parameter's constraint
		return slices.ContainsFunc(slices.Collect(t.EmbeddedTypes()), mayBeArray)
	case *types.Union:
		terms := slices.Collect(t.Terms())
		return slices.ContainsFunc(terms, func(term *types.Term) bool { return mayBeArray(term.Type()) })
	}
	return false
}

// root is the variable that e is a part of. how turns indirect on the way through a slice.
func (vars *variables) root(e ast.Expr, how change) (*types.Var, change) {
	switch e := e.(type) {
	case *ast.Ident:
		v, _ := vars.info.Uses[e].(*types.Var)
		return v, how
	case *ast.ParenExpr:
		return vars.root(e.X, how)
	case *ast.IndexExpr:
		if !vars.inPlace(e.X) {
			how = indirect
		}
		return vars.root(e.X, how)
	case *ast.SelectorExpr:
		if sel := vars.info.Selections[e]; sel != nil && !throughPointer(sel) {
			return vars.root(e.X, how)
		}
	}
	return nil, how
}

// throughPointer reports whether the field or receiver that sel selects lies behind a pointer.
func throughPointer(sel *types.Selection) bool {
	t, path := sel.Recv(), sel.Index()
	for _, i := range path[:len(path)-1] {
		fields, ok := t.Underlying().(*types.Struct)
		if !ok {
			break
		}
		t = fields.Field(i).Type()
	}
	return has[*types.Pointer](t)
}
