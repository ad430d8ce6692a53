package frontend

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/build/frontend/stdlib"
)

// definition is an instruction with a result.
type definition interface {
	ssa.Value
	ssa.Instruction
}

// isUnclobbered reports whether nothing can write the memory of type t at p between
// the instruction that reads it and any use of its result. Then no copy is needed.
func (s *builder) isUnclobbered(read definition, p ssa.Value, t types.Type) bool {
	origin := baseOf(p)
	if s.neverWritten(origin) {
		return true
	}
	var uses []ssa.Instruction
	var known bool
	if is(read.Type(), types.IsString) {
		uses, known = s.usesOfString(read)
	} else {
		uses, known = usesOfAggregate(users(read))
	}
	cells := s.c.layout(t).cells
	clobbers := func(instr ssa.Instruction) bool {
		switch instr := instr.(type) {
		case *ssa.Store:
			written := cmp.Or(s.c.punned(instr.Addr), instr.Val.Type())
			_, isCast := baseOf(instr.Addr).(*ssa.Convert)
			_, readsCast := origin.(*ssa.Convert)
			return (isCast || readsCast || s.c.layout(written).cells&cells != 0) && mayAlias(baseOf(instr.Addr), origin)
		case *ssa.Call:
			return !isUnaliased(origin) && s.c.mayWrite(&instr.Call)
		case *ssa.RunDefers:
			return !isUnaliased(origin)
		}
		return false
	}
	return known && !s.order.happensBetween(read, uses, clobbers)
}

// happensBetween reports whether an instruction that matches can run after first,
// and before or in one of uses. first dominates them, so every path back from one ends there.
func (o *order) happensBetween(first ssa.Instruction, uses []ssa.Instruction, matches func(ssa.Instruction) bool) bool {
	seen := map[*ssa.BasicBlock]bool{}
	var before func(b *ssa.BasicBlock, end int) bool
	before = func(b *ssa.BasicBlock, end int) bool {
		for _, instr := range slices.Backward(o.blocks[b.Index][:end]) {
			if instr == first || matches(instr) {
				return instr != first
			}
		}
		return slices.ContainsFunc(b.Preds, func(pred *ssa.BasicBlock) bool {
			visited := seen[pred]
			seen[pred] = true
			return !visited && before(pred, len(o.blocks[pred.Index]))
		})
	}
	return slices.ContainsFunc(uses, func(use ssa.Instruction) bool {
		_, isCall := use.(*ssa.Call)
		return isCall && matches(use) || before(o.find(use))
	})
}

// usesOfAggregate adds to the direct uses of a struct or an array those of its parts that stay in its memory.
func usesOfAggregate(direct []ssa.Instruction) (uses []ssa.Instruction, known bool) {
	uses = direct
	for i := 0; i < len(uses); i++ {
		switch use := uses[i].(type) {
		case *ssa.Phi, *ssa.Defer:
			return nil, false
		case *ssa.MakeInterface: // assertions, comparisons and messages look past it, at any later time
			return nil, false
		case *ssa.Store:
			_, reads := elidedCopy(use)
			uses = append(uses, reads...)
		case *ssa.Field, *ssa.Index, *ssa.ChangeType, *ssa.UnOp:
			if part := use.(ssa.Value); isAggregate(part.Type()) {
				uses = append(uses, users(part)...)
			}
		}
	}
	return uses, true
}

// usesOfString lists the uses of a string, and of all that may point into it.
func (s *builder) usesOfString(v ssa.Value) (uses []ssa.Instruction, known bool) {
	follow := func(v ssa.Value) {
		for _, user := range users(v) {
			if !slices.Contains(uses, user) {
				uses = append(uses, user)
			}
		}
	}
	follow(v)
	for i := 0; i < len(uses); i++ {
		switch use := uses[i].(type) {
		case *ssa.Phi, *ssa.Defer, *ssa.Return, *ssa.MakeClosure, *ssa.MapUpdate, *ssa.Panic:
			if _, panics := use.(*ssa.Panic); !panics || s.isRecovering() {
				return nil, false
			}
		case *ssa.Store:
			array, ok := baseOf(use.Addr).(*ssa.Alloc)
			if !ok || !isVarargs(array) {
				return nil, false
			}
			follow(array)
		case *ssa.Range:
			follow(use)
		case ssa.Value:
			if s.c.holdsPointers(use.Type()) && !isParse(use) {
				follow(use)
			}
		}
	}
	return uses, true
}

// isParse recognises the calls that keep their argument only for the text of an error.
func isParse(v ssa.Value) bool {
	call, ok := v.(*ssa.Call)
	return ok && call.Call.StaticCallee() != nil && stdlib.EffectOf(nameOf(call.Call.StaticCallee())) == stdlib.Parses
}

func (c *Compiler) holdsPointers(t types.Type) bool {
	if tuple, ok := t.(*types.Tuple); ok {
		return slices.ContainsFunc(typesOf(tuple), c.holdsPointers)
	}
	return t != types.Typ[types.Invalid] && c.layout(t).hasPointers() // go/ssa gives an unused rune no type
}

// baseOf is the pointer or slice that an address is derived from.
func baseOf(p ssa.Value) ssa.Value {
	switch p := p.(type) {
	case *ssa.FieldAddr:
		return baseOf(p.X)
	case *ssa.IndexAddr:
		return baseOf(p.X)
	case *ssa.Slice:
		return baseOf(p.X)
	}
	return p
}

// isUnaliased reports whether root is a variable whose address is never taken.
func isUnaliased(root ssa.Value) bool {
	alloc, ok := root.(*ssa.Alloc)
	return ok && !alloc.Heap
}

func mayAlias(a, b ssa.Value) bool {
	isVariable := func(root ssa.Value) bool {
		switch root.(type) {
		case *ssa.Alloc, *ssa.Global:
			return true
		}
		return false
	}
	return a == b || !isUnaliased(a) && !isUnaliased(b) && !(isVariable(a) && isVariable(b))
}

// neverWritten reports whether root is a captured or package variable that keeps its first value.
func (s *builder) neverWritten(root ssa.Value) bool {
	switch root := root.(type) {
	case *ssa.Global:
		v, ok := root.Object().(*types.Var)
		if !ok || v.Exported() || s.c.config.Source(v.Pkg()) == nil {
			return false
		}
		return s.c.table(v) != nil || s.c.variables(v.Pkg()).changes[v] == 0
	case *ssa.FreeVar:
		if lit, ok := s.fn.Syntax().(*ast.FuncLit); ok {
			pkg := packageOf(s.fn)
			return slices.ContainsFunc(s.c.Captures(pkg, lit), func(c Capture) bool {
				return c.Var.Pos() == root.Pos() && s.c.variables(pkg).fixedAt(c.Var, lit.Pos())
			})
		}
	}
	return false
}
