package conformance

import (
	"strings"
	"testing"

	"github.com/sickle/sickle"
)

func TestItemPlaces(t *testing.T) {
	type place struct{ Global, Local, Group, Size, Groups sickle.Dim }
	flatten := func(at, size sickle.Dim) int { return (at.Z*size.Y+at.Y)*size.X + at.X }
	unflatten := func(i int, size sickle.Dim) sickle.Dim {
		return sickle.Dim{X: i % size.X, Y: i / size.X % size.Y, Z: i / size.X / size.Y}
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		for _, c := range [][3][3]int{ // groups, size, offset
			{{3, 1, 1}, {37, 1, 1}, {}},
			{{2, 3, 2}, {4, 3, 2}, {-5, 1 << 32, 9}},
			{{1, 2, 1}, {16, 2, 1}, {1, 0, 0}},
			{{1, 1, 5}, {1, 1, 1}, {}},
		} {
			dim := func(k int) sickle.Dim { return sickle.Dim{X: c[k][0], Y: c[k][1], Z: c[k][2]} }
			groups, size, from := dim(0), dim(1), dim(2)
			items := size.X * size.Y * size.Z
			want := Table(groups.X*groups.Y*groups.Z*items, func(i int) place {
				g, l := unflatten(i/items, groups), unflatten(i%items, size)
				global := sickle.Dim{X: from.X + g.X*size.X + l.X, Y: from.Y + g.Y*size.Y + l.Y, Z: from.Z + g.Z*size.Z + l.Z}
				return place{global, l, g, size, groups}
			})
			got := make([]place, len(want))
			Must(t, q.ForGroups(sickle.Size(groups.X, groups.Y, groups.Z), sickle.Size(size.X, size.Y, size.Z), func(it sickle.Item) {
				got[flatten(it.Group(), groups)*items+flatten(it.Local(), size)] =
					place{it.Global(), it.Local(), it.Group(), it.GroupSize(), it.NumGroups()}
			}, sickle.Offset(from.X, from.Y, from.Z)))
			Equal(t, got, want)
		}
	})
}

func TestLoopsThatStrideOverAGroup(t *testing.T) {
	const width, height = 8, 3
	visits := func(x, y int) (seen [3]uint64) {
		for j := x; j < 4*width; j += width {
			seen[0] |= 1 << j
		}
		for j := y*width + x + 2; j <= 60; j += width * height {
			seen[1] |= 1 << j
		}
		for j := int32(y); j < 2; j += height {
			seen[2] |= 1 << j
		}
		return seen
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		got := make([][3]uint64, width*height)
		Launched(t, q, q.ForGroups(sickle.Size(1), sickle.Size(width, height), func(it sickle.Item) {
			at := it.Local()
			got[at.Y*width+at.X] = visits(at.X, at.Y)
		}))
		Equal(t, got, Table(len(got), func(i int) [3]uint64 { return visits(i%width, i/width) }))
	})
}

func TestTileAtTheEndOfASlice(t *testing.T) {
	const side = 8
	local := sickle.NewLocal[int32](2 * side)
	for _, n := range []int{0, 1, 11, 2 * side} {
		in := Table(n, func(i int) int32 { return int32(i + 1) })
		Each(t, func(t *testing.T, q *sickle.Queue) {
			got := make([]int32, n)
			Launched(t, q, q.ForGroups(sickle.Size(1), sickle.Size(side), func(it sickle.Item) {
				tile := local.Slice(it)
				for j := it.Local().X; j < 2*side; j += side {
					if j < len(in) {
						tile[j] = in[j]
					}
				}
				it.Barrier()
				for j := it.Local().X; j < len(got); j += side {
					got[j] = tile[len(got)-1-j]
				}
			}))
			Equal(t, got, Table(n, func(i int) int32 { return in[n-1-i] }))
		})
	}
}

func TestMoreGroupsThanAGridHolds(t *testing.T) {
	const n = 65537
	Each(t, func(t *testing.T, q *sickle.Queue) {
		for _, groups := range []sickle.Range{sickle.Size(1, n), sickle.Size(1, 1, n)} {
			got := make([]int, n)
			Must(t, q.ForGroups(groups, sickle.Size(1), func(it sickle.Item) {
				got[it.Group().Y+it.Group().Z] += it.Global().Y + it.Global().Z + it.NumGroups().Y*it.NumGroups().Z
			}))
			Equal(t, got, Table(n, func(i int) int { return i + n }))
		}
	})
}

