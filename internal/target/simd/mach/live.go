package mach

import (
	"cmp"
	"iter"
	"slices"
)

// A span is a run of positions, both ends included. Instruction number i reads
// at position 2i and writes at 2i+1.
type span struct{ first, last int32 }

// lifetime is where a virtual register holds a value.
type lifetime struct {
	spans []span  // in order
	uses  float64 // weighted by their blocks
}

// find is the index of the first span that ends at a position or after it.
func (l *lifetime) find(position int32) int {
	i, _ := slices.BinarySearchFunc(l.spans, position, func(s span, at int32) int { return cmp.Compare(s.last, at) })
	return i
}

// overlaps and absorb take time by the size of m, which should be the shorter.
func (l *lifetime) overlaps(m *lifetime) bool {
	return slices.ContainsFunc(m.spans, func(s span) bool {
		i := l.find(s.first)
		return i < len(l.spans) && l.spans[i].first <= s.last
	})
}

func (l *lifetime) absorb(m *lifetime) {
	for _, s := range m.spans {
		l.spans = slices.Insert(l.spans, l.find(s.first), s)
	}
}

// multimap holds a list of numbers for each key from 0 up, in two allocations.
type multimap struct {
	heads []int32 // by key: 1 + the index of its last entry
	links []link
}

type link struct{ value, next int32 }

func newMultimap(keys int) multimap { return multimap{heads: make([]int32, keys)} }

func (m *multimap) add(key, value int32) {
	if len(m.links) == cap(m.links) {
		m.links = slices.Grow(m.links, max(len(m.heads), len(m.links))) // append alone grows a long slice by only a quarter
	}
	m.links = append(m.links, link{value, m.heads[key]})
	m.heads[key] = int32(len(m.links))
}

func (m *multimap) of(key int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for at := m.heads[key]; at > 0 && yield(m.links[at-1].value); at = m.links[at-1].next {
		}
	}
}

// mentions lists, for each virtual register, the blocks that read it before they write it, and those that write it.
func (f *Func) mentions() (readers, writers multimap) {
	readers, writers = newMultimap(len(f.regs)), newMultimap(len(f.regs))
	last := make([]struct{ reader, writer int32 }, len(f.regs)) // 1 + a block's index
	for _, b := range f.blocks {
		here := b.index + 1
		for i := range b.Insts {
			in := &b.Insts[i]
			for _, r := range in.sources() {
				if v := int32(*r - firstVirtual); v >= 0 && last[v].writer != here && last[v].reader != here {
					last[v].reader = here
					readers.add(v, b.index)
				}
			}
			if v := int32(in.Dst - firstVirtual); v >= 0 && last[v].writer != here {
				last[v].writer = here
				writers.add(v, b.index)
			}
		}
	}
	return readers, writers
}

// liveOut lists, for each block, the virtual registers that are live at its end. It follows
// each register back from its reads, so it takes time by the size of the answer, which lasts until the next call.
func (f *Func) liveOut() multimap {
	f.number()
	readers, writers := f.mentions()
	preds, out := newMultimap(len(f.blocks)), newMultimap(len(f.blocks))
	out.links = f.spareLinks[:0]
	for _, b := range f.blocks {
		for _, succ := range b.Succs {
			preds.add(succ.index, b.index)
		}
	}
	// By block: 1 + the last register for which each of these was found to hold.
	marks := make([]struct{ written, liveIn, liveOut int32 }, len(f.blocks))
	var work []int32
	for v := range int32(len(f.regs)) {
		if readers.heads[v] == 0 {
			continue
		}
		for b := range writers.of(v) {
			marks[b].written = v + 1
		}
		for b := range readers.of(v) {
			marks[b].liveIn, work = v+1, append(work, b)
		}
		for len(work) > 0 {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			for pred := range preds.of(b) {
				m := &marks[pred]
				if m.liveOut != v+1 {
					m.liveOut = v + 1
					out.add(pred, v)
				}
				if m.written != v+1 && m.liveIn != v+1 {
					m.liveIn, work = v+1, append(work, pred)
				}
			}
		}
	}
	f.spareLinks = out.links
	return out
}

// lifetimes gives each virtual register's lifetime, and the number of positions.
func (f *Func) lifetimes() (lives []lifetime, positions int32) {
	out := f.liveOut()
	lives = make([]lifetime, len(f.regs))
	for _, b := range f.blocks {
		positions += 2 * int32(len(b.Insts))
	}
	firstSpans := make([]span, len(lives)) // most have only one
	// The walk is backward, so spans are collected in reverse.
	extend := func(r Reg, s span) *lifetime {
		l := &lives[r-firstVirtual]
		if n := len(l.spans) - 1; n >= 0 && l.spans[n].first <= s.last+1 {
			l.spans[n] = span{min(l.spans[n].first, s.first), max(l.spans[n].last, s.last)}
		} else if v := r - firstVirtual; n < 0 {
			l.spans = append(firstSpans[v:v:v+1], s)
		} else {
			l.spans = append(l.spans, s)
		}
		return l
	}
	at := positions
	for _, b := range slices.Backward(f.blocks) {
		if len(b.Insts) == 0 {
			continue
		}
		start := at - 2*int32(len(b.Insts))
		for v := range out.of(b.index) {
			extend(firstVirtual+Reg(v), span{start, at - 1})
		}
		for j := len(b.Insts) - 1; j >= 0; j-- {
			in := &b.Insts[j]
			at -= 2
			if in.Dst != 0 {
				l := extend(in.Dst, span{at + 1, at + 1})
				l.spans[len(l.spans)-1].first = at + 1
				l.uses += b.weight
			}
			if in.Temp != 0 {
				extend(in.Temp, span{at, at + 1})
			}
			for k, r := range in.sources() {
				if r.virtual() {
					last := at
					if in.outlasts(k) {
						last++
					}
					extend(*r, span{start, last}).uses += b.weight
				}
			}
		}
	}
	for i := range lives {
		slices.Reverse(lives[i].spans)
	}
	return lives, positions
}

// outlasts reports whether source number k is still read after Dst is first written.
func (in *Inst) outlasts(k int) bool {
	f := in.Form
	if kept := in.Kept(); kept != 0 {
		return *in.sources()[k] != kept
	}
	mayBeTied := k == 0 || f.Commutative && k == 1
	return f.EarlyClobber || f.Tie == TiedFirst && !mayBeTied
}
