package amd64

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
)

// strided is an access of all lanes to cells a short way apart, such as one
// field of an array of small structs. Whole vectors and shuffles do that
// several times faster than a gather or a scatter.
type strided struct {
	*compiler
	size, stride int
	lowest       x86.Mem
	start        int // lane 0's offset from lowest
	span         int // the bytes from lowest to the end of the highest cell
	chunkBytes   int // of one load: a whole register, unless the span is shorter
}

// maxChunks bounds the vectors of memory that one register's cells may lie in.
const maxChunks = 5

// isClose reports whether cells of that size and stride are better moved as whole vectors.
func isClose(stride int64, size int) bool {
	distance := max(stride, -stride)
	return 0 < distance && distance <= int64(maxChunks*max(size, 4)) && distance%int64(size) == 0
}

// asStrided reports whether p can be accessed in that way once all lanes are active.
func (c *compiler) asStrided(p *value, size int) (s strided, ok bool) {
	if p.parts != nil || !isClose(p.stride, size) {
		return s, false
	}
	reach := int(max(p.stride, -p.stride)) * (c.lanes - 1)
	s = strided{compiler: c, size: size, stride: int(p.stride), span: reach + size, chunkBytes: int(c.width)}
	if s.stride < 0 {
		s.start = reach
	}
	s.lowest = c.address(p).Plus(-s.start)
	for s.chunkBytes > s.span {
		s.chunkBytes /= 2
	}
	return s, s.chunkBytes >= 16
}

// place is the offset from lowest of the cell that belongs at a byte of a register.
func (s strided) place(part, at int) int {
	laneBytes := max(s.size, 4)
	return s.start + (part*s.perRegister(laneBytes)+at/laneBytes)*s.stride + at%laneBytes
}

// chunks lists offsets from lowest of vectors that cover a register's cells and lie within the span.
func (s strided) chunks(part int) (offsets []int) {
	first, last := s.place(part, 0), s.place(part, int(s.width)-max(s.size, 4))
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

func (s strided) load(cell ir.Cell) *value {
	v := &value{typ: cell.Type()}
	v.parts = s.registers(v.size(), func(part int) (result x86.Reg) {
		shifts := make([]int64, s.perRegister(4))
		for _, chunk := range s.chunks(part) {
			var present int64
			order := s.vectorOf(4, func(word int) int64 {
				at, ok := s.inChunk(part, word, chunk)
				if !ok {
					return 0
				}
				present, shifts[word] = present|1<<word, int64(at%4*8)
				return int64(at / 4)
			})
			loaded := s.Emit(x86.Inst{Form: x86.LoadVector[0], Mem: s.lowest.Plus(chunk), Len: uint8(s.chunkBytes)})
			words := s.vector(x86.Permute, 0, order, loaded)
			result = s.blendWords(present, words, result)
		}
		if s.size < 4 {
			result = s.vector(x86.VShr[0], 0, result, s.vectorOf(4, func(word int) int64 { return shifts[word] }))
		}
		return result
	})
	if s.size < 4 {
		return s.extendCell(cell, v)
	}
	return v
}

// blendWords takes the chosen words from x, and the others from y if there is one.
func (c *compiler) blendWords(chosen int64, x, y x86.Reg) x86.Reg {
	switch {
	case y == 0:
		return x
	case c.isa == AVX2:
		return c.vector(x86.BlendWords, chosen, y, x)
	}
	in := inst(x86.KBlend[0], 0, c.width, y, x)
	in.Mask = c.constantMask(chosen)
	return c.Pure(in)
}

func (c *compiler) constantMask(bits int64) x86.Reg {
	return c.Fixed(x86.Mask, 0, c.table(8, 8, func(int) int64 { return bits }))
}

// canStore reports whether a mask can keep a store from the bytes between the cells.
func (s strided) canStore() bool { return s.size >= 4 || s.isa == AVX512 }

func (s strided) store(x *value) {
	for part, words := range s.parts(x) {
		for _, chunk := range s.chunks(part) {
			if s.size < 4 {
				s.storeNarrow(part, chunk, words)
				continue
			}
			var present int64
			order := make([]int64, s.perRegister(4))
			for word := range order {
				if at, ok := s.inChunk(part, word, chunk); ok {
					present, order[at/4] = present|1<<(at/4), int64(word)
				}
			}
			mask := s.vectorOf(4, func(word int) int64 { return -(present >> word & 1) })
			if s.isa == AVX512 {
				mask = s.constantMask(present)
			}
			placed := s.vector(x86.Permute, 0, s.vectorOf(4, func(word int) int64 { return order[word] }), words)
			s.storeVector(ir.CellI32, s.lowest.Plus(chunk), placed, mask)
		}
	}
}

// storeNarrow moves 2-byte cells straight to their places. It first packs
// bytes into every 16 of a register, since a byte shuffle stays within those.
func (s strided) storeNarrow(part, chunk int, words x86.Reg) {
	var present int64
	order := make([]int64, s.perRegister(s.size))
	for word := range s.perRegister(4) {
		if at, ok := s.inChunk(part, word, chunk); ok {
			present, order[at/s.size] = present|(1<<s.size-1)<<at, int64(word*s.size)
		}
	}
	indexes := s.vectorOf(s.size, func(i int) int64 { return order[i] })
	placed := s.vector(x86.PermuteHalves, 0, indexes, words)
	if s.size == 1 {
		packed := s.vector(x86.PackBytes, 0, words)
		placed = s.vector(x86.ShuffleBytes, 0, s.vector(x86.ShuffleBlocks, 0, packed, packed), indexes)
	}
	s.Emit(x86.Inst{Form: x86.StoreBytes, Args: [4]x86.Reg{placed}, Mem: s.lowest.Plus(chunk),
		Mask: s.constantMask(present), Len: s.width})
}
