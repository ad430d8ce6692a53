package team

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule/thread"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/nest"
	"github.com/sickle/sickle/internal/ir/poly"
)

// conflict reports whether two accesses, of which one may be a message, can touch one cell, and one writes it.
func conflict(u *pass.Unit, v, w *ir.Value) bool {
	switch {
	case !writes(v) && !writes(w):
		return false
	case !v.Op.IsMemory() || !w.Op.IsMemory():
		return true
	}
	return u.ConflictInLoop(v, w) || u.Conflict(w, v)
}

// checkMemory makes sure that no turn touches what another writes.
func (s *split) checkMemory(u *pass.Unit) error {
	accesses := slices.DeleteFunc(slices.Collect(s.Values), func(v *ir.Value) bool { return !mayRace(v) && !writes(v) })
	changed := nest.Set()
	for i, v := range accesses {
		if v.Op == ir.OpLoad || v.Op == ir.OpCheck || v.Access.Flags&ir.Tally != 0 && v.Type.IsInt() {
			continue
		} else if v.Op != ir.OpStore {
			return thread.Refuse(v.Pos, "the order of the turns would show")
		}
		cell, first := analysis.ConstantAddress(v.Args[0])
		end, waits := first, s.after.Has(func(w *ir.Value) bool { return w == v })
		for j, w := range accesses {
			if !conflict(u, v, w) {
				continue
			} else if !w.Op.IsMemory() || waits && j > i {
				return thread.Refuse(w.Pos, "this may read what the loop stores")
			}
			other, offset := analysis.ConstantAddress(w.Args[0])
			if other != cell {
				return thread.Refuse(w.Pos, "this may touch what another turn stores")
			}
			first, end, changed[w] = min(first, offset), max(end, offset+analysis.AccessBytes(w)), true
		}
		if !s.movesEachTurn(cell, end-first) {
			return thread.Refuse(v.Pos, "two turns may store to one place")
		}
	}
	// A failed check is found again by running the loop from its start, with no stores.
	stale, _ := s.Tainted(changed)
	if stale.Has(analysis.Is(ir.OpCheck)) {
		return thread.Refuse(s.Pos, "a check depends on memory that the loop changes")
	}
	return nil
}

// movesEachTurn reports whether an address moves by at least that many bytes, provided that the strides are not 0.
func (s *split) movesEachTurn(address *ir.Value, bytes int64) bool {
	own, polys := s.Defined(), poly.Table{}
	if address.Op != ir.OpIndex || own[address.Args[0]] {
		return false
	}
	var stride poly.Poly
	rest := polys.Of(address.Args[1])
	for _, x := range s.Vars {
		slope, others, linear := rest.Split(x.Phi)
		if x.Stride == nil || !linear {
			continue
		}
		moved, fits := slope.Times(polys.Of(x.Stride))
		if fits {
			stride, rest = stride.Plus(moved, 1), others
		}
	}
	varies := func(v *ir.Value) bool { return own[v] }
	if rest.Count(varies)+stride.Count(varies) > 0 {
		return false
	} else if len(stride.Terms) == 0 {
		elements := max(stride.Const, -stride.Const)
		return elements < longestStride && elements*address.Imm >= bytes
	}
	s.strides, s.typed = append(s.strides, stride), append(s.typed, address.Args[1].Type)
	return address.Imm >= bytes
}

// longestStride keeps an index from wrapping round to where an earlier turn stored.
const longestStride = 1 << 30

// assumptions appends the condition under which a split is right. It is nil if that is always.
func (k *kernel) assumptions(s *split, in *nest.Instance) (holds *ir.Value) {
	if s.Exact != nil {
		holds = in.Of(s.Exact)
	}
	for i, p := range s.strides {
		stride := p.BuildWith(&k.Builder, s.typed[i], in.Of)
		short := k.With(ir.OpLtU, k.With(ir.OpAdd, stride, longestStride-1), 2*longestStride-1)
		holds = k.And(holds, short, k.With(ir.OpNe, stride, 0))
	}
	return holds
}
