package compile_test

import (
	"math"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/compile/schedule/plan"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/test/conformance"
	"github.com/sickle/sickle/internal/test/irtest"
	"github.com/sickle/sickle/internal/test/testenv"
)

// These tests run Go kernels on an emulated GPU. Each compares the result with a
// plain loop's, and then looks at the code, to see that a pass did its work.

// code is a lowered kernel.
type code struct {
	*testing.T
	*ir.Func
}

// seen keeps each test's kernel, since a repeated test finds it in the cache.
var seen = map[string]*ir.Func{}

// compile launches the body that setup makes over the range, and compares the data with a plain loop's.
func compile[Data any](t *testing.T, nx, ny int, setup func() (Data, func(x, y int))) code {
	t.Helper()
	got, body := setup()
	c := dumped(t, func(q *sickle.Queue) error { return q.For2(nx, ny, body) })
	want, plain := setup()
	for i := range nx * ny {
		plain(i%nx, i/nx)
	}
	conformance.Equal(t, got, want)
	return c
}

// dumped returns the kernel that launch compiles.
func dumped(t *testing.T, launch func(*sickle.Queue) error) code {
	t.Helper()
	q := conformance.Open(t, "emu:1")
	dir := t.TempDir()
	t.Setenv("SICKLE_DUMP", dir)
	t.Setenv(pipeline.NoOpt, plan.Name) // the schedules in which threads cooperate have tests of their own
	conformance.Must(t, launch(q))
	if files, _ := filepath.Glob(filepath.Join(dir, "*.lowered.ir")); files != nil {
		seen[t.Name()] = irtest.Parse(t, string(testenv.Read(t, files[0])))
	}
	return code{t, seen[t.Name()]}
}

func (c code) count(match func(*ir.Value) bool) (n int) {
	for v := range c.Values {
		if match(v) {
			n++
		}
	}
	return n
}

func (c code) want(what string, least, most int, match func(*ir.Value) bool) {
	c.Helper()
	if n := c.count(match); n < least || n > most {
		c.Errorf("%d %s, want %d to %d:\n%s", n, what, least, most, c.Func)
	}
}

func (c code) wantOps(op ir.Op, least, most int) {
	c.Helper()
	c.want(op.String(), least, most, func(v *ir.Value) bool { return v.Op == op })
}

func (c code) wantNoChecks() { c.Helper(); c.wantOps(ir.OpAtomicSwap, 0, 0) }

func (c code) wantInLoops(op ir.Op, least, most int) {
	c.Helper()
	flow := c.Flow()
	c.want(op.String()+" in loops", least, most, func(v *ir.Value) bool { return v.Op == op && flow.LoopOf(v.Block) != nil })
}

// ramp holds small whole numbers, so that float arithmetic on them is exact.
func ramp[T float32 | int32 | uint8 | uint64](n int) []T {
	return conformance.Table(n, func(i int) T { return T(i * 7 % 23) })
}

const (
	few  = 100     // too few items for a thread to take several
	many = 1 << 15 // enough
)

func TestStreamsAreWideAndUnchecked(t *testing.T) {
	c := compile(t, many, 1, func() ([]uint8, func(i, _ int)) {
		in, out := ramp[uint8](many), make([]uint8, many)
		return out, func(i, _ int) { out[i] = 255 - in[i] }
	})
	c.wantNoChecks()
	c.wantOps(ir.OpLoad, 0, 0)
	c.want("16-byte read-only loads", 1, 1, func(v *ir.Value) bool {
		return v.Op == ir.OpLoadVec && v.Imm == 4 && v.Access.Flags&ir.ReadOnly != 0
	})
	c.wantOps(ir.OpStoreVec, 1, 1)
	c.want("64-bit integers", 0, 0, func(v *ir.Value) bool { return v.Type == ir.I64 })
}

