package footprint

import (
	"fmt"

	"github.com/sickle/sickle/internal/ir"
)

// Summary sums up the slice headers that a load may read from the host's memory,
// as m[i][j] reads those of m. A launch has to visit them anyway. With the
// shortest row's length it can prove that no row is overrun, and with the rows'
// addresses that all are aligned.
type Summary struct {
	// Param, which the linker sets, holds the least length, and the next parameter
	// the greatest. For addresses, it holds their low bits, ORed.
	Param     int
	Addresses bool
	Words     []Words
}

// Words is a field of one of a kernel's objects, or of each of its elements.
type Words struct {
	Object int
	Field
}

func (m *finder) findSummaries(alignment bool) {
	numbers := map[string]int{}
	for v := range m.f.Values {
		role := v.Access.Role
		isWanted := role == ir.RoleLen || role == ir.RoleElements && alignment
		// Strings' lengths mostly differ, and a device that works in place never visits them.
		if v.Op != ir.OpLoad || !isWanted || v.Access.Flags&ir.OfString != 0 {
			continue
		}
		s, ok := m.summaryOf(v)
		if !ok {
			continue
		}
		key := fmt.Sprint(s)
		if _, known := numbers[key]; !known {
			numbers[key], m.Summaries = len(m.Summaries), append(m.Summaries, s)
		}
		m.SummaryOf[v] = numbers[key]
	}
}

// summaryOf fails unless the load reads only memory that a launch visits.
func (m *finder) summaryOf(load *ir.Value) (s Summary, ok bool) {
	s.Addresses = load.Access.Role == ir.RoleElements
	for _, l := range m.of(load.Args[0]) {
		object, touched := m.index[l.object]
		if !touched || !l.fitsWord() {
			return s, false
		}
		s.Words = append(s.Words, Words{object, l.field(8)})
	}
	return s, true
}
