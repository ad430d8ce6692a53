package opt

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

const vectorBytes = 16

// run is plain accesses of one kind and base, which may all be done at one place.
type run struct {
	base     *ir.Value
	accesses []*ir.Value // in program order
}

// vectorise merges accesses that together fill an aligned piece of memory.
func (l *lowering) vectorise() {
	if !l.Target.VectorAccess {
		return
	}
	l.forwardLoads()
	Simplify(l.f)
	pieces := map[*ir.Value]*piece{}
	for _, b := range l.f.Blocks {
		runs := l.runsIn(b)
		gatherRuns(b, runs)
		for _, r := range runs {
			for _, p := range l.piecesOf(r) {
				for _, v := range p.accesses {
					pieces[v] = p
				}
			}
		}
	}
	Rebuild(l.f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		switch p := pieces[v]; {
		case p == nil:
			return nil
		case v.Op == ir.OpLoad:
			return p.load(b, v)
		default:
			return p.store(b, v)
		}
	})
}

// runsIn groups a block's accesses. A run's loads move up to its first, and its stores down to its last.
func (l *lowering) runsIn(b *ir.Block) (runs []*run) {
	type openRun struct {
		*run
		passed []*ir.Value // the writes since it began
	}
	var open []*openRun
	for _, v := range b.Values {
		effect := v.Op.Effect()
		if effect < ir.Reads {
			continue
		}
		var base *ir.Value
		if (v.Op == ir.OpLoad || v.Op == ir.OpStore) && v.Access.Space != ir.SpaceUnknown && v.Access.Space != ir.SpacePrivate {
			base, _ = constantAddress(v.Args[0])
		}
		joined := false
		open = slices.DeleteFunc(open, func(r *openRun) bool {
			first := r.accesses[0]
			belongs := base == r.base && v.Op == first.Op && v.Access.Space == first.Access.Space && v.Access.Class == first.Access.Class
			var ends bool
			if first.Op == ir.OpStore {
				ends = slices.ContainsFunc(r.accesses, func(w *ir.Value) bool { return l.conflict(w, v) })
			} else if ends = effect == ir.Signals || len(r.passed) > maxRemembered; belongs {
				ends = slices.ContainsFunc(r.passed, func(w *ir.Value) bool { return l.conflict(v, w) })
			} else if effect != ir.Reads {
				r.passed = append(r.passed, v)
			}
			if belongs && !ends {
				r.accesses, joined = append(r.accesses, v), true
			}
			return ends
		})
		if base != nil && !joined {
			r := &openRun{run: &run{base, []*ir.Value{v}}}
			for _, other := range open {
				if other.accesses[0].Op == ir.OpStore { // they may yet move down past its start
					r.passed = append(r.passed, other.accesses...)
				}
			}
			runs, open = append(runs, r.run), append(open[max(0, len(open)-maxRemembered):], r)
		}
	}
	return runs
}

// gatherRuns does the accesses to memory that is written at one place for each run.
// The cache then merges the stores to an element's fields, which halves their cost.
func gatherRuns(b *ir.Block, runs []*run) {
	moved := map[*ir.Value][]*ir.Value{} // what takes each access's place
	for _, r := range runs {
		at := r.accesses[0]
		if at.Access.Flags&ir.ReadOnly != 0 || at.Access.Space != ir.SpaceGlobal || len(r.accesses) == 1 {
			continue
		} else if at.Op == ir.OpStore {
			at = r.accesses[len(r.accesses)-1]
		}
		for _, v := range r.accesses {
			moved[v] = nil
		}
		moved[at] = r.accesses
	}
	values, build := b.Values, &ir.Builder{Block: b}
	b.Values = nil
	for _, v := range values {
		accesses, ok := moved[v]
		if !ok {
			b.Append(v)
		}
		for _, access := range accesses {
			base, offset := constantAddress(access.Args[0])
			build.Pos = access.Args[0].Pos
			access.Args[0] = build.Offset(base, offset)
			b.Append(access)
		}
	}
}

// piece is aligned bytes that one access will move.
type piece struct {
	run
	start, bytes int64
	cell         ir.Cell
	words        []*ir.Value
	done         int
}

func offsetOf(v *ir.Value) int64 {
	_, offset := constantAddress(v.Args[0].Resolved())
	return offset
}