func TestTailsAndMisalignedSlices(t *testing.T) {
	for _, n := range []int{many + 1, many + 3, many + 1023} {
		for skew := range 4 {
			compile(t, n, 1, func() ([]float32, func(i, _ int)) {
				x, all := ramp[float32](n + 4)[skew:], ramp[float32](n+8)
				y := all[skew/2:]
				return all, func(i, _ int) { y[i] += 2 * x[i] }
			}).wantNoChecks()
		}
	}
}

func TestOverlappingSlicesAreNotTakenApart(t *testing.T) {
	c := compile(t, many, 1, func() ([]int32, func(i, _ int)) {
		a, out := ramp[int32](many), make([]int32, many)
		b := a
		return out, func(i, _ int) { a[i] = 1; b[i] = 2; out[i] = a[i] }
	})
	c.want("read-only loads", 0, 0, func(v *ir.Value) bool { return v.Access.Flags&ir.ReadOnly != 0 })
}

func TestMatmulSharesLoadsAndKeepsItsSumInARegister(t *testing.T) {
	n := 128
	c := compile(t, n, n, func() ([]float32, func(x, y int)) {
		a, b, c := ramp[float32](n*n), ramp[float32](n*n), make([]float32, n*n)
		return c, func(x, y int) {
			for k, factor := range a[y*n : (y+1)*n] {
				c[y*n+x] += factor * b[k*n+x]
			}
		}
	})
	c.wantNoChecks()
	c.wantInLoops(ir.OpStore, 0, 0)
	c.wantInLoops(ir.OpStoreVec, 0, 0)
	loads := c.count(func(v *ir.Value) bool { return v.Op == ir.OpLoad || v.Op == ir.OpLoadVec })
	c.wantInLoops(ir.OpFMA, 2*loads, math.MaxInt)
}

func TestSmallBoundsBecomeConstants(t *testing.T) {
	n, radius := 128, 2
	c := compile(t, n, n, func() ([]int32, func(x, y int)) {
		in, out := ramp[int32](n*n), make([]int32, n*n)
		return out, func(x, y int) {
			for dy := -radius; dy <= radius; dy++ {
				for dx := -radius; dx <= radius; dx++ {
					out[y*n+x] += in[min(max(y+dy, 0), n-1)*n+min(max(x+dx, 0), n-1)]
				}
			}
		}
	})
	c.wantNoChecks()
	if loops := len(c.Flow().Loops); loops > 0 {
		t.Errorf("%d loops are left", loops)
	}
	c.want("loads for 16 items", 8, 16*25/8, func(v *ir.Value) bool { return v.Op == ir.OpLoad || v.Op == ir.OpLoadVec })
}

func TestSecondaryVariablesAreProved(t *testing.T) {
	rows := 40
	compile(t, few, 1, func() ([]int32, func(x, _ int)) {
		m, out := ramp[int32](rows*few), make([]int32, few)
		return out, func(x, _ int) {
			for k, at := 0, x; k < rows; k, at = k+1, at+few {
				out[x] += m[at]
			}
		}
	}).wantNoChecks()
}

func TestGuardsInTheSourceAreProved(t *testing.T) {
	compile(t, few, 1, func() ([]int32, func(i, _ int)) {
		in, out := ramp[int32](few), make([]int32, few)
		return out, func(i, _ int) {
			if i >= len(out) {
				panic("too many items")
			}
			if i > 0 && i+1 < len(in) {
				out[i] = in[i-1] + in[i+1]
			}
		}
	}).wantNoChecks()
}

