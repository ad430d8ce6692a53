package spirv

import "github.com/sickle/sickle/internal/ir"

// builtIn loads an input variable of type t.
func (w *writer) builtIn(which uint32, t id) id {
	if w.builtIns[which] == 0 {
		variable := w.in(&w.globals, opVariable, w.pointerType(storageClassInput, t), storageClassInput)
		w.decorations.add(opDecorate, variable, decorationBuiltIn, which)
		w.decorations.add(opDecorate, variable, decorationConstant)
		w.builtIns[which] = variable
	}
	return w.op(opLoad, t, w.builtIns[which])
}

func (w *writer) coordinate(which uint32, dimension int64) id {
	all := w.builtIn(which, w.declare(opTypeVector, w.intType(8), 3))
	return w.op(opUConvert, w.intType(4), w.op(opCompositeExtract, w.intType(8), all, uint32(dimension)))
}

func (w *writer) lane() id { return w.builtIn(builtInSubgroupLocalInvocationId, w.intType(4)) }

// localID numbers the items of a group with sub-groups by sub-group and lane. The
// IR promises runs, and OpenCL promises only that all but the last sub-group are full.
func (w *writer) localID(dimension int64) id {
	if w.subGroupSize == 0 {
		return w.coordinate(builtInLocalInvocationId, dimension)
	}
	t, size := w.intType(4), w.f.Kernel.GroupSize
	first := w.op(opIMul, t, w.builtIn(builtInSubgroupId, t), w.integer(4, int64(w.subGroupSize)))
	index := w.op(opIAdd, t, first, w.lane())
	for _, n := range size[:dimension] {
		index = w.op(opUDiv, t, index, w.integer(4, int64(n)))
	}
	return w.op(opUMod, t, index, w.integer(4, int64(size[dimension])))
}

func (w *writer) collective(v *ir.Value) id {
	t := w.intType(4)
	switch v.Op {
	case ir.OpShuffle:
		w.require(capabilitySubgroupShuffleINTEL)
		lane := w.op(opBitwiseAnd, t, w.value(v.Args[1]), w.integer(4, int64(w.subGroupSize-1)))
		return w.op(opSubgroupShuffleINTEL, t, w.value(v.Args[0]), lane)
	case ir.OpSubBarrier:
		// Intel's CPU runtime miscompiles OpControlBarrier where only some sub-groups
		// reach it. Any other collective op brings the lanes together as well.
		scope := w.integer(4, scopeSubgroup)
		w.require(capabilityGroups)
		w.body.add(opMemoryBarrier, scope, w.integer(4, ordersAll))
		w.op(opGroupIAdd, t, scope, groupOperationReduce, w.lane())
		w.body.add(opMemoryBarrier, scope, w.integer(4, ordersAll))
		return 0
	case ir.OpBallot:
		w.require(capabilityGroups)
		vote := w.op(opSelect, t, w.value(v.Args[0]), w.integer(4, 1), w.integer(4, 0))
		bit := w.op(opShiftLeftLogical, t, vote, w.lane())
		return w.op(opUConvert, w.intType(8), w.op(opGroupIAdd, t, w.integer(4, scopeSubgroup), groupOperationReduce, bit))
	}
	scope := w.integer(4, scopeWorkgroup)
	w.body.add(opControlBarrier, scope, scope, w.integer(4, ordersAll))
	return 0
}
