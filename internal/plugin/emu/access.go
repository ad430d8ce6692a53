package emu

import (
	"sync/atomic"
	"unsafe"

	"github.com/sickle/sickle/internal/ir"
)

// pointers holds the host address of an access for each lane. They are not Go
// pointers, to spare write barriers; the worker keeps what they point to alive.
type pointers [width]uintptr

func at[T any](p *pointers, lane uint8, offset int64) *T {
	return (*T)(unsafe.Add(*(*unsafe.Pointer)(unsafe.Pointer(&p[lane%width])), offset))
}

// access carries out a memory op, and reports whether the launch goes on.
func (w *worker) access(s *subGroup, pc int32, lanes []uint8) bool {
	in := &w.code[pc]
	var p pointers
	if !w.resolve(s, in, lanes, &p) {
		return false
	}
	if in.watched() && w.checking() && !w.watch(s, pc, lanes) {
		return false
	}
	cell := in.access.Cell
	for i := range int32(in.cells) {
		switch offset := int64(i) * cell.Size(); in.op {
		case ir.OpLoad, ir.OpLoadVec:
			loadCells(cell, &s.registers[in.dst+i], &p, offset, lanes)
		case ir.OpStore, ir.OpStoreVec:
			storeCells(cell, &s.registers[in.args[1+i]], &p, offset, lanes)
		default:
			s.atomics(in, &p, lanes)
		}
	}
	return true
}

// resolve checks each lane's address, and finds its memory.
func (w *worker) resolve(s *subGroup, in *instr, lanes []uint8, p *pointers) bool {
	addrs, bytes := &s.registers[in.args[0]], in.bytes()
	var start, size, base, stride uint64 // of the memory that the lanes so far have used
	switch in.access.Space {
	case ir.SpaceLocal:
		size, base = uint64(len(w.local)), hostAddress(w.local)
	case ir.SpacePrivate:
		size, base, stride = uint64(w.FrameBytes), hostAddress(s.frames), uint64(w.frameStride())
	}
	for _, lane := range lanes {
		addr := uint64(addrs[lane%width])
		if addr&(bytes-1) != 0 {
			return w.fail(s, int(lane), in, "misaligned %s of %d bytes at %#x in %s memory",
				in.verb(), bytes, addr, in.access.Space)
		}
		if offset := addr - start; offset >= size || offset+bytes > size {
			if in.access.Space != ir.SpaceGlobal {
				return w.fail(s, int(lane), in, "%s of %d bytes at offset %d, outside the %d bytes of %s memory",
					in.verb(), bytes, int64(addr), size, in.access.Space)
			}
			b := w.useOf(addr)
			if b == nil || !b.holds(addr, int64(bytes)) {
				return w.fail(s, int(lane), in, "%s of %d bytes at %#x, outside any live allocation",
					in.verb(), bytes, addr)
			}
			start, size, base = b.Addr, uint64(b.Bytes), uint64(uintptr(b.data))
		}
		p[lane%width] = uintptr(base + uint64(lane)*stride + addr - start)
	}
	return true
}

func hostAddress(b []byte) uint64 { return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(b)))) }

func (in *instr) bytes() uint64 { return uint64(in.cells) * uint64(in.access.Cell.Size()) }

func (in *instr) verb() string {
	switch in.op {
	case ir.OpLoad, ir.OpLoadVec:
		return "read"
	case ir.OpStore, ir.OpStoreVec:
		return "write"
	case ir.OpAtomicLoad:
		return "atomic read"
	case ir.OpAtomicStore:
		return "atomic write"
	}
	return "atomic update"
}

// useOf returns the allocation that holds addr, or nil. It is valid until the next call.
func (w *worker) useOf(addr uint64) *use {
	for i := range w.uses {
		if u := &w.uses[i]; addr-u.Addr < uint64(u.Bytes) {
			return u
		}
	}
	b := w.memory.acquire(addr)
	if b == nil {
		return nil
	}
	w.uses = append(w.uses, use{block: b})
	return &w.uses[len(w.uses)-1]
}

type integer interface {
	int8 | uint8 | int16 | uint16 | int32 | uint32 | int64
}

func load[T integer](dst *register, p *pointers, offset int64, lanes []uint8) {
	for _, lane := range lanes {
		dst[lane%width] = int64(*at[T](p, lane, offset))
	}
}

func store[T integer](src *register, p *pointers, offset int64, lanes []uint8) {
	for _, lane := range lanes {
		*at[T](p, lane, offset) = T(src[lane%width])
	}
}

func loadCells(cell ir.Cell, dst *register, p *pointers, offset int64, lanes []uint8) {
	switch cell {
	case ir.CellBool:
		for _, lane := range lanes {
			dst[lane%width] = bit(*at[uint8](p, lane, offset) != 0)
		}
	case ir.CellS8:
		load[int8](dst, p, offset, lanes)
	case ir.CellU8:
		load[uint8](dst, p, offset, lanes)
	case ir.CellS16:
		load[int16](dst, p, offset, lanes)
	case ir.CellU16:
		load[uint16](dst, p, offset, lanes)
	case ir.CellI32:
		load[int32](dst, p, offset, lanes)
	case ir.CellF32:
		load[uint32](dst, p, offset, lanes)
	default:
		load[int64](dst, p, offset, lanes)
	}
}

func storeCells(cell ir.Cell, src *register, p *pointers, offset int64, lanes []uint8) {
	switch cell.Size() {
	case 1:
		store[int8](src, p, offset, lanes)
	case 2:
		store[int16](src, p, offset, lanes)
	case 4:
		store[int32](src, p, offset, lanes)
	default:
		store[int64](src, p, offset, lanes)
	}
}

func (s *subGroup) atomics(in *instr, p *pointers, lanes []uint8) {
	t := in.access.Cell.Type()
	for _, lane := range lanes {
		x, y := s.registers[in.args[1]][lane], s.registers[in.args[2]][lane]
		var old int64
		for done := false; !done; {
			if t.Size() == 4 {
				word := at[int32](p, lane, 0)
				old = ir.Canonical(t, int64(atomic.LoadInt32(word)))
				next := updated(in.op, t, old, x, y)
				done = next == old || atomic.CompareAndSwapInt32(word, int32(old), int32(next))
			} else {
				word := at[int64](p, lane, 0)
				old = atomic.LoadInt64(word)
				next := updated(in.op, t, old, x, y)
				done = next == old || atomic.CompareAndSwapInt64(word, old, next)
			}
		}
		if in.op != ir.OpAtomicStore {
			s.registers[in.dst][lane] = old
		}
	}
}

// updated is what an atomic op leaves in a cell that held old.
func updated(op ir.Op, t ir.Type, old, x, y int64) int64 {
	arithmetic := op.Update()
	switch {
	case op == ir.OpAtomicLoad:
		return old
	case op == ir.OpAtomicCAS:
		return choose(bit(old == x), y, old)
	case op == ir.OpAtomicStore || op == ir.OpAtomicSwap:
		return x
	case t.IsFloat():
		arithmetic = ir.OpFAdd
	}
	result, _ := ir.Eval(arithmetic, t, t, old, x, 0)
	return result
}
