package link

import (
	"cmp"
	"slices"

	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
)

// findMemory gives each access its space and its class, and lists the objects that the kernel touches.
func (k *linking) findMemory() {
	k.placeLocals()
	k.shareBareClosures()
	opt.Simplify(k.f)
	k.dropRestores()
	a := k.analysePointers()
	a.checkLifetimes()
	m := &memory{pointsTo: a, index: map[*object]int{}, needed: k.usedBeyondNilTests(), codeLoads: map[*ir.Value]bool{}}
	for v := range k.f.Values {
		switch {
		case v.Op.IsMemory():
			m.access(v)
		case v.Msg != nil:
			m.message(v)
		case v.Op == ir.OpCallDynamic:
			m.watchOpen(v)
		}
	}
	for v := range k.f.Values {
		if (v.Op == ir.OpEq || v.Op == ir.OpNe) && v.Args[0].Type == ir.Ptr && !isNilTest(v) {
			m.compare(v)
		}
	}
	for v := range k.f.Values {
		m.noteSummary(v)
	}
	m.addEdges()
	m.assignClasses()
	m.findCovers()
	m.useLengthForCapacity()
	m.translateCodes()
	k.dropViews()
	for i := range k.Objects {
		k.Objects[i].Written = merged(k.Objects[i].Written)
	}
	opt.Simplify(k.f)
}

const storesPointer = "a kernel can store pointers, slices, strings, funcs and interfaces only in its own variables; " +
	"store an index or a flag instead, or only the fields that hold no pointers"

// refuseStores finds what it can of those in a kernel that only a launch can finish linking.
func (k *linking) refuseStores() {
	a := k.analysePointers()
	for v := range k.f.Values {
		if v.Op == ir.OpStore && v.Access.Role != ir.RolePlain && !isRestore(v) && a.onlyHost(v.Args[0]) {
			k.err = &Refusal{v.Pos, storesPointer}
			return
		}
	}
}

func (a *pointsTo) onlyHost(p *ir.Value) bool {
	return len(a.of(p)) > 0 && !slices.ContainsFunc(a.of(p), func(l location) bool { return !l.isHost() })
}

// isRestore finds a store of a pointer, a length or a type word to where it was loaded from.
func isRestore(v *ir.Value) bool {
	return v.Op == ir.OpStore && v.Access.Role != ir.RolePlain && v.Args[1].Op == ir.OpLoad && v.Args[1].Args[0] == v.Args[0]
}

// dropRestores lets "e := s[i]; e.x++; s[i] = e" run where e holds pointers.
// No kernel changes those in the host's memory, so they need not be put back.
func (k *linking) dropRestores() {
	var a *pointsTo
	for v := range k.f.Values {
		if isRestore(v) && a == nil {
			a = k.analysePointers()
		}
		if isRestore(v) && a.onlyHost(v.Args[0]) {
			v.Delete()
		}
	}
	if a != nil {
		k.f.Sweep()
		opt.Simplify(k.f)
	}
}

type memory struct {
	*pointsTo
	index     map[*object]int // in Objects
	needed    map[*ir.Value]bool
	codeLoads map[*ir.Value]bool // of type words and function IDs in the host's memory
}

func (o *object) isHost() bool { return o.space == ir.SpaceGlobal && o.origin.Op != ir.OpData }

func (o *object) root() *object {
	for o.class != nil {
		o = o.class
	}
	return o
}

func (m *memory) access(v *ir.Value) {
	targets := m.of(v.Args[0])
	v.Access.Space = ir.SpaceGlobal
	for i, l := range targets {
		if i == 0 {
			v.Access.Space = l.space
		} else if l.space != v.Access.Space {
			v.Access.Space = ir.SpaceUnknown
		}
		if first := targets[0].root(); first != l.root() {
			l.root().class = first
		}
		writes := v.Op != ir.OpLoad && v.Op != ir.OpAtomicLoad
		switch role := v.Access.Role; {
		case l.space == ir.SpacePrivate:
		case writes && role != ir.RolePlain:
			m.fail(v.Pos, storesPointer)
		case !l.isHost():
		case role == ir.RoleCode || isTypeWord(role) && m.needed[v]:
			m.watchAddress(v, l)
		default:
			m.touch(l, v.Access.Cell.Size(), v.Op != ir.OpStore, writes)
		}
	}
}

// message marks the strings that a panic or a print reads.
func (m *memory) message(v *ir.Value) {
	for kind, operands := range v.MessageArgs {
		for _, l := range m.of(operands[0]) {
			if kind == ir.ArgString && l.isHost() {
				m.touch(l, 1, true, false)
			}
		}
	}
}

