package opt

import "github.com/sickle/sickle/internal/ir"

// applyConstants puts the fixed parameters in place, and marks the loads of memory that nothing writes.
func (l *lowering) applyConstants() {
	l.f.Stage = ir.Specialised
	l.f.Kernel = &ir.Kernel{GroupSize: l.Shape.Group, FastMath: l.FastMath}
	dropRounding(l.f)
	fixParams(l.f, l.Fixed)
	for v := range l.f.Values {
		if v.Op == ir.OpLocalID && l.Shape.Group[v.Imm] == 1 {
			v.ReplaceWith(l.f.Const(v.Type, 0))
		}
	}
	l.markReadOnly()
}

// fixParams replaces each use of some parameters by a constant.
func fixParams(f *ir.Func, values map[int]int64) {
	substitute := func(args []*ir.Value) {
		for i, arg := range args {
			if x, ok := values[int(arg.Imm)]; ok && arg.Op == ir.OpParam {
				args[i] = f.Const(arg.Type, x)
			}
		}
	}
	for _, b := range f.Blocks {
		substitute(b.Args)
		for _, v := range b.Values {
			substitute(v.Args)
		}
	}
}

func (l *lowering) markReadOnly() {
	written := map[uint16]bool{0: true}
	for v := range l.f.Values {
		if v.Op.IsMemory() && v.Op != ir.OpLoad {
			written[v.Access.Class] = true
		}
	}
	for v := range l.f.Values {
		if class := v.Access.Class; v.Op == ir.OpLoad && v.Access.Space == ir.SpaceGlobal && !written[class] && l.Alone(class) {
			v.Access.Flags |= ir.ReadOnly
		}
	}
}
