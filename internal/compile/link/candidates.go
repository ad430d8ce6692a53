package link

import "github.com/sickle/sickle/internal/ir"

// maxCandidates bounds the Locals that data may choose from.
const maxCandidates = 16

// candidates lists the slots that a pointer may equal, where it comes from short tables that the host can read.
func (h hostValues) candidates(v *ir.Value) (slots []int32, ok bool) {
	if slot := h.slot(v); slot >= 0 {
		return []int32{slot}, true
	}
	if v.IsChoice() {
		for _, option := range v.Leaves() {
			if option.IsConst() {
				continue
			} else if h.slot(option) < 0 { // it might lead back to v
				return nil, false
			}
			slots = append(slots, h.slot(option))
		}
		return slots, true
	}
	isStep := v.Op == ir.OpOffset || v.Op == ir.OpIndex || v.Op == ir.OpCallee
	if isTypedLoad := v.Op == ir.OpLoad && v.Access.Role != ir.RoleBoxed; !isStep && !isTypedLoad {
		return nil, false
	}
	bases, ok := h.candidates(v.Args[0])
	for _, base := range bases {
		switch v.Op {
		case ir.OpOffset:
			offset := v.Imm
			if index := v.Args[0]; index.Op == ir.OpIndex && index.Imm > 0 { // folding may have moved part of the index here
				offset = (offset%index.Imm + index.Imm) % index.Imm
			}
			slots = append(slots, h.fieldSlot(base, offset))
		case ir.OpLoad:
			slots = append(slots, h.loadSlot(base, v))
		case ir.OpCallee:
			if h.guarded(h.codeSlot(base)) == v.Imm {
				slots = append(slots, base)
			}
		case ir.OpIndex:
			count := h.guarded(h.countSlot(base, v))
			for i := range min(count, maxCandidates+1) {
				slots = append(slots, h.elementSlot(base, h.constSlot(i), v))
			}
		}
	}
	return slots, ok && len(slots) <= maxCandidates
}
