package conformance

import (
	"testing"
	"unsafe"
)

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// edges returns the values at which integer arithmetic tends to go wrong.
func edges[T integer]() []T {
	width := unsafe.Sizeof(T(0)) * 8
	top, half, irregular := T(1)<<(width-1), T(1)<<(width/2), uint64(0x9e3779b97f4a7c15)
	return []T{0, 1, 2, 3, 7, 8, 48, T(irregular), half - 1, half, 3 * half, top - 1, top, top + 1, -half, ^T(7), ^T(1), ^T(0)}
}

func TestIntegers(t *testing.T) {
	t.Run("int8", testIntegers[int8])
	t.Run("int16", testIntegers[int16])
	t.Run("int32", testIntegers[int32])
	t.Run("int64", testIntegers[int64])
	t.Run("uint8", testIntegers[uint8])
	t.Run("uint16", testIntegers[uint16])
	t.Run("uint32", testIntegers[uint32])
	t.Run("uint64", testIntegers[uint64])
}

// Results are widened in the kernel, since a narrow store would hide stray upper bits.
func testIntegers[T integer](t *testing.T) {
	v := edges[T]()
	n := len(v)
	t.Run("arithmetic", func(t *testing.T) {
		Agree(t, n*n, func(i int) [18]int64 {
			x, y := v[i/n], v[i%n]
			return [...]int64{
				int64(x + y), int64(x - y), int64(x * y), int64(x & y), int64(x | y), int64(x ^ y), int64(x &^ y), int64(-x), int64(^x),
				int64(min(x, y)), int64(max(x, y)), int64((x + y) / 2), int64(x << 4 >> 4), int64(x * y >> 3),
				int64(oneIf(x < y)), int64(oneIf(x <= y)), int64(oneIf(x+1 > x)), int64(oneIf(x-y == 0)),
			}
		})
	})
	t.Run("division", func(t *testing.T) {
		// The first divisor is zero, and only one item meets it.
		Agree(t, n*n-n+1, func(i int) [2]int64 {
			x, y := v[i%n], v[(i+n-1)/n]
			quotient := x / y
			return [...]int64{int64(quotient), int64(x % y)}
		})
	})
	t.Run("division by constants", func(t *testing.T) {
		Agree(t, n, func(i int) [14]int64 {
			x, minusOne := v[i], ^T(0)
			return [...]int64{
				int64(x / 1), int64(x / 2), int64(x % 2), int64(x / 3), int64(x / 7), int64(x % 7), int64(x / 64), int64(x % 96), int64(x / 127),
				int64(x / minusOne), int64(x % minusOne), int64(x / (minusOne - 7)), int64(x % (minusOne - 4)), int64(x / (minusOne - 127)),
			}
		})
	})
	t.Run("division by a captured value", func(t *testing.T) {
		for _, y := range v {
			Agree(t, n, func(i int) [2]int64 { return [...]int64{int64(v[i] / y), int64(v[i] % y)} })
		}
	})
	t.Run("guarded division", func(t *testing.T) {
		Agree(t, 3*n, func(i int) (quotient T) {
			if y := v[i%3]; y != 0 {
				quotient = v[i/3] / y
			}
			return quotient
		})
	})
	t.Run("shifts", func(t *testing.T) {
		counts := []int64{0, 1, 7, 8, 15, 16, 31, 32, 33, 63, 64, 65, 255, 256, 1 << 31, 1 << 32, 1<<32 + 1, 1 << 62}
		Agree(t, n*len(counts), func(i int) [10]int64 {
			x, c := v[i%n], counts[i/n]
			return [...]int64{
				int64(x << c), int64(x >> c), int64(x << uint8(c)), int64(x >> uint8(c)), int64(x << uint32(c)), int64(x >> uint32(c)),
				int64(x >> -uint64(c)), int64(x << (c & 63)), int64(x >> (c & 31)), int64(T(1) << c),
			}
		})
	})
	t.Run("shifts by its own type", func(t *testing.T) {
		Agree(t, n, func(i int) [2]int64 {
			left := v[7] << v[i] // panics where that is negative
			return [...]int64{int64(left), int64(v[12] >> v[i])}
		})
	})
	t.Run("conversions", func(t *testing.T) {
		Agree(t, n, func(i int) [8]int64 {
			x := v[i]
			return [...]int64{
				int64(int8(x)), int64(int16(x)), int64(int32(x)), int64(uint8(x)), int64(uint16(x)), int64(uint32(x)),
				int64(uint64(x) >> 1), int64(uint16(int8(x))),
			}
		})
	})
	t.Run("indexes", func(t *testing.T) {
		table := Table(200, func(i int) int { return i })
		Agree(t, n, func(i int) int { return table[v[i]] })
	})
}

func TestUnsignedWordsDividedAsInts(t *testing.T) {
	words := edges[uint32]()
	for _, n := range []int{1000, 1, 1<<31 + 5, 1<<32 - 1, 1 << 32, -7} {
		Agree(t, len(words), func(i int) [3]int { return [3]int{int(words[i]) % n, int(words[i]) / n, int(words[i]) % 1009} })
	}
}

// A shift must give the same in the body of a vector loop as in its tail.
func TestLargeShiftsAtEveryLength(t *testing.T) {
	values, counts := Table(67, func(i int) int32 { return 1 - 9*int32(i%2) }), Table(67, func(int) int { return 32 })
	for _, n := range []int{7, 19, 67} {
		for _, uniform := range []uint{32, 64} {
			Agree(t, n, func(i int) [4]int32 {
				x := values[i]
				return [...]int32{x << counts[i], x >> counts[i], x << uniform, x >> uniform}
			})
		}
	}
}

func TestIndexArithmeticIs64Bits(t *testing.T) {
	table := Table(64, func(i int) int { return i })
	for _, scale := range []int{1, 1 << 26, 1 << 31, 1 << 32, 1 << 58, -1 << 32} {
		Agree(t, 64, func(i int) [4]int {
			return [...]int{i * scale, i * scale / 5, (i*scale + 3) >> 31, int(int32(i * scale))}
		})
		Agree(t, 3, func(i int) int { return table[i*scale] })
	}
}
