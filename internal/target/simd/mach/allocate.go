package mach

import (
	"cmp"
	"math"
	"slices"
)

// sharers lists the sources with which Dst should share a register, to save a move.
func (in *Inst) sharers() []Reg {
	switch f := in.Form; {
	case in.Kept() != 0:
		return in.Args[keptArg:]
	case f.Tie == TiedAny:
		return in.Args[:3]
	case f.Tie == TiedFirst && f.Commutative:
		return in.Args[:2]
	case f.Tie == TiedFirst || f == CopyForm:
		return in.Args[:1]
	case in.Then == Choose || in.Then == ChooseFloat:
		return in.Args[2:]
	}
	return nil
}

// coalesce merges registers that a move joins and whose lifetimes are apart,
// the most often moved first.
func (f *Func) coalesce() {
	type move struct {
		in     *Inst
		weight float64
	}
	var moves []move
	for _, b := range f.blocks {
		for i := range b.Insts {
			if in := &b.Insts[i]; in.Form == CopyForm {
				moves = append(moves, move{in, b.weight})
			} else if in.sharers() != nil {
				moves = append(moves, move{in, b.weight / 16}) // the copies decide which source is best
			}
		}
	}
	slices.SortStableFunc(moves, func(a, b move) int { return cmp.Compare(b.weight, a.weight) })

	lives, _ := f.lifetimes()
	merged := make([]Reg, len(f.regs))
	find := func(r Reg) Reg {
		for r.virtual() && merged[r-firstVirtual] != 0 {
			r = merged[r-firstVirtual]
		}
		return r
	}
	for _, m := range moves {
		dst, sources := find(m.in.Dst), m.in.sharers()
		if slices.ContainsFunc(sources, func(r Reg) bool { return find(r) == dst }) {
			continue
		}
		for _, src := range slices.Backward(sources) {
			long, short := dst, find(src)
			if !short.virtual() || !f.reg(dst).mayTakeOver(f.reg(short)) {
				continue
			}
			if len(lives[long-firstVirtual].spans) < len(lives[short-firstVirtual].spans) {
				long, short = short, long
			}
			if into, from := &lives[long-firstVirtual], &lives[short-firstVirtual]; !into.overlaps(from) {
				into.absorb(from)
				merged[short-firstVirtual] = long
				break
			}
		}
	}
	f.rename(find)
}

// mayTakeOver reports whether v can be one register with a source of an instruction that writes it.
func (v *virtualReg) mayTakeOver(src *virtualReg) bool {
	inMemory := src.home.Present() || src.brief || v.brief
	return !inMemory && src.bytes == v.bytes
}

// rename replaces every register, and drops the copies that then do nothing.
func (f *Func) rename(to func(Reg) Reg) {
	f.keep(func(in *Inst) bool {
		in.Dst, in.Temp = to(in.Dst), to(in.Temp)
		for _, r := range in.sources() {
			*r = to(*r)
		}
		selfCopy := in.Form == CopyForm && in.Dst == in.Args[0]
		return !selfCopy && (in.Form != undefined || in.Dst.virtual())
	})
}

// allocate gives physical registers to the virtual ones that gain most. It
// moves the rest to memory and starts again, until all that remain have one.
func (f *Func) allocate() {
	for {
		assigned, failed := f.assign()
		if failed == nil {
			f.rename(func(r Reg) Reg {
				if r.virtual() {
					return assigned[r-firstVirtual]
				}
				return r
			})
			return
		}
		f.spill(failed)
	}
}

func (f *Func) assign() (assigned, failed []Reg) {
	lives, positions := f.lifetimes()
	var busy [firstVirtual]bitset
	registers := [classes][]Reg{GPR: f.isa.Registers(GPR), Vec: f.isa.Registers(Vec), Mask: f.isa.Registers(Mask)}
	for _, r := range slices.Concat(registers[:]...) {
		busy[r] = newBitset(int(positions))
	}
	partners := make([][]Reg, len(f.regs))
	at := int32(0)
	for _, b := range f.blocks {
		for i := range b.Insts {
			in := &b.Insts[i]
			for _, r := range in.Form.Clobbers {
				busy[r].add(at)
			}
			for _, src := range in.sharers() {
				if src.virtual() {
					partners[src-firstVirtual] = append(partners[src-firstVirtual], in.Dst)
					partners[in.Dst-firstVirtual] = append(partners[in.Dst-firstVirtual], src)
				}
			}
			at += 2
		}
	}

	assigned = make([]Reg, len(f.regs))
	var choices []Reg
	for _, v := range f.byPriority(lives) {
		choices = choices[:0]
		for _, partner := range partners[v] {
			if r := assigned[partner-firstVirtual]; r != 0 {
				choices = append(choices, r)
			}
		}
		choices = append(choices, registers[f.regs[v].class]...)
		if i := slices.IndexFunc(choices, func(r Reg) bool { return busy[r].free(lives[v].spans) }); i >= 0 {
			assigned[v] = choices[i]
			busy[choices[i]].take(lives[v].spans)
		} else if f.regs[v].brief {
			panic("mach: an instruction needs more registers than there are")
		} else {
			failed = append(failed, firstVirtual+Reg(v))
		}
	}
	return assigned, failed
}

// byPriority orders the registers in use by what spilling them would cost, for the room that they take.
func (f *Func) byPriority(lives []lifetime) []int {
	priority := make([]float64, len(lives))
	var brief, order []int
	for v, l := range lives {
		if l.spans == nil {
			continue
		}
		if f.regs[v].brief {
			brief = append(brief, v)
			continue
		}
		length := int32(0)
		for _, s := range l.spans {
			length += s.last - s.first + 1
		}
		priority[v] = l.uses / math.Sqrt(float64(length))
		switch {
		case f.regs[v].home.Present():
			priority[v] /= 4
		case length <= 3: // spilling it would free nothing
			priority[v] = math.MaxFloat64
		}
		order = append(order, v)
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(priority[b], priority[a]), a-b) })
	return append(brief, order...)
}

type bitset []uint64

func newBitset(n int) bitset { return make(bitset, (n+63)/64) }
func (s bitset) add(i int32) { s[i/64] |= 1 << (i % 64) }

// within is the part of a bitset's word number w that the span covers.
func (s span) within(w int32) uint64 {
	return math.MaxUint64 << max(0, s.first-64*w) & (math.MaxUint64 >> max(0, 64*w+63-s.last))
}

func (s bitset) free(spans []span) bool {
	for _, sp := range spans {
		for w := sp.first / 64; w <= sp.last/64; w++ {
			if s[w]&sp.within(w) != 0 {
				return false
			}
		}
	}
	return true
}

func (s bitset) take(spans []span) {
	for _, sp := range spans {
		for w := sp.first / 64; w <= sp.last/64; w++ {
			s[w] |= sp.within(w)
		}
	}
}
