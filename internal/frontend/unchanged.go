package frontend

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// definition is an instruction with a result.
type definition interface {
	ssa.Value
	ssa.Instruction
}

// unchanged reports whether nothing can write the memory of type t at p between
// the instruction that reads it and any use of its result. Then no copy is needed.
func (s *builder) unchanged(read definition, p ssa.Value, t types.Type) bool {
	origin := rootOf(p)
	if s.neverWritten(origin) {
		return true
	}
	cells := s.c.layout(t).cells
	clobbers := func(instr ssa.Instruction) bool {
		switch instr := instr.(type) {
		case *ssa.Store:
			return s.c.layout(instr.Val.Type()).cells&cells != 0 && mayAlias(rootOf(instr.Addr), origin)
		case *ssa.Call:
			return !isPrivate(origin) && s.c.writes(&instr.Call)
		case *ssa.RunDefers:
			return !isPrivate(origin)
		}
		return false
	}
	// The read dominates its uses, so every path back from one ends there.
	seen := map[*ssa.BasicBlock]bool{}
	var clean func(b *ssa.BasicBlock, end int) bool
	clean = func(b *ssa.BasicBlock, end int) bool {
		for _, instr := range slices.Backward(b.Instrs[:end]) {
			if instr == read {
				return true
			} else if clobbers(instr) {
				return false
			}
		}
		for _, pred := range b.Preds {
			if !seen[pred] {
				seen[pred] = true
				if !clean(pred, len(pred.Instrs)) {
					return false
				}
			}
		}
		return true
	}
	var usesClean func(uses []ssa.Instruction) bool
	usesClean = func(uses []ssa.Instruction) bool {
		for _, user := range uses {
			end := slices.Index(user.Block().Instrs, user)
			switch user := user.(type) {
			case *ssa.Phi, *ssa.Defer:
				return false
			case *ssa.Call:
				end++
			case *ssa.Range:
				if !usesClean(users(user)) {
					return false
				}
			case *ssa.Store:
				if _, reads := viewer(user); !usesClean(reads) {
					return false
				}
			case *ssa.Field, *ssa.Index, *ssa.ChangeType, *ssa.UnOp:
				if part := user.(ssa.Value); isAggregate(part.Type()) && !usesClean(users(part)) {
					return false
				}
			}
			if !clean(user.Block(), end) {
				return false
			}
		}
		return true
	}
	return usesClean(users(read))
}

// rootOf is the pointer or slice that an address is derived from.
func rootOf(p ssa.Value) ssa.Value {
	switch p := p.(type) {
	case *ssa.FieldAddr:
		return rootOf(p.X)
	case *ssa.IndexAddr:
		return rootOf(p.X)
	case *ssa.Slice:
		return rootOf(p.X)
	}
	return p
}

// isPrivate reports whether root is a variable whose address is never taken.
func isPrivate(root ssa.Value) bool {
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
	return a == b || !isPrivate(a) && !isPrivate(b) && !(isVariable(a) && isVariable(b))
}

// neverWritten reports whether root is a captured or package variable that keeps its first value.
func (s *builder) neverWritten(root ssa.Value) bool {
	switch root := root.(type) {
	case *ssa.Global:
		v, ok := root.Object().(*types.Var)
		return ok && (s.c.table(v) != nil || !v.Exported() && s.c.config.Source(v.Pkg()) != nil && s.c.variables(v.Pkg()).changes[v] == 0)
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

// writes reports whether a call may write memory that its caller can see, or
// wait for another item that does.
func (c *Compiler) writes(call *ssa.CallCommon) bool {
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		return builtin.Name() == "copy" || builtin.Name() == "clear"
	}
	fn := call.StaticCallee()
	if fn == nil {
		return true
	}
	if pkg := packageOf(fn); pkg != nil && purePackages[pkg.Path()] || replaced[qualifiedName(fn)] != "" && pkg.Path() != "errors" {
		return false
	}
	if writes, known := c.writers[fn]; known {
		return writes
	}
	c.writers[fn] = true
	if !c.ordinary(fn) || !c.hasBody(fn) {
		return true
	}
	for instr := range instructions(fn) {
		switch instr := instr.(type) {
		case *ssa.Store:
			if _, local := rootOf(instr.Addr).(*ssa.Alloc); !local {
				return true
			}
		case ssa.CallInstruction:
			if c.writes(instr.Common()) {
				return true
			}
		}
	}
	c.writers[fn] = false
	return false
}

var purePackages = map[string]bool{"math": true, "math/bits": true, "math/cmplx": true, modulePath + "/math32": true}
