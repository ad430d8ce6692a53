package link

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// A recursive function cannot be inlined in itself, and some targets have no calls. It becomes a subroutine: a part
// of the kernel's own control flow. A call is a branch, to the subroutine or to where that will return:
//
//	v1 = call f x        b0: v0:bool = gosub results imm=0          b1: p = phi x ...
//	use v1          =>       branch v0 b1 b2                            subroutine p imm=0
//	                     b2: v1 = load results                          ... the body of f
//	                         use v1                                     store results y; retsub results imm=0
//
// Each activation follows a path of that graph, so the rest of the linker needs to know nothing of it.
// Parameters that never change fold away, as any phi does. stack.go draws the real edges at the very end.
//
// A cycle through func values or interfaces becomes a subroutine that holds just the dynamic call.
// So a tree of any size and any number of types has one copy of each method.
//
// A kernel that would be too large with all its calls inlined has its large functions as subroutines too.

// recursion is a call from the kernel's own code, and the subroutines that it leads to. Two such calls
// share none, so that the code around them keeps its structure.
type recursion struct {
	root  *ir.Value // the OpGosub
	first *ir.Value // the placeholder that precedes all its calls
	site  int32
	byKey map[uint64]*subroutine
}

type subroutine struct {
	*recursion
	number  int64
	start   *ir.Value // the OpSubroutine
	results *ir.Value // the variable that they pass through
	types   []ir.Type // of the results
	isBody  bool      // it is the whole kernel, and runs once
	// placeholder is a call with unknown arguments, just before the root. Until
	// it is dropped, nothing can be concluded from the calls that are known so far.
	placeholder *ir.Value
}

// dynamicCalls is all the calls of one method, or the copies of one call of a func value.
type dynamicCalls struct {
	selector int64
	original int32
}

// A function may be inlined in itself a few times, as when iterators or decorators are nested.
// One that the host supplied is more likely a node of a tree, whose shape must not get into the code.
const (
	maxReentries         = 16
	maxCapturedReentries = 2
)

func (k *linking) kindOf(site int32, selector int64) dynamicCalls {
	if selector != 0 {
		return dynamicCalls{selector: selector}
	}
	return dynamicCalls{original: k.sites.original(site)}
}

// noteInlining starts linking again if inlining a dynamic call's callee shows that to be recursive.
// A promoted call has its codes from all of memory, so it would find the same ones at every level.
func (k *linking) noteInlining(call *ir.Value, callee *function, promoted, captured bool) {
	k.selectors[call.Site] = call.Imm
	cycle := k.sites.cycle(call.Site, callee.ID)
	if cycle == nil {
		return
	}
	k.reentries[callee.ID]++
	if n := k.reentries[callee.ID]; promoted || n > maxReentries || captured && n > maxCapturedReentries {
		for _, site := range cycle {
			if selector, dynamic := k.selectors[site]; dynamic {
				k.recursive[k.kindOf(site, selector)] = true
			}
		}
		k.err = errAgain
	}
}

func (k *linking) isRecursive(v *ir.Value) bool {
	if isStaticCall(v) {
		callee := k.calleeOf(v)
		return callee != nil && callee.outlined
	}
	return isDynamicCall(v) && !k.sites.isSubroutine(v.Site) && k.recursive[k.kindOf(v.Site, v.Imm)]
}

// gosubOf is the call that ends a block, if one does.
func gosubOf(b *ir.Block) *ir.Value {
	if b.Exit == ir.ExitBranch && b.Args[0].Op == ir.OpGosub {
		return b.Args[0]
	}
	return nil
}

// findRegions gives, by ID, the subroutine that each block is part of, or nil.
func (k *linking) findRegions() []*subroutine {
	in := make([]*subroutine, k.f.NumBlocks())
	for _, b := range k.f.Flow().Order {
		for _, succ := range b.Succs {
			in[succ.ID] = in[b.ID]
		}
		if call := gosubOf(b); call != nil {
			in[b.Succs[0].ID] = k.subroutines[call.Imm]
		}
	}
	return in
}

