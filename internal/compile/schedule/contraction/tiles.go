package contraction

import (
	"fmt"
	"slices"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule/thread"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/nest"
	"github.com/sickle/sickle/internal/target"
)

// Tiles is the schedule for a GPU. The terms of the next turns load while threads combine those
// of the last. Its sizes are in X and Y. Its numbers are powers of two.
type Tiles struct {
	Threads [2]int // of a group
	Items   [2]int // of a thread
	Depth   int    // the most turns whose terms are staged at a time
}

func (s Tiles) String() string {
	return fmt.Sprintf("tiles of %d x %d items through local memory, %d x %d a thread",
		s.extent(0), s.extent(1), s.Items[0], s.Items[1])
}

// Phase is early, since a nest of short loops is better collapsed than unrolled.
func (Tiles) Phase() pass.Phase { return pass.BeforeUnrolling }

func (s Tiles) extent(dim int) int { return s.Threads[dim] * s.Items[dim] }
func (s Tiles) threads() int       { return s.Threads[0] * s.Threads[1] }

// kernel is the state of one Apply.
type kernel struct {
	Tiles
	*match
	*thread.Emitter
	u *pass.Unit

	// A thread's items in each dimension come in runs, which lie between those of the other threads.
	first [2]*ir.Value // how far its first is from the tile's edge
	run   [2]int       // the items of a run
	apart [2]int       // from one of those to the next
	whole [2]bool      // each run lies inside the range, or outside it
}

// Apply rewrites the kernel, or says why it cannot and leaves it as it is.
func (s Tiles) Apply(u *pass.Unit) error {
	m, err := matchPrepared(u)
	if err != nil {
		return err
	}
	return s.applyTo(m, u)
}

func (s Tiles) applyTo(m *match, u *pass.Unit) error {
	k := &kernel{Tiles: s, match: m, u: u}
	k.Depth = min(s.Depth, s.threads())
	limit := min(u.Target.Costs.TileBytes, u.Target.LocalBytes)
	for k.Depth > 1 && (k.localBytes() > int64(limit) || k.Depth*k.turnCost() > u.Target.Costs.ContractionCode) {
		k.Depth /= 2
	}
	if k.localBytes() > int64(u.Target.LocalBytes) {
		return thread.Refuse(m.loop.Pos, "the terms of one turn do not fit in local memory")
	}
	m.commit(u)
	u.LocalBytes = k.localBytes()
	k.Emitter = thread.NewEmitter(u, m.f, s.threads(), [3]int{s.extent(0), s.extent(1), 1})
	words := 0
	for _, x := range m.state {
		words += thread.Words(x.Phi.Type)
	}
	m.f.Kernel.MinGroups = s.Resident(words, &u.Target.Costs)
	k.placeThread()
	m.emit(k.Emitter, k, k.Const(ir.Ptr, launch.LocalBase+2*k.bufferBytes()))
	return nil
}

func (k *kernel) turnCost() int { return k.Items[0] * k.Items[1] * k.combine.Cost() }

// Resident is how many groups a compute unit should have registers for, if an item's state is so many words.
func (s Tiles) Resident(words int, costs *target.Costs) int {
	const others = 64 // for terms, at hand and in flight, and addresses
	return max(1, costs.Registers/(s.threads()*(s.Items[0]*s.Items[1]*words+others)))
}

// placeThread gives a sub-group a patch of threads, so that it reads few different terms of either side.
func (k *kernel) placeThread() {
	const patchWidth, patchHeight = 8, 4
	width, height := min(k.Threads[0], patchWidth), min(k.Threads[1], patchHeight)
	rest, x := k.Split(k.Thread, width)
	patch, y := k.Split(rest, height)
	down, across := k.Split(patch, k.Threads[0]/width)
	place := [2]*ir.Value{
		k.Op(ir.OpAdd, k.With(ir.OpMul, across, width), x),
		k.Op(ir.OpAdd, k.With(ir.OpMul, down, height), y),
	}
	for dim, side := range k.sides {
		k.run[dim] = min(k.Items[dim], thread.VectorBytes/int(thread.LocalCell(side.terms[0].Type).Size()))
		k.first[dim], k.apart[dim] = k.With(ir.OpMul, place[dim], k.run[dim]), 1
		k.whole[dim] = dim == 0 && thread.IsMultiple(k.u, k.u.Func.Params[launch.InputCount], k.run[dim])
	}
}

