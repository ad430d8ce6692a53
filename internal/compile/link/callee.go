package link

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/ir"
)

// Unbound is the function ID of a closure that has none.
const Unbound = 1

const noCode = "the function that this calls has no device code"

// NoDeviceCode is the error for a func value that the command did not bind.
func NoDeviceCode(closure unsafe.Pointer) error {
	if !abi.HasEmbedded() {
		return fmt.Errorf("the program has no device code; build it with sickle (sickle build, run or test) instead of go, "+
			"or set SICKLE_DEVICE=host: %w", errors.ErrUnsupported)
	}
	name := runtime.FuncForPC(*(*uintptr)(closure)).Name()
	return fmt.Errorf("%s has no device code: the sickle command did not see this func value reach a launch; "+
		"wrap it in a func literal in a package that imports sickle: %w", name, errors.ErrUnsupported)
}

// isFuncValue tells a dynamic call of a func value from one of an interface's method.
func isFuncValue(call *ir.Value) bool { return call.Imm == 0 }

// inlineCase appends what a dynamic call does for one code, which may be its only one.
// ok is false, and b's block goes no further, if that never returns.
func (k *linking) inlineCase(b *ir.Builder, call *ir.Value, results []*ir.Value, code int64, closure *ir.Value,
	only, promoted bool) (returned []*ir.Value, ok bool) {
	if code == 0 || k.err != nil { // a nil check comes first
		return nil, false
	}
	callee, err := k.prepare(uint64(code ^ call.Imm))
	if k.err = err; err == nil && k.f.NumValues() > 20*maxValues {
		k.err = k.checkSize(k.f)
	}
	if callee != nil && suits(callee.Func, call, results) {
		args := append([]*ir.Value{closure}, call.Args[2:]...)
		if callee.outlined {
			return staticCall(b, call, callee, args), true
		}
		k.noteInlining(call, callee, promoted, closure.Op == ir.OpParam)
		returned = k.inline(k.own, b, call, callee, args)
		return returned, len(b.Block.Preds) > 0
	}
	// Among several types may be one that lacks the method, and that an assertion keeps away.
	why, isSureToBeCalled := k.whyNoCode(call, code), only || isFuncValue(call)
	if callee == nil && why != "" && isSureToBeCalled {
		refuseHere(b, why)
	} else {
		failHere(b, cmp.Or(why, noCode))
	}
	return nil, false
}

// staticCall appends a call of callee in place of a dynamic one.
func staticCall(b *ir.Builder, dynamic *ir.Value, callee *function, args []*ir.Value) (returned []*ir.Value) {
	call := b.Op(ir.OpCall, args...)
	call.Imm, call.Text, call.Site = int64(callee.ID), callee.Name, dynamic.Site
	for i, t := range callee.Results {
		returned = append(returned, b.Result(call, i, t))
	}
	return returned
}

// suits rules out a function of another type, which a promoted call may meet in a neighbouring field.
func suits(callee *ir.Func, call *ir.Value, results []*ir.Value) bool {
	misfits := func(r *ir.Value) bool { return int(r.Imm) >= len(callee.Results) || callee.Results[r.Imm] != r.Type }
	sameType := func(p, arg *ir.Value) bool { return p.Type == arg.Type }
	return !slices.ContainsFunc(results, misfits) && slices.EqualFunc(callee.Params, call.Args[1:], sameType)
}

// whyNoCode is empty unless the launch captured the code.
func (k *linking) whyNoCode(call *ir.Value, code int64) string {
	for i, s := range k.plan {
		switch of := k.slots[s.args[0]]; {
		case !s.guard || k.slots[i].Word != code:
		case s.kind == stepCode:
			return NoDeviceCode(of.Ptr).Error()
		case s.kind == stepType:
			return fmt.Sprintf("the method %s of %T has no device code", call.Text, interfaceAt(of, s.access.Role))
		}
	}
	if code == Unbound {
		return "the func value that this calls has no device code: the sickle command did not see it reach a launch"
	}
	return ""
}
