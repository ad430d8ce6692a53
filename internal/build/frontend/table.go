package frontend

import (
	"cmp"
	"encoding/binary"
	"go/ast"
	"go/constant"
	"go/types"
	"math"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/build/frontend/stdlib"
	"github.com/sickle/sickle/internal/ir"
)

// table is a library's unexported variable that keeps its constant initialiser.
// A program cannot name it, so its contents go into the code.
type table struct {
	t         types.Type // for a slice, the array of its elements
	constants []placedConstant
}

type placedConstant struct {
	offset int64
	t      types.Type
	value  constant.Value
}

// maxBuiltTable bounds the constants in a table that holds strings, since each use builds that anew.
const maxBuiltTable = 128

// global is the address of a package variable.
func (s *builder) global(g *ssa.Global) *ir.Value {
	v, _ := g.Object().(*types.Var)
	switch {
	case v != nil && !s.c.isLibraryPrivate(v):
		if s.c.config.Source(v.Pkg()) == nil && !s.c.config.Std(v.Pkg()) {
			s.needSource(v.Pkg().Path()) // for its //go:linkname directives
		}
		if !slices.Contains(s.out.globals, v) {
			s.out.globals = append(s.out.globals, v)
		}
		p := s.Op(ir.OpGlobal)
		p.Text = s.c.symbol(v)
		return p
	case s.c.layout(elem(g.Type())).size == 0:
		return s.data(g.String()) // only its identity matters
	}
	tab := s.c.table(v)
	switch {
	case tab != nil:
	case v != nil && s.c.config.Std(v.Pkg()) && stdlib.Lookup(nameOfVariable(v)).Kind == stdlib.Initial:
		return s.initialiser(v)
	case v != nil && v.Type().String() == "sync.Pool" && s.c.variables(v.Pkg()).inits[v] == nil:
		return s.address(v.Type(), value{}) // a pool may always be empty
	default:
		s.cannot(g.String()+" is the private state of a library, which a kernel cannot reach",
			"compute the value on the host and capture it")
		return s.null()
	}
	p := s.tableAddress(tab)
	if !has[*types.Slice](v.Type()) {
		return p
	}
	n := s.i64(tab.t.(*types.Array).Len())
	return s.address(v.Type(), scalars(s.element(tab.t, p, s.i64(0)), n, n))
}

func (s *builder) tableAddress(tab *table) *ir.Value {
	if l := s.c.layout(tab.t); !l.hasPointers() {
		bytes := make([]byte, l.size)
		for _, x := range tab.constants {
			putConstant(bytes[x.offset:], x.t, x.value)
		}
		return s.data(string(bytes))
	}
	p := s.snapshot(tab.t, value{}).addr
	for _, x := range tab.constants {
		s.store(x.t, s.Offset(p, x.offset), s.constant(x.t, x.value))
	}
	return p
}

// isLibraryPrivate reports whether v is a variable whose address the running program cannot give a kernel.
func (c *Compiler) isLibraryPrivate(v *types.Var) bool {
	pkg := v.Pkg()
	if c.isUnlike(v) {
		return true
	}
	if abi.Mirrors[pkg.Path()+"."+v.Name()] != nil {
		return false
	}
	isLibrary := c.config.Std(pkg) || pkg.Path() == Devlib
	isPrivate := !v.Exported() || slices.Contains(strings.Split(pkg.Path(), "/"), "internal")
	return isLibrary && isPrivate && c.config.Source(pkg) != nil
}

func nameOfVariable(v *types.Var) stdlib.Name {
	return stdlib.Name{Package: v.Pkg().Path(), Member: v.Name()}
}

// table returns nil if v is not one.
func (c *Compiler) table(v *types.Var) *table {
	if v == nil || v.Exported() || !c.isLibraryPrivate(v) {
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
	vars, tab := c.variables(v.Pkg()), &table{t: v.Type()}
	init, changes := vars.inits[v], vars.changes[v]
	if has[*types.Array](tab.t) || has[*types.Struct](tab.t) && types.NewMethodSet(types.NewPointer(tab.t)).Len() == 0 {
		changes &^= addressed // libraries slice their tables, and pass them by address, in order to read them
	}
	if init == nil || changes != 0 {
		return nil
	}
	if lit, ok := init.(*ast.CompositeLit); ok && has[*types.Slice](tab.t) {
		var n int64
		for i := range elements(vars.info, lit, nil) {
			n = max(n, i+1)
		}
		tab.t = types.NewArray(elem(tab.t), n)
	}
	if !c.collect(tab, vars.info, tab.t, init, 0) || c.layout(tab.t).hasPointers() && len(tab.constants) > maxBuiltTable {
		return nil
	}
	slices.SortFunc(tab.constants, func(x, y placedConstant) int { return cmp.Compare(x.offset, y.offset) })
	return tab
}

// elements gives the elements of a composite literal by their index, or that of their field.
func elements(info *types.Info, lit *ast.CompositeLit, fields *types.Struct) map[int64]ast.Expr {
	byIndex := map[int64]ast.Expr{}
	var i int64
	for _, e := range lit.Elts {
		if pair, ok := e.(*ast.KeyValueExpr); ok {
			if fields != nil {
				i = int64(slices.Index(slices.Collect(fields.Fields()), info.Uses[pair.Key.(*ast.Ident)].(*types.Var)))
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

// collect adds e, which lies at offset, to the table, and reports whether it is constant.
func (c *Compiler) collect(tab *table, info *types.Info, t types.Type, e ast.Expr, offset int64) bool {
	if x := info.Types[e].Value; x != nil && is(t, types.IsConstType) {
		tab.constants = append(tab.constants, placedConstant{offset, t, x})
		return true
	}
	lit, ok := ast.Unparen(e).(*ast.CompositeLit)
	if !ok || !isAggregate(t) {
		return false
	}
	fields, _ := t.Underlying().(*types.Struct)
	for i, e := range elements(info, lit, fields) {
		if fields != nil {
			ok = ok && c.collect(tab, info, fields.Field(int(i)).Type(), e, offset+c.layout(t).offsets[i])
		} else {
			ok = ok && c.collect(tab, info, elem(t), e, offset+i*c.layout(elem(t)).size)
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
