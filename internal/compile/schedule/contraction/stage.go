package contraction

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/schedule/thread"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/nest"
)

// Local memory has two buffers: threads fill one while they read the other. A buffer
// has a panel for each term, which has a row for each turn and a column for each item.

// rowBytes has padding, so that threads which store down a column hit different banks.
func (k *kernel) rowBytes(dim int, term *ir.Value) int64 {
	bytes := int64(k.extent(dim)) * thread.LocalCell(term.Type).Size()
	return max(bytes, thread.VectorBytes) + thread.VectorBytes
}

// panelOffset is where a term's panel starts in a buffer. For nil it is the buffer's size.
func (k *kernel) panelOffset(term *ir.Value) (bytes int64) {
	for dim, side := range k.sides {
		for _, v := range side.terms {
			if v == term {
				return bytes
			}
			bytes += int64(k.Depth) * k.rowBytes(dim, v)
		}
	}
	return bytes
}

func (k *kernel) bufferBytes() int64 { return k.panelOffset(nil) }

// localBytes has room for the word that says that a check failed.
func (k *kernel) localBytes() int64 { return 2*k.bufferBytes() + thread.VectorBytes }

// address appends the place of a term, in the buffer that starts at that byte.
func (k *kernel) address(buffer *ir.Value, dim int, term, turn, offset *ir.Value) *ir.Value {
	panel := k.Index(k.Const(ir.Ptr, launch.LocalBase+k.panelOffset(term)), buffer, 1)
	return k.Index(k.Index(panel, offset, thread.LocalCell(term.Type).Size()), turn, k.rowBytes(dim, term))
}

// A loader is a thread's share of the work on one side's panels: some items, at some neighbouring turns.
type loader struct {
	side
	dim     int
	items   []*nest.Instance
	offsets []*ir.Value // of those in the tile
	first   *ir.Value   // of its turns, within the panel
	turns   int
	active  *ir.Value // nil unless there are more threads than terms
}

// newLoader makes neighbouring threads load neighbouring memory, whether that runs along the items or the turns.
func (k *kernel) newLoader(dim int) *loader {
	l := &loader{side: k.sides[dim], dim: dim, turns: 1}
	extent := k.extent(dim)
	threads := min(k.threads(), extent*k.Depth)
	if threads < k.threads() {
		l.active = k.With(ir.OpLtU, k.Thread, threads)
	}
	each := extent * k.Depth / threads
	alongTurns, run := k.layout(dim, each)
	itemRun, across := run, threads/k.Depth // threads that share a turn
	var place *ir.Value
	if alongTurns {
		l.turns, itemRun = run, 1
		place, l.first = k.Split(k.Thread, k.Depth/l.turns)
		across = threads * l.turns / k.Depth
	} else {
		l.first, place = k.Split(k.Thread, across)
	}
	l.first = k.With(ir.OpMul, l.first, l.turns)
	for ahead := 0; ahead < extent; ahead += across * itemRun {
		offset := k.With(ir.OpAdd, k.With(ir.OpMul, place, itemRun), ahead)
		for i, index := range k.clamped(dim, offset, itemRun, true) {
			in := &nest.Instance{Item: k.Origin, Active: l.active}
			in.Item[dim] = index
			l.items, l.offsets = append(l.items, in), append(l.offsets, k.With(ir.OpAdd, offset, i))
		}
	}
	k.Run(l.setup, l.items...)
	return l
}

// layout says which way a side's memory runs, and how many neighbours one load can take.
func (k *kernel) layout(dim, most int) (alongTurns bool, run int) {
	var bytes int64
	alongTurns, aligned := k.runsAlongTurns(dim), true
	for _, v := range k.operands(dim) {
		size, address := analysis.AccessBytes(v), v.Args[0]
		near, far := k.probe.AlongItems(dim, address), k.probe.AlongTurns(k.loop, address)
		if alongTurns {
			near, far = far, near
		}
		bytes = max(bytes, size)
		aligned = aligned && near == size && (k.probe.Of(address)|far)%min(thread.VectorBytes, int64(most)*size) == 0
	}
	if !aligned || bytes == 0 {
		return alongTurns, 1
	}
	run, length := min(most, int(thread.VectorBytes/bytes)), k.u.Func.Params[launch.InputCount+dim]
	if alongTurns {
		run, length = min(run, k.Depth), k.loop.Trips
	}
	if !thread.IsMultiple(k.u, length, run) {
		return alongTurns, 1
	}
	return alongTurns, run
}

