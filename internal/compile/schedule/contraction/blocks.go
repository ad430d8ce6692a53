package contraction

import (
	"fmt"
	"slices"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule/thread"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/nest"
)

// Blocks is the schedule for a target whose threads are the lanes of a vector, as Goto and van de Geijn
// multiply matrices. A group is one vector. It packs the terms of many turns, and then takes its tile in
// blocks of Lanes by Rows items, whose state is in registers for those turns and in local memory between them.
type Blocks struct {
	Lanes, Rows int    // the rows are fewer if the registers do not hold so many
	Tile        [2]int // multiples of those
	Depth       int    // the most turns that are packed at a time: a multiple of Lanes, unless it is a smaller power of two
}

func (s Blocks) String() string {
	return fmt.Sprintf("tiles of %d x %d items with packed operands, %d x %d at a time", s.Tile[0], s.Tile[1], s.Lanes, s.Rows)
}

func (Blocks) Phase() pass.Phase { return pass.BeforeUnrolling }

// blocked is the state of one Apply.
type blocked struct {
	Blocks
	*match
	*thread.Emitter
	u *pass.Unit

	size [2]*ir.Value // how many of the tile's items are in range
	// alongTurns says that the memory of a side runs along the turns. The rows' terms are then packed that way too.
	alongTurns [2]bool
}

// Apply rewrites the kernel, or says why it cannot and leaves it as it is.
func (s Blocks) Apply(u *pass.Unit) error {
	m, err := matchPrepared(u)
	if err != nil {
		return err
	}
	k := &blocked{Blocks: s, match: m, u: u}
	for k.Rows > 1 && (k.Tile[1]%k.Rows != 0 || k.words() > u.Target.Costs.Registers) {
		k.Rows--
	}
	for k.Depth%(2*s.Lanes) == 0 && k.offsetOf(nil) > int64(u.Target.Costs.TileBytes) {
		k.Depth /= 2
	}
	if k.offsetOf(nil) > int64(u.Target.Costs.TileBytes) {
		return thread.Refuse(m.loop.Pos, "the terms and the state of a tile do not fit in the cache")
	}
	m.commit(u)
	u.LocalBytes = k.offsetOf(nil) + thread.VectorBytes
	k.Emitter = thread.NewEmitter(u, m.f, s.Lanes, [3]int{s.Tile[0], s.Tile[1], 1})
	k.InLockstep()
	for dim := range k.size {
		left := k.With(ir.OpMinS, k.Op(ir.OpSub, k.Extent(dim), k.Origin[dim]), k.Tile[dim])
		k.size[dim], k.alongTurns[dim] = edit.Resize(&k.Builder, left, ir.I32), m.runsAlongTurns(dim)
	}
	m.emit(k.Emitter, k, k.Const(ir.Ptr, launch.LocalBase+k.offsetOf(nil)))
	return nil
}

// words is how much of the registers a block takes: its state, the terms of its columns, and two that are spare.
func (k *blocked) words() int {
	perLane := 0
	for _, x := range k.state {
		perLane += k.Rows * thread.Words(x.Phi.Type)
	}
	for _, v := range k.sides[0].terms {
		perLane += thread.Words(v.Type)
	}
	return k.Lanes*perLane + 2*k.u.Target.Costs.VectorWords
}

// offsetOf is where local memory holds a term, or a variable of the state. For nil it is the end of them all.
func (k *blocked) offsetOf(v *ir.Value) (bytes int64) {
	var values []*ir.Value
	var cells []int
	for dim, side := range k.sides {
		values, cells = append(values, side.terms...), append(cells, slices.Repeat([]int{k.packed(dim)}, len(side.terms))...)
	}
	for _, x := range k.state {
		values, cells = append(values, x.Phi), append(cells, k.Tile[0]*k.Tile[1])
	}
	for i := 0; i < len(values) && values[i] != v; i++ {
		bytes += int64(cells[i]) * thread.LocalCell(values[i].Type).Size()
	}
	return bytes
}

// packed counts the cells of a side's panel. It has whole vectors of items, and rows that are padded
// by a vector, so that those of a block do not share a set of the cache.
func (k *blocked) packed(dim int) int { return (k.Tile[dim] + k.Lanes) * (k.Depth + k.Lanes) }

// cell appends the address of a cell of a term or a variable, as a sum of numbers with factors.
func (k *blocked) cell(v *ir.Value, factors []int, numbers ...*ir.Value) *ir.Value {
	address := k.Const(ir.Ptr, launch.LocalBase+k.offsetOf(v))
	for i, n := range numbers {
		address = k.Index(address, n, int64(factors[i])*thread.LocalCell(v.Type).Size())
	}
	return address
}

// A block of columns has its own panel, turn after turn, so that it is read in one stream.
func (k *blocked) columnTerm(v, first, turn *ir.Value) *ir.Value {
	return k.cell(v, []int{k.Depth, k.Lanes, 1}, first, turn, k.Thread)
}

