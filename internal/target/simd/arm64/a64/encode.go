package a64

import (
	"encoding/binary"
	"fmt"

	"github.com/sickle/sickle/internal/target/simd/mach"
)

// encode writes one instruction, after any that its address needs. Its registers are physical.
func (a *assembler) encode(in mach.Inst) {
	e := encodingOf(in.Form)
	word := e.opcode
	if e.memory {
		word = a.addressed(word, e.memBytes, a.resolve(in.Mem))
	}
	for _, f := range e.fields {
		r := in.Dst
		if f.arg >= 0 {
			r = in.Args[f.arg]
		}
		word |= uint32(r.Number()) << f.shift
	}
	if e.immediate != nil {
		bits, ok := e.immediate(in.Imm)
		if !ok {
			panic(fmt.Sprintf("a64: %s cannot hold %d", e, in.Imm))
		}
		word |= bits
	}
	a.word(word)
}

// put is encode for an instruction with no address.
func (a *assembler) put(form *mach.Form, imm int64, dst mach.Reg, args ...mach.Reg) {
	in := mach.Inst{Form: form, Imm: imm, Dst: dst}
	copy(in.Args[:], args)
	a.encode(in)
}

func (a *assembler) word(w uint32) { a.code = binary.LittleEndian.AppendUint32(a.code, w) }

// resolve gives an address a physical base.
func (a *assembler) resolve(m mach.Mem) mach.Mem {
	switch {
	case m.Base == mach.Pool:
		m.Base = pool
	case m.Base == mach.Scratch && m.Disp < 0:
		m.Base, m.Disp = frame, m.Disp+int32(a.below)
	case m.Base == mach.Scratch:
		m.Base = scratch
	}
	return m
}

// HasIndex reports whether an access of that many bytes takes the address, which has an index, as it is.
func HasIndex(m mach.Mem, bytes int) bool {
	return m.Disp == 0 && (m.Scale == 1 || int(m.Scale) == bytes)
}

// addressed puts an address in an instruction, whose opcode is that for a scaled offset. With no size it takes only a base.
func (a *assembler) addressed(opcode uint32, size int32, m mach.Mem) uint32 {
	const scaledOffset, registerOffset, shifted = 1 << 24, 1<<21 | 0b011<<13 | 0b10<<10, 1 << 12
	if size > 0 && m.Index != 0 && HasIndex(m, int(size)) {
		opcode = opcode&^scaledOffset | registerOffset | uint32(m.Index.Number())<<16
		if m.Scale > 1 {
			opcode |= shifted
		}
		return opcode | uint32(m.Base.Number())<<5
	}
	switch m = a.withoutIndex(address, m); {
	case m.Disp == 0:
	case size > 0 && m.Disp%size == 0 && 0 < m.Disp && m.Disp < size<<12:
		opcode |= uint32(m.Disp/size) << 10
	case size > 0 && -256 <= m.Disp && m.Disp < 256:
		opcode = opcode&^scaledOffset | uint32(m.Disp)&511<<12
	default:
		a.addConstant(address, m.Base, int64(m.Disp))
		m.Base = address
	}
	return opcode | uint32(m.Base.Number())<<5
}

// paired writes two moves of neighbouring vectors as one, if they are that.
func (a *assembler) paired(first, second *mach.Inst) bool {
	const storePair, loadPair = 0xAD000000, 0xAD400000
	opcode, low, high := uint32(loadPair), first.Dst, second.Dst
	if first.Form == StoreVector[16] {
		opcode, low, high = storePair, first.Args[0], second.Args[0]
	} else if first.Form != LoadVector[16] || low == high {
		return false
	}
	m := a.resolve(first.Mem)
	inReach := m.Index == 0 && m.Disp%16 == 0 && -64*16 <= m.Disp && m.Disp < 64*16
	if second.Form != first.Form || second.Mem != first.Mem.Plus(16) || !inReach {
		return false
	}
	registers := uint32(high.Number())<<10 | uint32(m.Base.Number())<<5 | uint32(low.Number())
	a.word(opcode | uint32(m.Disp/16)&127<<15 | registers)
	return true
}

// The branches go that many bytes from their own start. The conditional ones reach 1 MiB, and the other 128.
const shortReach, longReach = 1 << 20, 1 << 27

func branch(bytes int) uint32 { return 0x14000000 | uint32(bytes/4)&(1<<26-1) }

func branchIf(cond mach.Cond, bytes int) uint32 {
	return 0x54000000 | uint32(bytes/4)&(1<<19-1)<<5 | uint32(cond)
}

func branchIfNotZero(r mach.Reg, bytes int) uint32 {
	return 0x35000000 | uint32(bytes/4)&(1<<19-1)<<5 | uint32(r.Number())
}