// fetch starts on the terms of the panel whose first turn is given, as far as the last load. The
// func that it returns computes the rest and stores them, by when the loads should have arrived.
func (k *kernel) fetch(l *loader, first, trips *ir.Value) (store func(buffer *ir.Value)) {
	// Past the loop's end the last turns serve again, and are never used.
	turn := k.Op(ir.OpMinS, k.Op(ir.OpAdd, first, l.first), k.With(ir.OpSub, trips, l.turns))
	var terms []*nest.Instance
	for _, item := range l.items {
		for i := range l.turns {
			in := item.Inner()
			in.Set(k.turn, k.With(ir.OpAdd, turn, i))
			terms = append(terms, in)
		}
	}
	loads, rest := l.turn.CutAfterLoads()
	k.Run(loads, terms...)
	return func(buffer *ir.Value) {
		k.Run(rest, terms...)
		k.If(l.active, nil, func() []*ir.Value {
			for _, v := range l.terms {
				for i, in := range terms {
					at := k.address(buffer, l.dim, v, k.With(ir.OpAdd, l.first, i%l.turns), l.offsets[i/l.turns])
					k.StoreLocal(at, in.Of(v))
				}
			}
			return nil
		})
	}
}

// contract returns the thread's final state.
func (k *kernel) contract(trips *ir.Value) []*ir.Value {
	items, state := k.startItems()
	loaders := []*loader{k.newLoader(0), k.newLoader(1)}
	fetch := func(first *ir.Value) (store func(buffer *ir.Value)) {
		columns, rows := k.fetch(loaders[0], first, trips), k.fetch(loaders[1], first, trips)
		return func(buffer *ir.Value) {
			columns(buffer)
			rows(buffer)
			k.Op(ir.OpBarrier)
		}
	}
	fetch(k.Int(0))(k.Int(0))

	last := k.With(ir.OpAnd, k.With(ir.OpSub, trips, 1), -k.Depth) // the first turn of the last panel
	vars := k.Count(k.Int(0), last, k.Depth, append(state, k.Int(0)), func(first *ir.Value, vars []*ir.Value) []*ir.Value {
		state, buffer := vars[:len(state)], vars[len(state)]
		store := fetch(k.With(ir.OpAdd, first, k.Depth))
		for turn := range k.Depth {
			state = k.takeTurn(items, state, buffer, first, k.Int(turn))
		}
		other := k.Op(ir.OpSub, k.Int(int(k.bufferBytes())), buffer)
		store(other)
		return append(state, other)
	})
	state, buffer := vars[:len(state)], vars[len(state)]
	return k.Count(k.Int(0), k.Op(ir.OpSub, trips, last), 1, state, func(turn *ir.Value, state []*ir.Value) []*ir.Value {
		return k.takeTurn(items, state, buffer, last, turn)
	})
}

// startItems computes the initial state of the thread's items, row by row.
func (k *kernel) startItems() (items []*nest.Instance, state []*ir.Value) {
	var indexes [2][]*ir.Value
	for dim, n := range k.Items {
		run := 1
		if k.whole[dim] {
			run = k.run[dim]
		}
		for i := 0; i < n; i += run {
			indexes[dim] = append(indexes[dim], k.clamped(dim, k.offset(dim, k.Int(i)), run, k.whole[dim])...)
		}
	}
	for _, y := range indexes[1] {
		for _, x := range indexes[0] {
			items = append(items, &nest.Instance{Item: [3]*ir.Value{x, y, k.Origin[2]}})
		}
	}
	k.Run(k.perItem, items...)
	state = make([]*ir.Value, k.stateAt(len(k.state)-1, k.Items[0]-1, k.Items[1]-1)+1)
	for n, in := range items {
		for i, x := range k.state {
			state[k.stateAt(i, n%k.Items[0], n/k.Items[0])] = in.Of(x.Initial)
		}
	}
	return items, state
}

// takeTurn combines one row of the panels into the state of all the thread's items.
func (k *kernel) takeTurn(items []*nest.Instance, state []*ir.Value, buffer, first, turn *ir.Value) []*ir.Value {
	terms := map[*ir.Value][]*ir.Value{}
	for dim, side := range k.sides {
		for _, v := range side.terms {
			for i := 0; i < k.Items[dim]; i += k.run[dim] {
				run := k.address(buffer, dim, v, turn, k.offset(dim, k.Int(i)))
				for j := range int64(k.run[dim]) {
					terms[v] = append(terms[v], k.LoadLocal(k.Offset(run, j*thread.LocalCell(v.Type).Size()), v.Type))
				}
			}
		}
	}
	next, number := slices.Clone(state), k.Op(ir.OpAdd, first, turn)
	for n, item := range items {
		x, y := n%k.Items[0], n/k.Items[0]
		var own, before []*ir.Value
		for dim, side := range k.sides {
			for _, v := range side.terms {
				own = append(own, terms[v][[2]int{x, y}[dim]])
			}
		}
		for i := range k.state {
			before = append(before, state[k.stateAt(i, x, y)])
		}
		for i, v := range k.step(k.Emitter, item, number, own, before) {
			next[k.stateAt(i, x, y)] = v
		}
	}
	return next
}
