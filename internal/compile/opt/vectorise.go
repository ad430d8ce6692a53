package opt

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/pipeline"
)

// VectorBytes is the size of the widest access.
const VectorBytes = 16

// Run is plain accesses of one kind and base, which may all be done at one place.
type Run struct {
	Base     *ir.Value
	Accesses []*ir.Value // in program order
}

// Vectorise merges a thread's accesses that together fill an aligned piece of memory.
//
//	x = load p; y = load p+4    =>    v = loadvec p imm=2; x = result v 0; y = result v 1
func Vectorise(u *pass.Unit) {
	forwardLoads(u)
	Simplify(u.Func)
	pieces, whyNot := map[*ir.Value]*piece{}, map[*ir.Value]string{}
	for _, b := range u.Func.Blocks {
		runs := RunsIn(u, b)
		gatherRuns(b, runs)
		for _, r := range runs {
			for _, p := range piecesOf(u, r, whyNot) {
				for _, v := range p.Accesses {
					pieces[v] = p
				}
			}
		}
	}
	if u.Trace != nil {
		remarkOnAccesses(u, pieces, whyNot)
	}
	mergePieces(u.Func, pieces)
}

// mergePieces makes one access of each piece.
func mergePieces(f *ir.Func, pieces map[*ir.Value]*piece) {
	origins := map[*ir.Value]origin{}
	edit.Rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		switch p := pieces[v]; {
		case p == nil:
			return nil
		case v.Op == ir.OpLoad:
			return p.load(b, v, origins)
		default:
			return p.store(b, v, origins)
		}
	})
}

// remarkOnAccesses says nothing of the narrow copies of an access that is wide elsewhere, as in a remainder loop.
func remarkOnAccesses(u *pass.Unit, pieces map[*ir.Value]*piece, whyNot map[*ir.Value]string) {
	wide := map[*ir.Pos]bool{}
	for v := range pieces {
		wide[v.Pos] = true
	}
	for v := range u.Func.Values {
		if p := pieces[v]; p != nil {
			u.Remark(pipeline.AccessPos(v), pipeline.Vectorised, "%d bytes at once", p.bytes)
		} else if whyNot[v] != "" && !wide[v.Pos] {
			u.Remark(pipeline.AccessPos(v), pipeline.NotVectorised, "%s", whyNot[v])
		}
	}
}

// RunsIn groups a block's accesses. A run's loads move up to its first, and its stores down to its last.
func RunsIn(u *pass.Unit, b *ir.Block) (runs []*Run) {
	type openRun struct {
		*Run
		passed []*ir.Value // the writes since it began
	}
	var open []*openRun
	for _, v := range b.Values {
		effect := v.Op.Effect()
		if effect < ir.Reads {
			continue
		}
		var base *ir.Value
		if isPlainAccess(v) && (v.Access.Space == ir.SpaceGlobal || v.Access.Space == ir.SpaceLocal || isPartOfPrivateWord(v)) {
			base, _ = analysis.ConstantAddress(v.Args[0])
		}
		joined := false
		open = slices.DeleteFunc(open, func(r *openRun) bool {
			first := r.Accesses[0]
			sameMemory := v.Access.Space == first.Access.Space && v.Access.Class == first.Access.Class
			belongs := base == r.Base && v.Op == first.Op && sameMemory
			ends := effect == ir.Signals || len(r.passed) > maxRemembered
			if first.Op == ir.OpStore {
				ends = slices.ContainsFunc(r.Accesses, func(w *ir.Value) bool { return u.Conflict(w, v) })
			} else if belongs {
				ends = slices.ContainsFunc(r.passed, func(w *ir.Value) bool { return u.Conflict(v, w) })
			} else if effect != ir.Reads {
				r.passed = append(r.passed, v)
			}
			ends = ends || len(r.Accesses) == maxSearched
			if belongs && !ends {
				r.Accesses, joined = append(r.Accesses, v), true
			}
			return ends
		})
		if base != nil && !joined {
			r := &openRun{Run: &Run{base, []*ir.Value{v}}}
			for _, other := range open {
				if other.Accesses[0].Op == ir.OpStore { // they may yet move down past its start
					r.passed = append(r.passed, other.Accesses...)
				}
			}
			runs, open = append(runs, r.Run), append(open[max(0, len(open)-maxRemembered):], r)
		}
	}
	return runs
}

