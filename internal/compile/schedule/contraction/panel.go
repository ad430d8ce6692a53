package contraction

import (
	"math"
	"slices"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/schedule/thread"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/nest"
)

// A panel holds a factor for the items along one side of the tile, and a line's worth of turns, as
// [ir.PanelByte] says. It is transposed if memory runs along the items, so that it can be copied as it is.
type panel struct {
	factor     *ir.Value
	dim        int
	transposed bool
	offset     int64 // in a stage
	bytes      int64
}

func (k *matrixKernel) elementBytes() int { return int(k.elements[0].Cell().Size()) }

func (k *matrixKernel) layOutPanels() {
	var offset int64
	for dim, side := range k.sides {
		transposed, lines := !k.runsAlongTurns(dim) && k.elementBytes() > 1, k.extent(dim) // the units cannot transpose bytes
		if transposed {
			lines = max(lines, k.Depth)
		}
		for _, factor := range side.terms {
			k.panels[dim] = append(k.panels[dim], &panel{factor, dim, transposed, offset, int64(lines) * ir.LineBytes})
			offset += int64(lines) * ir.LineBytes
		}
	}
}

func (k *matrixKernel) panelOf(dim int, factor *ir.Value) *panel {
	return k.panels[dim][slices.Index(k.sides[dim].terms, factor)]
}

func (k *matrixKernel) stageBytes() int64 {
	last := k.panels[1][len(k.panels[1])-1]
	return last.offset + last.bytes
}

func (k *matrixKernel) ringBytes() int64 { return int64(k.schedule.Stages) * k.stageBytes() }

// panelOffsetOf appends the offset in local memory of a panel's items from a multiple of 64 on.
func (k *matrixKernel) panelOffsetOf(p *panel, stage, item *ir.Value) *ir.Value {
	start := k.With(ir.OpAdd, k.With(ir.OpMul, stage, int(k.stageBytes())), int(p.offset))
	return k.Op(ir.OpAdd, start, k.With(ir.OpMul, item, ir.LineBytes))
}

// An index is the sum of a value and a constant that have no bit in common. Addresses keep the
// two apart, so that a thread's accesses differ by constants where they can.
type index struct {
	value    *ir.Value
	constant int
}

// piece appends the address of the 16 bytes that hold an element.
func (k *matrixKernel) piece(p *panel, stage *ir.Value, item, turn index) *ir.Value {
	line, within := item, turn
	if p.transposed {
		block, rest := k.Split(item.value, k.Depth)
		line.value = k.Op(ir.OpAdd, k.With(ir.OpMul, block, k.Depth), turn.value)
		line.constant = item.constant/k.Depth*k.Depth + turn.constant
		within = index{rest, item.constant % k.Depth}
	}
	// Half a sub-group reads pairs of pieces from four lines of float64s, so those are swizzled by pairs.
	period, scale := 8, 1
	if k.elements[0] == ir.ElementF64 {
		period, scale = 4, 2
	}
	perPiece := thread.VectorBytes / k.elementBytes()
	swizzle := k.With(ir.OpMul, k.With(ir.OpAnd, line.value, period-1), scale)
	piece := k.Op(ir.OpXor, k.With(ir.OpDivU, within.value, perPiece), swizzle)
	piece = k.With(ir.OpXor, piece, within.constant/perPiece^line.constant%period*scale)
	own := k.Index(k.Index(k.Const(ir.Ptr, launch.LocalBase), line.value, ir.LineBytes), piece, thread.VectorBytes)
	return k.Offset(k.Index(own, stage, k.stageBytes()), p.offset+int64(line.constant)*ir.LineBytes)
}

// place appends the address of an element.
func (k *matrixKernel) place(p *panel, stage *ir.Value, item, turn index) *ir.Value {
	within, perPiece := turn, thread.VectorBytes/k.elementBytes()
	if p.transposed {
		within = item
	}
	element := k.With(ir.OpAdd, k.With(ir.OpAnd, within.value, perPiece-1), within.constant%perPiece)
	return k.Index(k.piece(p, stage, item, turn), element, int64(k.elementBytes()))
}