func TestBarrierOrdersLocalAndGlobalMemory(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		for _, size := range []int{1, 7, 32, 100, min(1024, q.Device().Info().MaxGroupSize)} {
			const groups = 3
			tile, through, got := sickle.NewLocal[int32](size), make([]int32, groups*size), make([]int32, groups*size)
			Must(t, q.ForGroups(sickle.Size(groups), sickle.Size(size), func(it sickle.Item) {
				s, l, i := tile.Slice(it), it.Local().X, it.Global().X
				s[l] = int32(i)
				it.Barrier()
				through[i] = s[size-1-l]
				it.Barrier()
				got[i] = through[i-l+(l+1)%size]
			}))
			Equal(t, got, Table(len(got), func(i int) int32 { return int32(i/size*size + size - 1 - (i+1)%size) }))
		}
	})
}

func treeSum[T int64 | float32](it sickle.Item, s []T) T {
	l := it.Local().X
	for step := len(s) / 2; step > 0; step /= 2 {
		it.Barrier()
		if l < step {
			s[l] += s[l+step]
		}
	}
	it.Barrier()
	return s[0]
}

func TestBarriersInAHelper(t *testing.T) {
	const groups, size = 5, 64
	Each(t, func(t *testing.T, q *sickle.Queue) {
		ints, floats := sickle.NewLocal[int64](size), sickle.NewLocal[float32](size)
		got := make([]int64, groups*size)
		Must(t, q.ForGroups(sickle.Size(groups), sickle.Size(size), func(it sickle.Item) {
			l, i := it.Local().X, it.Global().X
			ints.Slice(it)[l], floats.Slice(it)[l] = int64(i), float32(l)
			got[i] = treeSum(it, ints.Slice(it))<<16 + int64(treeSum(it, floats.Slice(it)))
		}))
		const triangle = size * (size - 1) / 2
		Equal(t, got, Table(len(got), func(i int) int64 { return int64(i/size*size*size+triangle)<<16 + triangle }))
	})
}

func TestTiledProduct(t *testing.T) {
	const n, side = 21, 8
	a, b := Table(n*n, func(i int) float32 { return float32(i % 7) }), Table(n*n, func(i int) float32 { return float32(i%5 - 2) })
	want := Table(n*n, func(i int) (sum float32) {
		for k := range n {
			sum += a[i/n*n+k] * b[k*n+i%n]
		}
		return sum
	})
	Each(t, func(t *testing.T, q *sickle.Queue) {
		got, tiles := make([]float32, n*n), sickle.NewLocal[[side][side]float32](2)
		at := func(m []float32, row, col int) float32 {
			if row >= n || col >= n {
				return 0
			}
			return m[row*n+col]
		}
		Must(t, q.ForGroups(sickle.Size(3, 3), sickle.Size(side, side), func(it sickle.Item) {
			ta, tb, l, g := &tiles.Slice(it)[0], &tiles.Slice(it)[1], it.Local(), it.Global()
			var sum float32
			for from := 0; from < n; from += side {
				ta[l.Y][l.X], tb[l.Y][l.X] = at(a, g.Y, from+l.X), at(b, from+l.Y, g.X)
				it.Barrier()
				for k := range side {
					sum += ta[l.Y][k] * tb[k][l.X]
				}
				it.Barrier()
			}
			if g.X < n && g.Y < n {
				got[g.Y*n+g.X] = sum
			}
		}))
		Equal(t, got, want)
	})
}

// A check's exit must not keep the item that passes it from the barrier.
func TestCheckedWriteBeforeABarrier(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		cells, index, got := sickle.NewLocal[int](4), []int{2, 0, 3}, make([]int, 3*70)
		body := func(it sickle.Item) {
			s, g := cells.Slice(it), it.Group().X
			if it.Local().X == 0 {
				s[index[g]] = 100 + g
			}
			it.Barrier()
			got[it.Global().X] = s[index[g]&3]
		}
		Must(t, q.ForGroups(sickle.Size(3), sickle.Size(70), body))
		Equal(t, got, Table(len(got), func(i int) int { return 100 + i/70 }))

		// When the check fails, the rest of the group must not wait for ever.
		index[1] = 4
		failure := Panicked(t, q, q.ForGroups(sickle.Size(3), sickle.Size(70), body))
		Equal(t, failure.Item, sickle.Dim{X: 70})
		Equal(t, failure.Msg, "index out of range [4] with length 4")
		index[1] = 1
		Must(t, q.ForGroups(sickle.Size(3), sickle.Size(70), body))
	})
}

func TestPanicInALoopOfBarriers(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		done, divisors := sickle.NewLocal[int32](1), Table(128, func(i int) int { return 1 })
		divisors[100] = 0
		failure := Panicked(t, q, q.ForGroups(sickle.Size(2), sickle.Size(64), func(it sickle.Item) {
			flag, i := &done.Slice(it)[0], it.Global().X
			for round := int32(0); ; round++ {
				if i%64 == 36 { // only the item that panics can end the loop
					*flag = round / int32(divisors[i])
				}
				it.Barrier()
				if *flag == 3 {
					break
				}
				it.Barrier()
			}
		}))
		Equal(t, failure.Item.X, 100)
	})
}