// gatherRuns does the accesses to memory that is written at one place for each run.
// The cache then merges the stores to an element's fields, which halves their cost.
func gatherRuns(b *ir.Block, runs []*Run) {
	moved := map[*ir.Value][]*ir.Value{} // what takes each access's place
	for _, r := range runs {
		at := r.Accesses[0]
		if at.Access.IsReadOnly() || at.Access.Space != ir.SpaceGlobal || len(r.Accesses) == 1 {
			continue
		} else if at.Op == ir.OpStore {
			at = r.Accesses[len(r.Accesses)-1]
		}
		for _, v := range r.Accesses {
			moved[v] = nil
		}
		moved[at] = r.Accesses
	}
	values, build := b.Values, &ir.Builder{Block: b}
	b.Values = nil
	for _, v := range values {
		accesses, ok := moved[v]
		if !ok {
			b.Append(v)
		}
		for _, access := range accesses {
			base, offset := analysis.ConstantAddress(access.Args[0])
			build.Pos = access.Args[0].Pos
			access.Args[0] = build.Offset(base, offset)
			b.Append(access)
		}
	}
}

// piece is aligned bytes that one access will move.
type piece struct {
	Run
	start, bytes int64
	cell         ir.Cell
	words        []*ir.Value
	copied       [VectorBytes]origin // for each byte that is stored
	done         int
}

// origin is the loaded word that a narrow value is a part of.
type origin struct {
	word        *ir.Value
	shift, size int64 // in bits, and in bytes
}

// OffsetOf is how far an access is from its run's base.
func OffsetOf(v *ir.Value) int64 {
	_, offset := analysis.ConstantAddress(v.Args[0].Resolved())
	return offset
}

// piecesOf covers as much of a run as it can with pieces, the widest first. It says why it left the rest.
func piecesOf(u *pass.Unit, r *Run, whyNot map[*ir.Value]string) (pieces []*piece) {
	left, why := slices.Clone(r.Accesses), "the thread does not use the memory next to it at the same time"
	widest := int64(VectorBytes)
	if left[0].Access.Space == ir.SpacePrivate {
		widest = wordBytes
	}
	for bytes := widest; bytes > 1 && len(left) > 1; bytes /= 2 {
		for _, p := range filledPieces(u, r.Base, left, bytes) {
			if !u.Assume(u.Multiple(r.Base, bytes, u.Layout)) {
				why = "its address is not known to be aligned"
				continue
			}
			pieces = append(pieces, p)
			left = slices.DeleteFunc(left, func(v *ir.Value) bool { return slices.Contains(p.Accesses, v) })
		}
	}
	for _, v := range left {
		whyNot[v] = why
	}
	return pieces
}

// filledPieces lists the pieces of one size that smaller accesses fill.
func filledPieces(u *pass.Unit, base *ir.Value, accesses []*ir.Value, bytes int64) (pieces []*piece) {
	byStart := map[int64][]*ir.Value{}
	for _, v := range accesses {
		if offset, size := OffsetOf(v), v.Access.Cell.Size(); size < bytes && offset%size == 0 {
			byStart[offset&-bytes] = append(byStart[offset&-bytes], v)
		}
	}
	for _, start := range slices.Sorted(maps.Keys(byStart)) {
		if p := (&piece{Run: Run{base, byStart[start]}, start: start, bytes: bytes}); p.isFilled(u) && p.chooseCell() {
			pieces = append(pieces, p)
		}
	}
	return pieces
}

