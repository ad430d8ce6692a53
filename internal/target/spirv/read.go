package spirv

import (
	"encoding/binary"
	"fmt"
	"slices"
)

// EntryPoint describes a kernel in a module.
type EntryPoint struct {
	Name      string
	Params    []Param
	GroupSize [3]int // zeros unless the kernel requires one
}

// Param is a parameter of a kernel.
type Param struct {
	Kind  ParamKind
	Bytes int // of a value; 0 for a type whose size is not known
}

// ParamKind says how an argument is passed.
type ParamKind uint8

const (
	Value         ParamKind = iota
	GlobalPointer           // also to constant memory
	LocalPointer
)

// IsModule reports whether data begins as SPIR-V does.
func IsModule(data []byte) bool { return len(data) >= 4 && binary.LittleEndian.Uint32(data) == magic }

func malformed(word int, problem string) error {
	return fmt.Errorf("bad SPIR-V module: at offset %d: %s", 4*word, problem)
}

// typeInfo is a type as a parameter, with what a struct needs to lay it out.
type typeInfo struct {
	Param
	align   int
	pointee int // the size of what a pointer points to
}

type reader struct {
	entries   []EntryPoint
	functions []id // of each entry
	offsets   []int
	types     map[id]typeInfo
	constants map[id]uint32
	sizes     map[id][3]int
	packed    map[id]bool    // the structs that have no padding
	params    map[id][]Param // of each function that has begun
	current   id             // the function being read, or 0
}

// Read lists the kernels of a module. It checks the module's framing, and
// leaves the rest to the driver.
func Read(data []byte) ([]EntryPoint, error) {
	if !IsModule(data) {
		return nil, malformed(0, "no magic number")
	}
	if len(data)%4 != 0 || len(data) < 4*headerWords {
		return nil, malformed(len(data)/4, "truncated")
	}
	words := make([]uint32, len(data)/4)
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(data[4*i:])
	}
	r := &reader{types: map[id]typeInfo{}, constants: map[id]uint32{}, sizes: map[id][3]int{},
		packed: map[id]bool{}, params: map[id][]Param{}}
	for at := headerWords; at < len(words); {
		op, length := opcode(words[at]), int(words[at]>>16)
		if length <= fewestOperands[op] || length > len(words)-at {
			return nil, malformed(at, fmt.Sprintf("an instruction of %d words, with %d left", length, len(words)-at))
		}
		r.instruction(op, words[at+1:at+length], at)
		at += length
	}
	if r.current != 0 {
		return nil, malformed(len(words), "truncated inside a function")
	}
	for i, function := range r.functions {
		params, ok := r.params[function]
		if !ok {
			return nil, malformed(r.offsets[i], fmt.Sprintf("kernel %q has no function", r.entries[i].Name))
		}
		r.entries[i].Params, r.entries[i].GroupSize = params, r.sizes[function]
	}
	return r.entries, nil
}

var fewestOperands = map[opcode]int{
	opEntryPoint: 3, opExecutionMode: 2, opTypeInt: 2, opTypeFloat: 2, opTypeVector: 3, opTypeArray: 3, opTypeStruct: 1,
	opTypePointer: 3, opConstant: 3, opFunction: 4, opFunctionParameter: 2, opDecorate: 2,
}

func (r *reader) instruction(op opcode, args []uint32, at int) {
	switch op {
	case opEntryPoint:
		if args[0] == executionModelKernel {
			r.entries = append(r.entries, EntryPoint{Name: text(args[2:])})
			r.functions, r.offsets = append(r.functions, args[1]), append(r.offsets, at)
		}
	case opExecutionMode:
		if args[1] == executionModeLocalSize && len(args) == 5 {
			r.sizes[args[0]] = [3]int{int(args[2]), int(args[3]), int(args[4])}
		}
	case opDecorate:
		if args[1] == decorationCPacked {
			r.packed[args[0]] = true
		}
	case opTypeInt, opTypeFloat, opTypeVector, opTypeArray, opTypeStruct, opTypePointer:
		r.types[args[0]] = r.declaredType(op, args[1:], r.packed[args[0]])
	case opConstant:
		r.constants[args[1]] = args[2]
	case opFunction:
		r.current, r.params[args[1]] = args[1], nil
	case opFunctionParameter:
		r.params[r.current] = append(r.params[r.current], r.types[args[0]].Param)
	case opFunctionEnd:
		r.current = 0
	}
}

// largestType keeps the sizes in a corrupt module from overflowing.
const largestType = 1 << 30

func sized(bytes, align int) typeInfo {
	return typeInfo{Param: Param{Bytes: min(bytes, largestType)}, align: min(align, largestType)}
}

func (r *reader) declaredType(op opcode, args []uint32, packed bool) typeInfo {
	switch op {
	case opTypeVector:
		bytes := r.types[args[0]].Bytes * int(args[1]+args[1]&1) // three take the room of four
		return sized(bytes, bytes)
	case opTypeArray:
		return sized(r.types[args[0]].Bytes*int(r.constants[args[1]]), r.types[args[0]].align)
	case opTypeStruct:
		bytes, align := 0, 1
		for _, member := range args {
			t := r.types[member]
			if packed {
				t.align = 1
			}
			bytes, align = roundUp(bytes, max(t.align, 1))+t.Bytes, max(align, t.align)
		}
		return sized(roundUp(bytes, align), align)
	case opTypePointer:
		t := typeInfo{Param{GlobalPointer, 8}, 8, r.types[args[1]].Bytes}
		switch args[0] {
		case storageClassWorkgroup:
			t.Kind = LocalPointer
		case storageClassFunction: // how a struct is passed by value
			t.Param = Param{Value, t.pointee}
		}
		return t
	}
	return sized(int(args[0]/8), int(args[0]/8))
}

func roundUp(n, to int) int { return (n + to - 1) / to * to }

func text(words []uint32) string {
	var bytes []byte
	for _, word := range words {
		bytes = binary.LittleEndian.AppendUint32(bytes, word)
	}
	if end := slices.Index(bytes, 0); end >= 0 {
		bytes = bytes[:end]
	}
	return string(bytes)
}
