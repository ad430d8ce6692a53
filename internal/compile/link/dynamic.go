package link

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"

	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
)

// dispatch is a dynamic call whose possible callees are known.
type dispatch struct {
	code     *ir.Value // chooses among constants
	codes    []int64
	closures []*ir.Value // for each code
}

// inlineDynamic inlines each call through a func value or an interface whose
// callees are known by now. It returns the place of one, or nil if there is none.
func (k *linking) inlineDynamic() (place *ir.Pos) {
	var calls []*ir.Value
	codeOf := map[*ir.Value]int64{} // of closures and data words
	for v := range k.f.Values {
		if v.Op == ir.OpBox {
			codeOf[v] = v.Imm
		} else if v.Op == ir.OpCallDynamic && v.Size == 0 {
			calls = append(calls, v)
		} else if v.Op == ir.OpStore && v.Access.Role == ir.RoleCode && v.Args[1].IsConst() {
			codeOf[v.Args[0].Args[0]] = v.Args[1].Imm
		}
	}
	if calls == nil {
		return nil
	}
	flow, known := k.f.Flow(), map[*ir.Value]dispatch{}
	for _, call := range calls {
		if d, ok := k.dispatchOf(call, codeOf, flow); ok {
			known[call], place = d, k.placeOf(call)
		}
	}
	results := resultsOfCalls(k.f)
	opt.Expand(k.f, func(v *ir.Value) bool { return known[v].code != nil }, func(b *ir.Builder, call *ir.Value) *ir.Value {
		d, join := known[call], k.f.NewBlock()
		var values []*ir.Value
		for i, code := range d.codes {
			next := k.f.NewBlock()
			if i+1 < len(d.codes) {
				taken := k.f.NewBlock()
				b.Block.Branch(b.Op(ir.OpEq, d.code, b.Const(ir.I64, code)), taken, next)
				b.Block = taken
			}
			if callee := k.callee(b, call, results[call], code, len(d.codes) == 1); callee != nil {
				returned := opt.Inline(b, callee, append([]*ir.Value{d.closures[i]}, call.Args[2:]...))
				if len(b.Block.Preds) > 0 {
					values = opt.ReturnTo(join, b.Block, returned)
				}
			}
			b.Block = next
		}
		b.Block = join
		results.replace(call, values)
		return nil
	})
	return place
}

func (k *linking) placeOf(call *ir.Value) *ir.Pos { return cmp.Or(call.Pos, k.f.Pos) }

// callee is nil, and b's block goes no further, if there is nothing to call.
func (k *linking) callee(b *ir.Builder, call *ir.Value, results []*ir.Value, code int64, alone bool) *ir.Func {
	if code == 0 || k.err != nil { // a nil check comes first
		return nil
	}
	callee, err := k.prepare(uint64(code ^ call.Imm))
	if err == nil && k.f.NumValues() > 20*maxValues {
		err = checkSize(k.f)
	}
	if k.err = err; callee != nil && suits(callee, call, results) {
		return callee
	} else if why := k.whyNoCode(call, code); callee == nil && why != "" && (alone || call.Imm == 0) {
		refuseHere(b, why)
	} else { // among several types may be one that lacks the method, and that an assertion keeps away
		failHere(b, cmp.Or(why, "the function that this calls has no device code"))
	}
	return nil
}

// suits rules out a function of another type, which an open call may meet in a neighbouring field.
func suits(callee *ir.Func, call *ir.Value, results []*ir.Value) bool {
	return !slices.ContainsFunc(results, func(r *ir.Value) bool { return int(r.Imm) >= len(callee.Results) || callee.Results[r.Imm] != r.Type }) &&
		slices.EqualFunc(callee.Params, call.Args[1:], func(p, arg *ir.Value) bool { return p.Type == arg.Type })
}

// whyNoCode is empty unless the launch captured the code.
func (k *linking) whyNoCode(call *ir.Value, code int64) string {
	for i, s := range k.plan {
		switch {
		case !s.guard || k.slots[i].Word != code:
		case s.kind == stepCode:
			return NoDeviceCode(k.slots[s.args[0]].Ptr).Error()
		case s.kind == stepType:
			return fmt.Sprintf("the method %s of %T has no device code", call.Text, interfaceAt(k.slots[s.args[0]], s.access.Role))
		}
	}
	if code == unbound {
		return "the func value that this calls has no device code: the sickle command did not see it reach a launch"
	}
	return ""
}

