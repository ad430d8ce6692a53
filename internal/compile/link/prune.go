package link

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/ir"
)

// prune drops the parameters and steps that the finished kernel does not need.
func (k *linking) prune() {
	k.pruneParams()
	k.findSlices()
	k.prunePlan()
	k.f.Stage = ir.Linked
}

// pruneParams keeps the inputs, then the parameters in use, and then those of the summaries in use.
func (k *linking) pruneParams() {
	uses, params, slots := k.f.UseCounts(), k.f.Params, k.paramSlots
	k.f.Params, k.paramSlots = nil, nil
	for _, o := range k.Objects {
		if o.Param != nil {
			uses[o.Param.ID]++ // a launch sets it by number, even if the last access has since been folded away
		}
	}
	for _, m := range k.Maps {
		uses[m.Param.ID]++
	}
	if k.Directory != nil {
		uses[k.Directory.Param.ID]++
	}
	keep := func(i int) {
		params[i].Imm = int64(len(k.f.Params))
		k.f.Params, k.paramSlots = append(k.f.Params, params[i]), append(k.paramSlots, slots[i])
	}
	for i, p := range params {
		if i < launch.NumInputs || uses[p.ID] > 0 {
			keep(i)
		}
	}
	unused := map[int]footprint.Summary{}
	for _, s := range k.Summaries {
		unused[s.Param] = s
	}
	k.Summaries = nil
	for v := range k.f.Values {
		if v.Op != ir.OpLoad || v.Imm == 0 {
			continue
		}
		least := int(v.Imm)
		if s, ok := unused[least]; ok {
			delete(unused, least)
			s.Param = len(k.f.Params)
			keep(least)
			keep(least + 1)
			k.Summaries = append(k.Summaries, s)
			for _, words := range s.Words {
				k.Objects[words.Object].Summarised = true
			}
		}
		v.Imm = params[least].Imm
	}
}

// findSlices pairs the parameters that hold the two words of one slice.
func (k *linking) findSlices() {
	type word struct {
		base   int32
		offset int64
	}
	lengths := map[word]int{}
	for param, slot := range k.paramSlots {
		if s := &k.plan[slot]; s.kind == stepLoad && s.access.Role == ir.RoleLen {
			lengths[word{s.args[0], s.imm}] = param
		}
	}
	k.Slices = map[int]launch.Slice{}
	for data, slot := range k.paramSlots {
		s := &k.plan[slot]
		if length, ok := lengths[word{s.args[0], s.imm + 8}]; ok && s.access.Role == ir.RoleElements {
			k.Slices[data] = launch.Slice{ElementBytes: s.size, Length: length}
		}
	}
}

// prunePlan keeps the read of a variable even if no parameter is left of it. Folding may have
// relied on its being the same throughout, so a launch must still see that the kernel does not write it.
func (k *linking) prunePlan() {
	var roots []*int32
	for i := range k.paramSlots {
		roots = append(roots, &k.paramSlots[i])
	}
	for i := range k.locals {
		l := &k.locals[i]
		roots = append(roots, &l.identity, &l.count, &l.offset)
	}
	needed := make([]bool, len(k.plan))
	for _, slot := range roots {
		needed[*slot] = true
	}
	for i, s := range slices.Backward(k.plan) {
		if needed[i] = needed[i] || s.guard || s.variable; needed[i] {
			needed[s.args[0]], needed[s.args[1]], needed[s.args[2]] = true, true, true
		}
	}
	steps, moved := k.plan, make([]int32, len(k.plan))
	k.plan = nil
	for i, s := range steps {
		if !needed[i] {
			continue
		}
		moved[i], s.args = int32(len(k.plan)), [3]int32{moved[s.args[0]], moved[s.args[1]], moved[s.args[2]]}
		k.plan = append(k.plan, s)
		switch p := k.places[i]; {
		case s.variable:
			k.reads = append(k.reads, read{moved[i], p.path})
		case p.TypeWord != 0:
			k.interfaces = append(k.interfaces, interfaceSlots{moved[p.typeSlot], moved[i]})
		}
	}
	for _, slot := range roots {
		*slot = moved[*slot]
	}
}
