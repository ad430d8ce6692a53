package link

import (
	"fmt"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/opt"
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
			values = inline(b, callee, call.Args)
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

// inline appends a copy of callee, and leaves b in the block that it returns to.
func inline(b *ir.Builder, callee *ir.Func, args []*ir.Value) (returned []*ir.Value) {
	f := b.Block.Func
	values, blocks := make([]*ir.Value, callee.NumValues()), make([]*ir.Block, callee.NumBlocks())
	for i, p := range callee.Params {
		values[p.ID] = args[i]
	}
	value := func(v *ir.Value) *ir.Value {
		if v.IsConst() {
			return f.Const(v.Type, v.Imm)
		}
		return values[v.ID]
	}
	positions := callSite{b.Pos, map[*ir.Pos]*ir.Pos{}}
	for _, from := range callee.Blocks {
		blocks[from.ID] = f.NewBlock()
		for _, v := range from.Values {
			values[v.ID] = blocks[from.ID].Append(f.CloneValue(v))
			values[v.ID].Pos = positions.of(v.Pos)
		}
	}
	join := f.NewBlock()
	for _, from := range callee.Blocks {
		to := blocks[from.ID]
		for _, v := range to.Values {
			for i, arg := range v.Args {
				v.Args[i] = value(arg)
			}
		}
		to.Exit = from.Exit
		for _, arg := range from.Args {
			to.Args = append(to.Args, value(arg))
		}
		for _, succ := range from.Succs {
			to.Succs = append(to.Succs, blocks[succ.ID])
		}
		for _, pred := range from.Preds {
			to.Preds = append(to.Preds, blocks[pred.ID])
		}
		if to.Exit == ir.ExitReturn {
			returned = returnTo(join, to, to.Args)
		}
	}
	b.Block.Jump(blocks[callee.Entry().ID])
	b.Block = join
	return returned
}

// returnTo ends from with a jump to join, whose phis gather the values.
func returnTo(join, from *ir.Block, values []*ir.Value) []*ir.Value {
	for i, v := range values {
		if len(join.Preds) == 0 {
			join.NewPhi(v.Type)
		}
		join.Values[i].Args = append(join.Values[i].Args, v)
	}
	from.Jump(join)
	return join.Phis()
}

// callSite extends the positions of a callee by the call.
type callSite struct {
	call     *ir.Pos
	extended map[*ir.Pos]*ir.Pos
}

func (c callSite) of(p *ir.Pos) *ir.Pos {
	if p == nil {
		return c.call
	} else if c.call == nil {
		return p
	}
	if c.extended[p] == nil {
		q := *p
		q.Caller = c.of(p.Caller)
		c.extended[p] = &q
	}
	return c.extended[p]
}
