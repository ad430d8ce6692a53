package link

import (
	"fmt"

	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
)

// prepare returns a function, tidied and with its static calls inlined, or nil if the program lacks it.
func (l *Linker) prepare(id uint64) (*ir.Func, error) {
	if f := l.prepared[id]; f != nil {
		return f, nil
	}
	f, err := l.Program.Func(id)
	if f == nil {
		return nil, err
	}
	if l.prepared == nil {
		l.prepared = map[uint64]*ir.Func{}
	}
	l.prepared[id] = nil
	defer func() {
		if l.prepared[id] == nil {
			delete(l.prepared, id)
		}
	}()
	f = f.Clone()
	opt.MakeReducible(f)
	l.applyTraits(f)
	opt.Simplify(f)
	results, size := resultsOfCalls(f), 0
	opt.Expand(f, func(v *ir.Value) bool { return v.Op == ir.OpCall }, func(b *ir.Builder, call *ir.Value) *ir.Value {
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
			values = opt.Inline(b, callee, call.Args)
			size += opt.Size(callee)
		}
		results.replace(call, values)
		return nil
	})
	if err == nil {
		err = checkSize(f)
	}
	if err != nil {
		return nil, err
	}
	opt.Tidy(f)
	l.prepared[id] = f
	return f, nil
}

func refuseHere(b *ir.Builder, reason string) { b.Op(ir.OpRefuse).Text = reason }

func (l *Linker) applyTraits(f *ir.Func) {
	alone := l.Target.SubGroupSize <= 1
	opt.Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		switch {
		case v.Op == ir.OpTrait && ir.Trait(v.Imm) == ir.TraitSubGroupSize:
			return b.Const(ir.I64, int64(max(1, l.Target.SubGroupSize)))
		case v.Op == ir.OpTrait:
			holds := ir.Trait(v.Imm) == ir.TraitFastMath && l.FastMath || ir.Trait(v.Imm) == ir.TraitApproxMath && l.Target.ApproxMath
			return b.Const(ir.I64, f.Bool(holds).Imm)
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