func (k *blocked) rowTerm(v, row, turn *ir.Value) *ir.Value {
	if k.alongTurns[1] {
		return k.cell(v, []int{k.Depth + k.Lanes/4, 1}, row, turn)
	}
	return k.cell(v, []int{1, k.Tile[1] + k.Lanes/4}, row, turn)
}

func (k *blocked) variable(x nest.Var, first, row *ir.Value) *ir.Value {
	return k.cell(x.Phi, []int{k.Tile[1], k.Lanes, 1}, first, row, k.Thread)
}

// each appends a loop from 0 up to end.
func (k *blocked) each(end *ir.Value, stride int, body func(i *ir.Value)) {
	k.Count(k.Int(0), end, stride, nil, func(i *ir.Value, _ []*ir.Value) []*ir.Value {
		body(i)
		return nil
	})
}

// item is the item so far into the tile, or the last row in range. It is active if its column is in range.
func (k *blocked) item(column, row *ir.Value) *nest.Instance {
	in := &nest.Instance{Item: k.Origin}
	in.Item[0], in.Item[1] = k.ItemAt(0, column), k.ItemAt(1, k.Op(ir.OpMinS, row, k.With(ir.OpSub, k.size[1], 1)))
	return in
}

// inVectors runs body for each vector of a length. Only the last, if it is short, has lanes that are not active.
func (k *blocked) inVectors(length *ir.Value, body func(first, own, active *ir.Value)) {
	whole := k.With(ir.OpAnd, length, -k.Lanes)
	k.each(whole, k.Lanes, func(first *ir.Value) { body(first, k.Op(ir.OpAdd, first, k.Thread), nil) })
	k.If(k.Op(ir.OpLtS, whole, length), nil, func() []*ir.Value {
		own := k.Op(ir.OpAdd, whole, k.Thread)
		body(whole, own, k.Op(ir.OpLtS, own, length))
		return nil
	})
}

// contract leaves the final state of the tile's items in local memory.
func (k *blocked) contract(trips *ir.Value) []*ir.Value {
	rows := k.With(ir.OpMul, k.With(ir.OpDivU, k.With(ir.OpAdd, k.size[1], k.Rows-1), k.Rows), k.Rows)
	k.inVectors(k.size[0], func(first, column, active *ir.Value) {
		k.each(rows, 1, func(row *ir.Value) {
			in := k.item(column, row)
			in.Active = active
			k.Run(k.perItem, in)
			for _, x := range k.state {
				k.StoreLocal(k.variable(x, first, row), in.Of(x.Initial))
			}
		})
	})
	k.each(trips, k.Depth, func(start *ir.Value) {
		turns := k.With(ir.OpMinS, k.Op(ir.OpSub, trips, start), k.Depth)
		k.packColumns(start, turns)
		k.packRows(start, turns, rows)
		k.Op(ir.OpBarrier)
		k.each(k.size[0], k.Lanes, func(first *ir.Value) {
			k.each(rows, k.Rows, func(row *ir.Value) { k.combineBlock(first, row, start, turns) })
		})
		k.Op(ir.OpBarrier)
	})
	return nil
}

// pack computes and stores the terms of one item for some turns of the panel that begins at start.
func (k *blocked) pack(dim int, item *nest.Instance, start *ir.Value, place func(v, turn *ir.Value) *ir.Value, turns ...*ir.Value) {
	var instances []*nest.Instance
	for _, turn := range turns {
		instances = append(instances, item.Inner())
		instances[len(instances)-1].Set(k.turn, k.Op(ir.OpAdd, start, turn))
	}
	k.Run(k.sides[dim].turn, instances...)
	for i, in := range instances {
		for _, v := range k.sides[dim].terms {
			k.StoreLocal(place(v, turns[i]), in.Of(v))
		}
	}
}

func (k *blocked) packColumns(start, turns *ir.Value) {
	packer := func(first, column, active *ir.Value) func(turns ...*ir.Value) {
		in := k.item(column, k.Int(0))
		in.Active = active
		k.Run(k.sides[0].setup, in)
		return func(turns ...*ir.Value) {
			k.pack(0, in, start, func(v, turn *ir.Value) *ir.Value { return k.columnTerm(v, first, turn) }, turns...)
		}
	}
	// Turn by turn, memory is read in order, but each vector finds its place again. That is dear if it divides.
	divides := k.sides[0].setup.Has(func(v *ir.Value) bool { return v.Op.IsDivision() && k.flow[v]&alongX != 0 })
	if !k.alongTurns[0] && divides {
		k.inVectors(k.size[0], func(first, column, active *ir.Value) {
			pack := packer(first, column, active)
			k.each(turns, 1, func(turn *ir.Value) { pack(turn) })
		})
		return
	} else if !k.alongTurns[0] {
		k.each(turns, 1, func(turn *ir.Value) {
			k.inVectors(k.size[0], func(first, column, active *ir.Value) { packer(first, column, active)(turn) })
		})
		return
	}
	// Each lane loads a few turns' operands at once, and the target transposes them.
	run := 4
	for _, v := range k.operands(0) {
		run = max(run, int(thread.VectorBytes/analysis.AccessBytes(v)))
	}
	k.inVectors(k.size[0], func(first, column, active *ir.Value) {
		pack, whole := packer(first, column, active), k.With(ir.OpAnd, turns, -run)
		k.each(whole, run, func(turn *ir.Value) {
			var turns []*ir.Value
			for i := range run {
				turns = append(turns, k.With(ir.OpAdd, turn, i))
			}
			pack(turns...)
		})
		k.each(k.Op(ir.OpSub, turns, whole), 1, func(turn *ir.Value) { pack(k.Op(ir.OpAdd, whole, turn)) })
	})
}

