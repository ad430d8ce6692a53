package link

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
)

// prunePlan drops the parameters and steps that the finished kernel does not need.
func (k *linking) prunePlan() {
	uses, needed := k.f.UseCounts(), make([]bool, len(k.plan))
	params, slots := k.f.Params, k.paramSlots
	k.f.Params, k.paramSlots = nil, nil
	for i, p := range params {
		if i < opt.NumInputs || uses[p.ID] > 0 {
			p.Imm, needed[slots[i]] = int64(len(k.f.Params)), true
			k.f.Params, k.paramSlots = append(k.f.Params, p), append(k.paramSlots, slots[i])
		}
	}
	k.findSlices()
	for _, l := range k.Locals {
		needed[l.identity], needed[l.count], needed[l.offset] = true, true, true
	}
	for i := len(k.plan) - 1; i >= 0; i-- {
		if s := k.plan[i]; s.guard || needed[i] {
			needed[i], needed[s.args[0]], needed[s.args[1]], needed[s.args[2]] = true, true, true, true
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
		case p.typeWord != 0:
			k.interfaces = append(k.interfaces, interfaceSlots{moved[p.typeSlot], moved[i]})
		}
	}
	for i := range k.paramSlots {
		k.paramSlots[i] = moved[k.paramSlots[i]]
	}
	for i := range k.Locals {
		l := &k.Locals[i]
		l.identity, l.count, l.offset = moved[l.identity], moved[l.count], moved[l.offset]
	}
}

// findSlices pairs the parameters that hold the two words of one slice.
func (k *linking) findSlices() {
	k.Slices = map[int]opt.Slice{}
	for data, slot := range k.paramSlots {
		s := k.plan[slot]
		length := slices.IndexFunc(k.paramSlots, func(other int32) bool {
			t := k.plan[other]
			return t.access.Role == ir.RoleLen && t.args == s.args && t.imm == s.imm+8
		})
		if s.access.Role == ir.RoleElements && length >= 0 {
			k.Slices[data] = opt.Slice{ElementBytes: s.size, Length: length}
		}
	}
}