// callSubroutines turns recursive calls into those of subroutines, and reports whether there was one.
func (k *linking) callSubroutines() bool {
	if !analysis.Any(k.f.Blocks, k.isRecursive) {
		return false
	}
	var calls []*ir.Value
	regions, within := k.findRegions(), map[*ir.Value]*subroutine{}
	for v := range k.f.Values {
		if k.isRecursive(v) {
			calls, within[v] = append(calls, v), regions[v.Block.ID]
		}
	}
	results := resultsOfCalls(k.f)
	for _, call := range calls {
		edit.ResolveArgs(call)
		results.replace(call, k.gosub(call, within[call]))
		call.Delete()
	}
	k.f.Sweep()
	return true
}

// gosub puts a call of a subroutine before call, and returns its results.
func (k *linking) gosub(call *ir.Value, caller *subroutine) []*ir.Value {
	b := &ir.Builder{Block: call.Block, Pos: call.Pos}
	rest := b.Block.Split(slices.Index(b.Block.Values, call))
	gosub := b.Op(ir.OpGosub)
	r := &recursion{root: gosub, site: call.Site, byKey: map[uint64]*subroutine{}}
	if caller != nil {
		r = caller.recursion
	}
	callee := k.subroutineFor(r, call)
	gosub.Imm, gosub.Args = callee.number, []*ir.Value{callee.results}
	for _, arg := range call.Args {
		if arg.Type == ir.Ptr && !arg.IsConst() {
			gosub.Args = append(gosub.Args, arg)
		}
	}
	head := callee.start.Block
	unknown := head.PredIndex(callee.placeholder.Block)
	for _, phi := range head.Phis() {
		arg := phi.Args[unknown]
		if arg.Op == ir.OpUnknown {
			arg = call.Args[arg.Imm]
		}
		phi.Args = append(phi.Args, arg)
	}
	b.Block = k.f.NewBlock()
	gosub.Block.Branch(gosub, head, b.Block)
	returned := callee.loadResults(b)
	b.Block.Jump(rest)
	return returned
}

// subroutineFor makes the subroutine if it is new, or has been folded away with all its callers.
func (k *linking) subroutineFor(r *recursion, call *ir.Value) *subroutine {
	key, types := uint64(call.Imm), k.sites.results[k.sites.original(call.Site)]
	if isStaticCall(call) {
		types = k.calleeOf(call).Results
	} else {
		h := fnv.New64a()
		fmt.Fprint(h, call.Imm, types)
		for _, arg := range call.Args {
			fmt.Fprint(h, arg.Type)
		}
		key = h.Sum64()
	}
	if s := r.byKey[key]; s != nil && !slices.ContainsFunc(s.start.Args, func(p *ir.Value) bool { return !isOpenParameter(p) }) {
		return s
	}
	s := &subroutine{recursion: r, number: int64(len(k.subroutines)), types: types}
	r.byKey[key], k.subroutines = s, append(k.subroutines, s)

	b, params := s.begin(call)
	b.Pos = r.root.Pos // the calls in between are known only at run time
	inner := k.f.CloneValue(call)
	inner.Args, inner.Site = params, k.sites.number(site{function: key, outer: r.site})
	var returned []*ir.Value
	if isStaticCall(call) {
		returned = k.inline(k.own, b, inner, k.calleeOf(call), params)
	} else {
		inner.Pos = b.Pos
		b.Block.Append(inner)
		for i, t := range types {
			returned = append(returned, b.Result(inner, i, t))
		}
	}
	s.storeResults(b, returned)
	b.Op(ir.OpRetsub, s.results).Imm = s.number
	return s
}

