package analysis

import (
	"math"

	"github.com/sickle/sickle/internal/ir"
)

// Size counts a function's values.
func Size(f *ir.Func) (n int) {
	for _, b := range f.Blocks {
		n += len(b.Values)
	}
	return n
}

// Cost is roughly how many instructions a value takes.
func Cost(v *ir.Value) int {
	switch v.Op {
	case ir.OpPhi, ir.OpResult, ir.OpOffset, ir.OpRounded, ir.OpNarrow, ir.OpBitcast, ir.OpFNeg, ir.OpFAbs:
		return 0
	case ir.OpDivS, ir.OpDivU, ir.OpRemS, ir.OpRemU:
		if Wide(v.Args[1]).Block == nil { // it will be a multiplication
			return 4
		}
		return int(4 * v.Type.Size())
	case ir.OpFDiv, ir.OpSqrt:
		return int(4 * v.Type.Size())
	}
	if v.Op.IsApprox() || v.Op.IsMemory() {
		return 4
	}
	return 1
}

// BlockCost sums the costs of the blocks' values.
func BlockCost(blocks ...*ir.Block) (total int) {
	for _, b := range blocks {
		for _, v := range b.Values {
			total += Cost(v)
		}
	}
	return total
}

// GuessedTrips is the trip count that estimates assume of every loop.
const GuessedTrips = 32

// Frequency estimates how often an item runs a block.
func Frequency(flow *ir.Flow, b *ir.Block) float64 {
	return math.Pow(GuessedTrips, float64(LoopDepth(flow, b)))
}

// LoopDepth counts the loops around a block.
func LoopDepth(flow *ir.Flow, b *ir.Block) (depth int) {
	for l := flow.LoopOf(b); l != nil; l = l.Parent {
		depth++
	}
	return depth
}
