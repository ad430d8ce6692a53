package link

import (
	"cmp"

	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// Static calls are inlined bottom-up, so that each function is tidied once however many call it. But each
// level copies all that is below it, so a deep or large callee waits to be inlined top-down into the kernel.
const (
	maxEagerDepth  = 32
	maxEagerCopies = 1 << 18 // of values, as depth times size estimates them
)

// function is a function that is ready to be inlined.
type function struct {
	*ir.Func
	depth   int // of the calls that are inlined in it, itself included
	dead    deadStores
	onCycle bool // it leads to recursion, which is cut wherever the cycle happened to be entered
}

func newFunction(f *ir.Func) *function {
	return &function{Func: f, depth: 1, dead: deadStores{pointers: map[chain]bool{}}}
}

// prepare returns a function, or nil if the program lacks it. It keeps the result for later kernels.
func (l *Linker) prepare(id uint64) (*function, error) {
	if f := l.prepared[id]; f != nil {
		return f, nil
	}
	portable, err := l.Program.Func(id)
	if portable == nil {
		return nil, err
	}
	l.prepared[id] = nil
	defer func() {
		if l.prepared[id] == nil {
			delete(l.prepared, id)
		}
	}()
	f := newFunction(portable.Clone())
	edit.MakeReducible(f.Func)
	asksTraits := analysis.Any(f.Blocks, func(v *ir.Value) bool { return v.Op == ir.OpTrait })
	l.applyTraits(f.Func)
	l.sites.assign(f.Func)
	f.Stage = ir.Linking
	if asksTraits {
		opt.Simplify(f.Func) // its code for other targets is no part of the source
	} else {
		l.watchStores(f, opt.Simplify)
	}
	if err := cmp.Or(l.inlineEagerly(f), checkSize(f.Func)); err != nil {
		return nil, err
	}
	l.watchStores(f, opt.Tidy)
	l.prepared[id] = f
	if f.onCycle {
		l.onCycles = append(l.onCycles, id)
	}
	return f, nil
}

// forgetCycles keeps what one kernel made of a recursion from deciding whether another is refused.
func (l *Linker) forgetCycles() {
	for _, id := range l.onCycles {
		delete(l.prepared, id)
	}
	l.onCycles = nil
}

func isStaticCall(v *ir.Value) bool { return v.Op == ir.OpCall }

// inlineEagerly stops inlining at the first error, or once f is too large.
func (l *Linker) inlineEagerly(f *function) (err error) {
	results, size := resultsOfCalls(f.Func), 0
	edit.Expand(f.Func, isStaticCall, func(b *ir.Builder, call *ir.Value) *ir.Value {
		callee, started := l.prepared[uint64(call.Imm)]
		if !started && err == nil && size <= maxValues {
			callee, err = l.prepare(uint64(call.Imm))
		}
		if callee == nil {
			reason := "has no device code"
			if started {
				reason, f.onCycle = "is recursive; use a loop, with an array as its stack", true
			}
			refuseHere(b, call.Text+" "+reason)
			results.replace(call, nil)
			return nil
		}
		f.onCycle = f.onCycle || callee.onCycle
		values := analysis.Size(callee.Func)
		isCostly := callee.depth >= maxEagerDepth || callee.depth*values > maxEagerCopies
		if isCostly || size > maxValues {
			b.Block.Append(call)
			return nil
		}
		f.depth, size = max(f.depth, callee.depth+1), size+values
		results.replace(call, l.inline(f, b, call, callee, call.Args))
		return nil
	})
	return err
}

// inlineLate inlines the static calls that were left, until none is or the kernel is too large to go on untidied.
func (k *linking) inlineLate() (changed bool) {
	for size := analysis.Size(k.f); size <= maxValues && analysis.Any(k.f.Blocks, isStaticCall); changed = true {
		results := resultsOfCalls(k.f)
		edit.Expand(k.f, isStaticCall, func(b *ir.Builder, call *ir.Value) *ir.Value {
			if size > maxValues {
				b.Block.Append(call)
				return nil
			}
			callee := k.prepared[uint64(call.Imm)]
			size += analysis.Size(callee.Func)
			results.replace(call, k.inline(k.own, b, call, callee, call.Args))
			return nil
		})
	}
	return changed
}

// inline appends a copy of a call's callee to f, and gives the calls in it sites of their own.
func (l *Linker) inline(f *function, b *ir.Builder, call *ir.Value, callee *function, args []*ir.Value) []*ir.Value {
	before := len(f.Blocks)
	returned := edit.Inline(b, callee.Func, args)
	for _, block := range f.Blocks[before:] {
		for _, v := range block.Values {
			if isCall(v) {
				v.Site = l.sites.number(site{outer: call.Site, inner: v.Site})
			}
		}
	}
	f.dead.inherit(&callee.dead, args)
	return returned
}

func refuseHere(b *ir.Builder, reason string) { b.Op(ir.OpRefuse).Text = reason }

// failHere is for a case that the analysis cannot rule out, and that has nothing to run.
func failHere(b *ir.Builder, reason string) {
	b.Op(ir.OpCheck, b.Const(ir.Bool, 0)).Msg = ir.Text(reason)
}

// applyTraits answers what a function asks about the target, and folds the ops of a sub-group of one item.
func (l *Linker) applyTraits(f *ir.Func) {
	traits := [...]int64{
		ir.TraitFastMath:     f.Bool(l.FastMath).Imm,
		ir.TraitApproxMath:   f.Bool(l.Target.ApproxMath).Imm,
		ir.TraitFloat64:      f.Bool(l.Target.Float64).Imm,
		ir.TraitSubGroupSize: int64(max(1, l.Target.SubGroupSize)),
	}
	alone := l.Target.SubGroupSize <= 1
	edit.Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		switch {
		case v.Op == ir.OpTrait:
			return b.Const(ir.I64, traits[v.Imm])
		case alone && v.Op == ir.OpShuffle:
			return v.Args[0]
		case alone && v.Op == ir.OpBallot:
			return b.Op(ir.OpSelect, v.Args[0], b.Const(ir.I64, 1), b.Const(ir.I64, 0))
		case alone && v.Op == ir.OpSubBarrier:
			return f.Bool(true)
		}
		return nil
	})
}

// results lists, by call, the values that take its results.
type results map[*ir.Value][]*ir.Value

func resultsOfCalls(f *ir.Func) results {
	r := results{}
	for v := range f.Values {
		if v.Op == ir.OpResult {
			r[v.Args[0]] = append(r[v.Args[0]], v)
		}
	}
	return r
}

// replace gives a call's users these values, or zeros if the call never returns.
func (r results) replace(call *ir.Value, values []*ir.Value) {
	for _, v := range r[call] {
		if values == nil {
			v.ReplaceWith(v.Block.Func.Const(v.Type, 0))
		} else {
			v.ReplaceWith(values[v.Imm])
		}
	}
}
