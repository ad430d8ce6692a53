package x86

import (
	"cmp"
	"math/bits"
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

func (l *lifetime) overlaps(m *lifetime) bool {
	for a, b := l.spans, m.spans; len(a) > 0 && len(b) > 0; {
		switch {
		case a[0].last < b[0].first:
			a = a[1:]
		case b[0].last < a[0].first:
			b = b[1:]
		default:
			return true
		}
	}
	return false
}

func (l *lifetime) absorb(m *lifetime) {
	l.spans = append(l.spans, m.spans...)
	slices.SortFunc(l.spans, func(a, b span) int { return cmp.Compare(a.first, b.first) })
}

type bitset []uint64

func newBitset(n int) bitset    { return make(bitset, (n+63)/64) }
func (s bitset) add(i int32)    { s[i/64] |= 1 << (i % 64) }
func (s bitset) remove(i int32) { s[i/64] &^= 1 << (i % 64) }

func (s bitset) all(yield func(int) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(64*i + bits.TrailingZeros64(word)) {
				return
			}
		}
	}
}

// crossing numbers the registers that some block reads before it writes them.
// Only they can be live between blocks. number is 1 more than their place in regs.
func (f *Func) crossing() (regs []Reg, number []int32) {
	number = make([]int32, len(f.regs))
	writer := make([]*Block, len(f.regs))
	for _, b := range f.blocks {
		for i := range b.insts {
			in := &b.insts[i]
			for _, r := range in.sources() {
				if v := *r - firstVirtual; v >= 0 && writer[v] != b && number[v] == 0 {
					regs = append(regs, *r)
					number[v] = int32(len(regs))
				}
			}
			if in.Dst != 0 {
				writer[in.Dst-firstVirtual] = b
			}
		}
	}
	return regs, number
}

// liveOut gives, for each block, the members of regs that are live at its end.
func (f *Func) liveOut() (regs []Reg, out []bitset) {
	regs, number := f.crossing()
	liveIn := make(map[*Block]bitset, len(f.blocks))
	written := make([]bitset, len(f.blocks))
	out = make([]bitset, len(f.blocks))
	for i, b := range f.blocks {
		read := newBitset(len(regs) + 1)
		written[i], out[i], liveIn[b] = newBitset(len(regs)+1), newBitset(len(regs)+1), read
		for j := len(b.insts) - 1; j >= 0; j-- {
			in := &b.insts[j]
			if in.Dst != 0 {
				written[i].add(number[in.Dst-firstVirtual])
				read.remove(number[in.Dst-firstVirtual])
			}
			for _, r := range in.sources() {
				if r.virtual() {
					read.add(number[*r-firstVirtual])
				}
			}
		}
		read.remove(0)
	}
	for changed := true; changed; {
		changed = false
		for i, b := range slices.Backward(f.blocks) {
			in := liveIn[b]
			for _, succ := range b.succs {
				for w, word := range liveIn[succ] {
					out[i][w] |= word
					if gained := word &^ written[i][w] &^ in[w]; gained != 0 {
						in[w] |= gained
						changed = true
					}
				}
			}
		}
	}
	return regs, out
}

// lifetimes gives each virtual register's lifetime, and the number of positions.
func (f *Func) lifetimes() (lives []lifetime, positions int32) {
	regs, out := f.liveOut()
	lives = make([]lifetime, len(f.regs))
	for _, b := range f.blocks {
		positions += 2 * int32(len(b.insts))
	}
	// The walk is backward, so spans are collected in reverse.
	extend := func(r Reg, s span) *lifetime {
		l := &lives[r-firstVirtual]
		if n := len(l.spans) - 1; n >= 0 && l.spans[n].first <= s.last+1 {
			l.spans[n] = span{min(l.spans[n].first, s.first), max(l.spans[n].last, s.last)}
		} else {
			l.spans = append(l.spans, s)
		}
		return l
	}
	at := positions
	for i, b := range slices.Backward(f.blocks) {
		if len(b.insts) == 0 {
			continue
		}
		start := at - 2*int32(len(b.insts))
		for n := range out[i].all {
			extend(regs[n-1], span{start, at - 1})
		}
		for j := len(b.insts) - 1; j >= 0; j-- {
			in := &b.insts[j]
			at -= 2
			if in.Dst != 0 {
				l := extend(in.Dst, span{at + 1, at + 1})
				l.spans[len(l.spans)-1].first = at + 1
				l.uses += b.weight
			}
			if in.temp != 0 {
				extend(in.temp, span{at, at + 1})
			}
			for k, r := range in.sources() {
				if r.virtual() {
					extend(*r, span{start, at + int32(bit(in.outlasts(k)))}).uses += b.weight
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
	if kept := in.kept(); kept != 0 {
		return *in.sources()[k] != kept
	}
	return f.laneBytes != 0 || f.tied && k > 0 && !(f.commutative && k == 1)
}
