package frontend

import (
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

func (s *builder) callExpression(v *ssa.Call) value {
	if x, ok := s.putOffCall(v); ok {
		return x
	}
	if countUsed(v) {
		return s.cannot("a kernel cannot know the number of bytes that the host will print", "ignore the result")
	}
	x := s.formatting(s.textUseOf(v), func() value { return s.call(&v.Call) })
	switch {
	case !x.isOnlyText():
	case types.Identical(v.Type(), errorType) && (!s.onlyPanics(v) || s.isRecovering()):
		return s.newError(&v.Call, x.text)
	case is(v.Type(), types.IsString):
		return s.keepOrRender(v, x)
	}
	return x
}

func (s *builder) call(call *ssa.CallCommon) value {
	if call.IsInvoke() {
		var lent []int
		for i, arg := range call.Args {
			if isLent(arg) {
				lent = append(lent, i)
			}
		}
		return s.invoke(call.Value.Type(), s.parts(call.Value), call.Method, s.arguments(call.Args), lent...)
	}
	switch callee := call.Value.(type) {
	case *ssa.Builtin:
		return s.builtin(callee, call.Args)
	case *ssa.Function:
		return s.callStatic(callee, s.null(), call.Args)
	case *ssa.MakeClosure:
		return s.callStatic(callee.Fn.(*ssa.Function), s.scalar(callee), call.Args)
	}
	if isOwnClosure(call.Value) && call.Value.Parent() == s.fn {
		return s.callStatic(s.fn, s.closure, call.Args)
	}
	closure := s.scalar(call.Value)
	s.checkNotNil(closure)
	code := s.Memory(ir.OpLoad, codeWord, s.Offset(closure, ir.ClosureCode))
	return s.receive(call.Signature(), s.arguments(call.Args), func(args []*ir.Value) *ir.Value {
		s.offerPanic(code)
		return s.Op(ir.OpCallDynamic, append(list(code, closure), args...)...)
	})
}

func (s *builder) arguments(args []ssa.Value) (words []*ir.Value) {
	for _, arg := range args {
		words = append(words, s.pass(arg.Type(), s.value(arg))...)
	}
	return words
}

// usesOwnBody reports whether fn's code is its own body.
func (c *Compiler) usesOwnBody(fn *ssa.Function) bool {
	_, forbidden := c.forbidden(fn)
	other, missing := c.replacement(fn)
	return !forbidden && other == nil && !missing && c.intrinsicOf(fn) == nil
}

func (s *builder) callStatic(fn *ssa.Function, closure *ir.Value, args []ssa.Value) value {
	if intrinsic := s.c.intrinsicOf(fn); intrinsic != nil {
		return intrinsic(s, fn, args)
	}
	if r, forbidden := s.c.forbidden(fn); forbidden {
		return s.refuseCall(r)
	}
	switch other, missing := s.c.replacement(fn); {
	case missing:
		return s.needSource(Devlib)
	case other != nil && other != s.fn: // devlib may fall back on the original
		fn = other
	}
	if !s.c.hasBody(fn) {
		if pkg := packageOf(fn); s.c.config.Source(pkg) == nil {
			return s.needSource(pkg.Path())
		}
		s.out.assembly = append(s.out.assembly, packageOf(fn).Path())
		return s.cannot(s.c.funcName(fn)+" has no Go body, so it cannot be compiled for a device",
			"call a version that is written in Go")
	}
	if name, ok := strings.CutPrefix(fn.Name(), "_Cfunc_"); ok {
		return s.cannot("C."+name+" is C code, which a kernel cannot call", "call a version that is written in Go")
	}
	if result, ok := s.forward(fn, closure, args); ok {
		return result
	}
	if s.packagePath() == Devlib && !s.c.usesOwnBody(fn) {
		return s.callDirect(s.c.original(fn), closure, args)
	}
	return s.callDirect(s.c.static(fn), closure, args)
}

func (s *builder) callDirect(callee *Func, closure *ir.Value, args []ssa.Value) value {
	return s.receive(callee.Source.Signature, s.arguments(args), func(args []*ir.Value) *ir.Value {
		return s.callFunc(callee, closure, args)
	})
}

func (s *builder) callFunc(callee *Func, closure *ir.Value, args []*ir.Value) *ir.Value {
	s.out.calls = append(s.out.calls, edge{s.pos, callee, s.Block})
	s.offerPanic(s.i64(int64(callee.ID)))
	call := s.Op(ir.OpCall, append(list(closure), args...)...)
	call.Imm, call.Text = int64(callee.ID), callee.Name
	return call
}

// receive makes a call, and collects its results. A large one comes back through
// memory, whose address follows the arguments.
func (s *builder) receive(sig *types.Signature, args []*ir.Value, emit func(args []*ir.Value) *ir.Value) value {
	resultTypes := typesOf(sig.Results())
	results := make([]value, len(resultTypes))
	for i, t := range resultTypes {
		if s.c.layout(t).large {
			results[i].addr = s.temporary(t)
			args = append(args, results[i].addr)
		}
	}
	call, next := emit(args), 0
	for i, t := range resultTypes {
		results[i].parts = s.resultsOf(call, next, s.c.layout(t).scalars)
		next += len(results[i].parts)
	}
	if len(results) == 1 {
		return results[0]
	}
	return value{tuple: results}
}

func (s *builder) resultsOf(call *ir.Value, first int, resultTypes []ir.Type) (results []*ir.Value) {
	for i, t := range resultTypes {
		results = append(results, s.Result(call, first+i, t))
	}
	return results
}
