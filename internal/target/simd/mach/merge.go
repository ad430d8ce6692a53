package mach

import "slices"

// foldBlends turns a blend of an instruction's result, which nothing else uses,
// into that instruction under the blend's mask.
func (f *Func) foldBlends() {
	type usage struct {
		definition    *Inst
		writes, reads int
	}
	usages := make([]usage, len(f.regs))
	var blends []*Inst
	for _, b := range f.blocks {
		for i := range b.Insts {
			in := &b.Insts[i]
			if in.Dst != 0 {
				u := &usages[in.Dst-firstVirtual]
				u.definition, u.writes = in, u.writes+1
			}
			for _, r := range in.sources() {
				if r.virtual() {
					usages[*r-firstVirtual].reads++
				}
			}
			if in.Form.Blend {
				blends = append(blends, in)
			}
		}
	}
	for _, blend := range blends {
		kept, chosen := blend.Args[0], blend.Args[1]
		u := usages[chosen-firstVirtual]
		if u.reads != 1 || u.writes != 1 || f.reg(chosen).loop != f.reg(blend.Dst).loop {
			continue
		}
		in := *u.definition
		sameLanes := in.Form.WideLanes == blend.Form.WideLanes && in.Len == blend.Len
		maskable := in.Form.Elementwise && in.Mask == 0 && sameLanes
		if maskable && (in.Form.Tie != TiedAny || slices.Contains(in.Args[:3], kept)) {
			in.Dst, in.Mask, in.Args[keptArg] = blend.Dst, blend.Mask, kept
			*blend = in
		}
	}
	if blends != nil {
		f.removeDead()
	}
}

// keptArg is the source whose lanes an elementwise instruction keeps outside its mask.
const keptArg = 3

// Kept is that source, or none.
func (in *Inst) Kept() Reg {
	if in.Form.Elementwise {
		return in.Args[keptArg]
	}
	return 0
}
