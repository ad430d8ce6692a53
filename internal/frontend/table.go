package frontend

import (
	"encoding/binary"
	"go/ast"
	"go/constant"
	"go/types"
	"math"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// table is a library's unexported variable that keeps its constant initialiser.
// A program cannot name it, so its bytes go into the code.
type table struct {
	bytes string
	len   int64 // of a slice or a string, whose elements the bytes are
}

// global is the address of a package variable.
func (s *builder) global(g *ssa.Global) *ir.Value {
	v, _ := g.Object().(*types.Var)
	switch {
	case s.c.layout(elem(g.Type())).size == 0:
		return s.temporary(elem(g.Type()))
	case v != nil && !s.c.hidden(v):
		if !slices.Contains(s.out.globals, v) {
			s.out.globals = append(s.out.globals, v)
		}
		p := s.Op(ir.OpGlobal)
		p.Text = s.c.symbol(v)
		return p
	}
	tab := s.c.table(v)
	switch {
	case tab == nil:
		s.refuse(refusal{g.String() + " is the private state of a library, which a kernel cannot reach", "compute the value on the host and capture it"})
		return s.null()
	case !s.c.layout(v.Type()).hasPointers():
		return s.data(tab.bytes)
	}
	header := list(s.data(tab.bytes), s.i64(tab.len), s.i64(tab.len))
	return s.address(v.Type(), value{parts: header[:len(wordsOf(v.Type()))]})
}

// hidden reports whether v is an unexported variable of a package that is never rewritten.
func (c *Compiler) hidden(v *types.Var) bool {
	if v.Exported() {
		return false
	}
	source := c.config.Source(v.Pkg())
	return source != nil && (source.Std || v.Pkg().Path() == Devlib)
}

// table returns nil if v is not one.
func (c *Compiler) table(v *types.Var) *table {
	if v == nil || !c.hidden(v) {
		return nil
	}
	tab, known := c.tables[v]
	if !known {
		tab = c.readTable(v)
		c.tables[v] = tab
	}
	return tab
}

func (c *Compiler) readTable(v *types.Var) *table {
	vars, t := c.variables(v.Pkg()), v.Type()
	init, changes := vars.inits[v], vars.changes[v]
	if has[*types.Array](t) {
		changes &^= addressed // libraries slice their tables in order to read them
	}
	if init == nil || changes != 0 {
		return nil
	}
	if x := vars.info.Types[init].Value; x != nil && is(t, types.IsString) {
		return &table{constant.StringVal(x), int64(len(constant.StringVal(x)))}
	}
	tab := &table{}
	if lit, ok := init.(*ast.CompositeLit); ok && has[*types.Slice](t) {
		for i := range elements(vars.info, lit, nil) {
			tab.len = max(tab.len, i+1)
		}
		t = types.NewArray(elem(t), tab.len)
	}
	if c.layout(t).hasPointers() {
		return nil
	}
	bytes := make([]byte, c.layout(t).size)
	if !c.encode(vars.info, t, init, bytes) {
		return nil
	}
	tab.bytes = string(bytes)
	return tab
}

// elements gives the elements of a composite literal by their index, or that of their field.
func elements(info *types.Info, lit *ast.CompositeLit, fields *types.Struct) map[int64]ast.Expr {
	byIndex := map[int64]ast.Expr{}
	var i int64
	for _, e := range lit.Elts {
		if pair, ok := e.(*ast.KeyValueExpr); ok {
			if fields != nil {
				i = int64(slices.IndexFunc(slices.Collect(fields.Fields()), func(f *types.Var) bool { return f.Name() == pair.Key.(*ast.Ident).Name }))
			} else {
				i, _ = constant.Int64Val(constant.ToInt(info.Types[pair.Key].Value))
			}
			e = pair.Value
		}
		byIndex[i] = e
		i++
	}
	return byIndex
}

// encode writes e to dst, and reports whether it is constant.
func (c *Compiler) encode(info *types.Info, t types.Type, e ast.Expr, dst []byte) bool {
	if x := info.Types[e].Value; x != nil {
		putConstant(dst, t, x)
		return true
	}
	lit, ok := ast.Unparen(e).(*ast.CompositeLit)
	if !ok {
		return false
	}
	fields, _ := t.Underlying().(*types.Struct)
	for i, e := range elements(info, lit, fields) {
		if fields != nil {
			ok = ok && c.encode(info, fields.Field(int(i)).Type(), e, dst[c.layout(t).offsets[i]:])
		} else {
			ok = ok && c.encode(info, elem(t), e, dst[i*c.layout(elem(t)).size:])
		}
	}
	return ok
}

func putConstant(dst []byte, t types.Type, x constant.Value) {
	size := basicOf(t).cell.Size()
	for i, bits := range constantBits(t, x) {
		copy(dst[int64(i)*size:], binary.LittleEndian.AppendUint64(nil, uint64(bits))[:size])
	}
}

// constantBits gives the scalars of a number or a bool.
func constantBits(t types.Type, x constant.Value) []int64 {
	float := func(x constant.Value) int64 {
		// A constant that underflows is a positive zero.
		if basicOf(t).cell == ir.CellF32 {
			if f, _ := constant.Float32Val(x); f != 0 {
				return int64(math.Float32bits(f))
			}
		} else if f, _ := constant.Float64Val(x); f != 0 {
			return int64(math.Float64bits(f))
		}
		return 0
	}
	switch {
	case is(t, types.IsComplex):
		return []int64{float(constant.Real(x)), float(constant.Imag(x))}
	case is(t, types.IsFloat):
		return []int64{float(constant.ToFloat(x))}
	case x.Kind() == constant.Bool && constant.BoolVal(x):
		return []int64{1}
	case x.Kind() == constant.Bool:
		return []int64{0}
	}
	x = constant.ToInt(x)
	if n, exact := constant.Int64Val(x); exact {
		return []int64{n}
	}
	n, _ := constant.Uint64Val(x)
	return []int64{int64(n)}
}
