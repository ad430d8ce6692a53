package footprint

import (
	"math"
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// findAccesses makes an object of each thing of the host's that a load, a store, a message or a guard touches.
func (m *finder) findAccesses() {
	needed := usedBeyondNilTests(m.f)
	for v := range m.f.Values {
		switch {
		case v.Op.IsMemory():
			if v.Access.Space == ir.SpacePrivate { // the linker will check that
				m.keepPrivate(v)
				continue
			}
			m.classify(v)
			m.access(v, needed[v])
		case v.Msg != nil:
			m.message(v)
		case v.Op == ir.OpGuard:
			known := slices.Sorted(slices.Values(v.Constants()))
			for _, code := range m.traceCode(v.Args[0]).fromHost {
				m.touch(code.location, 8, true, false)
				m.guard(code.location, Guard{Role: code.role, Site: v.Site, Known: known})
			}
		}
	}
}

// usedBeyondNilTests finds the loads of pointers and codes whose exact values matter.
func usedBeyondNilTests(f *ir.Func) map[*ir.Value]bool {
	used := map[*ir.Value]bool{}
	for v := range f.Values {
		for _, arg := range v.Args {
			if arg.Op == ir.OpLoad && arg.Access.Role != ir.RolePlain && !v.IsNilTest() {
				used[arg] = true
			}
		}
	}
	return used
}

// classify gives an access its space, and puts all that it may touch in one class.
func (m *finder) classify(v *ir.Value) {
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
	}
}

// keepPrivate is classify for an access that leaves the host's memory alone, wherever its address may point.
func (m *finder) keepPrivate(v *ir.Value) {
	m.classify(v)
	v.Access.Space = ir.SpacePrivate
}

func (m *finder) access(v *ir.Value, needed bool) {
	role := v.Access.Role
	for _, l := range m.of(v.Args[0]) {
		switch {
		case !l.isHost():
		case role == ir.RoleCode || role.IsCode() && needed:
			// The host may have only an address there: in an interface's first word, or an unbound closure's.
			first := l
			first.offset -= role.CodeOffset()
			m.CodeLoads[v] = true
			m.touch(first, 8, true, false)
			m.touch(l, 8, true, false)
			m.guard(l, Guard{Role: role})
		default:
			m.touch(l, v.Access.Cell.Size(), v.Op != ir.OpStore, v.Op.Stores())
		}
	}
}

// guard adds a guard on the code at l, which is touched.
func (m *finder) guard(l location, g Guard) {
	if i, ok := m.index[l.object]; ok && l.fitsWord() {
		g.Field = l.field(8)
		g.Offset -= g.Role.CodeOffset()
		m.Objects[i].Guards = append(m.Objects[i].Guards, g)
	}
}

// message marks the strings that a panic or a print reads.
func (m *finder) message(v *ir.Value) {
	for kind, operands := range v.MessageArgs {
		for _, l := range m.of(operands[0]) {
			if kind.IsText() && l.isHost() {
				m.touch(l, 1, true, false)
			}
		}
	}
}

func (m *finder) touch(l location, bytes int64, read, write bool) {
	end := l.last() + bytes
	if !l.flat && end > l.size {
		return
	}
	o := m.objectAt(l)
	o.Read, o.Write = o.Read || read || !l.flat, o.Write || write
	if !o.Elements {
		o.Start, o.Size = min(o.Start, l.offset), max(o.Size, end)
	}
	if write && !l.flat {
		o.Written = append(o.Written, l.field(bytes))
	}
}

// objectAt adds the object if it is new.
func (m *finder) objectAt(l location) *Object {
	if i, ok := m.index[l.object]; ok {
		return &m.Objects[i]
	}
	o := Object{Elements: l.elements}
	if l.origin.Op == ir.OpParam {
		o.Param = l.origin
	}
	if l.elements {
		o.Size = l.size
	} else if o.Param != nil { // pointers in memory are patched once, so all that is reached by them must start alike
		o.Start = l.offset
	}
	m.index[l.object], m.Objects = len(m.Objects), append(m.Objects, o)
	return &m.Objects[len(m.Objects)-1]
}

// findComparisons maps each compared address to the device, so that equal pointers are equal there.
func (m *finder) findComparisons() {
	for v := range m.f.Values {
		if v.Op == ir.OpBitcast && v.Args[0].Type == ir.Ptr { // as in a test for overlap
			for _, l := range m.of(v.Args[0]) {
				if _, touched := m.index[l.object]; l.isHost() && l.elements && !touched {
					m.touch(l, 1, true, false)
				}
			}
		}
		isEquality := v.Op == ir.OpEq || v.Op == ir.OpNe
		if !isEquality || v.Args[0].Type != ir.Ptr || v.IsNilTest() {
			continue
		}
		m.ComparesPointers = true
		for _, l := range slices.Concat(m.of(v.Args[0]), m.of(v.Args[1])) {
			_, touched := m.index[l.object]
			if isInterior := l.elements || l.last() > 0; l.isHost() && (touched || isInterior) {
				m.touch(l, 1, true, false)
			}
		}
	}
}

// findEdges ties each object that is reached by a load to the objects that hold its pointer.
func (m *finder) findEdges() {
	for _, o := range m.objects {
		target, followed := m.index[o]
		if o.origin.Op == ir.OpParam {
			m.addMapParams(o)
		}
		if o.origin.Op != ir.OpLoad || !followed && !m.ComparesPointers && o.tables == nil {
			continue
		}
		edge := Edge{Target: -1, TypeWord: o.typeWord, FuncID: o.funcID, TypeRole: ir.RoleAnyType}
		edge.Text = o.origin.Access.Flags&ir.OfString != 0
		if followed {
			edge.Target = target
		}
		if o.origin.Access.Flags&ir.HasMethods != 0 {
			edge.TypeRole = ir.RoleItab
		}
		for _, l := range m.of(o.origin.Args[0]) {
			if i, ok := m.index[l.object]; ok && l.holds(o.origin) {
				edge.Field = l.field(8)
				m.Objects[i].Edges = append(m.Objects[i].Edges, m.edgesTo(o, edge)...)
			}
		}
	}
}

// assignClasses numbers first the classes that a launch can make overlap.
func (m *finder) assignClasses() {
	classes := map[*object]uint16{}
	m.classes = classes
	classOf := func(o *object) uint16 {
		if classes[o.root()] == 0 && len(classes) < math.MaxUint16 {
			classes[o.root()] = uint16(len(classes) + 1)
		}
		return classes[o.root()]
	}
	for _, o := range m.objects {
		if i, ok := m.index[o]; ok {
			m.Objects[i].Class = classOf(o)
		}
	}
	for _, p := range m.f.Params {
		if o := m.byOrigin[identity{origin: p}]; o != nil && o.space == ir.SpaceLocal {
			m.LocalClasses[p] = classOf(o)
		}
	}
	m.SharedClasses = len(classes)
	for v := range m.f.Values {
		if v.Op.IsMemory() && m.of(v.Args[0]) != nil {
			v.Access.Class = classOf(m.of(v.Args[0])[0].object)
		}
	}
}
