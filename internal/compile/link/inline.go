package link

import (
	"cmp"
	"fmt"

	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// prepare returns a function, tidied and with its static calls inlined, or nil if the
// program lacks it. It works bottom-up, and keeps each result for later kernels.
func (l *Linker) prepare(id uint64) (*ir.Func, error) {
	if f := l.prepared[id]; f != nil {
		return f, nil
	}
	f, err := l.Program.Func(id)
	if f == nil {
		return nil, err
	}
	l.prepared[id] = nil
	defer func() {
		if l.prepared[id] == nil {
			delete(l.prepared, id)
		}
	}()
	f = f.Clone()
	edit.MakeReducible(f)
	l.applyTraits(f)
	l.sites.assign(f)
	f.Stage = ir.Linking
	opt.Simplify(f)
	if err := cmp.Or(l.inlineCalls(f), checkSize(f)); err != nil {
		return nil, err
	}
	opt.Tidy(f)
	l.prepared[id] = f
	return f, nil
}

// inlineCalls stops inlining at the first error, or once f is too large.
func (l *Linker) inlineCalls(f *ir.Func) (err error) {
	results, size := resultsOfCalls(f), 0
	edit.Expand(f, func(v *ir.Value) bool { return v.Op == ir.OpCall }, func(b *ir.Builder, call *ir.Value) *ir.Value {
		var callee *ir.Func
		inner, started := l.prepared[uint64(call.Imm)]
		if recursive := started && inner == nil; recursive {
			refuseHere(b, fmt.Sprintf("%s is recursive; use a loop, with an array as its stack", call.Text))
		} else if err == nil && size <= maxValues {
			if callee, err = l.prepare(uint64(call.Imm)); callee == nil {
				refuseHere(b, fmt.Sprintf("%s has no device code", call.Text))
			}
		}
		var values []*ir.Value
		if callee != nil {
			values = l.sites.inline(b, call, callee, call.Args)
			size += analysis.Size(callee)
		}
		results.replace(call, values)
		return nil
	})
	return err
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
