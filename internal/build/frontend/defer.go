package frontend

import (
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/build/ssawalk"
	"github.com/sickle/sickle/internal/ir"
)

// deferrals is the state of a function's defer statements. If each runs at most once, it has a flag and its
// operands in variables. Otherwise each has a list of numbered records, and stack has the count and the lists' heads.
type deferrals struct {
	defers []*deferred
	stack  *ir.Value

	// These are for panics: see recover.go.
	landing         *ir.Block
	try             *ir.Value
	recoverable     *ir.Value // the panic that this function may recover, or nil
	offer           *ir.Value // the one that the call at hand may
	runningDeferred bool
}

// deferred is a defer statement that runs at most once in a call. Its operands
// wait in memory, since it need not dominate the return.
type deferred struct {
	*ssa.Defer
	pending *ir.Value // the address of a bool
	saved   map[ssa.Value]value
}

// defersOf lists the defer statements that add to fn's calls. Those in a range over a function are in the loop's body.
func defersOf(fn *ssa.Function) (all []*ssa.Defer) {
	for instr := range ssawalk.Instructions(fn) {
		if d, ok := instr.(*ssa.Defer); ok {
			all = append(all, d)
		}
	}
	for _, inner := range fn.AnonFuncs {
		if isLoopBody(inner) {
			all = append(all, defersOf(inner)...)
		}
	}
	return all
}

func (s *builder) beginDeferrals() {
	s.acceptPanic()
	all := defersOf(s.fn)
	if all == nil || isLoopBody(s.fn) {
		return
	}
	if slices.ContainsFunc(all, func(d *ssa.Defer) bool { return d.Parent() != s.fn || leadsTo(d.Block(), d.Block()) }) {
		s.stack = s.snapshot(stackType(len(all)), value{}).addr
	}
	s.beginTry()
	if !slices.ContainsFunc(all, func(d *ssa.Defer) bool { return s.c.isLoudCall(&d.Call) }) {
		s.try.Imm = ir.QuietTry
	}
}

func structOf(fields ...types.Type) *types.Struct {
	blank := func(t types.Type) *types.Var { return types.NewField(0, nil, "_", t, false) }
	return types.NewStruct(mapped(fields, blank), nil)
}

func stackType(lists int) types.Type {
	return structOf(append([]types.Type{intType}, slices.Repeat([]types.Type{pointerType}, lists)...)...)
}

// operandsOfCall lists what a defer statement evaluates, but for what can be evaluated anywhere.
func operandsOfCall(call *ssa.CallCommon) []ssa.Value {
	return slices.DeleteFunc(append([]ssa.Value{call.Value}, call.Args...), func(v ssa.Value) bool {
		switch v.(type) {
		case *ssa.Const, *ssa.Function, *ssa.Builtin, *ssa.Global:
			return true
		}
		return false
	})
}

// A record of a call has the next of its list, its number, and then its operands.
const recordNext, recordNumber, recordOperands = 0, 1, 2

func (c *Compiler) recordLayout(operands []ssa.Value) *layout {
	return c.layout(structOf(append([]types.Type{pointerType, intType}, mapped(operands, ssa.Value.Type)...)...))
}

func (s *builder) deferCall(instr *ssa.Defer) {
	if instr.Call.IsInvoke() {
		s.checkNotNil(s.scalar(instr.Call.Value))
	}
	if s.stack != nil || isLoopBody(s.fn) {
		s.pushRecord(instr)
		return
	}
	d := &deferred{Defer: instr, saved: map[ssa.Value]value{}}
	s.inEntry(func() { d.pending = s.address(boolType, value{}) })
	s.store(boolType, d.pending, scalar(s.f.Bool(true)))
	for _, operand := range operandsOfCall(&instr.Call) {
		x := s.value(operand)
		if x.parts == nil || slices.ContainsFunc(x.parts, s.outsideEntry) {
			x.addr = s.snapshot(operand.Type(), x).addr
		}
		d.saved[operand] = value{parts: x.parts, addr: x.addr}
	}
	s.defers = append(s.defers, d)
}

func (s *builder) outsideEntry(v *ir.Value) bool { return v.Block != nil && v.Block != s.f.Entry() }

