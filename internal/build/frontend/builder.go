package frontend

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/build/frontend/stdlib"
	"github.com/sickle/sickle/internal/ir"
)

// builder writes the IR of one function.
type builder struct {
	ir.Builder
	c   *Compiler
	out *Func
	f   *ir.Func
	fn  *ssa.Function // nil in a function that the front end made up

	pos       token.Pos // of the instruction at hand
	positions map[token.Pos]*ir.Pos
	closure   *ir.Value
	values    map[ssa.Value]value
	results   []*ir.Value // where the caller wants each large result; nil for a small one

	flow
	deferrals
	textUse  textUse                  // of the text that the instruction at hand makes
	skipped  map[ssa.Instruction]bool // those that only pack the operands of a message
	ending   *ending                  // set if the result is part of a panic's message
	variadic *variadic                // set if the caller has forwarded it
	depth    int                      // the calls that a message has passed through to get here
}

// compile gives f its IR. It does nothing while f is already being compiled.
func (c *Compiler) compile(f *Func) {
	if f.begun {
		return
	}
	f.begun = true
	defer func() {
		if cause := recover(); cause != nil {
			c.buildRefusal(f, refusal{fmt.Sprintf("internal error compiling %s: %v", f.Name, cause), "please report this"})
		}
	}()
	c.build(f, f.define)
}

// buildRefusal replaces f's code.
func (c *Compiler) buildRefusal(f *Func, r refusal) {
	f.needs = needs{}
	c.build(f, func(s *builder) {
		if s.fn != nil {
			s.parameters()
		}
		s.refuse(r)
	})
}

func (c *Compiler) build(f *Func, define func(*builder)) {
	s := &builder{c: c, out: f, f: ir.NewFunc(f.Name), fn: f.Source,
		positions: map[token.Pos]*ir.Pos{}, values: map[ssa.Value]value{}, skipped: map[ssa.Instruction]bool{}}
	s.f.ID = f.ID
	s.closure = s.f.NewParam(ir.Ptr, "closure")
	s.Block = s.f.NewBlock() // the entry is kept for allocas
	s.f.Entry().Jump(s.Block)
	if s.fn != nil {
		s.at(s.fn.Pos())
		s.f.Pos = s.Pos
	}
	define(s)
	s.f.Order()
	f.IR, f.live = s.f, map[*ir.Block]bool{}
	for _, b := range s.f.Blocks {
		f.live[b] = true
	}
}

// at moves to pos, if that is a position.
func (s *builder) at(pos token.Pos) {
	if !pos.IsValid() {
		return
	}
	s.pos, s.Pos = pos, s.positions[pos]
	if s.Pos == nil {
		p := s.c.prog.Fset.Position(pos)
		if s.c.config.File != nil {
			p.Filename = s.c.config.File(p.Filename)
		}
		s.Pos = &ir.Pos{File: p.Filename, Line: p.Line, Col: p.Column, Func: s.f.Name, Pkg: s.packagePath()}
		s.positions[pos] = s.Pos
	}
}

// packagePath is the import path of the function at hand, if it has one.
func (s *builder) packagePath() string {
	if s.fn == nil || packageOf(s.fn) == nil {
		return ""
	}
	return packageOf(s.fn).Path()
}

// function compiles s.fn.
func (s *builder) function() {
	fn := s.fn
	hasBody := s.c.hasBody(fn)
	switch {
	case !s.parameters():
		s.needSource(packageOf(fn).Path())
	case fn.Parent() != nil && s.c.standInFor(fn.Parent()).Kind == stdlib.Memo:
		s.recall()
	case hasBody && s.c.usesOwnBody(fn):
		s.readCaptures()
		s.body()
	default:
		s.passPanicOn(fn)
		params := mapped(fn.Params, func(p *ssa.Parameter) ssa.Value { return p })
		s.ret(fn.Signature, s.callStatic(fn, s.closure, params).list(fn.Signature.Results()))
	}
}

// parameters declares s.fn's, and reports whether go/ssa has made them.
func (s *builder) parameters() bool {
	args := s.signature(s.fn.Signature, s.fn.Signature.Recv() != nil)
	for i, param := range s.fn.Params {
		s.define(param, args[i])
	}
	return len(s.fn.Params) == len(args)
}

// parameter adds the IR's parameters that carry a value of type t, and returns that value.
func (s *builder) parameter(t types.Type, name string) value {
	l := s.c.layout(t)
	return received(l, mapped(l.passed(), func(t ir.Type) *ir.Value { return s.f.NewParam(t, name) }))
}

// signature declares the function's parameters and results, and returns the former.
func (s *builder) signature(sig *types.Signature, withReceiver bool) (args []value) {
	if withReceiver {
		args = append(args, s.parameter(sig.Recv().Type(), sig.Recv().Name()))
	}
	for v := range sig.Params().Variables() {
		args = append(args, s.parameter(v.Type(), v.Name()))
	}
	for v := range sig.Results().Variables() {
		var place *ir.Value
		if l := s.c.layout(v.Type()); l.large {
			place = s.f.NewParam(ir.Ptr, "result")
		} else {
			s.f.Results = append(s.f.Results, l.scalars...)
		}
		s.results = append(s.results, place)
	}
	return args
}

func (s *builder) ret(sig *types.Signature, results []value) {
	var scalars []*ir.Value
	for i, result := range results {
		if t := sig.Results().At(i).Type(); s.results[i] != nil {
			s.store(t, s.results[i], result)
		} else {
			scalars = append(scalars, s.flatten(t, result)...)
		}
	}
	if s.landing != nil {
		s.Op(ir.OpEndTry)
	}
	s.Block.Return(scalars...)
}

