package frontend

import (
	"go/ast"
	"go/constant"
	"go/types"
	"maps"
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// initialiser is a new copy of a private variable of the standard library, as the program starts with it. It is for
// those that no [table] can hold: literals of pointers and maps, which may name other such variables.
func (s *builder) initialiser(v *types.Var) *ir.Value {
	vars := s.c.variables(v.Pkg())
	return s.snapshot(v.Type(), s.evaluate(vars.info, v.Type(), vars.inits[v])).addr
}

func (s *builder) evaluate(info *types.Info, t types.Type, e ast.Expr) value {
	if x := info.Types[e].Value; e == nil || x != nil {
		return s.constant(t, x)
	}
	switch e := e.(type) {
	case *ast.Ident:
		v := info.Uses[e]
		return s.loaded(t, s.global(s.c.prog.Package(v.Pkg()).Var(v.Name())))
	case *ast.UnaryExpr: // &T{...}
		p := s.variable(s.c.layout(elem(t)).size, "")
		s.store(elem(t), p, s.evaluate(info, elem(t), e.X))
		return scalar(p)
	case *ast.CallExpr: // []byte("...")
		text := s.stringOf(constant.StringVal(info.Types[e.Args[0]].Value)).parts
		return scalars(text[0], text[1], text[1])
	}
	lit := e.(*ast.CompositeLit)
	if fields, ok := t.Underlying().(*types.Struct); ok {
		x, byField := s.snapshot(t, value{}), elements(info, lit, fields)
		for _, i := range slices.Sorted(maps.Keys(byField)) {
			field := fields.Field(int(i)).Type()
			s.store(field, s.Offset(x.addr, s.c.layout(t).offsets[i]), s.evaluate(info, field, byField[i]))
		}
		return x
	}
	table, key := s.onTable(t, "New", list(s.null()), ir.Ptr), keyAndElem(t)[0]
	for _, entry := range lit.Elts {
		pair := entry.(*ast.KeyValueExpr)
		p := s.onTable(t, "Insert", slices.Concat(table, s.pass(key, s.evaluate(info, key, pair.Key))), ir.Ptr)[0]
		s.store(elem(t), p, s.evaluate(info, elem(t), pair.Value))
	}
	return value{parts: table}
}
