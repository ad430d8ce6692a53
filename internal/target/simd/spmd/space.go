package spmd

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// frames is the layout of private memory. The frames of a vector's lanes are
// interleaved word by word, so that one offset in all of them is a plain vector.
// Where lanes seldom agree on the offset, as in a recursion's stack, they lie one
// after another instead, so that a cell or a record of any size is one access.
type frames struct {
	at, bytes int64 // bytes is one vector's
	word      int64 // if they are interleaved
	stride    int64 // if they are not
}

const cacheLine = 64

func (g *grid) layOutFrames() {
	size := (g.kernel.Kernel.FrameBytes + 15) &^ 15
	word, interleaves := g.surveyFrames()
	if interleaves {
		g.frames = frames{word: word}
	} else {
		if g.lanes > 1 && size%(2*cacheLine) == 0 {
			size += cacheLine // or the lanes would share a few of the cache's sets
		}
		g.frames = frames{stride: size}
	}
	g.frames.bytes, g.program.Interleaved = size*int64(g.lanes), interleaves
	if len(g.resumes) > 0 {
		g.frames.at = g.reserve(g.frames.bytes * g.vectors())
	} else {
		g.frames.at = g.reserve(g.frames.bytes)
	}
}

// surveyFrames gives the word by which frames could be interleaved, and tells whether that pays.
func (g *grid) surveyFrames() (word int64, interleaves bool) {
	var alike, unlike float64
	word = 8
	for v := range g.kernel.Values {
		if v.Access.Space != ir.SpacePrivate {
			continue
		}
		word = min(word, max(v.Access.Cell.Size(), 4))
		if g.plan.Cold(v.Block) {
			continue
		}
		weight := analysis.Frequency(g.plan.Flow, v.Block)
		if g.plan.Shape(v.Args[0]) == Uniform {
			alike += weight
		} else {
			unlike += weight
		}
	}
	return word, g.lanes > 1 && unlike <= 2*alike
}

// placeAccesses turns the block's local and private offsets into addresses in the thread's memory.
func (r *region) placeAccesses(b *ir.Block) {
	values := b.Values
	b.Values, r.Block = make([]*ir.Value, 0, len(values)), b
	clear(r.places)
	for _, v := range values {
		switch v.Access.Space {
		case ir.SpaceLocal:
			v.Args[0] = r.Index(r.local, v.Args[0], 1)
		case ir.SpacePrivate:
			r.private(v)
		}
		b.Append(v)
	}
}

// inFrame is the address of the word at an offset in each lane's frame.
func (r *region) inFrame(offset *ir.Value) *ir.Value {
	base := r.at(r.frames.at)
	if len(r.resumes) > 0 {
		base = r.Index(base, r.index, r.frames.bytes)
	}
	if r.frames.word > 0 {
		return r.Index(base, r.ramp(r.Op(ir.OpMul, offset, r.i32(r.lanes)), r.frames.word), 1)
	}
	// Neighbouring cells get one base, by which they can be bundled.
	offset, near := splitConstant(offset)
	if offset.IsConst() {
		offset, near = r.i32(0), near+offset.Imm
	}
	if r.places[offset] == nil {
		r.places[offset] = r.Index(base, r.ramp(offset, r.frames.stride), 1)
	}
	return r.Offset(r.places[offset], near)
}

// splitConstant takes from an offset a term that is too small to make the rest wrap.
func splitConstant(offset *ir.Value) (rest *ir.Value, term int64) {
	const limit = 1 << 20
	for {
		x, k, ok := analysis.ConstOperand(offset, ir.OpAdd)
		if !ok || max(term+k, -term-k) > limit {
			return offset, term
		}
		offset, term = x, term+k
	}
}

// private rewrites an access to a frame as accesses to whole words.
func (r *region) private(v *ir.Value) {
	offset, size := v.Args[0], v.Access.Cell.Size()
	v.Access.Space = ir.SpaceLocal
	switch {
	case size == r.frames.word || r.frames.word == 0:
		v.Args[0] = r.inFrame(offset)
	case size == 8:
		r.privateHalves(v, r.inFrame(offset))
	default:
		word := r.inFrame(r.Op(ir.OpAnd, offset, r.i32(-4)))
		r.privatePart(v, word, r.Op(ir.OpShl, r.Op(ir.OpAnd, offset, r.i32(3)), r.i32(3)))
	}
}

func (r *region) privateHalves(v, low *ir.Value) {
	high := r.Offset(low, 4*int64(r.lanes))
	if v.Op == ir.OpLoad {
		lowHalf, highHalf := r.Op(ir.OpZExt, r.load(ir.I32, low)), r.Op(ir.OpZExt, r.load(ir.I32, high))
		whole := r.Op(ir.OpOr, lowHalf, r.Op(ir.OpShl, highHalf, r.i32(32)))
		v.ReplaceWith(edit.Bitcast(&r.Builder, whole, v.Type))
		return
	}
	whole := edit.Bitcast(&r.Builder, v.Args[1], ir.I64)
	r.store(low, r.Op(ir.OpNarrow, whole))
	r.store(high, r.Op(ir.OpNarrow, r.Op(ir.OpShrU, whole, r.i32(32))))
	v.Delete()
}

// privatePart accesses the bytes that start shift bits into a word.
func (r *region) privatePart(v, address, shift *ir.Value) {
	cell, word := v.Access.Cell, r.load(ir.I32, address)
	ones := r.i32(1<<(8*cell.Size()) - 1)
	if v.Op == ir.OpStore {
		part := v.Args[1]
		if cell == ir.CellBool {
			part = r.Op(ir.OpSelect, part, r.i32(1), r.i32(0))
		}
		change := r.Op(ir.OpAnd, r.Op(ir.OpXor, word, r.Op(ir.OpShl, part, shift)), r.Op(ir.OpShl, ones, shift))
		r.store(address, r.Op(ir.OpXor, word, change))
		v.Delete()
		return
	}
	part := r.Op(ir.OpAnd, r.Op(ir.OpShrU, word, shift), ones)
	switch cell {
	case ir.CellBool:
		part = r.Op(ir.OpNe, part, r.i32(0))
	case ir.CellS8:
		part = r.Op(ir.OpSExt8, part)
	case ir.CellS16:
		part = r.Op(ir.OpSExt16, part)
	}
	v.ReplaceWith(part)
}