// inEntry runs emit at the end of the entry block, which dominates all others.
func (s *builder) inEntry(emit func()) {
	block := s.Block
	s.Block = s.f.Entry()
	emit()
	s.Block = block
}

func (s *builder) i32(x int64) *ir.Value { return s.Const(ir.I32, x) }
func (s *builder) i64(x int64) *ir.Value { return s.Const(ir.I64, x) }
func (s *builder) null() *ir.Value       { return s.Const(ir.Ptr, 0) }

// op appends an arithmetic op whose operands decide its type.
func (s *builder) op(op ir.Op, args ...*ir.Value) *ir.Value {
	return s.typed(op, op.ResultType(args), args...)
}

// typed folds constants, so that branches which are never taken are never read.
func (s *builder) typed(op ir.Op, t ir.Type, args ...*ir.Value) *ir.Value {
	var bits [3]int64
	for i, arg := range args {
		if !arg.IsConst() {
			return s.Typed(op, t, args...)
		}
		bits[i] = arg.Imm
	}
	if op == ir.OpRounded {
		return args[0]
	}
	if result, exact := ir.Eval(op, t, args[0].Type, bits[0], bits[1], bits[2]); exact {
		return s.Const(t, result)
	}
	return s.Typed(op, t, args...)
}

func (s *builder) not(c *ir.Value) *ir.Value { return s.op(ir.OpXor, c, s.f.Bool(true)) }

func (s *builder) and(x, y *ir.Value) *ir.Value {
	if x.Is(1) {
		return y
	}
	return s.op(ir.OpAnd, x, y)
}

func (s *builder) selectOf(c, x, y *ir.Value) *ir.Value {
	switch {
	case c.Is(1):
		return x
	case c.Is(0):
		return y
	}
	return s.Op(ir.OpSelect, c, x, y)
}

// check panics with msg unless ok.
func (s *builder) check(ok *ir.Value, msg ir.Message, args ...*ir.Value) {
	if !ok.Is(1) {
		s.Op(ir.OpCheck, append([]*ir.Value{ok}, args...)...).Msg = msg
	}
}

// require is check for one of Sickle's own limits, which recover does not see.
func (s *builder) require(ok *ir.Value, reason string) {
	if !ok.Is(1) {
		check := s.Op(ir.OpCheck, ok)
		check.Imm, check.Msg = ir.Fatal, ir.Text(reason)
	}
}

// withIntegers is a message whose verbs are all %d.
func withIntegers(format string) ir.Message {
	args := slices.Repeat([]ir.ArgKind{ir.ArgInt}, strings.Count(format, "%d"))
	return ir.Message{{Style: ir.StylePrintf, Format: format, Args: args}}
}

const nilDereference = "invalid memory address or nil pointer dereference"

func (s *builder) checkNotNil(word *ir.Value) {
	s.check(s.op(ir.OpNe, word, s.Const(word.Type, 0)), ir.Text(nilDereference))
}

// unreachable ends the block, whose end is never reached. What follows is read for
// its diagnostics, and then dropped.
func (s *builder) unreachable() { s.Block = s.f.NewBlock() }

// ifElse runs yes if c holds, else no, and returns what that gave.
func (s *builder) ifElse(c *ir.Value, yes, no func() []*ir.Value) []*ir.Value {
	switch {
	case c.Is(1):
		return yes()
	case c.Is(0):
		return no()
	}
	then, otherwise, join := s.f.NewBlock(), s.f.NewBlock(), s.f.NewBlock()
	s.Block.Branch(c, then, otherwise)
	arm := func(block *ir.Block, emit func() []*ir.Value) []*ir.Value {
		s.Block = block
		results := emit()
		s.Block.Jump(join)
		return results
	}
	x, y := arm(then, yes), arm(otherwise, no)
	s.Block = join
	merged := make([]*ir.Value, len(x))
	for i := range x {
		merged[i] = s.Typed(ir.OpPhi, x[i].Type, x[i], y[i])
	}
	return merged
}

// ifThen runs emit if c holds.
func (s *builder) ifThen(c *ir.Value, emit func()) {
	s.ifElse(c, func() []*ir.Value { emit(); return nil }, func() []*ir.Value { return nil })
}

// logicalAnd is c && rest().
func (s *builder) logicalAnd(c *ir.Value, rest func() *ir.Value) *ir.Value {
	return s.ifElse(c, func() []*ir.Value { return list(rest()) }, func() []*ir.Value { return list(s.f.Bool(false)) })[0]
}

// countedLoop runs body for each i from 0 up to n.
func (s *builder) countedLoop(n *ir.Value, body func(i *ir.Value)) {
	header, inside, done := s.f.NewBlock(), s.f.NewBlock(), s.f.NewBlock()
	s.Block.Jump(header)
	s.Block = header
	i := s.Typed(ir.OpPhi, ir.I64, s.i64(0))
	header.Branch(s.Op(ir.OpLtS, i, n), inside, done)
	s.Block = inside
	body(i)
	i.Args = append(i.Args, s.Op(ir.OpAdd, i, s.i64(1)))
	s.Block.Jump(header)
	s.Block = done
}

// while runs body for as long as cond gives true.
func (s *builder) while(cond func() *ir.Value, body func()) {
	header, inside, done := s.f.NewBlock(), s.f.NewBlock(), s.f.NewBlock()
	s.Block.Jump(header)
	s.Block = header
	more := cond()
	s.Block.Branch(more, inside, done)
	s.Block = inside
	body()
	s.Block.Jump(header)
	s.Block = done
}

func list(values ...*ir.Value) []*ir.Value { return values }

func every[T any](s []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(s, func(x T) bool { return !holds(x) })
}

func mapped[T, U any](s []T, f func(T) U) []U {
	out := make([]U, len(s))
	for i, x := range s {
		out[i] = f(x)
	}
	return out
}
