package frontend

import (
	"go/types"
	"maps"
	"math"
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
	if s.inLoop() || instr.DeferStack != nil && isLoopBody(s.fn) {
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
	if s.c.mayRecover(&instr.Call) {
		// A panic runs no deferred call, so the linker might never come to this one and its refusal.
		// No item has this index, which the linker does not know.
		never := s.op(ir.OpEq, s.query(ir.OpGlobalID, 0), s.i64(math.MaxInt64))
		s.ifThen(never, func() { s.call(&instr.Call) })
	}
}

// mayRecover reports whether a deferred call may stop a panic.
func (c *Compiler) mayRecover(call *ssa.CallCommon) bool {
	if _, builtin := call.Value.(*ssa.Builtin); builtin {
		return false
	}
	fn := call.StaticCallee()
	return fn == nil || isWrapper(fn) || !c.hasBody(fn) || recoverCall(fn) != nil
}

// recoverCall is fn's first call of recover, if it has one.
func recoverCall(fn *ssa.Function) ssa.Instruction {
	for instr := range instructions(fn) {
		if call, ok := instr.(ssa.CallInstruction); ok {
			if builtin, ok := call.Common().Value.(*ssa.Builtin); ok && builtin.Name() == "recover" {
				return instr
			}
		}
	}
	return nil
}

// refuseRecover refuses a function that calls recover at its entry, where no panic or constant can hide that.
func (s *builder) refuseRecover() {
	if call := recoverCall(s.fn); call != nil {
		s.refuseAt(problem{call.Pos(), noRecover})
	}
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
		s.ifThen(s.load(types.Typ[types.Bool], d.pending)[0], func() { s.call(&d.Call) })
	}
	s.values = values
	s.at(pos)
}
