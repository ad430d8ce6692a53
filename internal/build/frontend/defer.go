package frontend

import (
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// deferred is a defer statement, which runs at most once in a call. Its operands
// wait in memory, since it need not dominate the return.
type deferred struct {
	*ssa.Defer
	pending *ir.Value // the address of a bool
	saved   []savedOperand
}

type savedOperand struct {
	operand ssa.Value
	value
}

func (s *builder) deferCall(instr *ssa.Defer) {
	if s.inLoop() || instr.DeferStack != nil && s.fn.Synthetic == "range-over-func yield" {
		s.refuse(noLoopDefer)
		return
	}
	boolean := types.Typ[types.Bool]
	d := &deferred{Defer: instr}
	s.inEntry(func() { d.pending = s.address(boolean, value{}) })
	s.store(boolean, d.pending, scalar(s.f.Bool(true)))
	for _, operand := range append([]ssa.Value{instr.Call.Value}, instr.Call.Args...) {
		x, computed := s.values[operand]
		if !computed {
			continue
		}
		if t := operand.Type(); x.parts == nil || slices.ContainsFunc(x.parts, s.outsideEntry) {
			saved := value{addr: s.temporary(t)}
			s.store(t, saved.addr, x)
			x = saved
		}
		d.saved = append(d.saved, savedOperand{operand, x})
	}
	s.defers = append(s.defers, d)
}

func (s *builder) outsideEntry(v *ir.Value) bool { return v.Block != nil && v.Block != s.f.Entry() }

// runDefers relies on the order in which blocks are compiled: a defer statement
// comes after all that can run before it.
func (s *builder) runDefers() {
	values, pos := s.values, s.pos
	for _, d := range slices.Backward(s.defers) {
		if d.Block() != s.current && !leadsTo(d.Block(), s.current) {
			continue
		}
		s.values = maps.Clone(values)
		for _, saved := range d.saved {
			s.values[saved.operand] = saved.value
		}
		s.at(d.Pos())
		s.when(s.load(types.Typ[types.Bool], d.pending)[0], func() { s.call(&d.Call) })
	}
	s.values = values
	s.at(pos)
}
