package opt

import (
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/poly"
)

// element is where an access is in a slice that the launch passes: so
// many elements further than an index, and so far into that one.
type element struct {
	index, length   *ir.Value
	further, offset int64
}

// elementOf is elementAt for a read-only load.
func elementOf(u *pass.Unit, v *ir.Value) (e element, ok bool) {
	if v.Op.Effect() != ir.Reads || !v.Access.IsReadOnly() {
		return e, false
	}
	return elementAt(u, v)
}

func elementAt(u *pass.Unit, v *ir.Value) (e element, ok bool) {
	index, offset := analysis.ConstantAddress(v.Args[0])
	if index.Op != ir.OpIndex || index.Args[0].Op != ir.OpParam {
		return e, false
	}
	slice, ok := u.Slices[int(index.Args[0].Imm)]
	if !ok || slice.ElementBytes != index.Imm || index.Imm%analysis.AccessBytes(v) != 0 {
		return e, false
	}
	within := (offset%index.Imm + index.Imm) % index.Imm
	e = element{index, u.Func.Params[slice.Length], (offset - within) / index.Imm, within}
	return e, within+analysis.AccessBytes(v) <= min(index.Imm, launch.RecordBytes)
}

func (e element) isTestedBy(cond *ir.Value, polys poly.Table) bool {
	if cond.Op != ir.OpLtU || analysis.Wide(cond.Args[1]) != e.length {
		return false
	}
	tested, used := polys.Of(cond.Args[0]), polys.Of(e.index.Args[1])
	return cond.Args[0].Type == e.index.Args[1].Type && tested.SameTerms(used) && tested.Const == used.Const+e.further
}

// clampedAddress is the address of an access if that is in its slice, and otherwise one that is safe to read.
func clampedAddress(u *pass.Unit, b *ir.Builder, access *ir.Value) *ir.Value {
	e, _ := elementAt(u, access)
	i, length := e.index.Args[1], int(e.length.Imm)
	base := u.Derived(launch.Arg{Param: length, Derived: launch.Readable, Data: int(e.index.Args[0].Imm)}, ir.Ptr)
	last := u.Derived(launch.Arg{Param: length, Derived: launch.LastIndex, Type: i.Type}, i.Type)
	clamped := b.Op(ir.OpMinU, b.Op(ir.OpAdd, i, b.Const(i.Type, e.further)), last)
	return b.Offset(b.Index(base, clamped, e.index.Imm), e.offset)
}
