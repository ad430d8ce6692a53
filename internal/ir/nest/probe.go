package nest

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

// Probe runs a kernel's arithmetic for one item and turn of one launch. Comparing
// probes shows how addresses move, however their indexes are spelled. What is
// loaded is made up, so a probe may steer a choice but never justify one.
type Probe struct {
	Params []int64
	Item   [3]int64
	// Turn is the number of the turn of Loop. Other loops are in their first.
	Loop *Loop
	Turn int64

	loops map[*ir.Value]*Loop // by variable
}

// NewProbe starts at the first item.
func NewProbe(steps Steps, params []int64) Probe {
	p := Probe{Params: params, loops: map[*ir.Value]*Loop{}}
	for s := range steps.All {
		for i := 0; s.Loop != nil && i < len(s.Loop.Vars); i++ {
			p.loops[s.Loop.Vars[i].Phi] = s.Loop
		}
	}
	return p
}

// Of estimates an integer or an address.
func (p Probe) Of(v *ir.Value) int64 { return p.of(v, map[*ir.Value]int64{}) }

func (p Probe) of(v *ir.Value, known map[*ir.Value]int64) int64 {
	x, ok := known[v]
	if !ok {
		x = p.compute(v, func(v *ir.Value) int64 { return p.of(v, known) })
		known[v] = x
	}
	return x
}

func (p Probe) compute(v *ir.Value, of func(*ir.Value) int64) int64 {
	switch {
	case v.IsConst():
		return v.Imm
	case v.Op == ir.OpParam:
		return p.Params[v.Imm]
	case v.Op == ir.OpGlobalID:
		return p.Item[v.Imm]
	case v.Op == ir.OpOffset:
		return of(v.Args[0]) + v.Imm
	case v.Op == ir.OpIndex:
		return of(v.Args[0]) + of(v.Args[1])*v.Imm
	case v.Op == ir.OpLoad:
		return p.load(v, of(v.Args[0]))
	case v.Op.IsArithmetic():
		x, _ := analysis.Evaluate(v, func(arg *ir.Value) (int64, bool) { return of(arg), true }, 1)
		return x
	case p.loops[v] != nil:
		for _, x := range p.loops[v].Vars {
			if x.Phi == v && x.Stride != nil && p.loops[v] == p.Loop {
				return of(x.Initial) + p.Turn*of(x.Stride)
			} else if x.Phi == v {
				return of(x.Initial)
			}
		}
	}
	return 0
}

// load makes up a value that differs from address to address, within what the launch knows of it.
func (p Probe) load(v *ir.Value, address int64) int64 {
	scattered := int64(uint64(address) * 0x9e3779b97f4a7c15 >> 44)
	switch {
	case v.Imm != 0 && v.Type == ir.Ptr:
		return scattered<<20 | p.Params[v.Imm]
	case v.Imm != 0:
		return p.Params[v.Imm+1]
	}
	return scattered
}

// AlongTurns is how far an address moves from one turn of a loop to the next.
func (p Probe) AlongTurns(l *Loop, address *ir.Value) int64 {
	p.Loop = l
	from := p.Of(address)
	p.Turn++
	return p.Of(address) - from
}

// AlongItems is how far an address moves from one item to the next in a dimension.
func (p Probe) AlongItems(dim int, address *ir.Value) int64 {
	from := p.Of(address)
	p.Item[dim]++
	return p.Of(address) - from
}