func TestChecksOfGathersShareBranches(t *testing.T) {
	c := compile(t, few, 1, func() ([]int32, func(row, _ int)) {
		starts := conformance.Table(few+1, func(r int) int32 { return int32(r*11 + r%7) })
		columns, x, y := ramp[int32](12*few), ramp[int32](few), make([]int32, few)
		return y, func(row, _ int) {
			var sum int32
			for j := starts[row]; j < starts[row+1]; j++ {
				sum += x[columns[j]]
			}
			y[row] = sum
		}
	})
	c.wantOps(ir.OpAtomicSwap, 1, 2)
	if !slices.ContainsFunc(c.Blocks, func(b *ir.Block) bool {
		return len(slices.DeleteFunc(slices.Clone(b.Values), func(v *ir.Value) bool { return v.Op != ir.OpLoad })) >= 4
	}) {
		t.Errorf("no four loads are in flight together:\n%s", c.Func)
	}
}

// TestBatchedChecksReportTheFirstFailure puts a bad index at each place of an unrolled loop.
func TestBatchedChecksReportTheFirstFailure(t *testing.T) {
	const length = 19
	x := ramp[int32](23)
	rows := conformance.Table(2*length, func(r int) (row [length + 1]int32) {
		row[r/2], row[length-1] = int32(-r-1), 1000
		return row
	})
	var columns []int32
	for _, row := range rows {
		columns = append(columns, row[:]...)
	}
	columns = slices.Clip(columns[:len(columns)-3])
	ends := conformance.Table(len(rows), func(r int) int { return r*(length+1) + length })
	conformance.Agree(t, len(rows), func(r int) (sum int32) {
		for j := r * (length + 1); j < ends[r]; j++ {
			sum += x[columns[j]]
		}
		return sum
	})
}

func TestDivisorsBecomeMultiplications(t *testing.T) {
	modulus := uint64(1e12 + 39)
	c := compile(t, few, 1, func() ([]uint64, func(i, _ int)) {
		h := ramp[uint64](few)
		return h, func(i, _ int) { h[i] = h[i] * 0x9e3779b97f4a7c15 % (modulus - 2) }
	})
	c.wantOps(ir.OpRemU, 0, 0)
	c.wantNoChecks()
}

func TestSmallArraysLiveInRegisters(t *testing.T) {
	c := compile(t, few, 1, func() ([]int32, func(i, _ int)) {
		in, out := ramp[int32](few+16), make([]int32, few)
		return out, func(i, _ int) {
			var window [16]int32
			var counts [4]int32
			copy(window[:], in[i:i+16])
			for _, x := range window {
				counts[x&3] += x
			}
			out[i] = counts[i&3]
		}
	})
	if c.Kernel.FrameBytes > 0 {
		t.Errorf("a frame of %d bytes is left:\n%s", c.Kernel.FrameBytes, c.Func)
	}
}

func TestFloat64IsNarrowedWhereExact(t *testing.T) {
	compile(t, few, 1, func() ([]float32, func(i, _ int)) {
		x := ramp[float32](few)
		return x, func(i, _ int) { x[i] = float32(math.Sqrt(math.Abs(float64(x[i] - 9)))) }
	}).want("float64 values", 0, 0, func(v *ir.Value) bool { return v.Type == ir.F64 })
}

func TestShortBranchesBecomeSelects(t *testing.T) {
	c := compile(t, few, 1, func() ([]int32, func(i, _ int)) {
		x := ramp[int32](few)
		return x, func(i, _ int) {
			v := x[i]
			if v > 5 && v%2 == 0 {
				v = v*3 + 1
			} else if v == 3 {
				v = -v
			}
			x[i] = v
		}
	})
	c.want("phis", 0, 0, func(v *ir.Value) bool { return v.Op == ir.OpPhi })
}

func TestInvariantLoadsAreHoisted(t *testing.T) {
	steps := 50
	compile(t, few, 1, func() ([]int32, func(i, _ int)) {
		scale, x := ramp[int32](few), ramp[int32](few)
		return x, func(i, _ int) {
			for k := 0; k < steps; k++ {
				x[i] = x[i]*scale[i] + 1
			}
		}
	}).wantInLoops(ir.OpLoad, 0, 0)
}