func (m *memory) touch(l location, bytes int64, read, write bool) {
	end := l.offset + l.span() + bytes
	if !l.flat && end > l.size {
		return
	}
	i, ok := m.index[l.object]
	if !ok {
		i, m.index[l.object] = len(m.Objects), len(m.Objects)
		o := Object{Elements: l.elements}
		if l.elements {
			o.Size = l.size
		}
		// Pointers in memory are patched once, so all that is reached by them must start alike.
		if l.origin.Op == ir.OpParam {
			o.Param, o.Start = l.origin, l.offset
		}
		m.Objects = append(m.Objects, o)
	}
	o := &m.Objects[i]
	o.Read, o.Write = o.Read || read || !l.flat, o.Write || write
	if o.Start = min(o.Start, l.offset); o.Elements {
		o.Start = 0
	} else {
		o.Size = max(o.Size, end)
	}
	if write && !l.flat {
		for l.axis != nil && l.axis.stride == bytes {
			bytes, l.axis = bytes*l.axis.count, l.axis.outer
		}
		for _, offset := range l.offsets() {
			o.Written = append(o.Written, Field{offset, bytes})
		}
	}
}

func (l location) offsets() []int64 {
	all := []int64{l.offset}
	for a := l.axis; a != nil; a = a.outer {
		for _, offset := range slices.Clone(all) {
			for i := int64(1); i < a.count; i++ {
				all = append(all, offset+i*a.stride)
			}
		}
	}
	return all
}

func merged(fields []Field) (out []Field) {
	slices.SortFunc(fields, func(a, b Field) int { return cmp.Compare(a.Offset, b.Offset) })
	for _, f := range fields {
		if n := len(out) - 1; n >= 0 && f.Offset <= out[n].Offset+out[n].Bytes {
			out[n].Bytes = max(out[n].Bytes, f.Offset+f.Bytes-out[n].Offset)
		} else {
			out = append(out, f)
		}
	}
	return out
}

// compare maps each compared address to the device, so that equal pointers are equal there.
func (m *memory) compare(v *ir.Value) {
	m.ComparesPointers = true
	for _, l := range slices.Concat(m.of(v.Args[0]), m.of(v.Args[1])) {
		if !l.isHost() {
			continue
		}
		if _, touched := m.index[l.object]; touched || l.elements || l.offset+l.span() > 0 {
			m.touch(l, 1, true, false)
		}
	}
}

func (m *memory) addEdges() {
	for _, o := range m.objects {
		target, followed := m.index[o]
		if o.origin.Op != ir.OpLoad || !followed && !m.ComparesPointers {
			continue
		} else if !followed {
			target = -1
		}
		role := ir.RoleAnyType
		if o.origin.Access.Flags&ir.HasMethods != 0 {
			role = ir.RoleItab
		}
		for _, l := range m.of(o.origin.Args[0]) {
			if i, ok := m.index[l.object]; ok && l.holds(o.origin) {
				m.Objects[i].Edges = append(m.Objects[i].Edges, Edge{l.offsets(), target, o.typeWord, o.code, role})
			}
		}
	}
}

// assignClasses numbers first the classes that a launch can make overlap.
func (m *memory) assignClasses() {
	classes := map[*object]uint16{}
	classOf := func(o *object) uint16 {
		if classes[o.root()] == 0 && len(classes) < 1<<16-1 {
			classes[o.root()] = uint16(len(classes) + 1)
		}
		return classes[o.root()]
	}
	for _, o := range m.objects {
		if i, ok := m.index[o]; ok {
			m.Objects[i].Class = classOf(o)
		}
	}
	for i, l := range m.Locals {
		if o := m.byOrigin[identity{origin: m.params[l.offset]}]; o != nil {
			m.Locals[i].Class = classOf(o)
		}
	}
	m.SharedClasses = len(classes)
	for v := range m.f.Values {
		if v.Op.IsMemory() && m.of(v.Args[0]) != nil {
			v.Access.Class = classOf(m.of(v.Args[0])[0].object)
		}
	}
}

// useLengthForCapacity keeps a kernel from slicing past what was copied of a slice in the host's memory.
func (m *memory) useLengthForCapacity() {
	opt.Rebuild(m.f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op != ir.OpLoad || v.Access.Role != ir.RoleCap || v.Access.Space == ir.SpacePrivate {
			return nil
		}
		length := b.Offset(v.Args[0], -8)
		if v.Access.Space == ir.SpaceUnknown {
			length = b.Op(ir.OpSelect, opt.InSpace(b, v.Args[0], ir.SpacePrivate), v.Args[0], length)
		}
		v.Args[0] = length
		return nil
	})
}
