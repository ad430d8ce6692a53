package link

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// mapChoices returns a value of type t that is leaf(x) whenever v is x.
func mapChoices(v *ir.Value, t ir.Type, leaf func(*ir.Value) *ir.Value) *ir.Value {
	all, twins := v.Choices(), map[*ir.Value]*ir.Value{}
	for _, c := range all {
		if !c.IsChoice() {
			twins[c] = leaf(c)
			continue
		}
		twins[c] = insertTwin(c, t)
	}
	for _, c := range all {
		for i, option := range c.Options() {
			twins[c].Options()[i] = twins[option]
		}
	}
	return twins[v]
}

// insertTwin puts a copy of a phi or a select, of another type, beside it.
func insertTwin(c *ir.Value, t ir.Type) *ir.Value {
	twin := c.Block.Func.CloneValue(c)
	twin.Type, twin.Block = t, c.Block
	c.Block.Values = slices.Insert(c.Block.Values, slices.Index(c.Block.Values, c), twin)
	return twin
}

// insertAfter puts the code that build appends right after v, or after the phis that it is among.
func insertAfter(v *ir.Value, build func(*ir.Builder)) {
	insertAt(v.Block, max(slices.Index(v.Block.Values, v)+1, len(v.Block.Phis())), v.Pos, build)
}

func insertAt(block *ir.Block, i int, pos *ir.Pos, build func(*ir.Builder)) {
	rest := slices.Clone(block.Values[i:])
	block.Values = block.Values[:i]
	build(&ir.Builder{Block: block, Pos: pos})
	block.Values = append(block.Values, rest...)
}
