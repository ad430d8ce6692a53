package opt

import "github.com/sickle/sickle/internal/ir"

// Inline appends a copy of callee, and leaves b in the block that it returns to.
func Inline(b *ir.Builder, callee *ir.Func, args []*ir.Value) (returned []*ir.Value) {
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
			returned = ReturnTo(join, to, to.Args)
		}
	}
	b.Block.Jump(blocks[callee.Entry().ID])
	b.Block = join
	return returned
}

// ReturnTo ends from with a jump to join, whose phis gather the values.
func ReturnTo(join, from *ir.Block, values []*ir.Value) []*ir.Value {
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
