package a64

import (
	"math"
	"math/bits"

	"github.com/sickle/sickle/internal/target/simd/mach"
)

// immediate encodes Inst.Imm, and reports whether it can.
type immediate func(n int64) (field uint32, ok bool)

// immediates are by their names in a form's syntax.
var immediates = map[string]immediate{
	"imm12":  imm12,
	"imm16":  imm16,
	"mask32": func(n int64) (uint32, bool) { return bitmask(uint64(uint32(n)) * (1<<32 + 1)) },
	"mask64": func(n int64) (uint32, bool) { return bitmask(uint64(n)) },
	"cond":   plain(int64(LessEqual)+1, 12),
	"bytes":  plain(16, 11),

	// Counts of a shift: of an operand, of a scalar, and of a vector.
	"by32": plain(32, 10), "by64": plain(64, 10),
	"left32": scalarLeft(32), "left64": scalarLeft(64),
	"count32": plain(32, 16), "count64": plain(64, 16),
	"right32": vectorRight(32), "right64": vectorRight(64),

	// Numbers of a lane: that a scalar moves from, and that is loaded or stored, by its bits.
	"lane32": plain(4, 19), "lane64": plain(2, 20),
	"at8": element(1), "at16": element(2), "at32": element(4), "at64": element(8),
}

// Takes reports whether a form can hold that immediate.
func Takes(f *mach.Form, n int64) bool {
	if f == nil {
		return false
	}
	_, ok := encodingOf(f).immediate(n)
	return ok
}

func plain(limit int64, shift int) immediate {
	return func(n int64) (uint32, bool) { return uint32(n) << shift, 0 <= n && n < limit }
}

func scalarLeft(width int64) immediate {
	return func(n int64) (uint32, bool) {
		return uint32(-n&(width-1)<<16 | (width-1-n)<<10), 0 <= n && n < width
	}
}

func vectorRight(width int64) immediate {
	return func(n int64) (uint32, bool) { return uint32(width-n) << 16, 0 < n && n <= width }
}

func element(size int64) immediate {
	return func(n int64) (uint32, bool) {
		at := uint32(n * size)
		return at>>3<<30 | at&7<<10, 0 <= n && n < 16/size
	}
}

// imm12 takes 12 bits, which may be shifted by 12.
func imm12(n int64) (uint32, bool) {
	if n&^0xFFF == 0 {
		return uint32(n) << 10, true
	}
	return 1<<22 | uint32(n)>>12<<10, n&^0xFFF000 == 0
}

// imm16 takes one of the four quarters of a word.
func imm16(n int64) (uint32, bool) {
	quarter := bits.TrailingZeros64(uint64(n)) % 64 / 16
	rest := uint64(n) >> (16 * quarter)
	return uint32(quarter)<<21 | uint32(rest)<<5, rest <= math.MaxUint16
}

// bitmask takes a pattern that repeats every 2 to 64 bits, and is one rotated run of ones.
func bitmask(x uint64) (uint32, bool) {
	if x == 0 || x == math.MaxUint64 {
		return 0, false
	}
	period := 2
	for bits.RotateLeft64(x, period) != x {
		period *= 2
	}
	start := bits.TrailingZeros64(x &^ bits.RotateLeft64(x, 1)) // of a run
	ones := bits.OnesCount64(x) * period / 64
	if bits.TrailingZeros64(^bits.RotateLeft64(x, -start)) != ones {
		return 0, false
	}
	rotation, length := -start&(period-1), -2*period&63|(ones-1)
	return uint32(period/64<<22 | rotation<<16 | length<<10), true
}
