package link

import (
	"fmt"
	"maps"
	"slices"
	"unsafe"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
)

// Seen lists, by the site of an open call, the function IDs or type words that launches have found for it.
// Under the name of a role, it lists the addresses that stand for codes of that role in the host's memory.
type Seen map[string][]int64

// With returns the union of two.
func (s Seen) With(more Seen) Seen {
	all := Seen{}
	maps.Copy(all, s)
	for site, codes := range more {
		all[site] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(all[site], codes))))
	}
	return all
}

// Add notes a code, and makes the map if need be.
func (s *Seen) Add(site string, code int64) {
	if *s == nil {
		*s = Seen{}
	}
	if !slices.Contains((*s)[site], code) {
		(*s)[site] = append((*s)[site], code)
	}
}

// Watch is an interface's type word, or a closure's function ID, that the kernel reads from an object.
type Watch struct {
	Offsets []int64 // in the object, or in each element
	Site    string  // a key of [Seen]
	Known   []int64 // the codes that the kernel can handle
	role    ir.Role
}

// Code is what the host's memory holds at one of the watch's addresses, base plus offset.
// It is 0 if there is nothing to know.
func (w *Watch) Code(base unsafe.Pointer, offset int64) (int64, error) {
	first := unsafe.Add(base, offset-codeOffset(w.role))
	if w.Site == w.role.String() {
		if w.role == ir.RoleCode && abi.Unbound(first) != first {
			return 0, nil // a bound closure holds its ID
		}
		return *(*int64)(first), nil
	}
	code := codeAt(first, w.role)
	if code == unbound {
		return 0, NoDeviceCode(first)
	}
	return code, nil
}

func codeOffset(role ir.Role) int64 {
	if role == ir.RoleCode {
		return ir.ClosureCode
	}
	return 0
}

// codeAt is the function ID of a closure, or the type word of an interface.
func codeAt(p unsafe.Pointer, role ir.Role) int64 {
	if role != ir.RoleCode {
		return typeWordAt(pointer(p, 16), role)
	} else if id, ok := abi.FuncID(p); ok {
		return int64(id)
	}
	return unbound
}

// watchAddress notes a load of a code for which the host's memory may have only an
// address: the first word of an interface, or of a closure that is not bound.
func (m *memory) watchAddress(load *ir.Value, l location) {
	role, first := load.Access.Role, l
	first.offset -= codeOffset(role)
	m.codeLoads[load] = true
	m.touch(first, 8, true, false)
	m.watch(l, Watch{role: role, Site: role.String(), Known: m.Seen[role.String()]})
}

// translateCodes turns those addresses into codes. They are parameters, so
// that the kernel is the same in each run of the program.
func (m *memory) translateCodes() {
	opt.Rebuild(m.f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		role := v.Access.Role
		if !m.codeLoads[v] || m.Seen[role.String()] == nil {
			return nil
		}
		code, first := b.Block.Append(m.f.CloneValue(v)), b.Memory(ir.OpLoad, v.Access, b.Offset(v.Args[0], -codeOffset(role)))
		for i, address := range m.Seen[role.String()] {
			slot := m.add(step{kind: stepFixed, imm: address}, place{path: fmt.Sprint(role, i)})
			meant := b.Const(ir.I64, codeAt(unsafe.Pointer(&[2]int64{address}), role))
			code = b.Op(ir.OpSelect, b.Op(ir.OpEq, first, m.param(slot, ir.I64)), meant, code)
		}
		return code
	})
}

// watchOpen has launches check what reaches an open call.
func (m *memory) watchOpen(call *ir.Value) {
	site, known := siteOf(call), m.handled[call.Size]
	codes := m.codesOf(call.Args[0], func(l location, role ir.Role) {
		m.needLaunch()
		m.watch(l, Watch{role: role, Site: site, Known: known})
	})
	for _, code := range codes {
		if !slices.Contains(known, code) { // the host has read it since the call was sealed
			m.late.Add(site, code)
		}
	}
}

func (m *memory) watch(l location, w Watch) {
	m.touch(l, 8, true, false)
	if i, ok := m.index[l.object]; ok && !l.flat && l.offset+l.span()+8 <= l.size {
		w.Offsets = l.offsets()
		m.Objects[i].Watches = append(m.Objects[i].Watches, w)
	}
}

func isTypeWord(role ir.Role) bool { return role == ir.RoleAnyType || role == ir.RoleItab }

func (k *linking) usedBeyondNilTests() map[*ir.Value]bool {
	used := map[*ir.Value]bool{}
	for v := range k.f.Values {
		for _, arg := range v.Args {
			if arg.Op == ir.OpLoad && arg.Access.Role != ir.RolePlain && !isNilTest(v) {
				used[arg] = true
			}
		}
	}
	return used
}
