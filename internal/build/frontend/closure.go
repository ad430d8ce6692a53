package frontend

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/build/ssawalk"
	"github.com/sickle/sickle/internal/ir"
)

// slot is where a closure keeps one of its function's free variables.
type slot struct {
	offset int64
	t      types.Type
	copied bool // the free variable is an address, and the slot has what it points to
}

// slots lays out fn's closure, by the number of each free variable.
func (c *Compiler) slots(fn *ssa.Function) (slots []slot, size int64) {
	slots, size = make([]slot, len(fn.FreeVars)), ir.ClosureCaptures
	place := func(t types.Type, copied bool) slot {
		offset := size
		size += align8(c.layout(t).size)
		return slot{offset, t, copied}
	}
	lit, ok := fn.Syntax().(*ast.FuncLit)
	if !ok { // a method value, or the body of a range loop
		for i, v := range fn.FreeVars {
			slots[i] = place(v.Type(), false)
		}
		return slots, size
	}
	for _, capture := range c.Captures(packageOf(fn), lit) {
		i := slices.IndexFunc(fn.FreeVars, func(v *ssa.FreeVar) bool { return v.Pos() == capture.Var.Pos() })
		if capture.ByValue {
			slots[i] = place(elem(fn.FreeVars[i].Type()), true)
		} else {
			slots[i] = place(fn.FreeVars[i].Type(), false)
		}
	}
	return slots, size
}

func (s *builder) readCaptures() {
	slots, _ := s.c.slots(s.fn)
	for i, slot := range slots {
		p := s.Offset(s.closure, slot.offset)
		if v := s.fn.FreeVars[i]; slot.copied {
			s.values[v] = scalar(p)
		} else {
			s.values[v] = s.loaded(slot.t, p)
		}
	}
}

// makeClosure makes a func value of fn. made is nil if it captures nothing.
func (s *builder) makeClosure(fn *ssa.Function, made *ssa.MakeClosure) (p *ir.Value) {
	callee := s.c.static(fn)
	pos := s.pos
	if fn.Parent() != nil {
		pos = fn.Pos()
	}
	s.out.calls = append(s.out.calls, edge{pos, callee, s.Block})
	setCode := func() { s.Memory(ir.OpStore, codeWord, s.Offset(p, ir.ClosureCode), s.i64(int64(callee.ID))) }
	if made == nil {
		s.inEntry(func() {
			p = s.alloca(ir.ClosureCaptures, "closure")
			setCode()
		})
		return p
	}
	s.at(pos)
	slots, size := s.c.slots(fn)
	p = s.variable(size, "closure")
	setCode()
	for i, slot := range slots {
		x := s.value(made.Bindings[i])
		if slot.copied {
			x = value{addr: s.scalar(made.Bindings[i])}
		}
		s.store(slot.t, s.Offset(p, slot.offset), x)
	}
	return p
}

// isLoopBody reports whether fn is the body of a range over a function.
func isLoopBody(fn *ssa.Function) bool {
	_, ok := fn.Syntax().(*ast.RangeStmt)
	return ok
}

// isOwnClosure reports whether the func value v must be the closure of the literal that loads it.
// That is how a literal calls itself.
func isOwnClosure(v ssa.Value) bool {
	load, ok := v.(*ssa.UnOp)
	if !ok || load.Op != token.MUL {
		return false
	}
	_, isCaptured := load.X.(*ssa.FreeVar)
	return isCaptured && soleFunction(load.X) == load.Parent()
}

// soleFunction is the code of the func in a variable that is assigned just once, where it is declared. It may be nil.
func soleFunction(address ssa.Value) (fn *ssa.Function) {
	variable, ok := declaration(address).(*ssa.Alloc)
	stores := 0
	var only func(p ssa.Value) bool
	only = func(p ssa.Value) bool {
		return every(users(p), func(user ssa.Instruction) bool {
			switch user := user.(type) {
			case *ssa.UnOp:
				return true
			case *ssa.Store:
				fn, stores = (&ssa.CallCommon{Value: user.Val}).StaticCallee(), stores+1
				return user.Block() == variable.Block()
			case *ssa.MakeClosure:
				return only(user.Fn.(*ssa.Function).FreeVars[slices.Index(user.Bindings, p)])
			}
			return false
		})
	}
	if !ok || !only(variable) || stores != 1 {
		return nil
	}
	return fn
}

// declaration follows a free variable out to the function that declares it.
func declaration(v ssa.Value) ssa.Value {
	free, ok := v.(*ssa.FreeVar)
	if !ok || free.Parent().Parent() == nil {
		return v
	}
	fn := free.Parent()
	for instr := range ssawalk.Instructions(fn.Parent()) {
		if made, ok := instr.(*ssa.MakeClosure); ok && made.Fn == fn {
			return declaration(made.Bindings[slices.Index(fn.FreeVars, free)])
		}
	}
	return v
}

// Captured is a variable in a closure.
type Captured struct {
	Name      string
	Offset    int64
	ByAddress bool
	Func      *ssa.Function // the code of its value, if that is a func and is known
}

// DescribeClosure lists the captures of fn's closure.
func (c *Compiler) DescribeClosure(fn *ssa.Function) (captures []Captured) {
	slots, _ := c.slots(fn)
	for i, slot := range slots {
		v := fn.FreeVars[i]
		captures = append(captures, Captured{v.Name(), slot.offset, !slot.copied && fn.Parent() != nil, soleFunction(v)})
	}
	return captures
}
