package opt

import (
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
	variables := findVariables(f)
	indexOf := func(v *ir.Value) (alloca, index *ir.Value, offset, first, count int64) {
		if !isPlainAccess(v) || variables[analysis.Base(v.Args[0])] == nil {
			return nil, nil, 0, 0, 0
		}
		index, offset = analysis.ConstantAddress(v.Args[0])
		if alloca = analysis.Base(index); index == alloca {
			return nil, nil, 0, 0, 0
		}
		base, start := analysis.ConstantAddress(index.Args[0])
		if base == alloca && index.Imm > 0 {
			bytes := max(index.Size, index.Args[0].Size)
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
	edit.Rebuild(f, func(b *ir.Builder, v *ir.Value) (result *ir.Value) {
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