// reloaded is a call's operands. Their constant parts stay so, as the length of a variadic list must.
func (s *builder) reloaded(d *deferred) map[ssa.Value]value {
	operands := map[ssa.Value]value{}
	for _, operand := range operandsOfCall(&d.Call) {
		x := d.saved[operand]
		if slices.ContainsFunc(x.parts, s.outsideEntry) {
			loaded := s.load(operand.Type(), x.addr)
			for i, part := range x.parts {
				if !s.outsideEntry(part) {
					loaded[i] = part
				}
			}
			x = value{parts: loaded}
		}
		operands[operand] = x
	}
	return operands
}

func (s *builder) pushRecord(instr *ssa.Defer) {
	owner, stack := s.fn, s.stack
	for isLoopBody(owner) {
		owner, stack = owner.Parent(), s.scalar(instr.DeferStack)
	}
	operands := operandsOfCall(&instr.Call)
	l := s.c.recordLayout(operands)
	record, head := s.variable(l.size, "deferred call"), s.Offset(stack, 8*int64(1+slices.Index(defersOf(owner), instr)))
	count := scalar(s.op(ir.OpAdd, s.load(intType, stack)[0], s.i64(1)))
	s.store(pointerType, s.Offset(record, l.offsets[recordNext]), value{addr: head})
	s.store(intType, s.Offset(record, l.offsets[recordNumber]), count)
	for i, operand := range operands {
		s.store(operand.Type(), s.Offset(record, l.offsets[recordOperands+i]), s.value(operand))
	}
	s.store(pointerType, head, scalar(record))
	s.store(intType, stack, count)
}

// runDefers makes the calls that are pending, and offers each the panic unless that is nil. Each stops
// being pending first, so that one which panics is not made again. It relies on the order in which
// blocks are compiled: a defer statement comes after all that can run before it.
func (s *builder) runDefers(panicking *ir.Value) {
	if s.stack != nil {
		s.popRecords(panicking)
		return
	}
	for _, d := range slices.Backward(s.defers) {
		if panicking != nil || d.Block() == s.current || leadsTo(d.Block(), s.current) {
			s.ifThen(s.load(boolType, d.pending)[0], func() {
				s.store(boolType, d.pending, value{})
				s.callDeferred(d.Defer, s.reloaded(d), panicking)
			})
		}
	}
}

func (s *builder) popRecords(panicking *ir.Value) {
	var count *ir.Value
	s.while(func() *ir.Value {
		count = s.load(intType, s.stack)[0]
		return s.op(ir.OpNe, count, s.i64(0))
	}, func() {
		s.store(intType, s.stack, scalar(s.op(ir.OpSub, count, s.i64(1))))
		for i, instr := range defersOf(s.fn) {
			operands, head := operandsOfCall(&instr.Call), s.Offset(s.stack, 8*int64(1+i))
			l, record := s.c.recordLayout(operands), s.load(pointerType, head)[0]
			field := func(i int) *ir.Value { return s.Offset(record, l.offsets[i]) }
			isLast := func() *ir.Value { return s.op(ir.OpEq, s.load(intType, field(recordNumber))[0], count) }
			s.ifThen(s.logicalAnd(s.op(ir.OpNe, record, s.null()), isLast), func() {
				s.store(pointerType, head, value{addr: field(recordNext)})
				saved := map[ssa.Value]value{}
				for j, operand := range operands {
					saved[operand] = value{addr: field(recordOperands + j)}
				}
				s.callDeferred(instr, saved, panicking)
			})
		}
	})
}

func (s *builder) callDeferred(instr *ssa.Defer, saved map[ssa.Value]value, panicking *ir.Value) {
	values, pos, recoverable := s.values, s.pos, s.recoverable
	s.values, s.offer, s.runningDeferred = maps.Clone(values), panicking, true
	maps.Copy(s.values, saved)
	if panicking != nil {
		s.recoverable = nil // for "defer recover()", which no deferred function calls
	} else if s.isRecovering() {
		s.withdrawOffer()
	}
	s.at(instr.Pos())
	s.call(&instr.Call)
	if panicking != nil {
		s.withdrawOffer()
	}
	s.values, s.offer, s.runningDeferred, s.recoverable = values, nil, false, recoverable
	s.at(pos)
}