// funcName is the name of the code that a plain Go closure runs.
func funcName(closure *uintptr) string { return runtime.FuncForPC(*closure).Name() }

func (k *linking) dispatchOf(call *ir.Value, codeOf map[*ir.Value]int64, flow *ir.Flow) (d dispatch, ok bool) {
	d.code = call.Args[0]
	closure := call.Args[1]
	options := leaves(closure)
	if d.code.Op == ir.OpLoad && d.code.Access.Role == ir.RoleCode {
		for _, option := range options {
			if option.Op == ir.OpParam {
				codeOf[option] = k.codeOfParam(option)
			} else if _, made := codeOf[option]; !made && !option.Is(0) {
				return d, false
			}
		}
		d.code = mapChoices(closure, ir.I64, func(option *ir.Value) *ir.Value { return k.f.Const(ir.I64, codeOf[option]) })
		k.testCodeForNil(closure, d.code)
	}
	for _, code := range leaves(d.code) {
		if !code.IsConst() {
			return d, false
		}
		d.codes = append(d.codes, code.Imm)
	}
	for _, option := range options {
		if option.Op == ir.OpParam && call.Imm != 0 {
			if p := k.places[k.paramSlots[option.Imm]]; p.typeWord != 0 {
				codeOf[option] = p.typeWord
			}
		}
	}
	for _, code := range d.codes {
		fits := func(option *ir.Value) bool {
			known, ok := codeOf[option]
			return len(d.codes) == 1 && len(options) == 1 || !option.Is(0) && (!ok || known == code || call.Imm != 0 && option.Op == ir.OpAlloca)
		}
		d.closures = append(d.closures, k.narrowed(call, options, fits, flow))
	}
	return d, true
}

// narrowed is the call's closure where only the options that fit are possible.
func (k *linking) narrowed(call *ir.Value, options []*ir.Value, fits func(*ir.Value) bool, flow *ir.Flow) *ir.Value {
	fitting := slices.DeleteFunc(slices.Clone(options), func(v *ir.Value) bool { return !fits(v) })
	if len(fitting) == 1 && fitting[0].Op == ir.OpBox {
		fitting[0] = fitting[0].Args[0]
	}
	// A method's receiver may be a nil pointer, so there nil stays an option.
	if len(fitting) == 1 && (call.Imm == 0 || !slices.Contains(options, k.f.Const(ir.Ptr, 0))) && raise(fitting[0], call, flow) {
		return fitting[0]
	}
	return mapChoices(call.Args[1], ir.Ptr, func(option *ir.Value) *ir.Value {
		if fits(option) {
			return option
		}
		return k.f.Const(ir.Ptr, 0)
	})
}

// raise makes v available at the call, if it can.
func raise(v, call *ir.Value, flow *ir.Flow) bool {
	if v.Block == nil || flow.LoopOf(v.Block) == nil && flow.Dominates(v.Block, call.Block) || v == call.Args[1] {
		return true
	}
	loop := flow.LoopOf(v.Block)
	if v.Op != ir.OpAlloca || loop != nil && (!loop.Contains(call.Block) || slices.ContainsFunc(choices(call.Args[1]), func(c *ir.Value) bool {
		return c.Op == ir.OpPhi && flow.LoopOf(c.Block) != nil && flow.LoopOf(c.Block).Header == c.Block && flow.LoopOf(c.Block).Contains(v.Block)
	})) {
		return false
	}
	if to := flow.CommonDominator(v.Block, call.Block); to != v.Block {
		v.Block.Values = slices.DeleteFunc(v.Block.Values, func(w *ir.Value) bool { return w == v })
		v.Block, to.Values = to, slices.Insert(to.Values, len(to.Phis()), v)
	}
	return true
}

// testCodeForNil stops nil checks from keeping the addresses of closures in use.
func (k *linking) testCodeForNil(closure, code *ir.Value) {
	for v := range k.f.Values {
		if isNilTest(v) && v.Args[0] == closure {
			v.Args[0], v.Args[1] = code, k.f.Const(ir.I64, 0)
		}
	}
}

func isNilTest(v *ir.Value) bool { return (v.Op == ir.OpEq || v.Op == ir.OpNe) && v.Args[1].Is(0) }
