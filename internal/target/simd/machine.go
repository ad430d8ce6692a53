package simd

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

// ISA is an instruction set.
type ISA struct {
	mach.ISA
	Arch, Name string // as GOARCH and SICKLE_CPU spell them
	Ext        string // of a file that holds a module

	VectorBytes int
	MaskClass   mach.Class // of the registers that hold masks
	// CloseCells is the longest stride, in words or wider cells, for which whole vectors and shuffles beat a gather.
	CloseCells int
	// WeakOrder says that an atomic load takes more than a plain one.
	WeakOrder bool
	// Saturates says that a float which is too large converts to the largest integer, and not to the least.
	Saturates bool
	// OptionalOps are as the target's. The machine may leave a dot product to [Compiler.expand].
	OptionalOps []ir.Op

	// Begin starts a function, and returns what picks its instructions.
	Begin func(*Compiler) Machine
}

// IsClose reports whether cells of that size and stride are better moved as whole vectors.
func (isa *ISA) IsClose(stride int64, size int) bool {
	distance := max(stride, -stride)
	return 0 < distance && distance <= int64(isa.CloseCells*max(size, 4)) && distance%int64(size) == 0
}

// Machine picks the instructions of one function, and writes them through its [Compiler].
type Machine interface {
	Arithmetic
	Lanes
	Masks
	Memory
	// End comes before each return.
	End()
}

// Arithmetic computes ops whose constants have been folded. Scalars and
// vectors must give the same bits, even where the IR leaves a result open.
type Arithmetic interface {
	// FloatOp takes float arithmetic and its approximations, on operands of any shape.
	FloatOp(op ir.Op, args []*Value) *Value
	// ScalarOp takes any other op on uniform operands, and VectorOp any other that does not
	// give a Bool. They return nil for one that [Compiler.expand] is to build from simpler ops.
	ScalarOp(op ir.Op, t ir.Type, args []*Value) *Value
	VectorOp(op ir.Op, t ir.Type, args []*Value) *Value
	// LowProduct multiplies the low halves of two I64 values, of which one is a vector.
	LowProduct(x, y *Value) *Value
	// NonZero is a comparison that holds unless the low half of x is zero.
	NonZero(x mach.Reg) mach.Inst
	// LowestBit is the number of the lowest bit that is set in a uniform I64, as an I64.
	LowestBit(x *Value) *Value
	ClearLowestBit(x *Value) *Value
}

// Lanes moves integers between scalars and the lanes of one register.
type Lanes interface {
	// Broadcast puts the first lane of a linear value, which may be a float, in every lane.
	Broadcast(v *Value) mach.Reg
	// LowLane is the uniform value of a register's first lane.
	LowLane(t ir.Type, x mach.Reg) *Value
	AddLanes(size int, x, y mach.Reg) mach.Reg
	// SwapLanes exchanges each run of that many bytes with its neighbour.
	SwapLanes(x mach.Reg, bytes int) mach.Reg
}

// Masks works on Bools that vary.
type Masks interface {
	Compare(op ir.Op, x, y *Value) *Value
	// WholeMask returns a register in which every lane is the uniform m.
	WholeMask(m *Value) mach.Reg
	// ResizeMask turns a mask for lanes of 4 bytes into one for lanes of 8, or back.
	ResizeMask(m *Value, laneBytes int) []mach.Reg
	MaskLogic(op Logic, laneBytes int, x, y mach.Reg) mach.Reg
	// TestMask is a comparison that holds if m does in some lane.
	TestMask(m *Value) mach.Inst
	// MaskBits is a uniform I64 with a bit for each lane in which m holds.
	MaskBits(m *Value) *Value
}

// Memory accesses cells in the active lanes. The others write nothing, and read
// only pages that an active lane does. At a uniform address, some lane is active.
type Memory interface {
	AddressOf(mach.Mem) mach.Reg
	// Load and Store take addresses of any shape. Like every op with no result, Store returns nil.
	Load(cell ir.Cell, p *Value) *Value
	Store(cell ir.Cell, p, x *Value) *Value
	// Gather loads cells of 4 or 8 bytes.
	Gather(s Spread, size int) []mach.Reg
	// LoadRecords returns the fields of that size in the [RecordBytes] at p, as integers.
	LoadRecords(p *Value, size int) []*Value
	StoreRecords(p *Value, fields []*Value)
	// AddTo adds a uniform integer to the cell at a uniform address, not atomically.
	AddTo(p, x *Value)
	// Atomic takes a swap, a compare-and-swap, an addition or an ordered store of uniform integers
	// of type t, and under [ISA.WeakOrder] an ordered load. Ordered ops are sequentially consistent.
	Atomic(op ir.Op, t ir.Type, ordered bool, p *Value, operands ...*Value) *Value
}
