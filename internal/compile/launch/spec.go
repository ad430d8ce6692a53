// Package launch holds, as plain data, all that passes between the compiler and
// the code that launches kernels. A [Spec] goes in, with the [Facts] of a launch.
// A [Lowered] comes out, with the [Assumptions] that later launches must meet.
// The kernel's inputs and the layout of its reports are here too.
package launch

import (
	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target"
)

// Spec says which variant of a linked kernel to make. Every launch that shares
// the variant must agree on all but the Facts.
type Spec struct {
	Target   *target.Target
	Shape    Shape
	FastMath bool
	// Reassociate lets a schedule reorder plain sums and products of floats.
	Reassociate bool
	// Stoppable makes items end soon once the claim word holds the ticket. Such a
	// variant reads those two inputs even if it cannot panic.
	Stoppable bool
	Facts
}

// Shape is the little that a variant knows of a launch's range. Many ranges share one.
type Shape struct {
	Group [3]int
	// Narrow means that every index, before the offset, is far from the end of an I32.
	Narrow    bool
	Occupancy Occupancy
	// Long says which dimensions are long enough to give a thread several items of.
	Long [3]bool
}

// Occupancy says how well a launch's items fill the device.
type Occupancy uint8

const (
	Sparse  Occupancy = iota // less than an eighth of what it runs at once
	Partial                  // less than all
	Full                     // less than 8 times that
	Oversubscribed
)

// Facts are what the compiler may know of a kernel's parameters and memory.
type Facts struct {
	// The variant takes these for granted, so the caller must test them at each launch.

	// Prover is the kernel's, or nil, and Proved those of its claims that hold.
	Prover *bounds.Program
	Proved bounds.Set
	// Fixed gives the values of some parameters.
	Fixed map[int]int64
	// Slices describes the parameters that point to a slice's elements.
	Slices map[int]Slice
	// Extents gives, for the other pointer parameters, how many bytes the kernel may touch.
	Extents map[int]int64
	// The alias classes up to SharedClasses are memory that a launch passes.
	// Disjoint has a bit for each of those that overlaps no other where either is written.
	SharedClasses int
	Disjoint      uint64

	// Of these the variant takes only what it needs, and says so in its Assumptions.

	// Bits has, for each parameter, the bits that may be set. If it is nil, any may.
	Bits []int64
	// Typical holds the parameters of one launch, or is nil. It steers choices that leave every launch right.
	Typical []int64
	// ProveMore lets the compiler run further proofs on Typical.
	ProveMore bool
}

// NoAlias reports whether a class's memory overlaps no other's where either is written.
func (f *Facts) NoAlias(class uint16) bool {
	return int(class) > f.SharedClasses || f.Disjoint>>class&1 != 0
}

// Slice is the size of a slice's elements, and the parameter that counts them.
type Slice struct {
	ElementBytes int64
	Length       int
}

// Lowered is a variant, ready for its target.
type Lowered struct {
	Func *ir.Func
	// Args says where each of its parameters comes from.
	Args []Arg
	Assumptions
	Layout
	Tile       [3]int // how many items a group covers
	Sites      []Site // by the number that a record holds
	Constants  []byte
	LocalBytes int64 // that a For launch needs
	// GlobalFrameBytes, unless it is 0, is the size of each thread's frame in global memory. The frames
	// follow the output's OutputBytes, in the order of the threads of a grid that is one row of groups.
	GlobalFrameBytes int64
	// HeapFrameBytes, unless it is 0, is the size of a frame that has a heap and is in private memory.
	HeapFrameBytes int64
	MayPanic       bool
	Prints         bool
}

// Layout says which items a thread takes.
type Layout struct {
	PerThread [3]int
	// Interleaved means that a thread's items in X are a group's width apart, not adjacent.
	Interleaved bool
	// Cooperates means that threads work for one another's items, so that a group needs all of them.
	Cooperates bool
}

// Items is the number of a thread's items.
func (l Layout) Items() int { return l.PerThread[0] * l.PerThread[1] * l.PerThread[2] }
