package schedule

import (
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/pipeline"
)

// tally is memory that a group adds to in a local copy, which it adds to the real one when it ends.
type tally struct {
	array, local *ir.Value
	cell         ir.Cell
	cells        *ir.Value // a parameter or a constant
}

// PrivatiseTallies spares a large For launch most of its atomic additions to
// a small table, at which all its items would otherwise queue.
//
//	atomicadd bins[k] 1 tally
//	=>
//	clear local; barrier; atomicadd local[k] 1; barrier; for each j: atomicadd bins[j] local[j]
func PrivatiseTallies(u *pass.Unit) {
	if u.ForGroups() || u.Shape.Occupancy < launch.Full {
		return
	}
	var tallies []*tally
	byArray := map[*ir.Value]*tally{}
	for v := range u.Func.Values {
		if v.Access.Flags&ir.Tally == 0 || v.Type.IsFloat() { // floats would round otherwise
			continue
		}
		array := analysis.Base(v.Args[0])
		if _, known := byArray[array]; !known {
			if byArray[array] = newTally(u, array, v.Access.Cell); byArray[array] != nil {
				tallies = append(tallies, byArray[array])
			}
		}
	}
	privatised := func(v *ir.Value) bool {
		if v.Access.Flags&ir.Tally == 0 {
			return false
		}
		t := byArray[analysis.Base(v.Args[0])]
		return t != nil && t.cell == v.Access.Cell
	}
	edit.Expand(u.Func, privatised, func(b *ir.Builder, v *ir.Value) *ir.Value {
		u.Remark(pipeline.AccessPos(v), pipeline.Localised, "each group adds to a copy of its own first")
		addLocally(b, rebased(b, v.Args[0], byArray[analysis.Base(v.Args[0])].local), v.Args[1])
		return nil
	})
	if tallies == nil {
		return
	}
	end := &ir.Builder{Block: edit.SingleReturn(u.Func), Pos: u.Func.Pos}
	start, body := edit.Prepend(u.Func)
	end.Op(ir.OpBarrier)
	for _, t := range tallies {
		shareOut(u, start, t.cells, func(i *ir.Value) {
			cell := start.Index(t.local, i, t.cell.Size())
			start.Memory(ir.OpStore, edit.Local(t.cell), cell, start.Const(t.cell.Type(), 0))
		})
		shareOut(u, end, t.cells, func(i *ir.Value) {
			sum := end.Memory(ir.OpLoad, edit.Local(t.cell), end.Index(t.local, i, t.cell.Size()))
			edit.If(end, end.Op(ir.OpNe, sum, end.Const(sum.Type, 0)), func() {
				end.Memory(ir.OpAtomicAdd, edit.Global(t.cell), end.Index(t.array, i, t.cell.Size()), sum)
			})
		})
	}
	start.Op(ir.OpBarrier)
	start.Block.Jump(body)
	end.Block.Return()
}

// newTally returns nil unless the array has few cells for the items of a group.
func newTally(u *pass.Unit, array *ir.Value, cell ir.Cell) *tally {
	if array.Op != ir.OpParam {
		return nil
	}
	t, most := &tally{array: array, cell: cell}, int64(2*u.Tile[0]*u.Tile[1]*u.Tile[2])
	room := u.Extents[int(array.Imm)] / cell.Size()
	t.cells = u.Func.Const(ir.I32, room)
	fits := pass.Answer{Holds: 0 < room && room <= most}
	if slice, ok := u.Slices[int(array.Imm)]; ok && slice.ElementBytes == cell.Size() {
		fits, t.cells = pass.Answer{}, u.Func.Params[slice.Length]
		for size := int64(512); size <= most && !fits.Holds; size *= 2 {
			fits, room = u.KnownZero(slice.Length, -size), size
		}
	}
	if !fits.Holds {
		u.Miss(fits)
		return nil
	} else if t.local = u.AllocateLocal(room * cell.Size()); t.local == nil {
		return nil
	}
	u.Assume(fits)
	return t
}

// rebased appends an address that is as far from base as p is from its own.
func rebased(b *ir.Builder, p, base *ir.Value) *ir.Value {
	if p == analysis.Base(p) {
		return base
	}
	twin := b.Block.Func.CloneValue(p)
	twin.Args[0] = rebased(b, p.Args[0], base)
	return b.Block.Append(twin)
}

// addLocally adds 64 bits as two halves, since GPUs would loop for the whole.
func addLocally(b *ir.Builder, address, x *ir.Value) {
	low := edit.Resize(b, x, ir.I32)
	old := b.Memory(ir.OpAtomicAdd, edit.Local(ir.CellI32), address, low)
	if x.Type == ir.I64 {
		carry := b.Op(ir.OpSelect, b.Op(ir.OpLtU, b.Op(ir.OpAdd, old, low), old), b.Const(ir.I32, 1), b.Const(ir.I32, 0))
		high := b.Op(ir.OpNarrow, b.Op(ir.OpShrU, x, b.Const(ir.I32, 32)))
		edit.If(b, b.Op(ir.OpNe, b.Op(ir.OpAdd, high, carry), b.Const(ir.I32, 0)), func() {
			b.Memory(ir.OpAtomicAdd, edit.Local(ir.CellI32), b.Offset(address, 4), b.Op(ir.OpAdd, high, carry))
		})
	}
}

// shareOut appends a loop in which a group's threads run body once for each i below n.
func shareOut(u *pass.Unit, b *ir.Builder, n *ir.Value, body func(i *ir.Value)) {
	thread, threads := threadInGroup(u, b)
	edit.For(b, thread, edit.Resize(b, n, ir.I32), threads, body)
}

// threadInGroup appends the thread's number among those of its group, and counts them.
func threadInGroup(u *pass.Unit, b *ir.Builder) (thread *ir.Value, threads int64) {
	thread, threads = b.Const(ir.I32, 0), 1
	for d, size := range u.Func.Kernel.GroupSize {
		if size > 1 {
			thread = b.Op(ir.OpAdd, thread, times(b, edit.ID(b, ir.OpLocalID, ir.I32, d), int(threads)))
		}
		threads *= int64(size)
	}
	return thread, threads
}