// isFilled reports whether the accesses touch all of the piece, or most of it where the rest is safe to read.
func (p *piece) isFilled(u *pass.Unit) bool {
	var touched uint32
	for _, v := range p.Accesses {
		touched |= (1<<v.Access.Cell.Size() - 1) << (OffsetOf(v) - p.start)
	}
	bytes := int64(bits.OnesCount32(touched))
	return bytes == p.bytes || 2*bytes > p.bytes && mayReadGaps(u, p.Base, p.Accesses, p.start, p.bytes)
}

// chooseCell picks the words of the piece. There are none if it mixes cells of 8 bytes with others.
func (p *piece) chooseCell() bool {
	first := p.Accesses[0].Access.Cell
	p.cell = first
	for _, v := range p.Accesses {
		switch cell := v.Access.Cell; {
		case (cell.Size() == 8) != (first.Size() == 8):
			return false
		case p.bytes == 2:
			p.cell = ir.CellU16
		case cell != first && cell.Size() == 8:
			p.cell = ir.CellI64
		case cell != first || cell.Size() < 4:
			p.cell = ir.CellI32
		}
	}
	return true
}

// mayReadGaps reports whether a piece holds only elements of a slice that its
// loads read a part of, as the colours of a pixel are read without its alpha.
func mayReadGaps(u *pass.Unit, base *ir.Value, loads []*ir.Value, start, bytes int64) bool {
	size, elements := base.Imm, map[int64]bool{}
	for _, v := range loads {
		e, ok := elementOf(u, v)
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
	access.Cell, access.Role = p.cell, ir.RolePlain
	if count == 1 {
		op, count = v.Op, 0
	}
	w := b.Memory(op, access, append([]*ir.Value{b.Offset(p.Base, p.start)}, words...)...)
	w.Imm = count
	return w
}

// place is the word that holds v's cell, and the bit at which it starts.
func (p *piece) place(b *ir.Builder, v *ir.Value) (word int64, shift *ir.Value) {
	offset := OffsetOf(v) - p.start
	return offset / p.cell.Size(), b.Const(ir.I32, 8*(offset%p.cell.Size()))
}

func (p *piece) load(b *ir.Builder, v *ir.Value, origins map[*ir.Value]origin) *ir.Value {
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
		part := asStored(b, cell, b.Op(ir.OpShrU, word, shift))
		origins[part] = origin{word, shift.Imm, cell.Size()}
		return part
	default:
		return edit.Bitcast(b, word, v.Type)
	}
}

func (p *piece) store(b *ir.Builder, v *ir.Value, origins map[*ir.Value]origin) *ir.Value {
	if p.words == nil {
		p.words = slices.Repeat([]*ir.Value{b.Const(ir.I32, 0)}, int(p.bytes/p.cell.Size()))
	}
	i, shift := p.place(b, v)
	x, size := v.Args[1], v.Access.Cell.Size()
	if x.Type == ir.Bool {
		x = b.Op(ir.OpSelect, x, b.Const(ir.I32, 1), b.Const(ir.I32, 0))
	}
	if size < 4 {
		low := b.Op(ir.OpAnd, x, b.Const(ir.I32, 1<<(8*size)-1))
		p.words[i] = b.Op(ir.OpOr, p.words[i], b.Op(ir.OpShl, low, shift))
	} else {
		p.words[i] = edit.Bitcast(b, x, p.cell.Type())
	}
	for n := int64(0); n < size && origins[x].size == size && origins[x].shift == shift.Imm; n++ {
		p.copied[OffsetOf(v)-p.start+n] = origin{word: origins[x].word}
	}
	if p.done++; p.done == len(p.Accesses) {
		p.keepWholeWords()
		p.access(b, v, ir.OpStoreVec, p.words...)
	}
	return x
}

// keepWholeWords stores a word as it was loaded, if all its parts go back to their places.
func (p *piece) keepWholeWords() {
	for i := range p.words {
		bytes := p.copied[int64(i)*p.cell.Size():][:p.cell.Size()]
		if bytes[0].word != nil && len(slices.Compact(slices.Clone(bytes))) == 1 {
			p.words[i] = bytes[0].word
		}
	}
}
