package frontend

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/build/frontend/stdlib"
	"github.com/sickle/sickle/internal/build/ssawalk"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

// A function with deferred calls is an [ir.OpTry]. Its landing pad takes the
// panic from the item's state, makes the calls, and then returns or resumes. devlib/panic.go has the other half.
//
// Only a function that is itself deferred may recover. So the pad offers the panic by the callee's
// ID, just before each call, and a function that calls recover accepts it at its start.

// isLoudCall reports whether a deferred call may recover, print or panic. Whatever else it does
// at a panic can be seen only by such a call.
func (c *Compiler) isLoudCall(call *ssa.CallCommon) bool {
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		return slices.Contains([]string{"recover", "print", "println", "panic"}, builtin.Name())
	}
	fn := call.StaticCallee()
	return fn == nil || c.isLoud(fn)
}

func (c *Compiler) isLoud(fn *ssa.Function) bool {
	loud, known := c.loud[fn]
	switch {
	case known:
		return loud
	case !c.usesOwnBody(fn) || !c.hasBody(fn):
		return c.standInFor(fn).Kind == stdlib.Print
	}
	c.loud[fn] = true // while it may turn out to be recursive
	for instr := range ssawalk.Instructions(fn) {
		_, panics := instr.(*ssa.Panic)
		call, calls := instr.(ssa.CallInstruction)
		if panics || calls && c.isLoudCall(call.Common()) {
			return true
		}
	}
	c.loud[fn] = false
	return false
}

func callsRecover(fn *ssa.Function) bool {
	for instr := range ssawalk.Instructions(fn) {
		if call, ok := instr.(ssa.CallInstruction); ok {
			if builtin, ok := call.Common().Value.(*ssa.Builtin); ok && builtin.Name() == "recover" {
				return true
			}
		}
	}
	return false
}

// isReadAfterRecovery reports whether a variable is a result, of a function that may return after a panic.
func isReadAfterRecovery(alloc *ssa.Alloc) bool {
	isInRecovery := func(user ssa.Instruction) bool { return user.Block() == alloc.Parent().Recover }
	return slices.ContainsFunc(users(alloc), isInRecovery)
}

// recovering is f's version for the kernels that call recover. See [ir.RecoveringID].
func (c *Compiler) recovering(f *Func) *Func {
	second := c.declareWithID(f.ID^ir.RecoveringID, "recovering "+f.key, f.Name, f.Source, f.define)
	second.first = f
	return second
}

// isRecovering reports whether this is such a version, and notes that the function needs one.
func (s *builder) isRecovering() bool {
	s.out.differs = true
	return s.out.first != nil
}

func (s *builder) beginTry() {
	s.try, s.landing = s.Op(ir.OpTry), s.f.NewBlock()
	body := s.f.NewBlock()
	s.Block.Branch(s.try, s.landing, body)
	s.Block = body
}

// endDeferrals compiles the landing pad.
func (s *builder) endDeferrals() {
	if s.landing == nil {
		return
	}
	s.Block, s.current = s.landing, s.fn.Recover
	s.at(s.fn.Pos())
	before := len(s.f.Blocks)
	panicking := s.alloca(ir.PanicStateBytes, "panic") // not in the entry, where it would be live all through the call
	s.callDevlib("Land", list(panicking))
	s.runDefers(panicking)
	s.ifThen(s.callDevlib("Resume", list(panicking), ir.Bool)[0], func() {
		s.Op(ir.OpResume)
		s.unreachable()
	})
	if s.fn.Recover != nil {
		s.block(s.fn.Recover)
	} else { // its only defer statements are in loops over functions
		s.ret(s.fn.Signature, make([]value, s.fn.Signature.Results().Len()))
	}
	s.keepInMemory(append([]*ir.Block{s.landing}, s.f.Blocks[before:]...))
}

// keepInMemory makes the try's operands all that the function may have changed when it panics, and is read afterwards.
func (s *builder) keepInMemory(landing []*ir.Block) {
	keep := func(p *ir.Value) {
		if p.Type == ir.Ptr && !slices.Contains(s.try.Args, p) {
			s.try.Args = append(s.try.Args, p)
		}
	}
	for _, p := range s.f.Params {
		keep(p)
	}
	for _, b := range landing {
		for _, v := range b.Values {
			for _, arg := range v.Args {
				if base := analysis.Base(arg); base.Op == ir.OpAlloca && base.Block == s.f.Entry() {
					keep(base)
				}
			}
		}
	}
}

// startOfFault is how the messages of the run time's errors of type t start, if t is one that a program can name.
func (c *Compiler) startOfFault(t types.Type) string {
	name, ok := strings.CutPrefix(types.Unalias(t).String(), "*runtime.")
	if row := stdlib.Lookup(stdlib.Name{Package: "runtime", Member: name}); ok && row.Kind == stdlib.Fault {
		return row.Text
	}
	return ""
}

// throw makes x the value of the panic that follows.
func (s *builder) throw(t types.Type, x value) {
	if s.isRecovering() {
		s.callDevlib("Throw", s.asAny(operand{t, x}))
	}
}

// offerPanic precedes a call of the function with that ID.
func (s *builder) offerPanic(id *ir.Value) {
	if s.offer != nil {
		state := s.Op(ir.OpPanicState)
		s.store(intType, s.Offset(state, ir.PanicCallee), scalar(id))
		s.store(pointerType, s.Offset(state, ir.PanicRecord), scalar(s.offer))
	}
}

// withdrawOffer shows the linker that the last offer keeps no memory alive.
func (s *builder) withdrawOffer() {
	s.offer = s.null()
	s.offerPanic(s.i64(0))
	s.offer = nil
}

// accepted is the panic that is offered to this function. It is nil if none can be recovered.
func (s *builder) accepted() *ir.Value {
	if !s.isRecovering() {
		return nil
	}
	return s.callDevlib("Accept", list(s.i64(int64(s.out.first.ID))), ir.Ptr)[0]
}

func (s *builder) acceptPanic() {
	if isWrapper(s.fn) {
		s.passPanicOn(s.fn)
	} else if callsRecover(s.fn) {
		s.recoverable = s.accepted()
	}
}

// passPanicOn is for code that only leads to fn, and does not count as a call.
func (s *builder) passPanicOn(fn *ssa.Function) {
	if s.c.mayRecover(fn) {
		s.offer = s.accepted()
	}
}

func (c *Compiler) mayRecover(fn *ssa.Function) bool {
	if !c.hasBody(fn) || !isWrapper(fn) {
		return callsRecover(fn)
	}
	for instr := range ssawalk.Instructions(fn) {
		if call, ok := instr.(*ssa.Call); ok && builtinName(call) == "" {
			return call.Call.StaticCallee() == nil || c.mayRecover(call.Call.StaticCallee())
		}
	}
	return false
}

func (s *builder) recover() value {
	s.out.recovers = true
	switch {
	case !s.isRecovering():
		s.Op(ir.OpRefuse).Text = ir.RecoverText
	case s.recoverable != nil:
		return value{parts: s.callDevlib("Recover", list(s.recoverable), ir.I64, ir.Ptr)}
	}
	return value{}
}
