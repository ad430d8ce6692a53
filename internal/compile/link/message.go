package link

import (
	"reflect"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

const maxVariadic = 32

// expandMessages opens the interfaces and variadic lists of messages where
// inlining has shown what is in them, and reports whether there was one.
//
//	print i64(word of int) box [println "" interface]   =>   print (load box) [println "" int]
func expandMessages(f *ir.Func) (changed bool) {
	edit.Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if !v.Msg.Has(ir.ArgInterface) && !v.Msg.Has(ir.ArgVariadic) {
			return nil
		}
		v.MapMessageArgs(func(kind ir.ArgKind, operands []*ir.Value) ([]ir.ArgKind, []*ir.Value) {
			kinds, values, ok := open(b, kind, operands)
			if !ok {
				return []ir.ArgKind{kind}, operands
			}
			changed = true
			return kinds, values
		})
		return nil
	})
	return changed
}

func open(b *ir.Builder, kind ir.ArgKind, operands []*ir.Value) (kinds []ir.ArgKind, values []*ir.Value, ok bool) {
	load := func(p *ir.Value, offset int64, cell ir.Cell, role ir.Role) {
		values = append(values, b.Memory(ir.OpLoad, ir.Access{Cell: cell, Role: role}, b.Offset(p, offset)))
	}
	switch {
	case kind == ir.ArgVariadic && operands[1].IsConst() && operands[1].Imm <= maxVariadic:
		for i := range operands[1].Imm {
			element := b.Index(operands[0], b.Const(ir.I64, i), 16)
			load(element, 0, ir.CellI64, ir.RoleAnyType)
			load(element, 8, ir.CellPtr, ir.RoleBoxed)
			kinds = append(kinds, ir.ArgInterface)
		}
		return kinds, values, true
	case kind != ir.ArgInterface || !operands[0].IsConst():
		return nil, nil, false
	case operands[1].Op != ir.OpAlloca && operands[1].Op != ir.OpData:
		return nil, nil, false // the host formats its own interfaces
	}
	switch inner := reflect.Kind(operands[0].Imm & abi.KindMask); {
	case inner == reflect.String:
		load(operands[1], 0, ir.CellPtr, ir.RoleElements)
		load(operands[1], 8, ir.CellI64, ir.RoleLen)
		values[0].Size = 1
		return []ir.ArgKind{ir.ArgString}, values, true
	case reflect.Bool <= inner && inner <= reflect.Complex128: // ArgKind follows reflect.Kind this far
		kind = ir.ArgKind(inner - reflect.Bool)
		for i, cell := range kind.Cells() {
			load(operands[1], int64(i)*cell.Size(), cell, ir.RolePlain)
		}
		return []ir.ArgKind{kind}, values, true
	}
	return nil, nil, false
}
