package frontend

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/build/frontend/stdlib"
	"github.com/sickle/sickle/internal/build/ssawalk"
)

// mayWrite reports whether a call may write memory that its caller can see, or
// wait for another item that does.
func (c *Compiler) mayWrite(call *ssa.CallCommon) bool {
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		return slices.Contains([]string{"append", "clear", "copy", "delete"}, builtin.Name())
	}
	fn := call.StaticCallee()
	if fn == nil {
		return true
	}
	if onlyReads(fn) {
		return c.formatsByWriter(call)
	}
	if writes, known := c.writers[fn]; known {
		return writes
	}
	c.writers[fn] = true
	if !c.usesOwnBody(fn) || !c.hasBody(fn) {
		return true
	}
	for instr := range ssawalk.Instructions(fn) {
		switch instr := instr.(type) {
		case *ssa.Store:
			if _, local := baseOf(instr.Addr).(*ssa.Alloc); !local {
				return true
			}
		case *ssa.MapUpdate:
			return true
		case ssa.CallInstruction:
			if c.mayWrite(instr.Common()) {
				return true
			}
		}
	}
	c.writers[fn] = false
	return false
}

// formatsByWriter reports whether a call of package fmt has an operand whose String or Error method writes.
func (c *Compiler) formatsByWriter(call *ssa.CallCommon) bool {
	if !call.Signature().Variadic() {
		return false
	}
	operands, _, _ := Packed(call.Args[len(call.Args)-1])
	return slices.ContainsFunc(operands, func(operand ssa.Value) bool {
		t := unwrapped(operand).Type()
		m := stringMethod(t)
		return m != nil && !types.IsInterface(t) && c.mayWrite(&ssa.CallCommon{Value: c.methodOf(t, m)})
	})
}

// onlyReads reports whether fn writes nothing through its arguments, though its code may not show that.
func onlyReads(fn *ssa.Function) bool {
	name := nameOf(fn)
	return name.Package == Module+"/math32" || stdlib.EffectOf(name) != stdlib.Unknown
}

// sliceUses is what a function does with a slice of bytes.
type sliceUses struct {
	written  bool // or it goes where it might be
	invoked  bool // it goes to an interface's method, and only the dynamic type can tell
	returned bool
}

func (u sliceUses) or(v sliceUses) sliceUses {
	return sliceUses{u.written || v.written, u.invoked || v.invoked, u.returned || v.returned}
}

// onlyRead reports whether a string's own bytes will do for the slice.
func (u sliceUses) onlyRead() bool { return u == sliceUses{} }

// usesOf follows a slice, and the slices and addresses that come from it, through the calls that get them.
func (c *Compiler) usesOf(slice ssa.Value) (uses sliceUses) {
	views := []ssa.Value{slice}
	follow := func(v ssa.Value) {
		if !slices.Contains(views, v) {
			views = append(views, v)
		}
	}
	for i := 0; i < len(views) && !uses.written; i++ {
		for _, user := range users(views[i]) {
			switch user := user.(type) {
			case *ssa.UnOp, *ssa.Convert:
				uses.written = uses.written || user.(ssa.Value).Type() == types.Typ[types.UnsafePointer]
			case *ssa.Slice, *ssa.IndexAddr, *ssa.SliceToArrayPointer, *ssa.ChangeType, *ssa.Phi:
				follow(user.(ssa.Value))
			case *ssa.Extract:
				if has[*types.Slice](user.Type()) || has[*types.Pointer](user.Type()) {
					follow(user)
				}
			case *ssa.Return:
				uses.returned = true
			case *ssa.Call:
				inside := c.usesInCall(user, views[i])
				if inside.returned {
					follow(user)
				}
				uses = uses.or(sliceUses{written: inside.written, invoked: inside.invoked})
			default:
				uses.written = true
			}
		}
	}
	return uses
}

func (c *Compiler) usesInCall(call *ssa.Call, slice ssa.Value) (uses sliceUses) {
	fn, args := call.Call.StaticCallee(), call.Call.Args
	switch name := builtinName(call); {
	case name == "copy" || name == "append":
		return sliceUses{written: args[0] == slice}
	case name != "":
		return sliceUses{written: name != "len" && name != "cap"}
	case call.Call.IsInvoke():
		return sliceUses{invoked: true}
	case fn == nil:
		return sliceUses{written: true}
	}
	for i, arg := range args {
		if arg == slice {
			uses = uses.or(c.usesOfParameter(fn, i))
		}
	}
	return uses
}

// usesOfParameter counts a receiver as the first parameter.
func (c *Compiler) usesOfParameter(fn *ssa.Function, i int) sliceUses {
	if onlyReads(fn) {
		return sliceUses{}
	}
	if other, _ := c.replacement(fn); other != nil {
		fn = other
	}
	if !c.usesOwnBody(fn) || !c.hasBody(fn) {
		return sliceUses{written: true}
	}
	param := fn.Params[i]
	if _, known := c.paramUses[param]; !known {
		c.paramUses[param] = sliceUses{written: true} // in case fn recurses
		c.paramUses[param] = c.usesOf(param)
	}
	return c.paramUses[param]
}
