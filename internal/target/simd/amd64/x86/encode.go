package x86

import (
	"encoding/binary"
	"math/bits"

	"github.com/sickle/sickle/internal/target/simd/mach"
)

// fields are the parts of an encoding that operands decide.
type fields struct {
	reg, vvvv, rm byte // register numbers, of 5 bits
	x, b          byte // the fourth bits of the index, and of the base or rm
	hasModRM      bool
	inMemory      bool
	opcode        byte
	imm           int64
	immBytes      int
	length        byte // 0, 1 or 2 for 16, 32 or 64 bytes
	fullMemory    bool // the memory operand is a whole vector
	needsREX      bool
	needsEVEX     bool
}

func bit(set bool) byte {
	if set {
		return 1
	}
	return 0
}

func fieldsOf(in *mach.Inst) fields {
	f := encodingOf(in.Form)
	e := fields{reg: f.digit, opcode: f.opcode, imm: in.Imm, immBytes: f.immBytes, length: bit(f.long)}
	for _, o := range f.operands {
		r := in.Dst
		if o.arg >= 0 {
			r = in.Args[o.arg]
		}
		if o.kind == 'v' || o.kind == 'h' {
			e.length = in.Len / 32
		}
		if o.place == 'A' || o.place == 'G' || o.place == 'M' && r == 0 {
			e.hasModRM, e.inMemory, e.fullMemory = true, true, o.kind == 'v' && o.place != 'G'
			e.x, e.b = in.Mem.Index.Number()>>3&1, in.Mem.Base.Number()>>3
			if o.place == 'G' {
				e.vvvv |= in.Mem.Index.Number() & 16
			}
			continue
		}
		n := r.Number()
		e.needsEVEX = e.needsEVEX || n >= 16
		e.needsREX = e.needsREX || o.kind == 'b' && n >= 4
		switch o.place {
		case 'R':
			e.reg = n
		case 'V':
			e.vvvv = n
		case 'L':
			e.imm, e.immBytes = int64(n)<<4, 1
		case 'O':
			e.opcode, e.b = e.opcode+n&7, n>>3
		default:
			e.hasModRM, e.rm, e.x, e.b = true, n, n>>4, n>>3&1
		}
	}
	isBeyondVEX := e.needsEVEX || e.length == 2 || in.Mask != 0
	e.needsEVEX = f.evex && (isBeyondVEX || !f.vex)
	return e
}

// encode writes one machine instruction, whose registers are physical.
func (a *assembler) encode(in mach.Inst) {
	if in.Mem.Base == mach.Scratch {
		in.Mem.Base = rbp
	}
	f, e := encodingOf(in.Form), fieldsOf(&in)
	r, dispScale := e.reg>>3&1, int32(1)
	pp := bit(f.prefix == 0x66) | 2*bit(f.prefix == 0xF3) | 3*bit(f.prefix == 0xF2)
	inverted := ^(r<<7 | e.x<<6 | e.b<<5) & 0xE0
	switch {
	case f.legacy:
		a.legacyPrefixes(f, bit(f.w)<<3|r<<2|e.x<<1|e.b, e.needsREX)
	case e.needsEVEX:
		a.put(0x62, inverted|^e.reg&16|f.escape, bit(f.evexW)<<7|^e.vvvv&15<<3|4|pp,
			bit(in.Zero)<<7|e.length<<5|^e.vvvv&16>>1|in.Mask.Number())
		dispScale = int32(in.Len * bit(e.fullMemory))
	case e.x|e.b == 0 && !f.w && f.escape == 1:
		a.put(0xC5, inverted&0x80|^e.vvvv&15<<3|e.length<<2|pp)
	default:
		a.put(0xC4, inverted|f.escape, bit(f.w)<<7|^e.vvvv&15<<3|e.length<<2|pp)
	}
	a.put(e.opcode)
	if e.inMemory {
		a.address(e.reg&7<<3, in.Mem, dispScale, e.immBytes)
	} else if e.hasModRM {
		a.put(0xC0 | e.reg&7<<3 | e.rm&7)
	}
	for i := range e.immBytes {
		a.put(byte(e.imm >> (8 * i)))
	}
}

func (a *assembler) legacyPrefixes(f *encoding, rex byte, needsREX bool) {
	if f.lock {
		a.put(0xF0)
	}
	if f.prefix != 0 {
		a.put(f.prefix)
	}
	if rex != 0 || needsREX {
		a.put(0x40 | rex)
	}
	if f.escape != 0 {
		a.put(0x0F)
	}
}

// address writes ModRM and what follows it. A displacement of one byte counts
// in units of dispScale, and is not used if that is 0.
func (a *assembler) address(reg byte, m mach.Mem, dispScale int32, immBytes int) {
	const hasSIB, noIndex, noBase = 4, 4, 5
	if m.Base == mach.Pool {
		a.put(reg | noBase)
		a.constants = append(a.constants, len(a.code))
		a.put32(m.Disp - 4 - int32(immBytes))
		return
	}
	base, mod := m.Base.Number()&7, byte(0x80)
	switch {
	case m.Base == 0:
		base, mod = noBase, 0
	case m.Disp == 0 && base != noBase:
		mod = 0
	case dispScale != 0 && m.Disp%dispScale == 0 && m.Disp/dispScale == int32(int8(m.Disp/dispScale)):
		mod = 0x40
	}
	switch {
	case m.Index != 0:
		a.put(mod|reg|hasSIB, byte(bits.TrailingZeros32(uint32(m.Scale)))<<6|m.Index.Number()&7<<3|base)
	case base == hasSIB:
		a.put(mod|reg|hasSIB, noIndex<<3|base)
	default:
		a.put(mod | reg | base)
	}
	if mod == 0x40 {
		a.put(byte(m.Disp / dispScale))
	} else if mod == 0x80 || m.Base == 0 {
		a.put32(m.Disp)
	}
}

func (a *assembler) put(code ...byte) { a.code = append(a.code, code...) }
func (a *assembler) put32(x int32)    { a.code = binary.LittleEndian.AppendUint32(a.code, uint32(x)) }

// add32 adds to the 4 bytes at an offset.
func (a *assembler) add32(at, x int) {
	binary.LittleEndian.PutUint32(a.code[at:], binary.LittleEndian.Uint32(a.code[at:])+uint32(x))
}