func (l *lowering) piecesOf(r *run) (pieces []*piece) {
	left := r.accesses
	for bytes := int64(vectorBytes); bytes > 1 && len(left) > 1; bytes /= 2 {
		byStart, covered := map[int64][]*ir.Value{}, map[int64]uint32{}
		for _, v := range left {
			start, size := offsetOf(v)&-bytes, v.Access.Cell.Size()
			if size < bytes && offsetOf(v)%size == 0 {
				byStart[start], covered[start] = append(byStart[start], v), covered[start]|(1<<size-1)<<(offsetOf(v)-start)
			}
		}
		for _, start := range slices.Sorted(maps.Keys(byStart)) {
			accesses := byStart[start]
			wide := accesses[0].Access.Cell.Size() == 8
			whole := covered[start] == 1<<bytes-1 || 2*int64(bits.OnesCount32(covered[start])) > bytes && l.mayReadGaps(r.base, accesses, start, bytes)
			if !whole || slices.ContainsFunc(accesses, func(v *ir.Value) bool { return v.Access.Cell.Size() == 8 != wide }) ||
				!l.multiple(r.base, bytes) {
				continue
			}
			p := &piece{run: run{r.base, accesses}, start: start, bytes: bytes, cell: accesses[0].Access.Cell}
			if bytes == 2 {
				p.cell = ir.CellU16
			} else if slices.ContainsFunc(accesses, func(v *ir.Value) bool { return v.Access.Cell != p.cell || p.cell.Size() < 4 }) {
				if p.cell = ir.CellI32; wide {
					p.cell = ir.CellI64
				}
			}
			pieces, left = append(pieces, p), slices.DeleteFunc(slices.Clone(left), func(v *ir.Value) bool { return slices.Contains(accesses, v) })
		}
	}
	return pieces
}

// mayReadGaps reports whether a piece holds only elements of a slice that its
// loads read a part of, as the colours of a pixel are read without its alpha.
func (l *lowering) mayReadGaps(base *ir.Value, loads []*ir.Value, start, bytes int64) bool {
	size, elements := base.Imm, map[int64]bool{}
	for _, v := range loads {
		e, ok := l.elementOf(v)
		if !ok {
			return false
		}
		elements[e.further] = true
	}
	floor := func(offset int64) int64 { return (offset - (offset%size+size)%size) / size }
	return elements[floor(start)] && elements[floor(start+bytes-1)]
}

// access appends the piece's one memory op, which is like v.
func (p *piece) access(b *ir.Builder, v *ir.Value, vector ir.Op, words ...*ir.Value) *ir.Value {
	access, op, count := v.Access, vector, p.bytes/p.cell.Size()
	if access.Cell, access.Role = p.cell, ir.RolePlain; count == 1 {
		op, count = v.Op, 0
	}
	w := b.Memory(op, access, append([]*ir.Value{b.Offset(p.base, p.start)}, words...)...)
	w.Imm = count
	return w
}

// place is the word that holds v's cell, and the bit at which it starts.
func (p *piece) place(b *ir.Builder, v *ir.Value) (word int64, shift *ir.Value) {
	offset := offsetOf(v) - p.start
	return offset / p.cell.Size(), b.Const(ir.I32, 8*(offset%p.cell.Size()))
}

func (p *piece) load(b *ir.Builder, v *ir.Value) *ir.Value {
	if p.words == nil {
		p.words = []*ir.Value{p.access(b, v, ir.OpLoadVec)}
		if vector := p.words[0]; vector.Op == ir.OpLoadVec {
			p.words = nil
			for i := range int(vector.Imm) {
				p.words = append(p.words, b.Result(vector, i, p.cell.Type()))
			}
		}
	}
	i, shift := p.place(b, v)
	switch cell, word := v.Access.Cell, p.words[i]; {
	case cell == ir.CellBool:
		return b.Op(ir.OpNe, asStored(b, ir.CellU8, b.Op(ir.OpShrU, word, shift)), b.Const(ir.I32, 0))
	case cell.Size() < 4:
		return asStored(b, cell, b.Op(ir.OpShrU, word, shift))
	default:
		return bitcast(b, word, v.Type)
	}
}

func (p *piece) store(b *ir.Builder, v *ir.Value) *ir.Value {
	if p.words == nil {
		p.words = slices.Repeat([]*ir.Value{b.Const(ir.I32, 0)}, int(p.bytes/p.cell.Size()))
	}
	i, shift := p.place(b, v)
	x, size := v.Args[1], v.Access.Cell.Size()
	if x.Type == ir.Bool {
		x = b.Op(ir.OpSelect, x, b.Const(ir.I32, 1), b.Const(ir.I32, 0))
	}
	if size < 4 {
		p.words[i] = b.Op(ir.OpOr, p.words[i], b.Op(ir.OpShl, b.Op(ir.OpAnd, x, b.Const(ir.I32, 1<<(8*size)-1)), shift))
	} else {
		p.words[i] = bitcast(b, x, p.cell.Type())
	}
	if p.done++; p.done == len(p.accesses) {
		p.access(b, v, ir.OpStoreVec, p.words...)
	}
	return x
}

func bitcast(b *ir.Builder, x *ir.Value, t ir.Type) *ir.Value {
	if x.Type == t {
		return x
	}
	return b.Typed(ir.OpBitcast, t, x)
}
