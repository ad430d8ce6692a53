package compile_test

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/test/conformance"
)

// These test how a launch's items are laid out over threads.

// compileLine is compile for a launch of one dimension.
func compileLine[Data any](t *testing.T, n int, setup func() (Data, func(i int))) code {
	t.Helper()
	got, body := setup()
	c := dumped(t, func(q *sickle.Queue) error { return q.For(n, body) })
	want, plain := setup()
	for i := range n {
		plain(i)
	}
	conformance.Equal(t, got, want)
	return c
}

func TestOneIndexBecomesAGrid(t *testing.T) {
	w, h := 192, 130
	c := compileLine(t, w*h, func() ([]int32, func(i int)) {
		in, out := ramp[int32](w*h), make([]int32, w*h)
		return out, func(i int) {
			if x, y := i%w, i/w; x > 0 && x < w-1 && y > 0 && y < h-1 {
				out[i] = in[i-1] + in[i+1] + in[i-w] + in[i+w]
			}
		}
	})
	c.wantNoChecks()
	c.wantOps(ir.OpMulHiU, 0, 0)
	c.wantOps(ir.OpStoreVec, 1, 4)
}

// Only some of these ranges can be cut into rows and planes.
func TestDivisionsOfTheIndex(t *testing.T) {
	for _, size := range [][4]int{
		{64, 3, 4, 0}, {64, 3, 4, 1}, {65, 1, 1, 0}, {128, 64, 2, 0}, {3, 70, 2, 0}, {100, 7, 1, -100}, {-64, 2, -2, 0},
	} {
		w, h := size[0], size[1]
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			conformance.Agree(t, w*h*size[2]+size[3], func(i int) [10]int {
				inPlane := i % (w * h)
				return [...]int{i % w, i / w % h, i / w / h, i / (w * h), inPlane / w, inPlane % w,
					i / w, i % (2 * w) / 2, i % w % 64, i / w / 2 % h}
			})
		})
	}
}

func TestReshapedLaunchesReportTheirOwnItem(t *testing.T) {
	w, h := 128, 70
	bad, data := make([]int, w*h), make([]int, w*h)
	bad[5*w+9] = w * h
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		for want, err := range map[sickle.Dim]error{
			{X: 5*w + 9}: q.For(w*h, func(i int) { data[i/w*w+i%w+bad[i]]++ }),
			{X: 5, Y: 9}: q.For2(h, w, func(row, col int) { data[row*w+col+bad[row*w+col]]++ }),
			{X: 8, Y: 7}: q.For2(h, w, func(row, col int) { data[(row-3)*w+col+2+bad[(row-3)*w+col+2]]++ }, sickle.Offset(3, -2)),
		} {
			if failure, ok := errors.AsType[*sickle.KernelError](err); !ok || failure.Item != want {
				t.Errorf("got %v, want a panic of item %v", err, want)
			}
		}
	})
}

func TestRowsInXTradePlacesWithColumns(t *testing.T) {
	rows, cols := 130, 256
	c := compile(t, rows, cols, func() ([]float32, func(row, col int)) {
		in, out := ramp[float32](rows*cols), make([]float32, rows*cols)
		return out, func(row, col int) { out[row*cols+col] = in[row*cols+col] + float32(row) }
	})
	c.wantOps(ir.OpStore, 0, 0)
}

func TestTransposesAreWideOnBothSides(t *testing.T) {
	nx, ny := 128, 192
	c := compile(t, nx, ny, func() ([]float32, func(x, y int)) {
		in, out := ramp[float32](nx*ny), make([]float32, nx*ny)
		return out, func(x, y int) { out[x*ny+y] = in[y*nx+x] }
	})
	c.wantOps(ir.OpLoadVec, 4, 4)
	c.wantOps(ir.OpStoreVec, 4, 4)
}