// packRows lays its lanes along whichever way memory runs, since a row's terms are read one at a time.
func (k *blocked) packRows(start, turns, rows *ir.Value) {
	pack := func(in *nest.Instance, row, turn, active *ir.Value) {
		k.If(active, nil, func() []*ir.Value {
			k.pack(1, in, start, func(v, turn *ir.Value) *ir.Value { return k.rowTerm(v, row, turn) }, turn)
			return nil
		})
	}
	if k.alongTurns[1] {
		k.each(rows, 1, func(row *ir.Value) {
			in := k.item(k.Int(0), row)
			k.Run(k.sides[1].setup, in)
			k.inVectors(turns, func(_, turn, active *ir.Value) { pack(in, row, turn, active) })
		})
		return
	}
	k.each(turns, 1, func(turn *ir.Value) {
		k.inVectors(rows, func(_, row, active *ir.Value) {
			in := &nest.Instance{Item: k.Origin}
			in.Item[1] = k.ItemAt(1, row)
			in.Active = k.Op(ir.OpLtS, row, k.size[1])
			k.Run(k.sides[1].setup, in)
			pack(in, row, turn, active)
		})
	})
}

// combineBlock takes a block of items through the turns that are packed.
func (k *blocked) combineBlock(first, top, start, turns *ir.Value) {
	column := k.Op(ir.OpAdd, first, k.Thread)
	var items []*nest.Instance
	var rows, state []*ir.Value
	for i := range k.Rows {
		rows = append(rows, k.With(ir.OpAdd, top, i))
		items = append(items, k.item(column, rows[i]))
		items[i].Active = k.Op(ir.OpLtS, column, k.size[0])
		for _, x := range k.state {
			state = append(state, k.LoadLocal(k.variable(x, first, rows[i]), x.Phi.Type))
		}
	}
	k.Run(k.perItem, items...)
	take := func(turn *ir.Value, state []*ir.Value) (next []*ir.Value) {
		var columns []*ir.Value
		for _, v := range k.sides[0].terms {
			columns = append(columns, k.LoadLocal(k.columnTerm(v, first, turn), v.Type))
		}
		for i, item := range items {
			terms := slices.Clip(columns)
			for _, v := range k.sides[1].terms {
				terms = append(terms, k.LoadLocal(k.rowTerm(v, rows[i], turn), v.Type))
			}
			next = append(next, k.step(k.Emitter, item, k.Op(ir.OpAdd, start, turn), terms, state[len(next):])...)
		}
		return next
	}
	// A light turn is unrolled, or else a core that issues four instructions a cycle spends a third on counting.
	const light, unrolled = 2, 4
	done := k.Int(0)
	if k.combine.Cost() <= light {
		done = k.With(ir.OpAnd, turns, -unrolled)
		state = k.Count(k.Int(0), done, unrolled, state, func(turn *ir.Value, state []*ir.Value) []*ir.Value {
			for i := range unrolled {
				state = take(k.With(ir.OpAdd, turn, i), state)
			}
			return state
		})
	}
	state = k.Count(done, turns, 1, state, take)
	for i, v := range state {
		k.StoreLocal(k.variable(k.state[i%len(k.state)], first, rows[i/len(k.state)]), v)
	}
}

func (k *blocked) finish([]*ir.Value) {
	k.each(k.size[1], 1, func(row *ir.Value) {
		k.inVectors(k.size[0], func(first, column, active *ir.Value) {
			k.If(active, nil, func() []*ir.Value {
				in := k.item(column, row)
				for i, x := range k.state {
					in.Set(k.results[i], k.LoadLocal(k.variable(x, first, row), x.Phi.Type))
				}
				k.Run(k.around, in)
				return nil
			})
		})
	})
}

func (k *blocked) runPlainly() {
	k.each(k.size[1], 1, func(row *ir.Value) {
		k.each(k.size[0], k.Lanes, func(first *ir.Value) {
			column := k.Op(ir.OpAdd, first, k.Thread)
			k.If(k.Op(ir.OpLtS, column, k.size[0]), nil, func() []*ir.Value {
				k.Run(k.steps, k.item(column, row))
				return nil
			})
		})
	})
}