// A filler is a thread's share of the work on one side's panels. That is some
// patches of neighbouring items and turns, each of which fills whole pieces.
type filler struct {
	*matrixKernel
	side
	dim     int
	trips   *ir.Value
	size    [2]int // of a patch, in items and in turns
	patches []patch
	busy    *ir.Value // nil unless there are more threads than patches
	alike   int       // neighbouring turns are all inside the loop, or all past its end, in runs of this many
}

type patch struct {
	item, turn index
	items      []*nest.Instance
}

// newFiller makes neighbouring threads load neighbouring memory.
func (k *matrixKernel) newFiller(dim int, trips *ir.Value) *filler {
	perPiece := thread.VectorBytes / k.elementBytes()
	f := &filler{matrixKernel: k, side: k.sides[dim], dim: dim, trips: trips, size: [2]int{1, perPiece}, alike: k.Depth}
	alongTurns := k.runsAlongTurns(dim)
	if k.panels[dim][0].transposed {
		f.size = [2]int{perPiece, 1}
	} else if !alongTurns {
		f.size = [2]int{4, perPiece}
	}
	for _, f.alike = range []int{k.Depth, f.size[1], 1} {
		if thread.IsMultiple(k.u, k.loop.Trips, f.alike) {
			break
		}
	}
	across, deep := k.extent(dim)/f.size[0], k.Depth/f.size[1]
	if across*deep < k.threads() {
		f.busy = k.With(ir.OpLtU, k.Thread, across*deep)
	}
	whole := thread.IsMultiple(k.u, k.u.Func.Params[launch.InputCount+dim], f.size[0])
	items := map[int][]*nest.Instance{}
	for ahead := 0; ahead < across*deep; ahead += k.threads() {
		var p patch
		if alongTurns {
			p.item.value, p.turn.value = k.Split(k.Thread, deep)
			p.item.constant, p.turn.constant = ahead/deep, ahead%deep
		} else {
			p.turn.value, p.item.value = k.Split(k.Thread, across)
			p.turn.constant, p.item.constant = ahead/across, ahead%across
		}
		p.item = index{k.With(ir.OpMul, p.item.value, f.size[0]), p.item.constant * f.size[0]}
		p.turn = index{k.With(ir.OpMul, p.turn.value, f.size[1]), p.turn.constant * f.size[1]}
		if items[p.item.constant] == nil {
			items[p.item.constant] = f.startItems(k.With(ir.OpAdd, p.item.value, p.item.constant), whole)
		}
		p.items = items[p.item.constant]
		f.patches = append(f.patches, p)
	}
	return f
}

func (f *filler) startItems(offset *ir.Value, whole bool) (items []*nest.Instance) {
	for _, number := range f.clamped(f.dim, offset, f.size[0], whole) {
		in := &nest.Instance{Item: f.Origin, Active: f.busy}
		in.Item[f.dim] = number
		items = append(items, in)
	}
	f.Run(f.setup, items...)
	return items
}

// A term is one item's turn, and its place in the panels.
type term struct {
	*nest.Instance
	piece [2]index
	ahead int // in elements, within that piece
}

// terms lists those of the stage whose first turn is given. Terms that are active together come together.
func (f *filler) terms(first *ir.Value) (terms []term) {
	active := map[int]*ir.Value{}
	for _, p := range f.patches {
		for t := range f.size[1] {
			turn := f.With(ir.OpAdd, f.Op(ir.OpAdd, first, p.turn.value), p.turn.constant+t)
			run := (p.turn.constant + t) / f.alike
			if active[run] == nil && f.alike == f.Depth {
				active[run] = f.And(f.busy, f.Op(ir.OpLtS, first, f.trips))
			} else if active[run] == nil {
				active[run] = f.And(f.busy, f.Op(ir.OpLtS, turn, f.trips))
			}
			for i, item := range p.items {
				x := term{item.Inner(), [2]index{p.item, p.turn}, i}
				if !f.panels[f.dim][0].transposed {
					x.piece[0].constant, x.ahead = p.item.constant+i, t
				}
				x.Set(f.match.turn, turn)
				x.Active = active[run]
				terms = append(terms, x)
			}
		}
	}
	return terms
}

