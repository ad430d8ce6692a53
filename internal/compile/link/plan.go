package link

import (
	"reflect"
	"unsafe"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/ir"
)

// plan is what the host does at each launch to find a kernel's parameters.
// Step number i fills slot number i. No step can fault: where Go would panic
// it gives zero, and the kernel's own check reports the panic.
type plan []step

// Slot is a value on the host.
type Slot struct {
	Word   int64          // canonical; a pointer's address
	Ptr    unsafe.Pointer // keeps what it points to alive
	Extent int64          // how many bytes from Ptr belong to the variable, array or slice
}

// Held reports whether memory is a buffer's or an allocation's. The host may have
// a stale copy of it, or fault on it, so the kernel must read it for itself.
type Held func(p unsafe.Pointer, bytes int64) bool

type stepKind uint8

const (
	stepSet     stepKind = iota // an input or a summary, which someone else fills
	stepLocal                   // the offset of the local array args[0], which [Kernel.PlaceLocals] fills
	stepBody                    // the launch's closure
	stepConst                   // imm
	stepGlobal                  // the package variable at ptr
	stepCompute                 // op on args
	stepField                   // args[0] + imm
	stepElement                 // args[0] + args[1]*imm, in an array of size bytes if that is not 0
	stepCount                   // how many such elements there are
	stepLoad                    // from args[0] + imm
	stepCode                    // the function ID of the closure args[0]
	stepType                    // the type word of the interface at args[0]
	stepMap                     // the table for the map args[0]
)

// operation is what a step does to its operands.
type operation struct {
	kind      stepKind
	variable  bool // it loads a number that something may write, or that may be [Held]
	op        ir.Op
	t, from   ir.Type
	access    ir.Access
	imm, size int64
}

type step struct {
	operation
	args  [3]int32
	guard bool // the kernel was linked for the value want
	want  int64
	ptr   unsafe.Pointer
	name  string // of a package variable, or of a map's type
}

func pointer(p unsafe.Pointer, extent int64) Slot {
	if p == nil {
		return Slot{}
	}
	return Slot{int64(uintptr(p)), p, extent}
}

// advance moves a pointer on, to something that ends at limit.
func (s Slot) advance(bytes, limit int64) Slot {
	if bytes >= limit {
		return Slot{}
	}
	return pointer(unsafe.Add(s.Ptr, bytes), limit-bytes)
}

func (s *step) limit(base Slot) int64 {
	if s.size > 0 {
		return min(s.size, base.Extent)
	}
	return base.Extent
}

func (s *step) run(slots []Slot, body unsafe.Pointer, held Held) Slot {
	base := slots[s.args[0]]
	switch s.kind {
	case stepBody:
		return pointer(body, footprint.Unbounded)
	case stepGlobal:
		return pointer(s.ptr, footprint.Unbounded)
	case stepConst:
		return Slot{Word: s.imm}
	case stepCompute:
		word, _ := ir.Eval(s.op, s.t, s.from, base.Word, slots[s.args[1]].Word, slots[s.args[2]].Word)
		return Slot{Word: word}
	case stepField:
		return base.advance(s.imm, base.Extent)
	case stepElement:
		if i := slots[s.args[1]].Word; s.imm > 0 && uint64(i) < uint64(s.limit(base)/s.imm) {
			return base.advance(i*s.imm, s.limit(base))
		}
	case stepCount:
		return Slot{Word: s.limit(base) / s.imm}
	case stepLoad:
		if bytes := s.access.Cell.Size(); base.Extent-s.imm >= bytes {
			if p := unsafe.Add(base.Ptr, s.imm); !s.variable || !held(p, bytes) {
				return load(p, s.access, s.size)
			}
		}
	case stepCode:
		if base.Ptr != nil {
			return Slot{Word: CodeAt(base.Ptr, ir.RoleCode)}
		}
	case stepMap:
		if base.Ptr != nil {
			return pointer(abi.MapTable(base.Ptr, s.name), abi.MapTableBytes)
		}
	case stepType:
		return Slot{Word: typeWordAt(base, s.access.Role)}
	}
	return Slot{}
}

