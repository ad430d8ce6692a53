package frontend

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// Private memory is slow on a GPU. A local that is only read after its
// declaration needs none: it is a table in the code, or a view of its initialiser.

// minTable is the size of the smallest literal that becomes a table. A smaller one may stay in registers.
const minTable = 17

// maxTableBytes keeps a huge array with a few constants in it from exhausting the build's memory.
const maxTableBytes = 16 << 20

func (s *builder) alloc(alloc *ssa.Alloc) value {
	t := elem(alloc.Type())
	if bytes, stores := s.c.constantLiteral(alloc); bytes != nil {
		for _, store := range stores {
			s.skipped[store] = true
		}
		return scalar(s.data(string(bytes)))
	}
	var p *ir.Value
	if alloc.Heap {
		p = s.variable(s.c.layout(t).size, alloc.Comment)
	} else {
		p = s.temporary(t)
		p.Text = alloc.Comment
	}
	if initialiser(alloc) == nil {
		s.store(t, p, value{})
	}
	return scalar(p)
}

// initialiser is the first use of a new variable, if that stores all of it.
func initialiser(alloc *ssa.Alloc) *ssa.Store {
	if isReadAfterRecovery(alloc) {
		return nil // a panic may come first
	}
	var space [8]*ssa.Value
	started := false
	for _, instr := range alloc.Block().Instrs {
		if _, debug := instr.(*ssa.DebugRef); debug || !started {
			started = started || instr == alloc
			continue
		}
		if slices.ContainsFunc(instr.Operands(space[:0]), func(operand *ssa.Value) bool { return *operand == alloc }) {
			if store, ok := instr.(*ssa.Store); ok && store.Val != alloc {
				return store
			}
			break
		}
	}
	return nil
}

// accesses lists the instructions that read or write through p, which is an
// address or a slice. ok is false if p goes anywhere else.
func accesses(p ssa.Value) (list []ssa.Instruction, ok bool) {
	for _, user := range users(p) {
		switch user := user.(type) {
		case *ssa.FieldAddr, *ssa.IndexAddr, *ssa.Slice:
			more, ok := accesses(user.(ssa.Value))
			if !ok {
				return nil, false
			}
			list = append(list, more...)
			continue
		case *ssa.UnOp:
		case *ssa.Store:
			if user.Val == p {
				return nil, false
			}
		case *ssa.Call:
			if !slices.Contains([]string{"len", "cap", "copy", "clear"}, builtinName(user)) {
				return nil, false
			}
		default:
			return nil, false
		}
		list = append(list, user)
	}
	return list, true
}

// writesTo reports whether one of a variable's [accesses] writes it.
func writesTo(variable ssa.Value, access ssa.Instruction) bool {
	switch access := access.(type) {
	case *ssa.Store:
		return true
	case *ssa.Call:
		name := builtinName(access)
		return (name == "copy" || name == "clear") && baseOf(access.Call.Args[0]) == variable
	}
	return false
}

// elidedCopy is the variable that store initialises, if that is an aggregate and is
// only read from then on. Its reads follow.
func elidedCopy(store *ssa.Store) (*ssa.Alloc, []ssa.Instruction) {
	alloc, ok := store.Addr.(*ssa.Alloc)
	if !ok || !isAggregate(store.Val.Type()) || initialiser(alloc) != store {
		return nil, nil
	}
	reads, ok := accesses(alloc)
	reads = slices.DeleteFunc(reads, func(access ssa.Instruction) bool { return access == store })
	if !ok || slices.ContainsFunc(reads, func(access ssa.Instruction) bool { return writesTo(alloc, access) }) {
		return nil, nil
	}
	return alloc, reads
}

// constantLiteral gives the bytes of a variable that is filled with constants and
// then only read, and the stores that fill it.
func (c *Compiler) constantLiteral(alloc *ssa.Alloc) (bytes []byte, stores []ssa.Instruction) {
	l := c.layout(elem(alloc.Type()))
	suitsTable := (l.large || len(l.scalars) >= minTable) && l.size <= maxTableBytes && !l.hasPointers()
	if !suitsTable || isReadAfterRecovery(alloc) {
		return nil, nil
	}
	all, ok := accesses(alloc)
	writes := map[ssa.Instruction]bool{}
	for _, access := range all {
		writes[access] = writesTo(alloc, access)
		if writes[access] && access.Block() != alloc.Block() {
			return nil, nil
		}
	}
	read := false
	for _, instr := range alloc.Block().Instrs {
		write, accessed := writes[instr]
		if !write {
			read = read || accessed
			continue
		}
		store, _ := instr.(*ssa.Store)
		if !ok || read || store == nil {
			return nil, nil
		}
		x, _ := store.Val.(*ssa.Const)
		offset, known := c.offsetIn(alloc, store.Addr)
		if x == nil || !known {
			return nil, nil
		}
		if bytes == nil {
			bytes = make([]byte, l.size)
		}
		clear(bytes[offset:][:c.layout(x.Type()).size])
		if x.Value != nil {
			putConstant(bytes[offset:], x.Type(), x.Value)
		}
		stores = append(stores, store)
	}
	return bytes, stores
}

// offsetIn is the distance of p from the start of a variable, if that is constant.
func (c *Compiler) offsetIn(variable *ssa.Alloc, p ssa.Value) (offset int64, known bool) {
	switch p := p.(type) {
	case *ssa.FieldAddr:
		offset, known = c.offsetIn(variable, p.X)
		return offset + c.layout(elem(p.X.Type())).offsets[p.Field], known
	case *ssa.IndexAddr:
		i, ok := p.Index.(*ssa.Const)
		if !ok || !has[*types.Pointer](p.X.Type()) || i.Uint64() >= uint64(arrayAt(p.X).Len()) {
			return 0, false
		}
		offset, known = c.offsetIn(variable, p.X)
		return offset + i.Int64()*c.layout(elem(p.Type())).size, known
	}
	return 0, p == variable
}

// areDisjoint reports whether two slices or addresses are sure to have no memory in common.
func areDisjoint(x, y ssa.Value) bool {
	x, y = baseOf(x), baseOf(y)
	doesNotEscape := func(root, other ssa.Value) bool {
		if _, ok := root.(*ssa.Alloc); !ok {
			return false
		}
		_, ok := accesses(root)
		_, older := other.(*ssa.Parameter)
		return ok || older
	}
	return x != y && (!mayAlias(x, y) || doesNotEscape(x, y) || doesNotEscape(y, x))
}
