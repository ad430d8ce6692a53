package link

import (
	"cmp"
	"slices"

	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// Indirect call promotion, for a call whose func value or interface comes from memory. It gets a case
// for each code that the kernel stores there, and for each that launches have found in the host's memory.
// The call stays as the fallback, since inlining may uncover more codes:
//
//	calldynamic code closure x   =>   if code == 7 { the body of 7 } else { calldynamic (except code 7) closure x }
//
// At last the fallback becomes a guard, by which the host checks at each launch that it is unreachable.

// casesOf returns the code that a call dispatches on, and the values of it that have cases already.
func casesOf(call *ir.Value) (code *ir.Value, cases []*ir.Value) {
	if code = call.Args[0]; code.Op == ir.OpExcept {
		return code.Args[0], code.Args[1:]
	}
	return code, nil
}

// lacking lists, once each, the codes that are not among the cases.
func lacking(codes []int64, cases []*ir.Value) (lacks []int64) {
	listed := map[int64]bool{}
	for _, c := range cases {
		listed[c.Imm] = true
	}
	for _, code := range codes {
		if !listed[code] {
			lacks, listed[code] = append(lacks, code), true
		}
	}
	return lacks
}

// knownCodes lists the codes that v can take without the host's memory.
func (k *linking) knownCodes(a *footprint.PointsTo, v *ir.Value) []int64 {
	codes, fromHost := a.Codes(v)
	if fromHost {
		k.needLaunch()
	}
	return codes
}

func isDynamicCall(v *ir.Value) bool { return v.Op == ir.OpCallDynamic }

// promoteCalls adds the cases that calls lack, and reports whether there was one.
func (k *linking) promoteCalls() bool {
	if !analysis.Any(k.f.Blocks, isDynamicCall) {
		return false
	}
	a, lacks := footprint.Analyse(k.f, k), map[*ir.Value][]int64{}
	for call := range k.f.Values {
		if !isDynamicCall(call) {
			continue
		}
		code, cases := casesOf(call)
		codes := lacking(slices.Concat(k.knownCodes(a, code), k.Profile[Source{Site: call.Site}]), cases)
		if codes == nil {
			continue
		}
		lacks[call], k.lastInlined = codes, cmp.Or(call.Pos, k.f.Pos)
	}
	if len(lacks) == 0 || k.err != nil {
		return false
	}
	results := resultsOfCalls(k.f)
	edit.Expand(k.f, func(v *ir.Value) bool { return lacks[v] != nil }, func(b *ir.Builder, call *ir.Value) *ir.Value {
		k.promote(b, call, lacks[call], results[call])
		return nil
	})
	return true
}

// promote appends a case for each of the codes, and then the fallback.
func (k *linking) promote(b *ir.Builder, call *ir.Value, codes []int64, results []*ir.Value) {
	code, cases := casesOf(call)
	join, except := k.f.NewBlock(), append([]*ir.Value{code}, cases...)
	for _, c := range codes {
		taken, next, closure := k.f.NewBlock(), k.f.NewBlock(), call.Args[1]
		except = append(except, b.Const(ir.I64, c))
		b.Block.Branch(b.Op(ir.OpEq, code, b.Const(ir.I64, c)), taken, next)
		b.Block = taken
		if isFuncValue(call) {
			closure = b.Op(ir.OpCallee, closure)
			closure.Imm = c
		}
		if returned, ok := k.inlineCase(b, call, results, c, closure, false, true); ok {
			edit.JumpWith(b.Block, join, used(returned, results))
		}
		b.Block = next
	}
	rest := b.Typed(ir.OpExcept, ir.I64, except...)
	fallback := edit.CopyValue(b.Block, call)
	fallback.Args[0] = rest
	var unknown []*ir.Value
	for _, r := range results {
		unknown = append(unknown, b.Result(fallback, int(r.Imm), r.Type))
	}
	for i, v := range edit.JumpWith(b.Block, join, unknown) {
		results[i].ReplaceWith(v)
	}
	b.Block = join
}

// used picks, from what a callee returns, the value for each of a call's results.
func used(returned, results []*ir.Value) (values []*ir.Value) {
	for _, r := range results {
		values = append(values, returned[r.Imm])
	}
	return values
}

// guardCalls makes each call that is left a dead end that uses only its code, so that it keeps no variable out of registers.
//
//	calldynamic (except code 7) closure x   =>   guard code 7; check false
func (k *linking) guardCalls() (changed bool) {
	results := resultsOfCalls(k.f)
	edit.Expand(k.f, isDynamicCall, func(b *ir.Builder, call *ir.Value) *ir.Value {
		code, cases := casesOf(call)
		b.Op(ir.OpGuard, append([]*ir.Value{code}, cases...)...).Site = call.Site
		changed = true
		if cases != nil || !k.Explore {
			failHere(b, noCode)
			results.replace(call, nil)
			return nil
		}
		for _, r := range results[call] {
			r.ReplaceWith(unknownValue(b, r.Type))
		}
		return nil
	})
	return changed
}

// unknownValue appends a load from nil, for a kernel that is never run.
func unknownValue(b *ir.Builder, t ir.Type) *ir.Value {
	return b.Memory(ir.OpLoad, ir.Access{Cell: t.Cell()}, b.Const(ir.Ptr, 0))
}

// findMissedCodes lists the codes that the host has read since a call became a guard.
func (k *linking) findMissedCodes(a *footprint.PointsTo) {
	for v := range k.f.Values {
		if v.Op == ir.OpGuard {
			for _, code := range lacking(k.knownCodes(a, v.Args[0]), v.Args[1:]) {
				k.Missed.Add(Source{Site: v.Site}, code)
			}
		}
	}
}
