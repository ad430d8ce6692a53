package link

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
)

// An open call is a dynamic call whose func value or interface comes from memory.
// It gets a case for each code that the kernel stores there, and for each that
// launches have found in the host's memory. It stays on as its own default case,
// with Size as its number among linking.handled, until a Watch takes its place.

func siteOf(call *ir.Value) string {
	var site strings.Builder
	fmt.Fprint(&site, call.Imm)
	for p := call.Pos; p != nil; p = p.Caller {
		fmt.Fprint(&site, " ", p, p.Func)
	}
	return site.String()
}

// codesOf lists the codes that v is known to take, and calls host for each place in the host's memory that it may come from.
func (a *pointsTo) codesOf(v *ir.Value, host func(location, ir.Role)) (codes []int64) {
	sources := []*ir.Value{v}
	for i := 0; i < len(sources); i++ {
		for _, leaf := range leaves(sources[i]) {
			if leaf.IsConst() {
				codes = append(codes, leaf.Imm)
			}
			if leaf.Op != ir.OpLoad {
				continue
			}
			for _, l := range a.of(leaf.Args[0]) {
				for _, s := range l.stored {
					if x := s.store.Args[1]; x.Type == ir.I64 && s.at.mayEqual(l) && !slices.Contains(sources, x) {
						sources = append(sources, x)
					}
				}
				if role := leaf.Access.Role; role == ir.RoleCode && l.origin.Op == ir.OpParam {
					codes = append(codes, a.codeOfParam(l.origin))
				} else if l.isHost() && !l.flat {
					host(l, role)
				}
			}
		}
	}
	slices.Sort(codes)
	return slices.DeleteFunc(slices.Compact(codes), func(code int64) bool { return code == 0 })
}

func (k *linking) codeOfParam(closure *ir.Value) int64 {
	return k.guarded(k.codeSlot(k.paramSlots[closure.Imm]))
}

// inlineOpen adds the cases that open calls lack. It returns the place of one, or nil if none lacks any.
func (k *linking) inlineOpen() (place *ir.Pos) {
	var a *pointsTo
	lacking := map[*ir.Value][]int64{}
	for call := range k.f.Values {
		if call.Op != ir.OpCallDynamic || isSealed(call) {
			continue
		}
		if a == nil {
			a = k.analysePointers()
		}
		codes := a.codesOf(call.Args[0], func(location, ir.Role) { k.needLaunch() })
		for _, code := range slices.Concat(codes, k.Seen[siteOf(call)]) {
			if !slices.Contains(k.handled[call.Size], code) && !slices.Contains(lacking[call], code) {
				lacking[call], place = append(lacking[call], code), k.placeOf(call)
			}
		}
		if lacking[call] != nil && timesNested(call.Pos) > maxNesting {
			k.fail(call.Pos, "this call is inside itself more than %d deep, and a kernel cannot recurse; use a loop, with an array as its stack", maxNesting)
		}
	}
	if place == nil || k.err != nil {
		return nil
	}
	results := resultsOfCalls(k.f)
	opt.Expand(k.f, func(v *ir.Value) bool { return lacking[v] != nil }, func(b *ir.Builder, call *ir.Value) *ir.Value {
		join := k.f.NewBlock()
		for _, code := range lacking[call] {
			taken, next, closure := k.f.NewBlock(), k.f.NewBlock(), call.Args[1]
			b.Block.Branch(b.Op(ir.OpEq, call.Args[0], b.Const(ir.I64, code)), taken, next)
			if b.Block = taken; call.Imm == 0 {
				closure = b.Op(ir.OpCallee, closure)
				closure.Imm = code
			}
			if callee := k.callee(b, call, results[call], code, false); callee != nil {
				if b.Pos = call.Pos; callee.Pos == nil && call.Pos != nil { // the calls inside need sites of their own
					inner := *call.Pos
					inner.Caller, b.Pos = call.Pos, &inner
				}
				returned := opt.Inline(b, callee, append([]*ir.Value{closure}, call.Args[2:]...))
				if len(b.Block.Preds) > 0 {
					opt.ReturnTo(join, b.Block, used(returned, results[call]))
				}
			}
			b.Block = next
		}
		rest := b.Block.Append(k.f.CloneValue(call))
		rest.Size, k.handled = int64(len(k.handled)), append(k.handled, slices.Concat(k.handled[call.Size], lacking[call]))
		var unknown []*ir.Value
		for _, r := range results[call] {
			unknown = append(unknown, b.Result(rest, int(r.Imm), r.Type))
		}
		for i, v := range opt.ReturnTo(join, b.Block, unknown) {
			results[call][i].ReplaceWith(v)
		}
		b.Block = join
		return nil
	})
	return place
}

// maxNesting lets an open call reach itself through a few wrappers, and soon ends a cycle.
const maxNesting = 8

func timesNested(call *ir.Pos) (n int) {
	for p := call; p != nil; p = p.Caller {
		if p.Line == call.Line && p.Col == call.Col && p.File == call.File {
			n++
		}
	}
	return n
}

// used picks, from what a callee returns, the value for each of a call's results.
func used(returned, results []*ir.Value) (values []*ir.Value) {
	for _, r := range results {
		values = append(values, returned[r.Imm])
	}
	return values
}

func isSealed(call *ir.Value) bool { return call.Size > 0 && len(call.Args) == 2 && call.Args[1].Is(0) }

// sealOpen makes each open call a dead end that uses only its code, so that it keeps no variable out of registers.
func (k *linking) sealOpen() (changed bool) {
	results := resultsOfCalls(k.f)
	opt.Expand(k.f, func(v *ir.Value) bool { return v.Op == ir.OpCallDynamic && !isSealed(v) }, func(b *ir.Builder, call *ir.Value) *ir.Value {
		call.Size, k.handled = int64(len(k.handled)), append(k.handled, k.handled[call.Size])
		call.Args, changed = []*ir.Value{call.Args[0], b.Const(ir.Ptr, 0)}, true
		b.Block.Append(call)
		failHere(b, "the function that this calls has no device code")
		results.replace(call, nil)
		return nil
	})
	return changed
}

// failHere is for a case that the analysis cannot rule out, and that has nothing to run.
func failHere(b *ir.Builder, reason string) {
	b.Op(ir.OpCheck, b.Const(ir.Bool, 0)).Msg = ir.Text(reason)
}
