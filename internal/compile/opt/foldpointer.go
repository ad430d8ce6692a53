package opt

import (
	"encoding/binary"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

// foldAddress merges constant steps. Indexes keep their form until the kernel
// is lowered, since the linker reads the bounds of arrays from them.
func (s *folder) foldAddress(v, p *ir.Value) *ir.Value {
	if v.Op == ir.OpOffset {
		if v.Imm == 0 {
			return p
		} else if p.Op == ir.OpOffset {
			return s.like(v, p.Imm+v.Imm, p.Args[0])
		}
		return nil
	}
	if s.f.Kernel == nil {
		return nil
	}
	offset := func(p *ir.Value, bytes int64) *ir.Value {
		w := s.f.NewValue(ir.OpOffset, ir.Ptr, p)
		w.Imm, w.Pos = bytes, s.pos
		return s.place(w)
	}
	i := v.Args[1]
	v.Size = 0
	switch rest, c, adds := analysis.ConstOperand(i, ir.OpAdd); {
	case i.IsConst() || v.Imm == 0:
		return offset(p, i.Imm*v.Imm)
	case p.Op == ir.OpOffset:
		return offset(s.like(v, v.Imm, p.Args[0], i), p.Imm)
	case adds && -maxSplitIndex < c && c < maxSplitIndex:
		return offset(s.like(v, v.Imm, p, rest), c*v.Imm)
	}
	return nil
}

// maxSplitIndex bounds the constant that is taken out of an index. An I32 index
// starts far enough from wrapping for this to happen many times over.
const maxSplitIndex = 1 << 20

func (s *folder) foldDataLoad(v *ir.Value) *ir.Value {
	text, ok := analysis.ConstantBytes(v.Args[0], v.Access.Cell.Size())
	if !ok {
		return nil
	}
	var word [8]byte
	copy(word[:], text)
	return s.f.Const(v.Type, v.Access.Cell.Extend(int64(binary.LittleEndian.Uint64(word[:]))))
}

// foldDirection answers the question by which copy picks its direction, so that
// it does not keep a variable in memory. Between two objects any answer is right.
func (s *folder) foldDirection(p, q *ir.Value) *ir.Value {
	pBase, pOffset := analysis.ConstantAddress(p)
	qBase, qOffset := analysis.ConstantAddress(q)
	if pBase == qBase {
		return s.f.Bool(pOffset < qOffset)
	}
	isObject := func(v *ir.Value) bool { return v.Op == ir.OpParam || isVariable(v) }
	p, q = analysis.Base(p), analysis.Base(q)
	twoObjects := p != q && isObject(p) && isObject(q)
	if twoObjects && (p.Op == ir.OpAlloca || q.Op == ir.OpAlloca) {
		return s.f.Bool(false)
	}
	return nil
}

// isVariable reports whether p is the address of something that the kernel names.
func isVariable(p *ir.Value) bool {
	return p.Op == ir.OpAlloca || p.Op == ir.OpAllocate || p.Op == ir.OpGlobal || p.Op == ir.OpData || p.Op == ir.OpLocal
}

func (s *folder) foldNilTest(v, p *ir.Value) *ir.Value {
	switch {
	case isVariable(p):
		return s.f.Bool(v.Op == ir.OpNe)
	case p.Op == ir.OpOffset, p.Op == ir.OpIndex: // Go takes no part of nil, but for an empty one at its start
		return s.op(v.Op, p.Args[0], v.Args[1])
	}
	return nil
}
