package emu

import (
	"fmt"
	"math/bits"
	"runtime"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
)

// worker runs a program's groups, one at a time.
type worker struct {
	*grid
	subGroups []subGroup
	operands  operands
	laneList  [width]uint8
	jumps     uint32 // taken so far; now and then it looks whether the launch is over

	groupIndex int
	groupID    [3]int
	local      []byte
	uses       []use // in this launch

	clock       clock
	localShadow *shadow
}

// use is an allocation that a worker keeps alive.
type use struct {
	*block
	shadow *shadow
}

// subGroup is the state of up to width items. Lane n is bit n of a mask.
type subGroup struct {
	first     int    // the index of lane 0 in the group
	all       uint32 // the lanes that exist
	localID   [3]register
	registers []register
	frames    []byte
	ready     []path // sorted, the earliest last
	yielded   []path // about to take another turn of a wait loop, once no path is ready
	waiting   []path // at a collective op
	clock     subClock
}

// path is a set of lanes at one instruction. The earliest path runs first,
// which brings lanes together again after a branch or a loop.
type path struct {
	pc   int32
	mask uint32
}

func addPath(paths []path, p path) []path {
	i := len(paths)
	for i > 0 && paths[i-1].pc < p.pc {
		i--
	}
	if i > 0 && paths[i-1].pc == p.pc {
		paths[i-1].mask |= p.mask
		return paths
	}
	return slices.Insert(paths, i, p)
}

func newWorker(p *program) *worker {
	items := p.groupItems
	w := &worker{subGroups: make([]subGroup, (items+width-1)/width)}
	for i := range w.subGroups {
		s := &w.subGroups[i]
		s.first = i * width
		lanes := min(width, items-s.first)
		s.all = 1<<lanes - 1
		for lane := range lanes {
			for dim, id := range place(s.first+lane, p.GroupSize) {
				s.localID[dim][lane] = int64(id)
			}
		}
		if i > 0 && !p.barriers { // each ends before the next starts
			s.registers, s.frames = w.subGroups[0].registers, w.subGroups[0].frames
			continue
		}
		s.registers, s.frames = make([]register, max(p.registers, 1)), make([]byte, lanes*p.frameStride())
		for _, c := range p.constants {
			s.registers[c.register].fill(c.bits)
		}
	}
	return w
}

func (p *program) frameStride() int { return int(p.FrameBytes+15) &^ 15 }

func (r *register) fill(bits int64) {
	for lane := range r {
		r[lane] = bits
	}
}

func (w *worker) join(g *grid) {
	w.grid = g
	w.local = slices.Grow(w.local[:0], g.LocalBytes+16)[:g.LocalBytes] // with room to spare, it is aligned
	w.localShadow = newShadow(0, int64(g.LocalBytes))
	for i := range w.subGroups {
		if i > 0 && !g.barriers {
			break
		}
		for param, t := range g.params {
			w.subGroups[i].registers[param].fill(ir.Canonical(t, int64(g.Args[param])))
		}
	}
}

func (w *worker) leave() {
	for _, u := range w.uses {
		u.release()
	}
	clear(w.uses)
	w.uses, w.grid = w.uses[:0], nil
}

func (w *worker) runGroup(index int) {
	w.groupIndex, w.groupID = index, place(index, w.Groups)
	fillJunk(w.local)
	defer w.localShadow.forget()
	w.startClock()
	for start := int32(0); ; {
		if !w.runPhase(start) {
			return
		}
		barrier, ok := w.meet(w.subGroups, "group")
		if !ok {
			return
		}
		start, w.clock.barrier = barrier+1, w.synchronise(w.subGroups)
	}
}

// runPhase runs all items from start until each has returned or waits at a barrier. Items
// in a wait loop take turns with all that have started. It reports whether the launch goes on.
func (w *worker) runPhase(start int32) bool {
	first := 0 // of the sub-groups that have not finished the phase
	for i := range w.subGroups {
		s := &w.subGroups[i]
		if start == 0 {
			fillJunk(s.frames)
		}
		s.resume(start)
		if w.barriers && i+1 < len(w.subGroups) {
			continue
		}
		for busy := true; busy; {
			busy = false
			for j := first; j <= i; j++ {
				other := &w.subGroups[j]
				if !w.runSubGroup(other) {
					return false
				}
				other.ready, other.yielded = other.yielded, other.ready
				busy = busy || len(other.ready) > 0
			}
			if busy {
				runtime.Gosched() // another worker may hold the lock
			}
		}
		first = i + 1
	}
	return true
}

// resume makes all lanes ready at pc.
func (s *subGroup) resume(pc int32) {
	s.ready, s.yielded, s.waiting = append(s.ready[:0], path{pc, s.all}), s.yielded[:0], s.waiting[:0]
}

// runSubGroup runs until each lane has returned or yielded, or waits at a
// barrier or for a lane that has yielded. It reports whether the launch goes on.
func (w *worker) runSubGroup(s *subGroup) bool {
	for {
		for len(s.ready) > 0 {
			p := s.ready[len(s.ready)-1]
			s.ready = s.ready[:len(s.ready)-1]
			if !w.runPath(s, p) {
				return false
			}
		}
		if len(s.yielded) > 0 || len(s.waiting) == 0 || w.code[s.waiting[len(s.waiting)-1].pc].op == ir.OpBarrier {
			return true
		}
		own := w.subGroups[s.first/width:][:1]
		at, ok := w.meet(own, "sub-group")
		if !ok {
			return false
		}
		if in := &w.code[at]; in.op == ir.OpSubBarrier {
			w.synchronise(own)
		} else {
			w.exchange(s, in)
		}
		s.resume(at + 1)
	}
}

