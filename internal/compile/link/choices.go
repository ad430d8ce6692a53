package link

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

func isChoice(v *ir.Value) bool { return v.Op == ir.OpPhi || v.Op == ir.OpSelect }

// optionsOf lists what a phi or a select chooses from.
func optionsOf(v *ir.Value) []*ir.Value {
	switch v.Op {
	case ir.OpPhi:
		return v.Args
	case ir.OpSelect:
		return v.Args[1:]
	}
	return nil
}

// choices lists v and all that it can stand for through phis and selects.
func choices(v *ir.Value) []*ir.Value {
	all := []*ir.Value{v}
	for i := 0; i < len(all); i++ {
		for _, option := range optionsOf(all[i]) {
			if !slices.Contains(all, option) {
				all = append(all, option)
			}
		}
	}
	return all
}

func leaves(v *ir.Value) []*ir.Value { return slices.DeleteFunc(choices(v), isChoice) }

// mapChoices returns a value of type t that is leaf(x) whenever v is x.
func mapChoices(v *ir.Value, t ir.Type, leaf func(*ir.Value) *ir.Value) *ir.Value {
	all, twins := choices(v), map[*ir.Value]*ir.Value{}
	for _, c := range all {
		if !isChoice(c) {
			twins[c] = leaf(c)
			continue
		}
		twins[c] = insertTwin(c, t)
	}
	for _, c := range all {
		for i, option := range optionsOf(c) {
			optionsOf(twins[c])[i] = twins[option]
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
