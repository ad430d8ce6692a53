package conformance

import (
	"math"
	"testing"
	"unsafe"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/half"
)

func view[To, From any](s []From) []To { return unsafe.Slice((*To)(unsafe.Pointer(&s[0])), len(s)) }

// Package half's own tests hold the host to the definition. Each value goes out and back, and so
// do the float32s at and beside the tie between it and the next.
func TestEvery16BitFloat(t *testing.T) {
	type conversions struct {
		Half, BFloat     float32
		ToHalf, ToBFloat [4]uint16
	}
	convert := func(i int) (c conversions) {
		h, b := half.Float16FromBits(uint16(i)), half.BFloat16FromBits(uint16(i))
		c.Half, c.BFloat = h.Float32(), b.Float32()
		tie := math.Float32bits(c.Half/2 + half.Float16FromBits(uint16(i+1)).Float32()/2)
		if i&0x7fff == 0x7bff {
			tie = math.Float32bits(c.Half) + 1<<12
		}
		halves := [4]uint32{math.Float32bits(c.Half), tie - 1, tie, tie + 1}
		for j, low := range [4]uint32{0, 0x7fff, 0x8000, 0x8001} {
			h, b = half.ToFloat16(math.Float32frombits(halves[j])), half.ToBFloat16(math.Float32frombits(uint32(i)<<16|low))
			c.ToHalf[j], c.ToBFloat[j] = h.Bits(), b.Bits()
			if h.Float32() != h.Float32() || c.Half != c.Half || i&0x7fff == 0x7c00 && j > 0 {
				c.ToHalf[j] = 0xffff // a NaN's payload may differ
			}
			if b.Float32() != b.Float32() {
				c.ToBFloat[j] = 0xffff
			}
		}
		return c
	}
	want := Table(1<<16, convert)
	Each(t, func(t *testing.T, q *sickle.Queue) {
		got := make([]conversions, len(want))
		Launched(t, q, q.For(len(got), func(i int) { got[i] = convert(i) }))
		same := func(x, y float32) bool { return math.Float32bits(x) == math.Float32bits(y) || x != x && y != y }
		for i, w := range want {
			if g := got[i]; !same(g.Half, w.Half) || !same(g.BFloat, w.BFloat) || g.ToHalf != w.ToHalf || g.ToBFloat != w.ToBFloat {
				t.Fatalf("%#x: got %x, want %x", i, g, w)
			}
		}
	})
}

func TestArraysOf16BitFloats(t *testing.T) {
	const n = 5000
	AgreeOnMemory(t, n, func() ([]uint16, func(int)) {
		in, out := eighths(1, n, half.ToFloat16), make([]half.BFloat16, n)
		return view[uint16](out), func(i int) { out[i] = half.ToBFloat16(in[i].Float32() / 3) }
	})
}
