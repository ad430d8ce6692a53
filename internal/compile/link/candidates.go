package link

import (
	"fmt"

	"github.com/sickle/sickle/internal/ir"
)

// maxCandidates bounds the Locals that data may choose from.
const maxCandidates = 16

// candidates lists the slots that a pointer may equal, where it comes from short tables that the host can read.
func (h hostValues) candidates(v *ir.Value) (slots []int32, ok bool) {
	if slot := h.slotOf(v); slot >= 0 {
		return []int32{slot}, true
	}
	if isChoice(v) {
		for _, option := range leaves(v) {
			if option.IsConst() {
				continue
			} else if h.slotOf(option) < 0 { // it might lead back to v
				return nil, false
			}
			slots = append(slots, h.slotOf(option))
		}
		return slots, true
	}
	if v.Op != ir.OpOffset && v.Op != ir.OpIndex && v.Op != ir.OpCallee && (v.Op != ir.OpLoad || v.Access.Role == ir.RoleBoxed) {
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
			count := h.guarded(h.add(step{kind: stepCount, args: [3]int32{base}, imm: v.Imm, size: v.Size},
				place{path: fmt.Sprintf("%s.count/%d/%d", h.places[base].path, v.Imm, v.Size)}))
			for i := range min(count, maxCandidates+1) {
				slots = append(slots, h.elementSlot(base, h.constSlot(i), v))
			}
		}
	}
	return slots, ok && len(slots) <= maxCandidates
}
