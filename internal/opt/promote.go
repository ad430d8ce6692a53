package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// Promote turns each variable whose address goes nowhere, and is used only at
// constant offsets, into SSA values. It reports whether there was one.
func Promote(f *ir.Func) bool {
	variables := findVariables(f)
	type slot struct {
		alloca *ir.Value
		offset int64
	}
	var phis []*ir.Value
	slots := map[slot]*variable{}
	for alloca, use := range variables {
		if use.escapes || use.indexed || !use.cellsAgree() {
			delete(variables, alloca)
			continue
		}
		for _, cell := range use.cells {
			slots[slot{alloca, cell.offset}] = newVariable(cell.cell.Type(), &phis)
		}
	}
	if len(variables) == 0 {
		return false
	}
	type pendingLoad struct {
		load *ir.Value
		from *variable
	}
	var pending []pendingLoad
	Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if use := variables[v]; use != nil {
			for _, cell := range use.cells {
				slots[slot{v, cell.offset}].end[b.Block] = b.Const(cell.cell.Type(), 0)
			}
		}
		if v.Op != ir.OpLoad && v.Op != ir.OpStore {
			return nil
		}
		base, offset := constantAddress(v.Args[0])
		x := slots[slot{base, offset}]
		switch {
		case x == nil:
			return nil
		case v.Op == ir.OpStore:
			x.end[b.Block] = asStored(b, v.Access.Cell, v.Args[1])
			return v.Args[1]
		case x.end[b.Block] != nil:
			return x.end[b.Block]
		}
		pending = append(pending, pendingLoad{v, x})
		return nil
	})
	for _, p := range pending {
		p.load.ReplaceWith(p.from.atStart(p.load.Block))
	}
	placePhis(phis)
	f.Sweep()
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
	cells    []cellAt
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

// baseOf strips the fields and indexes from an address.
func baseOf(p *ir.Value) *ir.Value {
	for p.Op == ir.OpOffset || p.Op == ir.OpIndex {
		p = p.Args[0]
	}
	return p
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
			if base := baseOf(arg); base.Op == ir.OpAlloca {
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
				if use := variables[baseOf(v.Args[0])]; use != nil {
					base, offset := constantAddress(v.Args[0])
					use.indexed = use.indexed || base.Op != ir.OpAlloca
					use.cells = append(use.cells, cellAt{offset, v.Access.Cell})
					use.hasFuncs = use.hasFuncs || v.Access.Role == ir.RoleFunc || v.Access.Role == ir.RoleBoxed
				}
			default:
				escape(v.Args)
			}
		}
	}
	return variables
}

// Limits on the arrays that are indexed by selects. Calls through a table of
// funcs or interfaces gain more, so those may be longer.
const (
	maxSelectedElements = 8
	maxSelectedBytes    = 128
	maxTableElements    = 64
)

// SelectElements rewrites each access to a small array with a variable index
// as a choice among its elements, so that [Promote] can put it in registers.
func SelectElements(f *ir.Func, onlyFuncs bool) (changed bool) {
	variables := findVariables(f)
	indexOf := func(v *ir.Value) (alloca, index *ir.Value, offset, first, count int64) {
		if v.Op != ir.OpLoad && v.Op != ir.OpStore || variables[baseOf(v.Args[0])] == nil {
			return nil, nil, 0, 0, 0
		}
		index, offset = constantAddress(v.Args[0])
		if alloca = baseOf(index); index == alloca {
			return nil, nil, 0, 0, 0
		}
		base, start := constantAddress(index.Args[0])
		if bytes := max(index.Size, index.Args[0].Size); base == alloca && index.Imm > 0 {
			// Folding may have moved part of the index into the offset, as in a[i+1].
			within := (offset%index.Imm + index.Imm) % index.Imm
			first = (within - offset) / index.Imm
			count = (min(bytes, alloca.Size-start) - within - v.Access.Cell.Size() + index.Imm) / index.Imm
		}
		return alloca, index, start + offset, first, count
	}
	for v := range f.Values {
		if alloca, _, _, _, count := indexOf(v); alloca != nil {
			use := variables[alloca]
			small := !onlyFuncs && count <= maxSelectedElements && alloca.Size <= maxSelectedBytes
			use.escapes = use.escapes || count <= 0 || !small && !(use.hasFuncs && count <= maxTableElements)
		}
	}
	Rebuild(f, func(b *ir.Builder, v *ir.Value) (result *ir.Value) {
		alloca, index, offset, first, count := indexOf(v)
		if alloca == nil || variables[alloca].escapes {
			return nil
		}
		changed = true
		access := func(op ir.Op, args ...*ir.Value) *ir.Value {
			w := b.Memory(op, v.Access, args...)
			w.Size = v.Size
			return w
		}
		for k := first; k < first+count; k++ {
			i, address := index.Args[1], b.Offset(alloca, offset+k*index.Imm)
			chosen, old := b.Op(ir.OpEq, i, b.Const(i.Type, k)), access(ir.OpLoad, address)
			switch {
			case v.Op == ir.OpStore:
				result = access(ir.OpStore, address, b.Op(ir.OpSelect, chosen, v.Args[1], old))
			case k == first:
				result = old
			default:
				result = b.Op(ir.OpSelect, chosen, old, result)
			}
		}
		return result
	})
	return changed
}

// ForwardClosures answers loads from the closures that a kernel makes. They
// never change once made, so it does not matter where their addresses go.
func ForwardClosures(f *ir.Func) (changed bool) {
	type field struct {
		closure *ir.Value
		offset  int64
	}
	stores := map[field][]*ir.Value{}
	var flow *ir.Flow
	for v := range f.Values {
		if v.Op != ir.OpLoad && v.Op != ir.OpStore {
			continue
		}
		base, offset := constantAddress(v.Args[0].Resolved())
		if base.Op != ir.OpAlloca {
			continue
		} else if v.Op == ir.OpStore {
			stores[field{base, offset}] = append(stores[field{base, offset}], v)
			continue
		}
		code, only := stores[field{base, ir.ClosureCode}], stores[field{base, offset}]
		if len(code) != 1 || code[0].Access.Role != ir.RoleCode || len(only) != 1 || only[0].Access.Cell != v.Access.Cell {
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
