package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// promote turns each variable whose address goes nowhere, and is used only at
// constant offsets, into SSA values, as LLVM's SROA does. It reports whether there was one.
//
//	p = alloca; store p x; y = load p    =>    y = x
func promote(f *ir.Func) bool {
	variables := findVariables(f)
	type slot struct {
		alloca *ir.Value
		offset int64
	}
	var ssa edit.SSA
	slots := map[slot]*edit.Variable{}
	for alloca, use := range variables {
		if use.escapes || use.indexed || !use.cellsAgree() {
			delete(variables, alloca)
			continue
		}
		for _, cell := range use.cells {
			slots[slot{alloca, cell.offset}] = ssa.Variable(cell.cell.Type())
		}
	}
	if len(variables) == 0 {
		return false
	}
	type pendingLoad struct {
		load *ir.Value
		from *edit.Variable
	}
	var pending []pendingLoad
	edit.Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if use := variables[v]; use != nil {
			for _, cell := range use.cells {
				slots[slot{v, cell.offset}].End[b.Block] = b.Const(cell.cell.Type(), 0)
			}
		}
		if !isPlainAccess(v) {
			return nil
		}
		base, offset := analysis.ConstantAddress(v.Args[0])
		x := slots[slot{base, offset}]
		switch {
		case x == nil:
			return nil
		case v.Op == ir.OpStore:
			x.End[b.Block] = asStored(b, v.Access.Cell, v.Args[1])
			return v.Args[1]
		case x.End[b.Block] != nil:
			return x.End[b.Block]
		}
		pending = append(pending, pendingLoad{v, x})
		return nil
	})
	for _, p := range pending {
		p.load.ReplaceWith(p.from.AtStart(p.load.Block))
	}
	ssa.Finish(f)
	return true
}

// asStored is what a load of the cell gives after a store of x.
func asStored(b *ir.Builder, cell ir.Cell, x *ir.Value) *ir.Value {
	switch cell {
	case ir.CellS8:
		return b.Op(ir.OpSExt8, x)
	case ir.CellS16:
		return b.Op(ir.OpSExt16, x)
	case ir.CellU8, ir.CellU16:
		return b.Op(ir.OpAnd, x, b.Const(ir.I32, cell.Extend(-1)))
	}
	return x
}

// variableUse sums up the uses of an alloca.
type variableUse struct {
	escapes  bool // its address is used other than by a load or a store
	indexed  bool // at an offset that is not constant
	hasFuncs bool
	cells    []cellAt // at the offsets that are constant
}

type cellAt struct {
	offset int64
	cell   ir.Cell
}

// cellsAgree sorts the cells, and reports whether none overlaps a different one.
func (u *variableUse) cellsAgree() bool {
	slices.SortFunc(u.cells, func(a, b cellAt) int { return int(a.offset - b.offset) })
	u.cells = slices.Compact(u.cells)
	for i := 1; i < len(u.cells); i++ {
		if before := u.cells[i-1]; before.offset+before.cell.Size() > u.cells[i].offset {
			return false
		}
	}
	return true
}

func findVariables(f *ir.Func) map[*ir.Value]*variableUse {
	variables := map[*ir.Value]*variableUse{}
	for v := range f.Values {
		if v.Op == ir.OpAlloca {
			variables[v] = &variableUse{}
		}
	}
	if len(variables) == 0 {
		return nil
	}
	escape := func(args []*ir.Value) {
		for _, arg := range args {
			if base := analysis.Base(arg); base.Op == ir.OpAlloca {
				variables[base].escapes = true
			}
		}
	}
	for _, b := range f.Blocks {
		escape(b.Args)
		for _, v := range b.Values {
			switch v.Op {
			case ir.OpOffset, ir.OpIndex:
			case ir.OpLoad, ir.OpStore:
				escape(v.Args[1:])
				if use := variables[analysis.Base(v.Args[0])]; use != nil {
					if base, offset := analysis.ConstantAddress(v.Args[0]); base.Op == ir.OpAlloca {
						use.cells = append(use.cells, cellAt{offset, v.Access.Cell})
					} else {
						use.indexed = true
					}
					use.hasFuncs = use.hasFuncs || v.Access.Role == ir.RoleFunc || v.Access.Role == ir.RoleBoxed
				}
			default:
				escape(v.Args)
			}
		}
	}
	return variables
}

// forwardClosures answers loads from the closures that a kernel makes. They
// never change once made, so it does not matter where their addresses go.
func forwardClosures(f *ir.Func) (changed bool) {
	type field struct {
		closure *ir.Value
		offset  int64
	}
	stores := map[field][]*ir.Value{}
	var flow *ir.Flow
	for v := range f.Values {
		if !isPlainAccess(v) {
			continue
		}
		base, offset := analysis.ConstantAddress(v.Args[0].Resolved())
		if base.Op != ir.OpAlloca {
			continue
		} else if v.Op == ir.OpStore {
			stores[field{base, offset}] = append(stores[field{base, offset}], v)
			continue
		}
		code, only := stores[field{base, ir.ClosureCode}], stores[field{base, offset}]
		isClosure := len(code) == 1 && code[0].Access.Role == ir.RoleCode
		if !isClosure || len(only) != 1 || only[0].Access.Cell != v.Access.Cell {
			continue
		}
		if flow == nil {
			flow = f.Flow()
		}
		if flow.Dominates(only[0].Block, v.Block) {
			v.ReplaceWith(only[0].Args[1])
			changed = true
		}
	}
	f.Sweep()
	return changed
}
