package frontend

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/build/frontend/stdlib"
	"github.com/sickle/sickle/internal/ir"
)

// Code that is about to give up often logs, reflects or exits first. An item that
// gets there fails in any case, so that is no reason to refuse the kernel.

// failing is for a function on a path that most items never take.
func failing(reason string) intrinsic {
	return func(s *builder, _ *ssa.Function, _ []ssa.Value) value { return s.fail(reason) }
}

// giveUp is devlib's.
func giveUp(s *builder, _ *ssa.Function, args []ssa.Value) value {
	reason, _ := s.constantText(args[0])
	return s.fail(reason)
}

func (s *builder) fail(reason string) value {
	s.require(s.f.Bool(false), reason)
	s.unreachable()
	return value{}
}

// logFatally makes the item fail with the text that the function would log.
func logFatally(style ir.Style) intrinsic {
	return func(s *builder, fn *ssa.Function, args []ssa.Value) value {
		return s.formatting(forPrint, func() value {
			msg, operands := s.printed(slices.Concat(literal(s.c.funcName(fn)+": "), s.format(fn, style, args)))
			check := s.Op(ir.OpCheck, append(list(s.f.Bool(false)), operands...)...)
			check.Imm, check.Msg = ir.Fatal, msg
			s.unreachable()
			return value{}
		})
	}
}

// refuseCall refuses a call of a function that no device has, unless the item is about to fail.
func (s *builder) refuseCall(r refusal) value {
	if s.isAboutToFail() {
		return s.fail("a kernel cannot go on to the failure that follows: " + r.reason)
	}
	return s.refuse(r)
}

func (s *builder) isAboutToFail() bool {
	return s.current != nil && s.c.mustFail(s.current, map[*ssa.BasicBlock]bool{})
}

// mustFail reports whether every path from b panics or exits, and none loops. known holds the answers so far.
func (c *Compiler) mustFail(b *ssa.BasicBlock, known map[*ssa.BasicBlock]bool) bool {
	if _, asked := known[b]; !asked {
		known[b] = false
		mayGoOn := func(succ *ssa.BasicBlock) bool { return !c.mustFail(succ, known) }
		known[b] = slices.ContainsFunc(b.Instrs, c.neverReturns) || len(b.Succs) > 0 && !slices.ContainsFunc(b.Succs, mayGoOn)
	}
	return known[b]
}

func (c *Compiler) neverReturns(instr ssa.Instruction) bool {
	if call, ok := instr.(*ssa.Call); ok && call.Call.StaticCallee() != nil {
		kind := c.standInFor(call.Call.StaticCallee()).Kind
		return kind == stdlib.Fails || kind == stdlib.LogFatal
	}
	_, panics := instr.(*ssa.Panic)
	return panics
}
