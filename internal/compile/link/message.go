package link

import (
	"reflect"
	"strings"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/devlib"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

const maxVariadic = 32

// expandMessages opens the interfaces and variadic lists of messages where
// inlining has shown what is in them, and reports whether there was one.
//
//	print i64(word of int) box [println "" interface]   =>   print (load box) [println "" int]
func (k *linking) expandMessages() (changed bool) {
	edit.Rebuild(k.f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if !v.Msg.Has(ir.ArgInterface) && !v.Msg.Has(ir.ArgVariadic) {
			return nil
		}
		v.MapMessageArgs(func(kind ir.ArgKind, operands []*ir.Value) ([]ir.ArgKind, []*ir.Value) {
			kinds, values, ok := k.open(b, kind, operands)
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

func (k *linking) open(b *ir.Builder, kind ir.ArgKind,
	operands []*ir.Value) (kinds []ir.ArgKind, values []*ir.Value, ok bool) {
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
	if custom, _ := k.Program.Func(uint64(operands[0].Imm ^ abi.CustomFormatSelector)); custom != nil {
		return nil, nil, false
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

// renderInterfaces has the device make the text of the other interfaces that the kernel itself
// has filled, since the host cannot see into them. It reports whether there was one.
//
//	print word box [println "" interface]   =>   print (calldynamic word box "%v") [println "" rendered]
func (k *linking) renderInterfaces() (changed bool) {
	hasInterface := func(v *ir.Value) bool { return v.Msg.Has(ir.ArgInterface) }
	if !analysis.Any(k.f.Blocks, hasInterface) || k.subroutinesClosed() {
		return false
	}
	a := footprint.Analyse(k.f, k)
	isOwn := func(data *ir.Value) bool { return data.Block != nil && a.MayBePrivate(data) && a.OnlyPrivate(data) }
	own := map[*ir.Value]bool{}
	for v := range k.f.Values {
		for kind, operands := range v.MessageArgs {
			own[v] = own[v] || kind == ir.ArgInterface && isOwn(operands[1])
		}
	}
	edit.Expand(k.f, func(v *ir.Value) bool { return hasInterface(v) && own[v] }, func(b *ir.Builder, v *ir.Value) *ir.Value {
		verbs, known := verbsOf(v)
		if !known && v.Op == ir.OpPrint { // for a panic, %v will do
			k.fail(v.Pos, "a kernel cannot print this operand unless each verb is plain and constant; "+
				"print what fmt.Sprintf gives")
		}
		next := k.f.NewBlock()
		if v.Op == ir.OpCheck { // only a failure needs the text
			failed := k.f.NewBlock()
			b.Block.Branch(v.Args[0], next, failed)
			b.Block, v.Args[0] = failed, b.Const(ir.Bool, 0)
		}
		v.MapMessageArgs(func(kind ir.ArgKind, operands []*ir.Value) ([]ir.ArgKind, []*ir.Value) {
			verb := verbs[0]
			if verbs = verbs[1:]; kind != ir.ArgInterface || !isOwn(operands[1]) {
				return []ir.ArgKind{kind}, operands
			}
			changed = true
			return []ir.ArgKind{ir.ArgRendered}, k.render(b, verb, operands)
		})
		b.Block.Append(v)
		b.Block.Jump(next)
		b.Block = next
		return nil
	})
	return changed
}

// verbsOf lists the verb for each argument of a message. ok is false if a format is not constant.
func verbsOf(v *ir.Value) (verbs []devlib.Verb, ok bool) {
	var args [][]*ir.Value
	for _, operands := range v.MessageArgs {
		args = append(args, operands)
	}
	ok = true
	for _, part := range v.Msg {
		format, first := part.Format, len(verbs)
		if part.Style == ir.StyleFormat || part.Style == ir.StyleErrorFormat {
			text := args[first]
			if text[0].Op == ir.OpData && text[1].Is(int64(len(text[0].Text))) {
				format = text[0].Text
			} else {
				ok = false
			}
			verbs = append(verbs, devlib.Verb{})
		} else if part.Style != ir.StylePrintf {
			format = ""
		}
		for len(verbs) < first+len(part.Args) {
			verb := devlib.Verb{Letter: '%'}
			for verb.Letter == '%' && strings.Contains(format, "%") {
				verb, format = devlib.ParseVerb(format[strings.IndexByte(format, '%'):])
			}
			switch verb.Letter {
			case '%':
				verb = devlib.Verb{Letter: 'v'}
			case '*', '[', 'w':
				verb, ok = devlib.Verb{Letter: 'v'}, false
			}
			verbs = append(verbs, verb)
		}
	}
	return verbs, ok
}

// render appends the call that gives an interface's text.
func (k *linking) render(b *ir.Builder, verb devlib.Verb, iface []*ir.Value) []*ir.Value {
	const none = "<nil>"
	join, some, from := k.f.NewBlock(), k.f.NewBlock(), b.Block
	data := b.Op(ir.OpData)
	data.Text = none
	from.Branch(b.Op(ir.OpEq, iface[0], b.Const(ir.I64, 0)), join, some)
	b.Block = some
	call := b.Op(ir.OpCallDynamic, iface[0], iface[1])
	for _, word := range verb.Words() {
		call.Args = append(call.Args, b.Const(ir.I32, word))
	}
	k.renderings++
	call.Imm, call.Text = abi.RenderSelector, "(format)"
	call.Site = k.sites.number(site{function: abi.RenderSelector, n: k.renderings})
	k.sites.results[call.Site] = []ir.Type{ir.Ptr, ir.I64}
	text, length := b.Result(call, 0, ir.Ptr), b.Result(call, 1, ir.I64)
	some.Jump(join)
	b.Block = join
	return []*ir.Value{join.NewPhi(ir.Ptr, data, text), join.NewPhi(ir.I64, b.Const(ir.I64, int64(len(none))), length)}
}
