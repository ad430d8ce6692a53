package spirv

import (
	"encoding/binary"
	"maps"
	"slices"
)

// id names a type, a value or a block. It is a word like any other operand.
type id = uint32

// section is a run of instructions.
type section []uint32

func (s *section) add(op opcode, operands ...uint32) {
	*s = append(append(*s, uint32(len(operands)+1)<<16|uint32(op)), operands...)
}

// literal is a string as operands.
func literal(text string) []uint32 {
	words := make([]uint32, len(text)/4+1)
	for i := range len(text) {
		words[i/4] |= uint32(text[i]) << (i % 4 * 8)
	}
	return words
}

const (
	magic       = 0x07230203
	version10   = 0x10000
	version11   = 0x10100
	headerWords = 5
)

// module holds the sections of a module, in the order of the format.
type module struct {
	version      uint32
	bound        id
	capabilities map[uint32]bool
	extensions   section
	imports      section
	entry        section
	decorations  section
	globals      section
	code         section

	declared map[declaration]id
}

// declaration identifies a type or a constant, which may be declared only once.
type declaration struct {
	op       opcode
	operands [3]uint32
}

func (m *module) newID() id {
	m.bound++
	return m.bound
}

func (m *module) require(capability uint32) { m.capabilities[capability] = true }

// declare returns the type, or the constant of the type operands[0], that op makes.
func (m *module) declare(op opcode, operands ...uint32) id {
	key := declaration{op: op}
	copy(key.operands[:], operands)
	if m.declared[key] == 0 {
		m.declared[key] = m.newID()
		place := 0
		if op >= opConstantTrue {
			place = 1
		}
		m.globals.add(op, slices.Insert(slices.Clone(operands), place, m.declared[key])...)
	}
	return m.declared[key]
}

var (
	intCapabilities   = map[int64]uint32{1: capabilityInt8, 2: capabilityInt16, 8: capabilityInt64}
	floatCapabilities = map[int64]uint32{2: capabilityFloat16, 8: capabilityFloat64}
)

func (m *module) intType(bytes int64) id {
	if capability, ok := intCapabilities[bytes]; ok {
		m.require(capability)
	}
	return m.declare(opTypeInt, uint32(8*bytes), 0)
}

func (m *module) floatType(bytes int64) id {
	if capability, ok := floatCapabilities[bytes]; ok {
		m.require(capability)
	}
	return m.declare(opTypeFloat, uint32(8*bytes))
}

func (m *module) pointerType(class uint32, to id) id { return m.declare(opTypePointer, class, to) }

// number returns a constant of a type with that many bytes.
func (m *module) number(t id, bytes, bits int64) id {
	if bytes == 8 {
		return m.declare(opConstant, t, uint32(bits), uint32(bits>>32))
	}
	return m.declare(opConstant, t, uint32(bits))
}

func (m *module) integer(bytes, x int64) id { return m.number(m.intType(bytes), bytes, x) }

func (m *module) bytes() []byte {
	words := section{magic, m.version, 0, m.bound + 1, 0}
	for _, capability := range slices.Sorted(maps.Keys(m.capabilities)) {
		words.add(opCapability, capability)
	}
	words = slices.Concat(words, m.extensions, m.imports)
	words.add(opMemoryModel, addressingModelPhysical64, memoryModelOpenCL)
	words = slices.Concat(words, m.entry, m.decorations, m.globals, m.code)
	out := make([]byte, 0, 4*len(words))
	for _, word := range words {
		out = binary.LittleEndian.AppendUint32(out, word)
	}
	return out
}
