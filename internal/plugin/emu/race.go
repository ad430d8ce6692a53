package emu

import (
	"math"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
)

func (in *instr) writes() bool { return in.op.Effect() != ir.Reads && in.op != ir.OpAtomicLoad }
func (in *instr) reads() bool  { return in.op.Effect() != ir.Writes && in.op != ir.OpAtomicStore }

// watched reports whether the access could be part of a race.
func (in *instr) watched() bool {
	return in.access.Space != ir.SpacePrivate && !in.access.IsReadOnly()
}

// checking reports whether the costly checks are on, and marks can name the group's items.
func (w *worker) checking() bool { return w.checks && w.groupIndex < math.MaxUint32/w.groupItems }

// watch checks a memory op, whose addresses are valid, for races and for reads
// of unwritten local memory. It reports whether the launch goes on.
func (w *worker) watch(s *subGroup, pc int32, lanes []uint8) bool {
	in := &w.code[pc]
	addrs, size := &s.registers[in.args[0]], uint64(in.access.Cell.Size())
	if in.acquires() {
		s.acquire(addrs, lanes)
	}
	for rest := lanes; len(rest) > 0; {
		addr, n := uint64(addrs[rest[0]]), 1
		for n < len(rest) && uint64(addrs[rest[n]%width])/pageBytes == addr/pageBytes {
			n++
		}
		p := w.pageOf(in.access.Space, addr)
		p.Lock()
		added := p.refine(size)
		ok := w.watchPage(p, s, pc, rest[:n])
		p.Unlock()
		if !ok {
			return false
		}
		if added > 0 && in.access.Space == ir.SpaceGlobal {
			w.shadows.charge(added)
		}
		rest = rest[n:]
	}
	if in.releases() {
		w.release(s, addrs, lanes)
	}
	return true
}

func (w *worker) pageOf(space ir.Space, addr uint64) *page {
	if space == ir.SpaceLocal {
		return w.localShadow.page(addr)
	}
	u := w.useOf(addr)
	if u.shadow == nil {
		u.shadow = w.shadows.of(u.block)
	}
	return u.shadow.page(addr)
}

// watchPage is watch for lanes whose addresses are in one page.
func (w *worker) watchPage(p *page, s *subGroup, pc int32, lanes []uint8) bool {
	in := &w.code[pc]
	addrs, count := &s.registers[in.args[0]], in.bytes()>>p.shift
	writes, atomic := in.writes(), in.op.IsAtomic()
	needsValue := in.access.Space == ir.SpaceLocal && in.reads()
	for _, lane := range lanes {
		now := mark{w.clock.firstItem + uint32(s.first) + uint32(lane), w.clock.now, uint32(pc)}
		histories := p.histories[uint64(addrs[lane%width])%pageBytes>>p.shift:][:count]
		if needsValue && !holdValues(histories, int(in.cells)) {
			return w.fail(s, int(lane), in, "%s of local memory that nothing has written", in.verb())
		}
		for i := range histories {
			h := &histories[i]
			if earlier := w.rival(h, now, s, lane); earlier != nil {
				return w.race(s, lane, in, *earlier)
			}
			if writes && !atomic {
				*h = history{write: now, written: true}
			} else {
				w.remember(h, now)
				h.written = h.written || writes
			}
		}
	}
	return true
}

// rival returns an access in the history that races with a lane's, or nil.
func (w *worker) rival(h *history, now mark, s *subGroup, lane uint8) *mark {
	for _, m := range [...]*mark{&h.write, &h.since[0], &h.since[1]} {
		byAnother := m.item != 0 && m.item != now.item
		if byAnother && conflict(&w.code[now.pc], &w.code[m.pc]) && !w.before(*m, s, lane) {
			return m
		}
	}
	return nil
}

// remember notes a read or an atomic op. The early slot is kept for an access that a later one can still race with.
func (w *worker) remember(h *history, now mark) {
	early := h.since[0]
	passed := early.time < w.clock.barrier && early.item-w.clock.firstItem < uint32(w.groupItems)
	repeated := early.item == now.item && early.pc == now.pc
	if early.item == 0 || passed || repeated {
		h.since[0] = now
	} else {
		h.since[1] = now
	}
}

// holdValues reports whether some of each cell was written. The rest of it may
// be the padding of a struct that is being copied.
func holdValues(histories []history, cells int) bool {
	if len(histories) == 1 {
		return histories[0].written
	}
	for cell := range slices.Chunk(histories, len(histories)/cells) {
		if !slices.ContainsFunc(cell, func(h history) bool { return h.written }) {
			return false
		}
	}
	return true
}

func conflict(a, b *instr) bool {
	bothAtomic := a.op.IsAtomic() && b.op.IsAtomic()
	return !bothAtomic && (a.writes() || b.writes())
}

func (w *worker) race(s *subGroup, lane uint8, in *instr, earlier mark) bool {
	group, local := w.split(earlier)
	other := &w.code[earlier.pc]
	fault := w.faultAt(s, int(lane), in, "data race in %s memory: this %s and the %s",
		in.access.Space, in.verb(), other.verb())
	fault.Other = &plugin.Fault{Pos: other.pos, Group: place(group, w.Groups), Local: place(local, w.GroupSize)}
	w.stop(fault)
	return false
}
