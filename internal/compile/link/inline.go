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
	depth    int // of the calls that are inlined in it, itself included
	dead     deadStores
	finished bool
	// outlined makes it a subroutine. It is set for at least one function on each cycle of static calls.
	outlined bool
}

func newFunction(f *ir.Func) *function {
	return &function{Func: f, depth: 1, dead: deadStores{pointers: map[chain]bool{}}}
}

// version is how a kernel has its functions.
type version struct {
	unwinds  bool // it has a pad that may be seen at work, so the quiet ones run too
	recovers bool // see [ir.RecoveringID]
	outlines bool // it would be too large with all inlined, so large ones are subroutines
}

func isWorthSharing(f *ir.Func) bool {
	const leastValues, valuesOfACall = 500, 50 // a call becomes a frame, and a way back
	size := analysis.Size(f)
	for v := range f.Values {
		if isCall(v) {
			size += valuesOfACall
		}
	}
	return size > leastValues
}

type versionOf struct {
	id uint64
	version
	Math
}

// portable returns a function as the front end made it, or nil.
func (k *linking) portable(id uint64) (*ir.Func, error) {
	if k.recovers {
		if f, err := k.Program.Func(id ^ ir.RecoveringID); f != nil || err != nil {
			return f, err
		}
	}
	return k.Program.Func(id)
}

// prepare returns a function, or nil if the program lacks it. It keeps the result for later kernels.
// The result is unfinished if it is one of the callers that are being prepared.
func (k *linking) prepare(id uint64) (*function, error) {
	l, key := k.Linker, versionOf{id, k.version, k.Math}
	if f := l.prepared[key]; f != nil {
		f.outlined = f.outlined || !f.finished
		return f, nil
	}
	portable, err := k.portable(id)
	if portable == nil {
		return nil, err
	}
	f := newFunction(portable.Clone())
	l.prepared[key] = f
	defer func() {
		if !f.finished {
			delete(l.prepared, key)
		}
	}()
	if !k.unwinds {
		dropQuietTry(f.Func)
	}
	edit.MakeReducible(f.Func, 0)
	asksTraits := analysis.Any(f.Blocks, func(v *ir.Value) bool { return v.Op == ir.OpTrait })
	k.applyTraits(f.Func)
	l.sites.assign(f.Func)
	f.ID, f.Stage = id, ir.Linking
	if asksTraits {
		opt.Simplify(f.Func) // its code for other targets is no part of the source
	} else {
		l.watchStores(f, opt.Simplify)
	}
	if err = k.inlineEagerly(f); err == nil {
		err = k.checkSize(f.Func)
	}
	if err != nil {
		return nil, err
	}
	l.watchStores(f, opt.Tidy)
	f.finished, f.outlined = true, f.outlined || k.outlines && isWorthSharing(f.Func)
	return f, nil
}

func isStaticCall(v *ir.Value) bool { return v.Op == ir.OpCall }

// inlineEagerly stops inlining at the first error, or once f is too large.
func (k *linking) inlineEagerly(f *function) (err error) {
	results, size := resultsOfCalls(f.Func), 0
	edit.Expand(f.Func, isStaticCall, func(b *ir.Builder, call *ir.Value) *ir.Value {
		var callee *function
		if err == nil && size <= maxValues {
			callee, err = k.prepare(uint64(call.Imm))
		}
		if callee == nil && size <= maxValues {
			refuseHere(b, call.Text+" has no device code")
			results.replace(call, nil)
			return nil
		} else if callee == nil || callee.outlined {
			b.Block.Append(call)
			return nil
		}
		values := analysis.Size(callee.Func)
		isCostly := callee.depth >= maxEagerDepth || callee.depth*values > maxEagerCopies
		if isCostly {
			b.Block.Append(call)
			return nil
		}
		f.depth, size = max(f.depth, callee.depth+1), size+values
		results.replace(call, k.inline(f, b, call, callee, call.Args))
		return nil
	})
	return err
}

// inlineLate inlines the static calls that were left, until none is or the kernel is too large to go on untidied.
func (k *linking) inlineLate() (changed bool) {
	isLeft := func(v *ir.Value) bool {
		if !isStaticCall(v) {
			return false
		}
		callee := k.calleeOf(v)
		return callee != nil && !callee.outlined
	}
	for size := analysis.Size(k.f); size <= maxValues && analysis.Any(k.f.Blocks, isLeft); changed = true {
		results := resultsOfCalls(k.f)
		edit.Expand(k.f, isLeft, func(b *ir.Builder, call *ir.Value) *ir.Value {
			if size > maxValues {
				b.Block.Append(call)
				return nil
			}
			callee := k.calleeOf(call)
			size += analysis.Size(callee.Func)
			results.replace(call, k.inline(k.own, b, call, callee, call.Args))
			return nil
		})
	}
	return changed
}

// calleeOf is nil if linking has failed.
func (k *linking) calleeOf(call *ir.Value) *function {
	if k.err != nil {
		return nil
	}
	callee, err := k.prepare(uint64(call.Imm))
	if k.err = cmp.Or(k.err, err); callee == nil {
		k.fail(call.Pos, "%s has no device code", call.Text)
	}
	return callee
}

// inline appends a copy of a call's callee to f, and gives the calls in it sites of their own.
func (l *Linker) inline(f *function, b *ir.Builder, call *ir.Value, callee *function, args []*ir.Value) []*ir.Value {
	before := len(f.Blocks)
	returned := edit.Inline(b, callee.Func, args)
	for _, block := range f.Blocks[before:] {
		for _, v := range block.Values {
			if isCall(v) {
				v.Site = l.sites.number(site{function: callee.ID, outer: call.Site, inner: v.Site})
			}
		}
	}
	f.dead.inherit(&callee.dead, args)
	return returned
}

func refuseHere(b *ir.Builder, reason string) { b.Op(ir.OpRefuse).Text = reason }

// failHere is for a case that the analysis cannot rule out, and that has nothing to run.
func failHere(b *ir.Builder, reason string) {
	requireHere(b, b.Const(ir.Bool, 0), ir.Text(reason))
}

// requireHere appends a check of one of Sickle's own limits.
func requireHere(b *ir.Builder, ok *ir.Value, msg ir.Message) {
	check := b.Op(ir.OpCheck, ok)
	check.Imm, check.Msg = ir.Fatal, msg
}

// applyTraits answers what a function asks about the target, and folds the ops of a sub-group of one item.
func (k *linking) applyTraits(f *ir.Func) {
	traits := [...]int64{
		ir.TraitFastMath:     f.Bool(k.FastMath).Imm,
		ir.TraitApproxMath:   f.Bool(k.Target.ApproxMath && !k.StrictMath).Imm,
		ir.TraitFloat64:      f.Bool(k.Target.Float64).Imm,
		ir.TraitSubGroupSize: int64(max(1, k.Target.SubGroupSize)),
	}
	alone := k.Target.SubGroupSize <= 1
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
