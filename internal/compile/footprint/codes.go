package footprint

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// Codes lists in order the function IDs or type words, other than nil's, that v
// is known to take. fromHost means that it may also be read from the host's memory.
func (a *PointsTo) Codes(v *ir.Value) (codes []int64, fromHost bool) {
	t := a.traceCode(v)
	codes = slices.Compact(slices.Sorted(slices.Values(t.codes)))
	return slices.DeleteFunc(codes, func(code int64) bool { return code == 0 }), t.fromHost != nil
}

// trace is where a code comes from.
type trace struct {
	codes    []int64
	fromHost []hostCode
}

// hostCode is a place in the host's memory that a code is read from.
type hostCode struct {
	location
	role ir.Role
}

// codeLoad is equal for the loads that may give the same codes.
type codeLoad struct {
	address *set
	role    ir.Role
}

// traceCode follows v back through the item's variables.
func (a *PointsTo) traceCode(v *ir.Value) (t trace) {
	for _, load := range a.originsOf(v, map[*ir.Value]bool{}, &t) {
		if a.traces[load] == nil {
			a.traces[load] = a.traceLoad(load)
		}
		t.codes, t.fromHost = append(t.codes, a.traces[load].codes...), append(t.fromHost, a.traces[load].fromHost...)
	}
	return t
}

// originsOf adds to t the constants that v chooses among, and returns the loads. It passes over the values that were seen.
func (a *PointsTo) originsOf(v *ir.Value, seen map[*ir.Value]bool, t *trace) (loads []codeLoad) {
	for work := []*ir.Value{v}; len(work) > 0; work = work[1:] {
		switch v = work[0]; {
		case seen[v]:
		case v.IsConst():
			t.codes = append(t.codes, v.Imm)
		case v.Op == ir.OpCapacity: // a subroutine's result, which may be any word
			work = append(work, v.Args[0])
		case v.Op == ir.OpLoad:
			loads = append(loads, codeLoad{a.targets[v.Args[0].ID], v.Access.Role})
		default:
			work = append(work, v.Options()...)
		}
		seen[v] = true
	}
	return loads
}

func (a *PointsTo) traceLoad(first codeLoad) *trace {
	t, seen, followed := new(trace), map[*ir.Value]bool{}, map[codeLoad]bool{}
	for work := []codeLoad{first}; len(work) > 0; work = work[1:] {
		load := work[0]
		if followed[load] {
			continue
		}
		followed[load] = true
		for _, l := range load.address.all() {
			for c := range cellsAt(l) {
				for _, x := range c.values {
					if x.Type == ir.I64 {
						work = append(work, a.originsOf(x, seen, t)...)
					}
				}
			}
			if load.role == ir.RoleCode && l.origin.Op == ir.OpParam {
				t.codes = append(t.codes, a.params.FuncID(l.origin))
			} else if l.isHost() && !l.flat {
				t.fromHost = append(t.fromHost, hostCode{l, load.role})
			}
		}
	}
	return t
}
