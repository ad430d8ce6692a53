package schedule

import (
	"math"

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
	// Floats have several copies, so many bytes apart: a GPU adds one to local memory in a loop, in which threads collide.
	copies, apart int64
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
		if v.Access.Flags&ir.Tally == 0 || v.Type.IsFloat() && !u.Reassociate { // floats would round otherwise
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
		t := byArray[analysis.Base(v.Args[0])]
		thread, _ := threadInGroup(u, b)
		own := b.Index(t.local, b.Op(ir.OpAnd, thread, b.Const(ir.I32, t.copies-1)), t.apart)
		addLocally(b, rebased(b, v.Args[0], own), v.Args[1])
		return nil
	})
	if tallies == nil {
		return
	}
	end := &ir.Builder{Block: edit.SingleReturn(u.Func), Pos: u.Func.Pos}
	start, body := edit.Prepend(u.Func)
	end.Op(ir.OpBarrier)
	for _, t := range tallies {
		shareOut(u, start, t.cells, func(i *ir.Value) { t.clear(start, i) })
		shareOut(u, end, t.cells, func(i *ir.Value) { t.flush(end, i) })
	}
	start.Op(ir.OpBarrier)
	start.Block.Jump(body)
	end.Block.Return()
}

// nothing is the bits of the number that changes no sum.
func (t *tally) nothing() int64 {
	if t.cell.Type().IsFloat() {
		return ir.FromFloat(t.cell.Type(), math.Copysign(0, -1))
	}
	return 0
}

func (t *tally) address(b *ir.Builder, number int64, i *ir.Value) *ir.Value {
	return b.Offset(b.Index(t.local, i, t.cell.Size()), number*t.apart)
}

func (t *tally) clear(b *ir.Builder, i *ir.Value) {
	for number := range t.copies {
		b.Memory(ir.OpStore, edit.Local(t.cell), t.address(b, number, i), b.Const(t.cell.Type(), t.nothing()))
	}
}

// flush adds the group's sum for a cell to the real one, if it has any.
func (t *tally) flush(b *ir.Builder, i *ir.Value) {
	sum := b.Memory(ir.OpLoad, edit.Local(t.cell), t.address(b, 0, i))
	for number := int64(1); number < t.copies; number++ {
		sum = b.Op(ir.OpFAdd, sum, b.Memory(ir.OpLoad, edit.Local(t.cell), t.address(b, number, i)))
	}
	word := ir.I32
	if t.cell.Size() == 8 {
		word = ir.I64
	}
	edit.If(b, b.Op(ir.OpNe, edit.Bitcast(b, sum, word), b.Const(word, t.nothing())), func() {
		b.Memory(ir.OpAtomicAdd, edit.Global(t.cell), b.Index(t.array, i, t.cell.Size()), sum)
	})
}

// newTally returns nil unless the array has few cells for the items of a group.
func newTally(u *pass.Unit, array *ir.Value, cell ir.Cell) *tally {
	if array.Op != ir.OpParam {
		return nil
	}
	const copiedCells = 1024 // of all the copies together
	t, most := &tally{array: array, cell: cell, copies: 1}, int64(2*u.Tile[0]*u.Tile[1]*u.Tile[2])
	fewest := int64(512)
	if cell.Type().IsFloat() {
		fewest, t.copies = 32, 32
	}
	room := u.Extents[int(array.Imm)] / cell.Size()
	t.cells = u.Func.Const(ir.I32, room)
	fits := pass.Answer{Holds: 0 < room && room <= most}
	if slice, ok := u.Slices[int(array.Imm)]; ok && slice.ElementBytes == cell.Size() {
		fits, t.cells = pass.Answer{}, u.Func.Params[slice.Length]
		for size := fewest; size <= most && !fits.Holds; size *= 2 {
			fits, room = u.KnownZero(slice.Length, -size), size
		}
	}
	if !fits.Holds {
		u.Miss(fits)
		return nil
	}
	for t.copies > 1 && t.copies*room > copiedCells {
		t.copies /= 2
	}
	t.apart = (room | 1) * cell.Size() // the copies of a cell then lie in different banks
	if t.local = u.AllocateLocal((t.copies-1)*t.apart + room*cell.Size()); t.local == nil {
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

// addLocally adds a 64-bit integer as two halves, since GPUs would loop for the whole.
func addLocally(b *ir.Builder, address, x *ir.Value) {
	if x.Type.IsFloat() {
		b.Memory(ir.OpAtomicAdd, edit.Local(x.Type.Cell()), address, x)
		return
	}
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
