package link

import (
	"reflect"
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// Summary sums up the slice headers that a load may read from the host's memory,
// as m[i][j] reads those of m. A launch has to visit them anyway. With the
// shortest row's length it can prove that no row is overrun, and with the rows'
// addresses that all are aligned.
type Summary struct {
	// Param holds the least length, and the next parameter the greatest.
	// For addresses, it holds their low bits, ORed.
	Param     int
	Addresses bool
	Words     []Words
}

// Words are places in one of a kernel's objects, or in each of its elements.
type Words struct {
	Object  int
	Offsets []int64
}

// noteSummary ties a load of a slice's length or data to a summary, by its number plus 1 for now.
func (m *memory) noteSummary(load *ir.Value) {
	role := load.Access.Role
	s := Summary{Addresses: role == ir.RoleElements}
	if load.Op != ir.OpLoad || role != ir.RoleLen && role != ir.RoleCap && !(s.Addresses && m.Target.VectorAccess) {
		return
	}
	for _, l := range m.of(load.Args[0]) {
		object, touched := m.index[l.object]
		if !touched || l.flat || l.offset+l.span()+8 > l.size {
			return
		}
		if role == ir.RoleCap { // a kernel takes the length for it
			l.offset -= 8
		}
		if l.offset < m.Objects[object].Start {
			return
		}
		s.Words = append(s.Words, Words{object, l.offsets()})
	}
	i := slices.IndexFunc(m.Summaries, func(old Summary) bool { return reflect.DeepEqual(old, s) })
	if i < 0 {
		i, m.Summaries = len(m.Summaries), append(m.Summaries, s)
	}
	load.Imm = int64(i + 1)
}

// addSummaries makes the parameters of the summaries that are still of use.
func (k *linking) addSummaries() {
	for v := range k.f.Values {
		if v.Op != ir.OpLoad || v.Imm == 0 {
			continue
		}
		s := &k.Summaries[v.Imm-1]
		if s.Param == 0 {
			s.Param = len(k.f.Params)
			k.addSummaryParam("least")
			k.addSummaryParam("greatest")
			for _, words := range s.Words {
				k.Objects[words.Object].Summarised = true
			}
		}
		v.Imm = int64(s.Param)
	}
	k.Summaries = slices.DeleteFunc(k.Summaries, func(s Summary) bool { return s.Param == 0 })
}

func (k *linking) addSummaryParam(name string) {
	k.f.NewParam(ir.I64, name).Access = ir.Access{Cell: ir.CellI64, Role: ir.RoleLen}
	k.paramSlots, k.plan = append(k.paramSlots, int32(len(k.plan))), append(k.plan, step{kind: stepSet})
}
