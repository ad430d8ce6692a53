package frontend

import (
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// isUnlike reports whether a declaration of a package's portable view differs from the host's. See [Source.Unlike].
func (c *Compiler) isUnlike(obj types.Object) bool {
	if obj.Pkg() == nil {
		return false
	}
	source := c.config.Source(obj.Pkg())
	return source != nil && source.Unlike[obj]
}

// unlikePart is a type that a value of type t holds, and that has another structure on the host. It is mostly nil.
func (c *Compiler) unlikePart(t types.Type) (part types.Type) {
	part, known := c.unlike[t]
	if known {
		return part
	}
	switch u := t.Underlying().(type) {
	case *types.Array:
		part = c.unlikePart(u.Elem())
	case *types.Struct:
		for f := range u.Fields() {
			if part == nil {
				part = c.unlikePart(f.Type())
			}
		}
	}
	if named, ok := types.Unalias(t).(*types.Named); ok && c.isUnlike(named.Obj()) {
		part = t
	}
	c.unlike[t] = part
	return part
}

// refuseUnlikeTypes refuses an instruction that may read the host's memory by the wrong layout.
func (s *builder) refuseUnlikeTypes(instr ssa.Instruction) {
	var room [8]*ssa.Value
	for _, operand := range instr.Operands(room[:0]) {
		if *operand == nil {
			continue
		}
		t := (*operand).Type()
		if _, isRange := (*operand).(*ssa.Range); isRange {
			continue // go/ssa has a type of its own for it
		}
		if container, ok := t.Underlying().(interface{ Elem() types.Type }); ok {
			t = container.Elem()
		}
		if part := s.c.unlikePart(t); part != nil {
			s.cannot(s.c.typeName(part)+" has another structure in the files that stand in for its package's assembly",
				"build with the tag purego, or whichever turns that assembly off")
			return
		}
	}
}