// offset appends how far number i of a thread's items is from the tile's edge.
// Neighbouring threads so read and write whole lines.
func (k *kernel) offset(dim int, i *ir.Value) *ir.Value {
	run, within := k.Split(i, k.run[dim])
	ahead := k.Op(ir.OpAdd, k.With(ir.OpMul, run, k.run[dim]*k.Threads[dim]), k.With(ir.OpMul, within, k.apart[dim]))
	return k.Op(ir.OpAdd, k.first[dim], ahead)
}

// clamped appends the indexes of a run of items. One outside the range gives way to one inside.
// If whole, the run lies on one side of the range's end, and moves as one.
func (k *kernel) clamped(dim int, offset *ir.Value, run int, whole bool) (items []*ir.Value) {
	first := k.ItemAt(dim, offset)
	if whole {
		first = k.Op(ir.OpMinS, first, k.With(ir.OpSub, k.Extent(dim), run))
	}
	for i := range run {
		item := k.With(ir.OpAdd, first, i)
		if !whole {
			item = k.Op(ir.OpMinS, item, k.With(ir.OpSub, k.Extent(dim), 1))
		}
		items = append(items, item)
	}
	return items
}

// slots counts the different values that variable i of the state has in a thread, and slot numbers them.
func (k *kernel) slots(i int) int { return 1 + k.slot(i, k.Items[0]-1, k.Items[1]-1) }

func (k *kernel) slot(i, x, y int) int {
	switch k.guardedFlow[k.state[i].Phi] & (alongX | alongY) {
	case alongX:
		return x
	case alongY:
		return y
	case 0:
		return 0
	}
	return y*k.Items[0] + x
}

// stateAt is the place of an item's variable in the thread's state.
func (k *kernel) stateAt(i, x, y int) (at int) {
	for before := range i {
		at += k.slots(before)
	}
	return at + k.slot(i, x, y)
}

// finish runs the kernel for the thread's items, a row of them at a time, with the loop's results in its place.
func (k *kernel) finish(state []*ir.Value) {
	rowOf := func(y int) (row []*ir.Value) {
		for x := range k.Items[0] {
			for i := range k.state {
				row = append(row, state[k.stateAt(i, x, y)])
			}
		}
		return row
	}
	if k.Items[0]*k.Items[1]*k.finishCost() <= k.u.Target.Costs.ContractionCode {
		for y := range k.Items[1] {
			k.finishRow(k.Int(y), rowOf(y))
		}
		return
	}
	// Registers cannot be indexed, so the rows move up by one in each turn.
	var rows []*ir.Value
	for y := range k.Items[1] {
		rows = append(rows, rowOf(y)...)
	}
	width := len(rows) / k.Items[1]
	k.Count(k.Int(0), k.Int(k.Items[1]), 1, rows, func(y *ir.Value, rows []*ir.Value) []*ir.Value {
		k.finishRow(y, rows[:width])
		return slices.Concat(rows[width:], rows[len(rows)-width:])
	})
}

// finishCost is the code that an item adds. Most of what does not follow from the results is shared or dead.
func (k *kernel) finishCost() int {
	following, rest := k.around.Tainted(nest.Set(k.results...))
	return following.Cost() + rest.Cost()/4
}

func (k *kernel) finishRow(y *ir.Value, results []*ir.Value) {
	row := k.ItemAt(1, k.offset(1, y))
	var items []*nest.Instance
	var inside *ir.Value
	for x := range k.Items[0] {
		column := k.ItemAt(0, k.offset(0, k.Int(x)))
		if x%k.run[0] == 0 || !k.whole[0] {
			inside = k.inRange(column, row)
		}
		items = append(items, &nest.Instance{Item: [3]*ir.Value{column, row, k.Origin[2]}, Active: inside})
	}
	for x, in := range items {
		for i, result := range k.results {
			in.Set(result, results[x*len(k.results)+i])
		}
	}
	k.Run(k.around, items...)
}

func (k *kernel) inRange(x, y *ir.Value) *ir.Value {
	return k.And(k.Op(ir.OpLtS, x, k.Extent(0)), k.Op(ir.OpLtS, y, k.Extent(1)))
}

func (k *kernel) runPlainly() {
	k.Count(k.Int(0), k.Int(k.Items[0]*k.Items[1]), 1, nil, func(i *ir.Value, _ []*ir.Value) []*ir.Value {
		y, x := k.Split(i, k.Items[0])
		in := &nest.Instance{Item: [3]*ir.Value{k.ItemAt(0, k.offset(0, x)), k.ItemAt(1, k.offset(1, y)), k.Origin[2]}}
		return k.If(k.inRange(in.Item[0], in.Item[1]), nil, func() []*ir.Value {
			k.Run(k.steps, in)
			return nil
		})
	})
}