func TestCountersNeedNoFence(t *testing.T) {
	compile(t, few, 1, func() (*int32, func(i, _ int)) {
		count := new(int32)
		return count, func(i, _ int) { atomic.AddInt32(count, int32(i)) }
	}).want("ordered atomics", 0, 0, func(v *ir.Value) bool { return v.Access.Flags&ir.Ordered != 0 })
}

func TestTiledGroupsShareLocalLoads(t *testing.T) {
	const tile = 16
	n := 128
	a, b, got, want := ramp[float32](n*n), ramp[float32](n*n + 1)[1:], make([]float32, n*n), make([]float32, n*n)
	for i := range want {
		for k := range n {
			want[i] += a[i/n*n+k] * b[k*n+i%n]
		}
	}
	tileA, tileB := sickle.NewLocal[float32](tile*tile), sickle.NewLocal[float32](tile*tile)
	c := dumped(t, func(q *sickle.Queue) error {
		return q.ForGroups(sickle.Size(n/tile, n/tile), sickle.Size(tile, tile), func(it sickle.Item) {
			ta, tb, local, global := tileA.Slice(it), tileB.Slice(it), it.Local(), it.Global()
			var sum float32
			for start := 0; start < n; start += tile {
				ta[local.Y*tile+local.X], tb[local.Y*tile+local.X] = 0, b[(start+local.Y)*n+global.X]
				if start+local.X < n {
					ta[local.Y*tile+local.X] = a[global.Y*n+start+local.X]
				}
				it.Barrier()
				for k := range tile {
					sum += ta[local.Y*tile+k] * tb[k*tile+local.X]
				}
				it.Barrier()
			}
			got[global.Y*n+global.X] = sum
		})
	})
	conformance.Equal(t, got, want)
	c.wantNoChecks()
	c.wantOps(ir.OpBarrier, 2, 2)
	c.wantOps(ir.OpFMA, 4*tile, 4*tile)
}

func TestChecksAroundABarrierShareNoTail(t *testing.T) {
	index, out := conformance.Table(64, func(i int) int { return 63 - i }), make([]int, 64)
	c := dumped(t, func(q *sickle.Queue) error {
		return q.ForGroups(sickle.Size(1), sickle.Size(64), func(it sickle.Item) {
			i := it.Local().X
			j := index[index[i]]
			it.Barrier()
			out[i] = index[j]
		})
	})
	conformance.Equal(t, out, index)
	c.want("claims of the record", 2, 2, func(v *ir.Value) bool { return v.Op == ir.OpAtomicSwap })
}

func TestWindowsAreUnrolled(t *testing.T) {
	n, radius := 128, 2
	c := compile(t, n, n, func() ([]int32, func(x, y int)) {
		in, out := ramp[int32](n*n), make([]int32, n*n)
		return out, func(x, y int) {
			var sum int32
			for row := y - radius; row <= y+radius; row++ {
				for col := x - radius; col < x+radius+1; col++ {
					if row < 0 || row >= n || col < 0 || col >= n {
						continue
					}
					sum += in[row*n+col]
				}
			}
			out[y*n+x] = sum
		}
	})
	c.wantNoChecks()
	if loops := len(c.Flow().Loops); loops != 1 {
		t.Errorf("%d loops are left, want only the one over a thread's items at the border", loops)
	}
	c.wantOps(ir.OpStoreVec, 1, 4)
}

func TestLengthsOfEverySizeShareFewVariants(t *testing.T) {
	q := conformance.Open(t, "emu:1")
	all := make([]float32, many)
	for n := 1; n < many; n += 1 + n/3 {
		for _, x := range [][]float32{all[:n], all[:n&^3]} {
			conformance.Must(t, q.For(len(x), func(i int) { x[i]++ }))
		}
	}
	if compiles := q.Stats().Compiles; compiles > 3 {
		t.Errorf("%d compiles, want one for few items, and two for many: with a tail and without", compiles)
	}
}
