package opt

import (
	"cmp"
	"maps"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// Limits on the arrays that are indexed by selects. Calls through a table of
// funcs or interfaces gain more, so those may be longer.
const (
	maxSelectedElements = 8
	maxSelectedBytes    = 128
	maxTableElements    = 64
)

// SelectElements rewrites each access to a small array with a variable index
// as a choice among its elements, so that [promote] can put it in registers.
//
//	x = load a[i]    =>    x = select (eq i 1) (load a[1]) (load a[0])
func SelectElements(f *ir.Func, onlyFuncs bool) (changed bool) {
	variables, choices := findVariables(f), map[*ir.Value]elementChoice{}
	for v := range f.Values {
		c, ok := elementChoiceOf(v)
		if !ok {
			continue
		}
		use := variables[c.alloca]
		small := !onlyFuncs && c.count <= maxSelectedElements && c.alloca.Size <= maxSelectedBytes
		isTable := use.hasFuncs && c.count <= maxTableElements
		if c.count <= 0 || !small && !isTable {
			use.escapes = true
			continue
		}
		choices[v] = c
		for k := c.first; k < c.first+c.count; k++ {
			use.cells = append(use.cells, cellAt{c.offsetOf(k), v.Access.Cell})
		}
	}
	// The choice may take in an array's neighbours. Those of another type could
	// not be promoted, and a number would not survive being stored again as a bool.
	maps.DeleteFunc(variables, func(_ *ir.Value, use *variableUse) bool { return use.escapes || !use.cellsAgree() })
	edit.Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		c, ok := choices[v]
		if !ok || variables[c.alloca] == nil {
			return nil
		}
		changed = true
		return c.expand(b, v)
	})
	return changed
}

// An elementChoice is the places in a variable that an access with a variable index may touch.
type elementChoice struct {
	alloca, index *ir.Value
	offset        int64 // where the index is 0
	first, count  int64 // of the index's values; count is not positive if they are unknown
}

func (c elementChoice) offsetOf(k int64) int64 { return c.offset + k*c.index.Imm }

// elementChoiceOf fails unless v is such an access.
func elementChoiceOf(v *ir.Value) (c elementChoice, ok bool) {
	if !isPlainAccess(v) {
		return c, false
	}
	index, offset := analysis.ConstantAddress(v.Args[0])
	alloca := analysis.Base(index)
	if alloca.Op != ir.OpAlloca || index == alloca {
		return c, false
	}
	base, start := analysis.ConstantAddress(index.Args[0])
	c = elementChoice{alloca: alloca, index: index, offset: start + offset}
	if base == alloca && index.Imm > 0 {
		bytes := min(cmp.Or(index.Size, index.Args[0].Size), alloca.Size-start)
		// Folding may have moved part of the index into the offset, as in a[i+1].
		within := (offset%index.Imm + index.Imm) % index.Imm
		c.first = (within - offset) / index.Imm
		c.count = (bytes - within - v.Access.Cell.Size() + index.Imm) / index.Imm
	}
	return c, true
}

// expand appends what the access does to each of the places.
func (c elementChoice) expand(b *ir.Builder, v *ir.Value) (result *ir.Value) {
	access := func(op ir.Op, args ...*ir.Value) *ir.Value {
		w := b.Memory(op, v.Access, args...)
		w.Size = v.Size
		return w
	}
	for k := c.first; k < c.first+c.count; k++ {
		i, address := c.index.Args[1], b.Offset(c.alloca, c.offsetOf(k))
		chosen, old := b.Op(ir.OpEq, i, b.Const(i.Type, k)), access(ir.OpLoad, address)
		switch {
		case v.Op == ir.OpStore:
			result = access(ir.OpStore, address, b.Op(ir.OpSelect, chosen, v.Args[1], old))
		case k == c.first:
			result = old
		default:
			result = b.Op(ir.OpSelect, chosen, old, result)
		}
	}
	return result
}