// The first launch shapes the variant, whose guard must then hold for the others.
func TestBordersOfEveryWidth(t *testing.T) {
	const n = 160
	in := ramp[int32](n * n)
	for _, e := range [][4]int{{1, n - 1, 0, n}, {0, n, -1, n + 1}, {5, n - 7, 3, n - 2}, {n / 2, n/2 + 9, 70, 90}, {n, 0, 1, -1}} {
		left, right, skipped, bottom := e[0], e[1], e[2], e[3]
		c := compile(t, n, n, func() ([]int32, func(x, y int)) {
			out := make([]int32, n*n)
			return out, func(x, y int) {
				if x < left || x+2 > right || y == skipped || uint(y) >= uint(bottom) {
					out[y*n+x] = -1
					return
				}
				out[y*n+x] = in[y*n+x] + in[y*n+x+1]
			}
		})
		if left == 1 {
			c.wantOps(ir.OpStoreVec, 1, 4)
		}
	}
}

func TestWrappedNeighboursShareLoads(t *testing.T) {
	n := 256
	c := compile(t, n, n, func() ([]uint8, func(x, y int)) {
		in, out := ramp[uint8](n*n), make([]uint8, n*n)
		return out, func(x, y int) {
			if row := in[y*n:][:n]; row[(x+n-1)%n] < row[(x+1)%n] {
				out[y*n+x] = row[x]
			} else {
				out[y*n+x] = 0
			}
		}
	})
	c.wantNoChecks()
	c.wantOps(ir.OpStoreVec, 1, 1)
}

func TestRowsOfAMatrixAreProvedAndAligned(t *testing.T) {
	n := 128
	c := compile(t, n, n, func() ([][]float32, func(x, y int)) {
		m := conformance.Table(n, func(y int) []float32 { return ramp[float32](n + y%3*4) })
		return m, func(x, y int) { m[y][x] += float32(y) }
	})
	c.wantNoChecks()
	c.wantOps(ir.OpStoreVec, 1, 1)
}

func TestOneOddRowUndoesTheProof(t *testing.T) {
	const n = 128
	for _, odd := range [][2]int{{0, n}, {1, n + 1}, {0, n - 1}, {0, 0}} {
		m := conformance.Table(n, func(int) []int32 { return ramp[int32](n + 4) })
		m[77] = m[77][odd[0]:odd[1]]
		conformance.Agree(t, n*n, func(i int) int32 { return m[i/n][i%n] })
	}
}

func TestFieldsMoveAsOne(t *testing.T) {
	type pixel struct{ r, g, b, a uint8 }
	n := 128
	c := compile(t, n, n, func() ([]pixel, func(x, y int)) {
		in := conformance.Table(n*(n+1), func(i int) pixel { return pixel{uint8(i), uint8(i / 3), uint8(i / 7), 9} })
		out := make([]pixel, n*n)
		return out, func(x, y int) {
			p, below := in[y*n+x], in[(y+1)*n+x]
			out[y*n+x] = pixel{p.r + below.r, p.g + below.g, p.b + below.b, 255}
		}
	})
	c.wantOps(ir.OpLoad, 0, 0)
	c.wantOps(ir.OpStore, 0, 0)
}

func TestShortGroupsTakeTwoItemsAThread(t *testing.T) {
	const size = 128
	x, got, local := ramp[int32](many), make([]int32, many/size), sickle.NewLocal[int32](size)
	c := dumped(t, func(q *sickle.Queue) error {
		return q.ForGroups(sickle.Size(len(got)), sickle.Size(size), func(it sickle.Item) {
			part, i := local.Slice(it), it.Local().X
			part[i] = x[it.Global().X] * int32(i)
			for half := size / 2; half > 0; half /= 2 {
				if it.Barrier(); i < half {
					part[i] += part[i+half]
				}
			}
			if i == 0 {
				got[it.Group().X] = part[0]
			}
		})
	})
	want := make([]int32, len(got))
	for i, v := range x {
		want[i/size] += v * int32(i%size)
	}
	conformance.Equal(t, got, want)
	conformance.Equal(t, c.Kernel.GroupSize, [3]int{size / 2, 1, 1})
}