// start begins to fill a stage. The func that it returns computes and stores what it has loaded.
func (f *filler) start(first, stage *ir.Value) (finish func()) {
	terms := f.terms(first)
	if copies, rest, ok := f.plainCopies(); ok {
		f.Run(rest, nest.Instances(terms)...)
		for len(terms) > 0 {
			n := 1
			for n < len(terms) && terms[n].Active == terms[0].Active {
				n++
			}
			f.copy(copies, terms[:n], stage)
			terms = terms[n:]
		}
		return func() {}
	}
	loads, rest := f.side.turn.CutAfterLoads()
	f.Run(loads, nest.Instances(terms)...)
	return func() {
		f.Run(rest, nest.Instances(terms)...)
		f.store(f.busy, terms, stage, 0, func(p *panel, t term) *ir.Value {
			if f.alike == f.Depth { // a stage past the end is never multiplied
				return f.narrowed(p, t)
			}
			return f.Select(t.Active, f.narrowed(p, t), f.padding())
		})
	}
}

// plainCopies returns the loads of a side whose elements are just what it loads, and the steps that come before.
func (f *filler) plainCopies() (loads, rest nest.Steps, ok bool) {
	loaded := nest.Set()
	for _, p := range f.panels[f.dim] {
		v := storedForm(p.factor, f.elements[f.dim])
		if v == nil || v.Op != ir.OpLoad || int(v.Access.Cell.Size()) != f.elementBytes() || min(f.size[0], f.size[1]) > 1 {
			return nil, nil, false
		}
		loaded[v] = true
	}
	isLoad := func(s nest.Step) bool { return loaded[s.Value] }
	loads = f.side.turn.Filter(isLoad)
	users, rest := f.side.turn.Filter(func(s nest.Step) bool { return !isLoad(s) }).Tainted(nest.Set(slices.Collect(loads.Values)...))
	return loads, rest, len(loads) == len(loaded) && !slices.ContainsFunc(users, func(s nest.Step) bool { return !s.IsPure() })
}

// copy moves terms that are active together to local memory, without waiting for them.
func (f *filler) copy(loads nest.Steps, terms []term, stage *ir.Value) {
	active, passed := terms[0].Active, f.Passed
	f.If(f.And(active, passed), nil, func() []*ir.Value {
		f.Passed = nil
		for _, t := range terms {
			t.Active = nil
		}
		f.Run(loads, nest.Instances(terms)...)
		f.store(nil, terms, stage, ir.Async, func(p *panel, t term) *ir.Value {
			return t.Of(storedForm(p.factor, f.elements[f.dim]))
		})
		f.Passed = passed
		return nil
	})
	if f.alike == f.Depth { // a stage past the end is never multiplied
		active = nil
	}
	if copied := f.And(active, passed); copied != nil {
		f.store(f.And(f.busy, f.Not(copied)), terms, stage, 0, func(*panel, term) *ir.Value { return f.padding() })
	}
}

func (f *filler) store(cond *ir.Value, terms []term, stage *ir.Value, flags ir.Flags, element func(*panel, term) *ir.Value) {
	access := edit.Local(f.elements[f.dim].Cell())
	access.Flags = flags
	f.If(cond, nil, func() []*ir.Value {
		pieces := map[[2]index]*ir.Value{}
		for _, p := range f.panels[f.dim] {
			clear(pieces)
			for _, t := range terms {
				if pieces[t.piece] == nil {
					pieces[t.piece] = f.piece(p, stage, t.piece[0], t.piece[1])
				}
				f.Memory(ir.OpStore, access, f.Offset(pieces[t.piece], int64(t.ahead*f.elementBytes())), element(p, t))
			}
		}
		return nil
	})
}

// padding stands for a factor past the loop's end. The product of two is -0, which changes no sum.
func (f *filler) padding() *ir.Value {
	if f.elements[0] != ir.ElementF64 {
		return f.Int(0)
	}
	return f.Const(ir.F64, int64(f.dim)*math.MinInt64)
}

// narrowed appends a term's factor as an element.
func (f *filler) narrowed(p *panel, t term) *ir.Value {
	element := f.elements[f.dim]
	if v := storedForm(p.factor, element); v != nil && f.side.turn.Has(func(w *ir.Value) bool { return w == v }) {
		return t.Of(v)
	}
	switch x := t.Of(p.factor); element {
	case ir.ElementF16:
		return f.Op(ir.OpToHalf, x)
	case ir.ElementBF16:
		return f.Op(ir.OpToBFloat, x)
	case ir.ElementF64:
		return x
	default:
		return edit.Resize(&f.Builder, x, ir.I32)
	}
}
