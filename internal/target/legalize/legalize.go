// Package legalize rewrites a lowered kernel for targets whose code goes on to
// a compiler with C's rules. There a zero divisor, a long shift or a conversion
// out of range is undefined, every item of a group must reach each barrier, and
// one that spins may keep the others from running.
package legalize

import (
	"fmt"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// ReservedLocalBytes is how much local memory a legalized kernel may use
// beyond what its launch asks for.
const ReservedLocalBytes = 16

// MaxGroups is a grid that these targets' drivers all take. They count a
// dimension's items in 32 bits, and some its groups in 16.
var MaxGroups = [3]int{1<<21 - 1, 1<<16 - 1, 1<<16 - 1}

// Options describe the device and its compiler.
type Options struct {
	Quirks
	// Native, if it is not nil, picks the ops that the target has with exactly
	// the IR's meaning, and which are therefore left alone.
	Native func(*ir.Value) bool
	// IndependentThreads means that each item makes progress whatever the
	// others do, and that a barrier does not wait for those that have ended.
	IndependentThreads bool
}

// Quirks says where a device or its compiler falls short.
type Quirks struct {
	Divide Divide
	// RoundingLosesNaN means that floor, ceil, trunc and rint may not return a NaN for a NaN.
	RoundingLosesNaN bool
	// OneBarrier means that the compiler may mistake a branch between barriers for one that all items take alike.
	OneBarrier bool
	// BusAtomics means that the device drops an atomic update of host memory that PCI Express cannot carry.
	BusAtomics bool
	// BadNegation means that the compiler takes a negated float for the same in all
	// items after a barrier, and the least integer, negated, for positive.
	BadNegation bool
	// ReordersSums means that it vectorises a loop that accumulates a float, which changes the rounding.
	ReordersSums bool
}

func (q Quirks) String() string {
	name := fmt.Sprint("divide_", q.Divide)
	add := func(set bool, word string) {
		if set {
			name += "-" + word
		}
	}
	add(q.RoundingLosesNaN, "nan")
	add(q.OneBarrier, "barrier")
	add(q.BusAtomics, "bus")
	add(q.BadNegation, "negation")
	add(q.ReordersSums, "sums")
	return name
}

// Kernel rewrites f in place. Afterwards no op is undefined in C for any
// operands, and an abort may be treated as a return. Unless they are native, it
// holds no rotation, bit reversal, count of trailing zeros, narrow extension,
// minimum, maximum or atomic addition of floats.
func Kernel(f *ir.Func, opts Options) {
	hoistResults(f)
	if opts.BadNegation {
		hideNegations(f)
	}
	if opts.ReordersSums {
		hideSums(f)
	}
	expandOps(f, opts)
	f.Order()
	interleaved := !opts.IndependentThreads && waits(f)
	if interleaved {
		Interleave(f)
	}
	if strandsBarrier(f) || opts.OneBarrier && UsesBarriers(f) {
		if !interleaved {
			reserveFlags(f)
		}
		if opts.IndependentThreads {
			exitAfterFailure(f)
		} else {
			voteAtBarriers(f)
		}
	}
	edit.SplitPhiEdges(f)
}

// UsesLocal reports whether the kernel touches its group's local block.
func UsesLocal(f *ir.Func) bool { return analysis.Any(f.Blocks, isLocal) }

// UsesBarriers reports whether the kernel holds a group's barrier.
func UsesBarriers(f *ir.Func) bool { return analysis.Any(f.Blocks, isBarrier) }

// UsesSubGroups reports whether the kernel holds a sub-group op.
func UsesSubGroups(f *ir.Func) bool {
	return analysis.Any(f.Blocks, func(v *ir.Value) bool { return v.Op.IsCollective() && !isBarrier(v) })
}

func isLocal(v *ir.Value) bool   { return v.Op.IsMemory() && v.Access.Space == ir.SpaceLocal }
func isBarrier(v *ir.Value) bool { return v.Op == ir.OpBarrier }

// builder adds shorthands to the IR's own.
type builder struct{ *ir.Builder }

func at(b *ir.Block) *builder { return &builder{&ir.Builder{Block: b}} }

// rebuild is [edit.Rebuild] with that builder.
func rebuild(f *ir.Func, visit func(b *builder, v *ir.Value) *ir.Value) {
	edit.Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value { return visit(&builder{b}, v) })
}

// imm appends an op whose second operand is a constant of the first one's type.
func (b *builder) imm(op ir.Op, x *ir.Value, y int64) *ir.Value {
	return b.Op(op, x, b.Const(x.Type, y))
}

func (b *builder) i32(x int64) *ir.Value { return b.Const(ir.I32, x) }

func (b *builder) pick(c, x, y *ir.Value) *ir.Value { return b.Typed(ir.OpSelect, x.Type, c, x, y) }

// bits reinterprets a float as an integer.
func (b *builder) bits(x *ir.Value) *ir.Value { return b.Typed(ir.OpBitcast, intLike(x.Type), x) }

func intLike(t ir.Type) ir.Type {
	if t.Size() == 4 {
		return ir.I32
	}
	return ir.I64
}

// hoistResults puts each result of a vector load right after it, so that only
// scalars are live between blocks.
func hoistResults(f *ir.Func) {
	results := map[*ir.Value][]*ir.Value{}
	for v := range f.Values {
		if v.Op == ir.OpResult {
			results[v.Args[0]] = append(results[v.Args[0]], v)
		}
	}
	for _, b := range f.Blocks {
		values := b.Values
		b.Values = nil
		for _, v := range values {
			if v.Op != ir.OpResult {
				b.Append(v)
			}
			for _, result := range results[v] {
				b.Append(result)
			}
		}
	}
}