// load is hidden from the race detector: a launch reads before it has its
// turn, and reads again if another launch wrote meanwhile.
//
//go:norace
func load(p unsafe.Pointer, access ir.Access, size int64) Slot {
	switch {
	case access.Role == ir.RoleElements:
		return pointer(*(*unsafe.Pointer)(p), *(*int64)(unsafe.Add(p, 8))*size)
	case access.Role == ir.RoleFunc:
		return pointer(*(*unsafe.Pointer)(p), footprint.Unbounded)
	case access.Cell == ir.CellPtr:
		return pointer(*(*unsafe.Pointer)(p), size)
	}
	var word int64
	switch access.Cell.Size() {
	case 1:
		word = int64(*(*int8)(p))
	case 2:
		word = int64(*(*int16)(p))
	case 4:
		word = int64(*(*int32)(p))
	default:
		word = *(*int64)(p)
	}
	return Slot{Word: access.Cell.Extend(word)}
}

// interfaceAt reads an interface. Any type with methods serves for one that has some.
func interfaceAt(at Slot, role ir.Role) any {
	switch {
	case at.Extent < 16:
		return nil
	case role == ir.RoleItab:
		return *(*error)(at.Ptr)
	}
	return *(*any)(at.Ptr)
}

func typeWordAt(at Slot, role ir.Role) int64 {
	if x := interfaceAt(at, role); x != nil {
		return int64(abi.TypeWord(reflect.TypeOf(x)))
	}
	return 0
}

// CodeAt is the function ID of the closure at p, which may be [Unbound], or the type word of the interface there.
func CodeAt(p unsafe.Pointer, role ir.Role) int64 {
	if role != ir.RoleCode {
		return typeWordAt(pointer(p, 16), role)
	} else if id, ok := abi.FuncID(p); ok {
		return int64(id)
	}
	return Unbound
}

// Read runs the plan into slots, which it returns, grown if need be. ok is
// false if the kernel was linked for other func values or types than the launch has.
// A held variable reads as zero: the caller finds it in [Kernel.Reads], and must link again.
func (k *Kernel) Read(slots []Slot, body unsafe.Pointer, inputs *[launch.NumInputs]int64,
	held Held) (_ []Slot, ok bool) {
	if cap(slots) < len(k.plan) {
		slots = make([]Slot, len(k.plan))
	}
	slots = slots[:len(k.plan)]
	for i, word := range inputs {
		slots[i].Word = word
	}
	for i := launch.NumInputs; i < len(k.plan); i++ {
		s := &k.plan[i]
		if slots[i] = s.run(slots, body, held); s.guard && slots[i].Word != s.want {
			return slots, false
		}
	}
	return slots, true
}

// Params appends the words of the kernel's parameters. Pointers are the host's.
func (k *Kernel) Params(words []int64, slots []Slot) []int64 {
	for _, slot := range k.paramSlots {
		words = append(words, slots[slot].Word)
	}
	return words
}

// ParamSlot is the number of the slot that holds a parameter.
func (k *Kernel) ParamSlot(param int) int { return int(k.paramSlots[param]) }

// read is a variable that the host reads for the kernel, and that something may write.
type read struct {
	slot int32
	path *Path
}

// Reads calls f for each such variable, with the path by which [Request.OnDevice] knows it.
func (k *Kernel) Reads(slots []Slot, f func(p unsafe.Pointer, bytes int64, path *Path)) {
	for _, r := range k.reads {
		s := &k.plan[r.slot]
		if base, bytes := slots[s.args[0]], s.access.Cell.Size(); base.Extent-s.imm >= bytes {
			f(unsafe.Add(base.Ptr, s.imm), bytes, r.path)
		}
	}
}

// interfaceSlots are the two words of an interface that the host reads.
type interfaceSlots struct{ typeWord, data int32 }

// Interfaces calls f for each interface that the launch captured, with the parameter that holds its data word.
func (k *Kernel) Interfaces(slots []Slot, f func(x any, typeWord uint64, param int)) {
	for _, pair := range k.interfaces {
		s := &k.plan[pair.typeWord]
		for param, slot := range k.paramSlots {
			if slot == pair.data {
				f(interfaceAt(slots[s.args[0]], s.access.Role), uint64(slots[pair.typeWord].Word), param)
			}
		}
	}
}
