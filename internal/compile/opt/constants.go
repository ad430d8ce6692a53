package opt

import (
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// ApplyConstants puts the fixed parameters in place, and marks the loads of memory that nothing writes.
//
//	x = load a[offset + i]    =>    x = load a[0 + i] readonly
func ApplyConstants(u *pass.Unit) {
	u.Func.Stage, u.Func.Kernel = ir.Specialised, &ir.Kernel{GroupSize: u.Shape.Group, FastMath: u.FastMath}
	dropRounding(u.Func)
	edit.FixParams(u.Func, u.Fixed)
	for v := range u.Func.Values {
		if v.Op == ir.OpLocalID && u.Shape.Group[v.Imm] == 1 {
			v.ReplaceWith(u.Func.Const(v.Type, 0))
		}
	}
	markReadOnly(u)
}

func markReadOnly(u *pass.Unit) {
	written := map[uint16]bool{0: true}
	for v := range u.Func.Values {
		if v.Op.IsMemory() && v.Op != ir.OpLoad {
			written[v.Access.Class] = true
		}
	}
	for v := range u.Func.Values {
		unchanging := !written[v.Access.Class] && u.NoAlias(v.Access.Class)
		if v.Op == ir.OpLoad && v.Access.Space == ir.SpaceGlobal && unchanging {
			v.Access.Flags |= ir.ReadOnly
		}
	}
}
