package link

import (
	"cmp"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// A dynamic call whose code is a constant, or a choice among constants, becomes a branch to each callee's body.
//
//	v1:ptr = phi f g
//	v2:i64 = load v1+16 role=code        v2:i64 = phi i64(7) i64(9)
//	calldynamic v2 v1 x             =>   if v2 == 7 { the body of 7, on f } else { the body of 9, on g }

// dispatch is a dynamic call whose possible callees are known.
type dispatch struct {
	code     *ir.Value // chooses among constants
	codes    []int64
	closures []*ir.Value // for each code
}

// devirtualiser is the state of one devirtualise.
type devirtualiser struct {
	*linking
	flow     *ir.Flow
	codeOf   map[*ir.Value]int64       // of closures and data words
	nilTests map[*ir.Value][]*ir.Value // by what they test
}

// devirtualise reports whether there was such a call.
func (k *linking) devirtualise() bool {
	var calls []*ir.Value
	d := devirtualiser{linking: k, codeOf: map[*ir.Value]int64{}, nilTests: map[*ir.Value][]*ir.Value{}}
	for v := range k.f.Values {
		switch {
		case v.Op == ir.OpBox:
			d.codeOf[v] = v.Imm
		case v.Op == ir.OpStore && v.Access.Role == ir.RoleCode && v.Args[1].IsConst():
			d.codeOf[v.Args[0].Args[0]] = v.Args[1].Imm
		case v.IsNilTest() && v.Args[0].Type == ir.Ptr:
			d.nilTests[v.Args[0]] = append(d.nilTests[v.Args[0]], v)
		case isDynamicCall(v):
			calls = append(calls, v)
		}
	}
	if calls == nil {
		return false
	}
	d.flow = k.f.Flow()
	known := map[*ir.Value]*dispatch{}
	for _, call := range calls {
		if found := d.dispatchOf(call); found != nil {
			known[call], k.lastInlined = found, cmp.Or(call.Pos, k.f.Pos)
		}
	}
	results := resultsOfCalls(k.f)
	edit.Expand(k.f, func(v *ir.Value) bool { return known[v] != nil }, func(b *ir.Builder, call *ir.Value) *ir.Value {
		results.replace(call, k.inlineCases(b, call, known[call], results[call]))
		return nil
	})
	return len(known) > 0
}

func (k *linking) inlineCases(b *ir.Builder, call *ir.Value, d *dispatch, results []*ir.Value) (values []*ir.Value) {
	join := k.f.NewBlock()
	for i, code := range d.codes {
		next := k.f.NewBlock()
		if i+1 < len(d.codes) {
			taken := k.f.NewBlock()
			b.Block.Branch(b.Op(ir.OpEq, d.code, b.Const(ir.I64, code)), taken, next)
			b.Block = taken
		}
		if returned, ok := k.inlineCase(b, call, results, code, d.closures[i], len(d.codes) == 1, false); ok {
			values = edit.JumpWith(b.Block, join, returned)
		}
		b.Block = next
	}
	b.Block = join
	return values
}

// dispatchOf is nil if the call's code may be anything but a constant.
func (d devirtualiser) dispatchOf(call *ir.Value) *dispatch {
	found, options := &dispatch{code: call.Args[0]}, call.Args[1].Leaves()
	if found.code.Op == ir.OpLoad && found.code.Access.Role == ir.RoleCode {
		if found.code = d.codeOfClosure(call.Args[1], options); found.code == nil {
			return nil
		}
	}
	for _, code := range found.code.Leaves() {
		if !code.IsConst() {
			return nil
		}
		found.codes = append(found.codes, code.Imm)
	}
	for _, option := range options {
		if option.Op == ir.OpParam && !isFuncValue(call) && d.placeOf(option).TypeWord != 0 {
			d.codeOf[option] = d.placeOf(option).TypeWord
		}
	}
	noChoice := len(found.codes) == 1 && len(options) == 1
	for _, code := range found.codes {
		fits := func(option *ir.Value) bool {
			own, known := d.codeOf[option]
			isReceiver := !isFuncValue(call) && option.Op == ir.OpAlloca // a func, whose own ID is not its type word
			return noChoice || !option.Is(0) && (!known || own == code || isReceiver)
		}
		found.closures = append(found.closures, d.narrowed(call, options, fits))
	}
	return found
}

// codeOfClosure returns a choice among function IDs that follows one among closures, or nil if one is unknown.
func (d devirtualiser) codeOfClosure(closure *ir.Value, options []*ir.Value) *ir.Value {
	for _, option := range options {
		if option.Op == ir.OpParam {
			d.codeOf[option] = d.FuncID(option)
		} else if _, made := d.codeOf[option]; !made && !option.Is(0) {
			return nil
		}
	}
	code := mapChoices(closure, ir.I64, func(option *ir.Value) *ir.Value { return d.f.Const(ir.I64, d.codeOf[option]) })
	for _, test := range d.nilTests[closure] { // they would keep the addresses of closures in use
		test.Args[0], test.Args[1] = code, d.f.Const(ir.I64, 0)
	}
	delete(d.nilTests, closure)
	return code
}

// narrowed is the call's closure where only the options that fit are possible.
func (d devirtualiser) narrowed(call *ir.Value, options []*ir.Value, fits func(*ir.Value) bool) *ir.Value {
	null := d.f.Const(ir.Ptr, 0)
	fitting := slices.DeleteFunc(slices.Clone(options), func(v *ir.Value) bool { return !fits(v) })
	mayBeNilReceiver := !isFuncValue(call) && slices.Contains(options, null)
	if len(fitting) == 1 && !mayBeNilReceiver {
		only := fitting[0]
		if only.Op == ir.OpBox {
			only = only.Args[0]
		}
		if d.hoist(only, call) {
			return only
		}
	}
	return mapChoices(call.Args[1], ir.Ptr, func(option *ir.Value) *ir.Value {
		if fits(option) {
			return option
		}
		return null
	})
}

// hoist makes v available at the call, if it can.
func (d devirtualiser) hoist(v, call *ir.Value) bool {
	flow, loop := d.flow, d.flow.LoopOf(v.Block)
	if v.Block == nil || v == call.Args[1] || loop == nil && flow.Dominates(v.Block, call.Block) {
		return true
	}
	carriesIt := func(c *ir.Value) bool {
		around := flow.LoopOf(c.Block)
		return c.Op == ir.OpPhi && around != nil && around.Header == c.Block && around.Contains(v.Block)
	}
	mayOutliveIteration := loop != nil && (!loop.Contains(call.Block) || slices.ContainsFunc(call.Args[1].Choices(), carriesIt))
	if v.Op != ir.OpAlloca || mayOutliveIteration {
		return false
	}
	if to := flow.CommonDominator(v.Block, call.Block); to != v.Block {
		v.Block.Values = slices.DeleteFunc(v.Block.Values, func(w *ir.Value) bool { return w == v })
		v.Block, to.Values = to, slices.Insert(to.Values, len(to.Phis()), v)
	}
	return true
}
