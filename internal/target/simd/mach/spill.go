package mach

// spiller rewrites instructions so that some registers live in memory.
type spiller struct {
	*Func
	slots []Mem // by virtual register
	out   []Inst
}

func (f *Func) spill(regs []Reg) {
	s := &spiller{Func: f, slots: make([]Mem, len(f.regs))}
	for _, r := range regs {
		slot := f.reg(r).home
		if !slot.Present() {
			slot = f.Reserve(max(8, int(f.reg(r).bytes)))
		}
		s.slots[r-firstVirtual] = slot
	}
	for _, b := range f.blocks {
		s.out = s.out[:0]
		for _, in := range b.Insts {
			s.rewrite(in)
		}
		b.Insts = append(b.Insts[:0], s.out...)
	}
}

func (s *spiller) spilled(r Reg) bool {
	return r.virtual() && int(r-firstVirtual) < len(s.slots) && s.slot(r).Present()
}

func (s *spiller) slot(r Reg) Mem { return s.slots[r-firstVirtual] }

// stand returns a register that stands for r in one instruction.
func (s *spiller) stand(r Reg) Reg {
	return s.newReg(virtualReg{class: s.reg(r).class, bytes: s.reg(r).bytes, brief: true})
}

func (s *spiller) rewrite(in Inst) {
	dst := in.Dst
	if s.spilled(dst) && (s.reg(dst).home.Present() || in.Form == undefined) {
		return
	}
	if src := in.Args[0]; in.Form == CopyForm && s.spilled(dst) != s.spilled(src) {
		if s.spilled(dst) {
			s.out = append(s.out, s.store(s.reg(dst), s.slot(dst), src))
		} else {
			s.out = append(s.out, s.load(s.reg(dst), dst, s.slot(src)))
		}
		return
	}
	s.fold(&in)
	sources := in.sources()
	for i, place := range sources {
		if r := *place; s.spilled(r) {
			stand := s.stand(r)
			s.out = append(s.out, s.load(s.reg(r), stand, s.slot(r)))
			for _, other := range sources[i:] {
				if *other == r {
					*other = stand
				}
			}
		}
	}
	if s.spilled(in.Temp) {
		in.Temp = s.stand(in.Temp)
	}
	if s.spilled(dst) {
		in.Dst = s.stand(dst)
		s.out = append(s.out, in, s.store(s.reg(dst), s.slot(dst), in.Dst))
	} else {
		s.out = append(s.out, in)
	}
}

// fold makes the instruction read one spilled source straight from memory, if it can.
func (s *spiller) fold(in *Inst) {
	if in.Mem.Present() || in.Form.MemArgs == 0 {
		return
	}
	if in.Form.Commutative && !s.spilled(in.Args[1]) && s.spilled(in.Args[0]) {
		in.Args[0], in.Args[1] = in.Args[1], in.Args[0]
	}
	for arg := len(in.Args) - 1; arg >= 0; arg-- {
		overwritten := in.Form.Tie == TiedAny && in.Args[arg] == in.Kept()
		if in.Form.MemArgs>>arg&1 == 0 || overwritten || !s.spilled(in.Args[arg]) {
			continue
		}
		in.Mem, in.Args[arg] = s.slot(in.Args[arg]), 0
		return
	}
}