func TestBarriersInNestedLoops(t *testing.T) {
	const groups, size = 3, 19
	rounds := []int{2, 0, 3}
	want := make([]int, groups*size)
	for g := range groups {
		s, private := Table(size, func(l int) int { return l + g }), make([][3]int, size)
		for outer := range rounds[g] {
			for inner := range outer + 2 {
				for l := range size {
					private[l][(l+inner)%3] += s[(l+inner+1)%size]
				}
				for l := inner; l < size; l++ {
					s[l] = private[l][outer]
				}
			}
			for l := 0; l < size; l += 2 {
				s[l]++
			}
		}
		for l := range size {
			want[g*size+l] = s[size-1-l] + private[l][1]
		}
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		cells, got := sickle.NewLocal[int](size), make([]int, len(want))
		Must(t, q.ForGroups(sickle.Size(groups), sickle.Size(size), func(it sickle.Item) {
			s, l, g := cells.Slice(it), it.Local().X, it.Group().X
			var private [3]int
			s[l] = l + g
			it.Barrier()
			for outer := range rounds[g] {
				for inner := range outer + 2 {
					private[(l+inner)%3] += s[(l+inner+1)%size]
					it.Barrier()
					if l >= inner {
						s[l] = private[outer]
					}
					it.Barrier()
				}
				if l%2 == 0 {
					s[l]++
				}
				it.Barrier()
			}
			got[it.Global().X] = s[size-1-l] + private[1]
		}))
		Equal(t, got, want)
	})
}

func TestWholeGroupsMaySkipBarriers(t *testing.T) {
	const size = 40
	Each(t, func(t *testing.T, q *sickle.Queue) {
		modes, cells, got := []int{0, 1, 2, 1}, sickle.NewLocal[int](size), make([]int, 4*size)
		Must(t, q.ForGroups(sickle.Size(4), sickle.Size(size), func(it sickle.Item) {
			s, l, i := cells.Slice(it), it.Local().X, it.Global().X
			switch modes[i/size] { // the same for the whole group, though a compiler can hardly tell
			case 0:
				return
			case 1:
				s[l] = l
				it.Barrier()
			default:
				s[l] = 2 * l
				it.Barrier()
			}
			if l%2 == 1 {
				return
			}
			got[i] = s[l+1]
		}))
		Equal(t, got, Table(len(got), func(i int) int { return modes[i/size] * (i%size + 1) * (1 - i%2) }))
	})
}

func TestDivergentBarrierIsReported(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		if id := q.Device().ID(); id != "host" && id != "emu" {
			t.Skip("only host and emu check barriers")
		}
		out := make([]int, 8)
		failure := Panicked(t, q, q.ForGroups(sickle.Size(1), sickle.Size(8), func(it sickle.Item) {
			if it.Local().X < 3 {
				it.Barrier()
			}
			out[it.Local().X] = 1
		}))
		if !strings.Contains(strings.ToLower(failure.Msg), "barrier") || !strings.HasSuffix(failure.File, "barrier_test.go") {
			t.Errorf("the error does not point to the barrier: %v", failure)
		}
	})
}

func TestBarriersInDefersIteratorsAndCapturedFuncs(t *testing.T) {
	const size = 37
	steps := func(yield func(int) bool) {
		for step := 1; step < size && yield(step); step *= 2 {
		}
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		cells, got := sickle.NewLocal[int](size), make([]int, 2*size)

		store := func(it sickle.Item, v int) {
			it.Barrier()
			defer it.Barrier()
			cells.Slice(it)[it.Local().X] = v
		}
		Must(t, q.ForGroups(sickle.Size(2), sickle.Size(size), func(it sickle.Item) {
			s, l := cells.Slice(it), it.Local().X
			store(it, l)
			for step := range steps {
				sum := s[l]
				if l >= step {
					sum += s[l-step]
				}
				store(it, sum)
			}
			got[it.Global().X] = s[l]
		}))
		Equal(t, got, Table(len(got), func(i int) int { return i % size * (i%size + 1) / 2 }))
	})
}

func TestLoadedValueOutlivesABarrierAndAStore(t *testing.T) {
	const size = 16
	Each(t, func(t *testing.T, q *sickle.Queue) {
		cells := Table(size, func(i int) int { return i })
		Must(t, q.ForGroups(sickle.Size(1), sickle.Size(size), func(it sickle.Item) {
			i := it.Local().X
			old := cells[i]
			it.Barrier()
			cells[size-1-i] = 100
			it.Barrier()
			cells[i] += old
		}))
		Equal(t, cells, Table(size, func(i int) int { return 100 + i }))
	})
}
