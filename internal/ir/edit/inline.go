package edit

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

// Inline appends a copy of callee, and leaves b in the block that it returns to.
// If b has a position, that becomes the caller of the copy's positions.
func Inline(b *ir.Builder, callee *ir.Func, args []*ir.Value) (returned []*ir.Value) {
	f, positions := b.Block.Func, callSite{b.Pos, map[*ir.Pos]*ir.Pos{}}
	m := Mapping{make(map[*ir.Value]*ir.Value, analysis.Size(callee)), map[*ir.Block]*ir.Block{}}
	for i, p := range callee.Params {
		m.Values[p] = args[i]
	}
	m.CopyBlocks(f, callee.Blocks, CopyValue)
	remap := func(args []*ir.Value) {
		for i, arg := range args {
			if args[i] = m.Values[arg]; arg.IsConst() {
				args[i] = f.Const(arg.Type, arg.Imm)
			}
		}
	}
	join := f.NewBlock()
	for _, from := range callee.Blocks {
		to := m.Blocks[from]
		for _, v := range to.Values {
			v.Pos = positions.of(v.Pos)
			remap(v.Args)
		}
		remap(to.Args)
		if to.Exit == ir.ExitReturn {
			returned = JumpWith(to, join, to.Args)
		}
	}
	b.Block.Jump(m.Blocks[callee.Entry()])
	b.Block = join
	return returned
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
