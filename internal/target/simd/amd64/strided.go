package amd64

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

// strided is an access of all lanes to cells a short way apart, such as one
// field of an array of small structs. Whole vectors and shuffles do that
// several times faster than a gather or a scatter.
type strided struct {
	*selector
	size, stride int
	lowest       mach.Mem
	start        int // lane 0's offset from lowest
	span         int // the bytes from lowest to the end of the highest cell
	chunkBytes   int // of one load: a whole register, unless the span is shorter
}

// maxChunks bounds the vectors of memory that one register's cells may lie in.
const maxChunks = 5

// asStrided reports whether p can be accessed in that way once all lanes are active.
func (c *selector) asStrided(p *simd.Value, size int) (s strided, ok bool) {
	if p.Parts != nil || !c.ISA().IsClose(p.Stride, size) {
		return s, false
	}
	reach := int(max(p.Stride, -p.Stride)) * (c.Lanes - 1)
	s = strided{selector: c, size: size, stride: int(p.Stride), span: reach + size, chunkBytes: int(c.Width)}
	if s.stride < 0 {
		s.start = reach
	}
	s.lowest = c.Address(p).Plus(-s.start)
	for s.chunkBytes > s.span {
		s.chunkBytes /= 2
	}
	return s, s.chunkBytes >= 16
}

// place is the offset from lowest of the cell that belongs at a byte of a register.
func (s strided) place(part, at int) int {
	laneBytes := max(s.size, 4)
	return s.start + (part*s.PerRegister(laneBytes)+at/laneBytes)*s.stride + at%laneBytes
}

// chunks lists offsets from lowest of vectors that cover a register's cells and lie within the span.
func (s strided) chunks(part int) (offsets []int) {
	first, last := s.place(part, 0), s.place(part, int(s.Width)-max(s.size, 4))
	for at := min(first, last); at < max(first, last)+s.size; at += s.chunkBytes {
		offsets = append(offsets, min(at, s.span-s.chunkBytes))
	}
	return offsets
}

// inChunk gives the offset in a chunk of a register's word, if it is there.
func (s strided) inChunk(part, word, chunk int) (at int, ok bool) {
	at = s.place(part, 4*word) - chunk
	return at, 0 <= at && at < s.chunkBytes
}

func (s strided) load(cell ir.Cell) *simd.Value {
	v := &simd.Value{Type: cell.Type()}
	v.Parts = s.Registers(v.Size(), func(part int) (result mach.Reg) {
		shifts := make([]int64, s.PerRegister(4))
		for _, chunk := range s.chunks(part) {
			var present int64
			order := s.VectorOf(4, func(word int) int64 {
				at, ok := s.inChunk(part, word, chunk)
				if !ok {
					return 0
				}
				present, shifts[word] = present|1<<word, int64(at%4*8)
				return int64(at / 4)
			})
			loaded := s.Emit(mach.Inst{Form: x86.LoadVector[0], Mem: s.lowest.Plus(chunk), Len: uint8(s.chunkBytes)})
			words := s.Vector(x86.Permute, 0, order, loaded)
			result = s.blendWords(present, words, result)
		}
		if s.size < 4 {
			result = s.Vector(x86.VShr[0], 0, result, s.VectorOf(4, func(word int) int64 { return shifts[word] }))
		}
		return result
	})
	if s.size < 4 {
		return s.ExtendCell(cell, v)
	}
	return v
}

// blendWords takes the chosen words from x, and the others from y if there is one.
func (c *selector) blendWords(chosen int64, x, y mach.Reg) mach.Reg {
	switch {
	case y == 0:
		return x
	case c.isa == avx2:
		return c.Vector(x86.BlendWords, chosen, y, x)
	}
	in := simd.NewInst(x86.KBlend[0], 0, c.Width, y, x)
	in.Mask = c.constantMask(chosen)
	return c.Pure(in)
}

func (c *selector) constantMask(bits int64) mach.Reg {
	return c.Fixed(mach.Mask, 0, c.Table(8, 8, func(int) int64 { return bits }))
}

// canStore reports whether a mask can keep a store from the bytes between the cells.
func (s strided) canStore() bool { return s.size >= 4 || s.isa == avx512 }

func (s strided) store(x *simd.Value) {
	for part, words := range s.Parts(x) {
		for _, chunk := range s.chunks(part) {
			if s.size < 4 {
				s.storeNarrow(part, chunk, words)
				continue
			}
			var present int64
			order := make([]int64, s.PerRegister(4))
			for word := range order {
				if at, ok := s.inChunk(part, word, chunk); ok {
					present, order[at/4] = present|1<<(at/4), int64(word)
				}
			}
			mask := s.VectorOf(4, func(word int) int64 { return -(present >> word & 1) })
			if s.isa == avx512 {
				mask = s.constantMask(present)
			}
			placed := s.Vector(x86.Permute, 0, s.VectorOf(4, func(word int) int64 { return order[word] }), words)
			s.storeVector(ir.CellI32, s.lowest.Plus(chunk), placed, mask)
		}
	}
}

// storeNarrow moves 2-byte cells straight to their places. It first packs
// bytes into every 16 of a register, since a byte shuffle stays within those.
func (s strided) storeNarrow(part, chunk int, words mach.Reg) {
	var present int64
	order := make([]int64, s.PerRegister(s.size))
	for word := range s.PerRegister(4) {
		if at, ok := s.inChunk(part, word, chunk); ok {
			present, order[at/s.size] = present|(1<<s.size-1)<<at, int64(word*s.size)
		}
	}
	indexes := s.VectorOf(s.size, func(i int) int64 { return order[i] })
	placed := s.Vector(x86.PermuteHalves, 0, indexes, words)
	if s.size == 1 {
		packed := s.Vector(x86.PackBytes, 0, words)
		placed = s.Vector(x86.ShuffleBytes, 0, s.Vector(x86.ShuffleBlocks, 0, packed, packed), indexes)
	}
	s.Emit(mach.Inst{Form: x86.StoreBytes, Args: [4]mach.Reg{placed}, Mem: s.lowest.Plus(chunk),
		Mask: s.constantMask(present), Len: s.Width})
}