func TestSmallArraysAreSortedInRegisters(t *testing.T) {
	c := compileLine(t, few, func() ([]uint8, func(i int)) {
		in, out := ramp[uint8](few+9), make([]uint8, few)
		return out, func(i int) {
			near := [9]uint8(in[i : i+9])
			for j := range near {
				for k := j + 1; k < len(near); k++ {
					if near[k] < near[j] {
						near[j], near[k] = near[k], near[j]
					}
				}
			}
			out[i] = near[4]
		}
	})
	conformance.Equal(t, c.Kernel.FrameBytes, 0)
	c.wantOps(ir.OpSelect, 0, 0)
}

func TestIndexesFromFloatsAreProved(t *testing.T) {
	in := ramp[int32](75)
	for i, scale := range []float32{0.75, 0.76, -0.01, 1e-40} {
		if i == 0 {
			compileLine(t, few, func() ([]int32, func(i int)) {
				out := make([]int32, few)
				return out, func(i int) { out[i] = in[int(float32(i)*scale)] }
			}).wantNoChecks()
		}
		conformance.Agree(t, few, func(i int) int32 { return in[int(float32(i)*scale)] })
	}
}

func TestUnrolledSumsAreNarrow(t *testing.T) {
	compileLine(t, few, func() ([]uint8, func(i int)) {
		in, out := ramp[uint8](few+25), make([]uint8, few)
		return out, func(i int) {
			sum := 0
			for _, x := range in[i : i+25] {
				sum += int(x)
			}
			out[i] = uint8(sum / 25)
		}
	}).want("64-bit integers", 0, 0, func(v *ir.Value) bool { return v.Type == ir.I64 })
}

func TestRangeLoopsLoadWide(t *testing.T) {
	width := 200
	compileLine(t, few, func() ([]int32, func(i int)) {
		rows, out := slices.Collect(slices.Chunk(ramp[int32](few*width), width)), make([]int32, few)
		return out, func(i int) {
			for k, x := range rows[i] {
				out[i] += x * int32(k)
			}
		}
	}).wantInLoops(ir.OpLoadVec, 2, 32)
}

func TestStructsAreStoredThroughLocalMemory(t *testing.T) {
	type body struct {
		position, velocity [3]float32
		mass               float32
		steps              int64
	}
	n := many + 77
	c := compileLine(t, n, func() ([]body, func(i int)) {
		all := conformance.Table(n+2, func(i int) body {
			return body{[3]float32{1, float32(i), 3}, [3]float32{4, 5, float32(i % 7)}, float32(i), 1 << 32}
		})
		return all, func(i int) {
			p := &all[i+1]
			for d, v := range p.velocity {
				p.position[d], p.velocity[d] = p.position[d]+v, v+p.mass
			}
			if p.steps--; i%3 == 0 {
				p.position[1] = -p.position[1]
			}
		}
	})
	c.wantOps(ir.OpBarrier, 2, 2)
}

func TestSmallTalliesAreKeptInLocalMemory(t *testing.T) {
	type totals struct {
		bins  []int32
		signs [2]int64
		sum   atomic.Int64
	}
	for _, bins := range []int{23, 600, 100000} {
		n, got, want := many+5, &totals{bins: make([]int32, bins)}, &totals{bins: make([]int32, bins)}
		count := func(into *totals) func(i int) {
			return func(i int) {
				sickle.AtomicAdd(&into.bins[i*i%len(into.bins)], 2)
				sickle.AtomicAdd(&into.signs[i&1], int64(i-many/3)<<20)
				into.sum.Add(int64(i) << 17)
			}
		}
		c := dumped(t, func(q *sickle.Queue) error { return q.For(n, count(got)) })
		for i := range n {
			count(want)(i)
		}
		conformance.Equal(t, got.bins, want.bins)
		conformance.Equal(t, got.signs, want.signs)
		conformance.Equal(t, got.sum.Load(), want.sum.Load())
		c.wantOps(ir.OpBarrier, 2, 2)
	}
}
