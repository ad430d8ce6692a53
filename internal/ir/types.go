package ir

// Type is the type of a value. Integers have no sign: ops choose one. Go's 8
// and 16-bit integers live in an I32, extended as their Go type asks.
type Type uint8

const (
	Void Type = iota
	Bool
	I32
	I64
	F32
	F64
	Ptr // 64 bits
)

var typeNames = []string{"void", "bool", "i32", "i64", "f32", "f64", "ptr"}

func (t Type) String() string { return typeNames[t] }
func (t Type) IsInt() bool    { return t == I32 || t == I64 }
func (t Type) IsFloat() bool  { return t == F32 || t == F64 }

// Size is the type's width in bytes.
func (t Type) Size() int64 { return [...]int64{0, 1, 4, 8, 4, 8, 8}[t] }

// Bits is the type's width in bits.
func (t Type) Bits() int64 { return 8 * t.Size() }

// Cell is the form a scalar has in memory. Cells are naturally aligned.
type Cell uint8

const (
	NoCell   Cell = iota
	CellBool      // one byte, 0 or 1
	CellS8
	CellU8
	CellS16
	CellU16
	CellI32
	CellI64
	CellF32
	CellF64
	CellPtr
)

var cellNames = []string{"", "bool", "s8", "u8", "s16", "u16", "i32", "i64", "f32", "f64", "ptr"}

func (c Cell) String() string { return cellNames[c] }

// Size is the cell's width in bytes.
func (c Cell) Size() int64 { return [...]int64{0, 1, 1, 1, 2, 2, 4, 8, 4, 8, 8}[c] }

// Type is the type of a value loaded from the cell.
func (c Cell) Type() Type {
	return [...]Type{Void, Bool, I32, I32, I32, I32, I32, I64, F32, F64, Ptr}[c]
}

// Extend is the canonical value loaded from a cell that holds the low bits of x.
func (c Cell) Extend(x int64) int64 {
	unused := 64 - 8*c.Size()
	if c == CellS8 || c == CellS16 || c == CellI32 {
		return x << unused >> unused
	}
	return int64(uint64(x) << unused >> unused)
}

// Cell is the cell that holds every value of the type.
func (t Type) Cell() Cell {
	return [...]Cell{NoCell, CellBool, CellI32, CellI64, CellF32, CellF64, CellPtr}[t]
}

// Space is the memory an access touches. In a lowered kernel the address of a
// SpaceGlobal access is a Ptr. That of the other two is an I32: a byte offset
// into the group's local block or the item's frame, both aligned to 16.
type Space uint8

const (
	SpaceUnknown Space = iota // portable IR; the optimiser infers the rest
	SpaceGlobal
	SpaceLocal
	SpacePrivate
)

var spaceNames = []string{"", "global", "local", "private"}

func (s Space) String() string { return spaceNames[s] }

// Role says what a loaded or stored word is to Go. It is all that the linker
// knows of Go's types, and is enough to follow pointers through host memory.
type Role uint8

const (
	RolePlain    Role = iota // a number or a bool
	RolePointer              // a *T; Size is T's
	RoleElements             // a slice's or a string's data; Size is an element's, and the length is the next word
	RoleLen                  // the length of a string, or of a slice whose elements take memory
	RoleCap                  // such a slice's third word: see [OpCapacity]
	RoleFunc                 // a func value: a pointer to a closure, see [ClosureCode]
	RoleCode                 // a closure's function ID
	RoleAnyType              // the type word of an empty interface
	RoleItab                 // the type word of an interface with methods
	RoleBoxed                // an interface's data word; the type word is the one before
	RoleOpaque               // a map, a channel or an unsafe.Pointer: it can be copied and compared
)

var roleNames = []string{"", "pointer", "elements", "len", "cap", "func", "code", "anytype", "itab", "boxed", "opaque"}

func (r Role) String() string { return roleNames[r] }

// IsCode reports whether the word is a function ID or a type word, which a dynamic call dispatches on.
func (r Role) IsCode() bool { return r == RoleCode || r == RoleAnyType || r == RoleItab }

// CodeOffset is how far such a word is from the start of its closure or interface.
func (r Role) CodeOffset() int64 {
	if r == RoleCode {
		return ClosureCode
	}
	return 0
}

// Flags qualify a memory access.
type Flags uint8

const (
	// Nested marks a RolePointer or RoleElements word whose target itself holds pointers.
	Nested Flags = 1 << iota
	// ReadOnly marks a load of memory that nothing writes during the launch.
	ReadOnly
	// Ordered marks an atomic op as sequentially consistent. Others are relaxed.
	Ordered
	// HasMethods marks a RoleBoxed word that follows a RoleItab.
	HasMethods
	// Tally marks an OpAtomicAdd that no item can observe. It may take effect at any
	// time before the launch ends, though not before the item's earlier ones.
	Tally
	// OfString marks the two words of a string, whose bytes nothing ever writes.
	OfString
	// Async marks a store to local memory that may take effect as late as the [OpAwaitStores] that waits for it.
	Async
	// Frame marks an access to what a recursive call has saved in the heap. No other kind of access reads those values.
	Frame
)

var flagNames = []string{"nested", "readonly", "ordered", "methods", "tally", "string", "async", "frame"}

// Access describes a memory op.
type Access struct {
	Cell  Cell
	Space Space
	Role  Role
	Flags Flags
	// Class is set by the linker. Accesses of different classes touch different
	// memory, unless a launch passes overlapping slices. 0 is no class.
	Class uint16
}

// IsReadOnly reports whether nothing writes the memory during the launch.
func (a Access) IsReadOnly() bool { return a.Flags&ReadOnly != 0 }

// Trait is a fact about the target or the launch, which [OpTrait] asks for.
type Trait int64

const (
	TraitFastMath     Trait = iota // 1 under the FastMath option
	TraitApproxMath                // 1 where the Approx ops of exp2, log2, sin and cos exist
	TraitSubGroupSize              // a power of two, at most 64
	TraitFloat64                   // 1 where the device has float64
)

// A function may have a second version, for the kernels that call recover. In it panics have
// values, which is costly. Its ID is the first's XOR RecoveringID.
const RecoveringID = 0x5265636f76657221

// RecoverText is the Text of the [OpRefuse] that stands for recover in a first version.
const RecoverText = "recover"

// A closure is {trampoline, host func, function ID, captures...}, on the host
// and in a kernel alike. A kernel leaves the first two words unset.
const (
	ClosureCode     = 16
	ClosureCaptures = 24
)
