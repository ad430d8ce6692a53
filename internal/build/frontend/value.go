package frontend

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// value is a Go value. One with no field set is the zero value of its type.
type value struct {
	parts []*ir.Value // its scalars
	addr  *ir.Value   // memory that holds it for as long as it is used
	tuple []value
	text  *text // a string that has not been made, or the text of an error
}

func scalar(v *ir.Value) value         { return value{parts: list(v)} }
func scalars(parts ...*ir.Value) value { return value{parts: parts} }

func (x value) isOnlyText() bool { return x.text != nil && x.parts == nil }
func (x value) isZero() bool     { return x.parts == nil && x.addr == nil && x.text == nil }

// received is the value that [builder.pass] passed.
func received(l *layout, words []*ir.Value) value {
	if l.large {
		return value{addr: words[0]}
	}
	return value{parts: words}
}

// pass lists the arguments that carry x to a callee.
func (s *builder) pass(t types.Type, x value) []*ir.Value {
	if s.c.layout(t).large {
		return list(s.address(t, x))
	}
	return s.flatten(t, x)
}

// list takes apart the value of a call with these results.
func (x value) list(results *types.Tuple) []value {
	switch {
	case results.Len() == 1:
		return []value{x}
	case x.tuple == nil:
		return make([]value, results.Len())
	}
	return x.tuple
}

func (s *builder) value(v ssa.Value) value {
	switch v := v.(type) {
	case *ssa.Const:
		return s.constant(v.Type(), v.Value)
	case *ssa.Global:
		return scalar(s.global(v))
	case *ssa.Function:
		return scalar(s.makeClosure(v, nil))
	}
	return s.values[v]
}

func (s *builder) parts(v ssa.Value) []*ir.Value { return s.flatten(v.Type(), s.value(v)) }
func (s *builder) scalar(v ssa.Value) *ir.Value  { return s.parts(v)[0] }

// flatten lists the scalars of a value that is not large.
func (s *builder) flatten(t types.Type, x value) []*ir.Value {
	switch {
	case x.parts != nil:
		return x.parts
	case x.addr != nil:
		return s.load(t, x.addr)
	case x.text != nil:
		return s.renderAs(t, x.text.pieces)
	}
	return mapped(s.c.layout(t).scalars, func(t ir.Type) *ir.Value { return s.Const(t, 0) })
}

// address is memory that holds x, and must not be written.
func (s *builder) address(t types.Type, x value) *ir.Value {
	if x.addr == nil {
		x = s.snapshot(t, x)
	}
	return x.addr
}

// snapshot copies x to memory of its own.
func (s *builder) snapshot(t types.Type, x value) value {
	p := s.temporary(t)
	s.store(t, p, x)
	return value{addr: p}
}

// define gives v its value.
func (s *builder) define(v ssa.Value, x value) {
	switch t := v.Type(); {
	case is(t, types.IsFloat|types.IsComplex) && converted(v):
		x = value{parts: mapped(s.flatten(t, x), func(part *ir.Value) *ir.Value { return s.op(ir.OpRounded, part) })}
	case x.addr == nil && indexedByVariable(v):
		x.addr = s.address(t, x) // once, and not in the loop that indexes it
	}
	s.values[v] = x
}

// converted reports whether the source converts v to a type that has the same
// form, which forbids fusing. go/ssa then gives the conversion the value of its operand.
func converted(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.Convert:
		if !is(v.X.Type(), types.IsFloat|types.IsComplex) || basicOf(v.X.Type()).cell != basicOf(v.Type()).cell {
			return false // it is no product
		}
	}
	for _, instr := range *v.Referrers() {
		if ref, ok := instr.(*ssa.DebugRef); ok {
			if call, ok := ref.Expr.(*ast.CallExpr); ok {
				if _, isCall := v.(*ssa.Call); !isCall || v.Pos() != call.Lparen {
					return true
				}
			}
		}
	}
	return false
}

// indexedByVariable reports whether an array in v has an index that is not constant.
func indexedByVariable(v ssa.Value) bool {
	if !isAggregate(v.Type()) {
		return false
	}
	for _, user := range users(v) {
		switch user := user.(type) {
		case *ssa.Index:
			if _, constant := user.Index.(*ssa.Const); !constant || indexedByVariable(user) {
				return true
			}
		case *ssa.Field:
			if indexedByVariable(user) {
				return true
			}
		case *ssa.Store:
			if _, reads := elidedCopy(user); slices.ContainsFunc(reads, readsByVariable) {
				return true
			}
		}
	}
	return false
}

func readsByVariable(read ssa.Instruction) bool {
	load, ok := read.(*ssa.UnOp)
	if !ok {
		return false
	}
	for p := load.X; ; {
		switch step := p.(type) {
		case *ssa.FieldAddr:
			p = step.X
		case *ssa.IndexAddr:
			if _, constant := step.Index.(*ssa.Const); !constant {
				return true
			}
			p = step.X
		default:
			return indexedByVariable(load)
		}
	}
}

func (s *builder) constant(t types.Type, x constant.Value) value {
	switch {
	case x == nil:
		return value{}
	case is(t, types.IsString):
		return s.stringOf(constant.StringVal(x))
	}
	cell := basicOf(t).cell
	if cell == ir.CellPtr && constant.Sign(x) != 0 { // a number that was made an unsafe.Pointer
		return s.refuse(noUnsafe)
	}
	return value{parts: mapped(constantBits(t, x), func(bits int64) *ir.Value { return s.Const(cell.Type(), bits) })}
}

func (s *builder) stringOf(text string) value {
	if text == "" {
		return scalars(s.null(), s.i64(0))
	}
	return scalars(s.data(text), s.i64(int64(len(text))))
}

func (s *builder) data(bytes string) *ir.Value {
	v := s.Op(ir.OpData)
	v.Text = bytes
	return v
}
