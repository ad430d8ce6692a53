package simd

import (
	"encoding/binary"
	"fmt"

	"github.com/sickle/sickle/internal/ir"
)

// Module is a compiled kernel.
//
// An entry is called with the address of the thread's memory, which is aligned
// to 64 bytes and starts with a [spmd.Control] and the arguments. It uses no stack.
// Each instruction set says where it takes that address, and which registers it keeps.
type Module struct {
	Header
	Code []byte // to be placed at a multiple of 64
}

// MaxEntries bounds the forms of one kernel.
const MaxEntries = 3

// Header describes a module's code.
type Header struct {
	Entries   [MaxEntries]Entry // the first Count of them, widest first; they give the same results
	Count     uint8
	Divisible bool // see [spmd.Divisible]
	Loops     bool // an item's time may depend on the arguments
}

// Entry is one form of a kernel.
type Entry struct {
	Lanes  int32
	Cost   float32 // of one vector, full or not, to compare with the other entries
	Offset int32   // in Code
	// Below and Above are the bytes that it uses on either side of that address.
	// The group's local memory follows them.
	Below, Above int32
}

func (m *Module) add(f function, kernel *ir.Func) {
	m.Code = append(m.Code, make([]byte, -len(m.Code)&63)...)
	vectors := (kernel.Kernel.GroupSize[0] + f.lanes - 1) / f.lanes
	m.Entries[m.Count] = Entry{Lanes: int32(f.lanes), Cost: float32(f.Cycles) / float32(vectors),
		Offset: int32(len(m.Code)), Below: int32(f.Below), Above: int32(f.above)}
	m.Code = append(m.Code, f.Bytes...)
	m.Count++
}

// headerBytes is a round number, so that a disassembler's addresses are easy to use.
const headerBytes = 64

func (m *Module) encode() []byte {
	out := make([]byte, headerBytes, headerBytes+len(m.Code))
	if _, err := binary.Encode(out, binary.LittleEndian, &m.Header); err != nil {
		panic(err)
	}
	return append(out, m.Code...)
}

// Decode reads what a target's Emit wrote. The module's code is part of data.
func Decode(data []byte) (*Module, error) {
	m := &Module{Code: data[min(len(data), headerBytes):]}
	_, err := binary.Decode(data, binary.LittleEndian, &m.Header)
	counted := err == nil && 0 < m.Count && m.Count <= MaxEntries
	if !counted || int(m.Entries[m.Count-1].Offset) >= len(m.Code) {
		return nil, fmt.Errorf("these %d bytes are not a module for cpu", len(data))
	}
	return m, nil
}
