package batch

import (
	"iter"
	"math/bits"
	"sync/atomic"

	"github.com/sickle/sickle/internal/test/conformance"
	"github.com/sickle/sickle/internal/test/mathtest"
	"github.com/sickle/sickle/math32"
)

// This file is what generated kernels call.

// Text is a constant to index.
const Text = "sixteen bytes \xff\x80"

// Table is a package variable to index.
var Table = [256]int16(conformance.Table(256, func(i int) int16 { return int16(i * i * 77) }))

// If returns yes if c holds, and otherwise no.
func If[T any](c bool, yes, no T) T {
	if c {
		return yes
	}
	return no
}

// Number replaces a NaN, whose bits differ between machines.
func Number[T mathtest.Float](x T) T { return If(x != x, 12345, x) }

// Within returns x, or 1 if converting x to an integer would depend on the machine.
func Within[T mathtest.Float](x, low, high T) T { return If(low <= x && x <= high, x, 1) }

// Wide mixes the halves of 128-bit results.
func Wide(x, y uint64) uint64 {
	hi, lo := bits.Mul64(x, y)
	sum, carry := bits.Add64(lo, y, x&1)
	return hi ^ sum + carry
}

// Count yields 0 to n-1.
func Count[T integer](n T) iter.Seq[T] {
	return func(yield func(T) bool) {
		for k := T(0); k < n && yield(k); k++ {
		}
	}
}

// AddUnderLock gives up in the end, so that a device on which the lock cannot work gets a wrong sum and does not hang.
func AddUnderLock(lock *uint32, sum *int, x int) {
	for range 1 << 26 {
		if atomic.CompareAndSwapUint32(lock, 0, 1) {
			*sum += x
			atomic.StoreUint32(lock, 0)
			return
		}
	}
}

// Approximate uses what FastMath changes, and rounds away the difference: for
// none of its eight arguments is the sum near a half.
func Approximate(k uint8) uint64 {
	x := float32(k&7) + 1
	sin, cos := math32.Sincos(x)
	sum := 100 + 9*sin + 7*cos + math32.Exp2(x/2) + 5*math32.Log2(x)
	return uint64(math32.Round(sum + 11*math32.Sqrt(x) + 13*math32.Rsqrt(x) + 17/x))
}

// Mixer is an interface that the host fills in.
type Mixer interface{ Mix(uint32) uint32 }

type multiplier uint32

func (m multiplier) Mix(x uint32) uint32 { return x * uint32(m) }

type lookup struct{ table []uint32 }

func (l *lookup) Mix(x uint32) uint32 { return l.table[x%uint32(len(l.table))] }

// Mixer returns one of several types.
func (e *Env) Mixer() Mixer {
	if e.shape.IntN(2) == 0 {
		return multiplier(e.data.Uint32())
	}
	return &lookup{Loose[uint32](e)}
}

// Func returns one of several functions.
func (e *Env) Func() func(uint32) uint32 {
	k := e.data.Uint32()
	funcs := []func(uint32) uint32{bits.ReverseBytes32, multiplier(k).Mix, func(x uint32) uint32 { return x ^ k }}
	return funcs[e.shape.IntN(len(funcs))]
}