// enclose appends a call of a subroutine that holds the kernel's body, so that all its calls are one recursion's.
func (k *linking) enclose(b *ir.Builder, body func(*ir.Builder)) {
	root, after := b.Op(ir.OpGosub), k.f.NewBlock()
	r := &recursion{root: root, site: k.sites.number(site{function: k.ID}), byKey: map[uint64]*subroutine{}}
	s := &subroutine{recursion: r, isBody: true}
	k.subroutines = append(k.subroutines, s)
	inside, _ := s.begin(&ir.Value{})
	root.Args = []*ir.Value{s.results}
	root.Block.Branch(root, inside.Block, after)
	body(inside)
	inside.Op(ir.OpRetsub, s.results)
	b.Block = after
}

// begin makes the subroutine's first block and its placeholder, for calls like this one.
func (s *subroutine) begin(call *ir.Value) (_ *ir.Builder, params []*ir.Value) {
	b := &ir.Builder{Block: s.root.Block, Pos: s.root.Pos}
	rest := b.Block.Split(slices.Index(b.Block.Values, s.root))
	head := b.Block.Func.NewBlock()
	for i, arg := range call.Args {
		unknown := b.Typed(ir.OpUnknown, arg.Type)
		unknown.Imm = int64(i)
		params = append(params, head.NewPhi(arg.Type, unknown))
	}
	s.placeholder = b.Op(ir.OpGosub)
	s.first = cmp.Or(s.first, s.placeholder)
	insertAt(s.first.Block, slices.Index(s.first.Block.Values, s.first), b.Pos, func(b *ir.Builder) {
		s.results = newMailbox(b, resultBytes*int64(len(s.types)))
	})
	s.placeholder.Args = []*ir.Value{s.results}
	b.Block.Branch(s.placeholder, head, rest)
	b.Block = head
	s.start = b.Op(ir.OpSubroutine, slices.Clone(params)...)
	s.start.Imm, s.placeholder.Imm = s.number, s.number
	return b, params
}

// isOpenParameter reports whether v is a parameter of a subroutine that may get more calls.
func isOpenParameter(v *ir.Value) bool {
	return v.Op == ir.OpPhi && slices.ContainsFunc(v.Args, analysis.Is(ir.OpUnknown))
}

// resultBytes has room for both halves of a slice's third word.
const resultBytes = 16

// resultWord is how a result is kept. Any I64 may be a type word, which the linker must follow.
func resultWord(t ir.Type) ir.Access {
	return ir.Access{Cell: t.Cell(), Role: map[ir.Type]ir.Role{ir.I64: ir.RoleAnyType, ir.Ptr: ir.RoleOpaque}[t]}
}

func (s *subroutine) mayBeCapacity(i int) bool {
	return i >= 2 && slices.Equal(s.types[i-2:i+1], []ir.Type{ir.Ptr, ir.I64, ir.I64})
}

func (s *subroutine) storeResults(b *ir.Builder, values []*ir.Value) {
	for i, x := range values {
		at := b.Offset(s.results, resultBytes*int64(i))
		if s.mayBeCapacity(i) {
			b.Memory(ir.OpStore, resultWord(ir.I64), b.Offset(at, 8), b.Op(ir.OpSpare, x))
			x = b.Op(ir.OpUsable, x)
		}
		b.Memory(ir.OpStore, resultWord(x.Type), at, x)
	}
}

func (s *subroutine) loadResults(b *ir.Builder) (values []*ir.Value) {
	for i, t := range s.types {
		at := b.Offset(s.results, resultBytes*int64(i))
		x := b.Memory(ir.OpLoad, resultWord(t), at)
		if s.mayBeCapacity(i) {
			x = b.Op(ir.OpCapacity, x, b.Memory(ir.OpLoad, resultWord(ir.I64), b.Offset(at, 8)))
		}
		values = append(values, x)
	}
	return values
}

// closeSubroutines drops the placeholders, once no call is left that could lead to a subroutine.
func (k *linking) closeSubroutines() (changed bool) {
	for _, s := range k.subroutines {
		if s.placeholder != nil {
			s.placeholder.ReplaceWith(k.f.Bool(false))
			s.placeholder, s.start.Args, changed = nil, nil, true
		}
	}
	return changed
}

func (k *linking) subroutinesClosed() bool {
	return k.subroutines != nil && k.subroutines[0].placeholder == nil
}
