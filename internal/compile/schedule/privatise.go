package opt

import "github.com/sickle/sickle/internal/ir"

// markTallies finds the memory that items only add to, such as a histogram's bins.
func (l *lowering) markTallies() {
	uses, observed := l.f.UseCounts(), map[uint16]bool{0: true}
	for v := range l.f.Values {
		counts := v.Op == ir.OpAtomicAdd && uses[v.ID] == 0 && v.Access.Flags&ir.Ordered == 0
		if v.Op.IsMemory() && !counts {
			observed[v.Access.Class] = true
		}
	}
	for v := range l.f.Values {
		if a := &v.Access; v.Op == ir.OpAtomicAdd && a.Space == ir.SpaceGlobal && !observed[a.Class] && l.Alone(a.Class) {
			a.Flags |= ir.Tally
		}
	}
}

// tally is memory that a group adds to in a local copy, which it adds to the real one when it ends.
type tally struct {
	array, local *ir.Value
	cell         ir.Cell
	cells        *ir.Value // a parameter or a constant
}

// keepTalliesLocally spares a large For launch most of its atomic additions to
// a small table, at which all its items would otherwise queue.
func (l *lowering) keepTalliesLocally() {
	if l.Dims == 0 || l.Shape.crowd < full {
		return
	}
	var tallies []*tally
	byArray := map[*ir.Value]*tally{}
	for v := range l.f.Values {
		if v.Access.Flags&ir.Tally == 0 || v.Type.IsFloat() { // floats would round otherwise
			continue
		}
		array := baseOf(v.Args[0])
		if _, known := byArray[array]; !known {
			if byArray[array] = l.newTally(array, v.Access.Cell); byArray[array] != nil {
				tallies = append(tallies, byArray[array])
			}
		}
	}
	Expand(l.f, func(v *ir.Value) bool {
		return v.Access.Flags&ir.Tally != 0 && byArray[baseOf(v.Args[0])] != nil && byArray[baseOf(v.Args[0])].cell == v.Access.Cell
	}, func(b *ir.Builder, v *ir.Value) *ir.Value {
		addLocally(b, rebased(b, v.Args[0], byArray[baseOf(v.Args[0])].local), v.Args[1])
		return nil
	})
	if tallies == nil {
		return
	}
	singleReturn(l.f)
	end := &ir.Builder{Block: l.f.Blocks[len(l.f.Blocks)-1], Pos: l.f.Pos}
	start, body := prepend(l.f)
	end.Op(ir.OpBarrier)
	for _, t := range tallies {
		l.shareOut(start, t.cells, func(i *ir.Value) {
			start.Memory(ir.OpStore, local(t.cell), start.Index(t.local, i, t.cell.Size()), start.Const(t.cell.Type(), 0))
		})
		l.shareOut(end, t.cells, func(i *ir.Value) {
			sum := end.Memory(ir.OpLoad, local(t.cell), end.Index(t.local, i, t.cell.Size()))
			when(end, end.Op(ir.OpNe, sum, end.Const(sum.Type, 0)), func() {
				end.Memory(ir.OpAtomicAdd, global(t.cell), end.Index(t.array, i, t.cell.Size()), sum)
			})
		})
	}
	start.Op(ir.OpBarrier)
	start.Block.Jump(body)
	end.Block.Return()
}

// newTally returns nil unless the array has few cells for the items of a group.
func (l *lowering) newTally(array *ir.Value, cell ir.Cell) *tally {
	if array.Op != ir.OpParam {
		return nil
	}
	t, most := &tally{array: array, cell: cell}, int64(2*l.Tile[0]*l.Tile[1]*l.Tile[2])
	room := l.Extents[int(array.Imm)] / cell.Size()
	t.cells = l.f.Const(ir.I32, room)
	if slice, ok := l.Slices[int(array.Imm)]; ok && slice.ElementBytes == cell.Size() {
		for room = 512; room <= most && !l.Lacks(slice.Length, -room); {
			room *= 2
		}
		t.cells = l.f.Params[slice.Length]
	}
	if room == 0 || room > most {
		return nil
	} else if t.local = l.allocateLocal(room * cell.Size()); t.local == nil {
		return nil
	}
	return t
}

// rebased appends an address that is as far from base as p is from its own.
func rebased(b *ir.Builder, p, base *ir.Value) *ir.Value {
	if p == baseOf(p) {
		return base
	}
	twin := b.Block.Func.CloneValue(p)
	twin.Args[0] = rebased(b, p.Args[0], base)
	return b.Block.Append(twin)
}

// addLocally adds 64 bits as two halves, since GPUs would loop for the whole.
func addLocally(b *ir.Builder, address, x *ir.Value) {
	low := resize(b, x, ir.I32)
	old := b.Memory(ir.OpAtomicAdd, local(ir.CellI32), address, low)
	if x.Type == ir.I64 {
		carry := b.Op(ir.OpSelect, b.Op(ir.OpLtU, b.Op(ir.OpAdd, old, low), old), b.Const(ir.I32, 1), b.Const(ir.I32, 0))
		high := b.Op(ir.OpNarrow, b.Op(ir.OpShrU, x, b.Const(ir.I32, 32)))
		when(b, b.Op(ir.OpNe, b.Op(ir.OpAdd, high, carry), b.Const(ir.I32, 0)), func() {
			b.Memory(ir.OpAtomicAdd, local(ir.CellI32), b.Offset(address, 4), b.Op(ir.OpAdd, high, carry))
		})
	}
}

// shareOut appends a loop in which a group's threads run body once for each i below n.
func (l *lowering) shareOut(b *ir.Builder, n *ir.Value, body func(i *ir.Value)) {
	thread, threads := b.Const(ir.I32, 0), int64(1)
	for d, size := range l.f.Kernel.GroupSize {
		if size > 1 {
			thread = b.Op(ir.OpAdd, thread, b.Op(ir.OpMul, ID(b, ir.OpLocalID, ir.I32, d), b.Const(ir.I32, threads)))
		}
		threads *= int64(size)
	}
	countBy(b, thread, resize(b, n, ir.I32), threads, body)
}