// meet returns the instruction at which all these items wait. There is none if
// all have returned, or if only some are there, which is a fault.
func (w *worker) meet(subGroups []subGroup, scope string) (pc int32, ok bool) {
	i := slices.IndexFunc(subGroups, func(s subGroup) bool { return len(s.waiting) > 0 })
	if i < 0 {
		return 0, false
	}
	at := subGroups[i].waiting[len(subGroups[i].waiting)-1]
	arrived, items := 0, 0
	for j := range subGroups {
		items += bits.OnesCount32(subGroups[j].all)
		for _, p := range subGroups[j].waiting {
			if p.pc == at.pc {
				arrived += bits.OnesCount32(p.mask)
			}
		}
	}
	if arrived == items {
		return at.pc, true
	}
	what := "barrier"
	if w.code[at.pc].op != ir.OpBarrier {
		what = "sub-group operation"
	}
	return 0, w.fail(&subGroups[i], bits.TrailingZeros32(at.mask), &w.code[at.pc],
		"%s reached by only %d of the %s's %d items", what, arrived, scope, items)
}

// exchange carries out a sub-group op that all lanes have reached.
func (w *worker) exchange(s *subGroup, in *instr) {
	dst, x, lanes := &s.registers[in.dst], &s.registers[in.args[0]], w.lanes(s.all)
	switch in.op {
	case ir.OpShuffle:
		for _, lane := range lanes {
			dst[lane] = wrap(junk * 0x01010101)
			if from := s.registers[in.args[1]][lane]; uint64(from) < uint64(len(lanes)) {
				dst[lane] = x[from]
			}
		}
	case ir.OpBallot:
		dst.fill(int64(trueLanes(x, lanes)))
	case ir.OpLoadMatrix:
		dealRows((*[4]register)(s.registers[in.dst:]), in.imm == 1)
	case ir.OpMatrixMul:
		s.multiplyFragments(in)
	case ir.OpPanelMul:
		s.multiplyPanels(in, w.local)
	}
}

func trueLanes(r *register, lanes []uint8) (mask uint32) {
	for _, lane := range lanes {
		mask |= uint32(r[lane%width]) << (lane % width)
	}
	return mask
}

var everyLane = func() (lanes [width]uint8) {
	for i := range lanes {
		lanes[i] = uint8(i)
	}
	return lanes
}()

// lanes lists a mask's lanes. The list is valid until the next call.
func (w *worker) lanes(mask uint32) []uint8 {
	if mask&(mask+1) == 0 {
		return everyLane[:bits.Len32(mask)]
	}
	lanes := w.laneList[:0]
	for ; mask != 0; mask &= mask - 1 {
		lanes = append(lanes, uint8(bits.TrailingZeros32(mask)))
	}
	return lanes
}

// runPath runs lanes until they part, wait, end or get ahead of others. It
// reports whether the launch goes on.
func (w *worker) runPath(s *subGroup, p path) bool {
	code, regs, o := w.code, s.registers, &w.operands
	o.lanes = w.lanes(p.mask)
	for pc := p.pc; ; pc++ {
		in := &code[pc]
		switch in.kind {
		case kindCompute:
			o.dst, o.x, o.y, o.z = &regs[in.dst], &regs[in.args[0]], &regs[in.args[1]], &regs[in.args[2]]
			in.compute(o)
		case kindLocalID:
			o.dst, o.x, o.y = &regs[in.dst], &s.localID[in.imm], &regs[0]
			copyRegister(o)
		case kindGroupID:
			for _, lane := range o.lanes {
				regs[in.dst][lane%width] = int64(w.groupID[in.imm])
			}
		case kindMemory:
			if !w.access(s, pc, o.lanes) {
				return false
			}
		case kindCollective:
			s.waiting = addPath(s.waiting, path{pc, p.mask})
			return true
		case kindJump, kindBranch:
			taken := p.mask
			if in.kind == kindBranch {
				taken = trueLanes(&regs[in.args[0]], o.lanes)
			}
			w.jumps++
			if w.jumps%1024 == 0 && w.over() {
				return false
			}
			way := bit(taken == 0)
			next, parts := in.next[way], taken != 0 && taken != p.mask
			overtakes := len(s.ready) > 0 && s.ready[len(s.ready)-1].pc <= next
			if parts || in.yields[way] || overtakes {
				s.send(in, 0, taken)
				s.send(in, 1, p.mask&^taken)
				return true
			}
			pc = next - 1
		case kindReturn:
			return true
		case kindAbort:
			w.stop(nil)
			return false
		case kindUnreachable:
			return w.fail(s, int(o.lanes[0]), in, "reached code that the compiler took for unreachable")
		}
	}
}

// send lets lanes leave a jump or a branch by one of its ways.
func (s *subGroup) send(in *instr, way int, mask uint32) {
	switch p := (path{in.next[way], mask}); {
	case mask == 0:
	case in.yields[way]:
		s.yielded = addPath(s.yielded, p)
	default:
		s.ready = addPath(s.ready, p)
	}
}

// fail stops the launch for a fault of one lane, and returns false.
func (w *worker) fail(s *subGroup, lane int, in *instr, format string, args ...any) bool {
	w.stop(w.faultAt(s, lane, in, format, args...))
	return false
}

func (w *worker) faultAt(s *subGroup, lane int, in *instr, format string, args ...any) *plugin.Fault {
	return &plugin.Fault{Pos: in.pos, Group: w.groupID, Local: place(s.first+lane, w.GroupSize),
		Msg: fmt.Sprintf(format, args...)}
}
