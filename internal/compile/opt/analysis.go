package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// evaluate computes v from constants and the values that leaf knows.
func evaluate(v *ir.Value, leaf func(*ir.Value) (int64, bool), depth int) (int64, bool) {
	if v.IsConst() {
		return v.Imm, true
	} else if !v.Op.IsArithmetic() || depth == 0 {
		return leaf(v)
	}
	var x [3]int64
	for i, arg := range v.Args {
		var ok bool
		if x[i], ok = evaluate(arg, leaf, depth-1); !ok {
			return 0, false
		}
	}
	return ir.Eval(v.Op, v.Type, v.Args[0].Type, x[0], x[1], x[2])
}

// cost is roughly how many instructions a value takes.
func cost(v *ir.Value) int {
	switch v.Op {
	case ir.OpPhi, ir.OpResult, ir.OpOffset, ir.OpRounded, ir.OpNarrow, ir.OpBitcast, ir.OpFNeg, ir.OpFAbs:
		return 0
	case ir.OpDivS, ir.OpDivU, ir.OpRemS, ir.OpRemU:
		if wide(v.Args[1]).Block == nil { // it will be a multiplication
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

func blockCost(blocks ...*ir.Block) (total int) {
	for _, b := range blocks {
		for _, v := range b.Values {
			total += cost(v)
		}
	}
	return total
}

// dependents tells, by ID, which values are sources or have one among their operands, however far back.
func dependents(f *ir.Func, isSource func(*ir.Value) bool) []bool {
	marked := make([]bool, f.NumValues())
	for changed := true; changed; {
		changed = false
		for v := range f.Values {
			if !marked[v.ID] && (isSource(v) || slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return marked[arg.ID] })) {
				marked[v.ID], changed = true, true
			}
		}
	}
	return marked
}

// reach is start and the blocks that next leads to without leaving those allowed.
func reach(start *ir.Block, next func(*ir.Block) []*ir.Block, allowed func(*ir.Block) bool) map[*ir.Block]bool {
	seen := map[*ir.Block]bool{start: true}
	for work := []*ir.Block{start}; len(work) > 0; work = work[1:] {
		for _, b := range next(work[0]) {
			if !seen[b] && allowed(b) {
				seen[b], work = true, append(work, b)
			}
		}
	}
	return seen
}

func depthOf(l *ir.Loop) (depth int) {
	for ; l != nil; l = l.Parent {
		depth++
	}
	return depth
}
