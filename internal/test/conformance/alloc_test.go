package conformance

import (
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/testenv"
)

func alloc[T any](t testing.TB, q *sickle.Queue, kind sickle.MemoryKind, n int) []T {
	t.Helper()
	s, err := sickle.Alloc[T](q, kind, n)
	Must(t, err)
	return s
}

func download[T any](t testing.TB, q *sickle.Queue, s []T) []T {
	t.Helper()
	got := make([]T, len(s))
	Must(t, sickle.Copy(q, got, s))
	return got
}

// eachKind calls use with n zeroed elements of each kind of memory that the device has.
func eachKind[T any](t *testing.T, q *sickle.Queue, n int, use func(s []T)) {
	use(make([]T, n))
	held := make([]T, n)
	b := Hold(t, held)
	use(held)
	Must(t, b.Close())
	for kind, has := range []bool{true, q.Device().Has(sickle.HostAlloc), q.Device().Has(sickle.SharedAlloc)} {
		if has {
			s := alloc[T](t, q, sickle.MemoryKind(kind), n)
			use(s)
			Must(t, sickle.Free(q, s))
		}
	}
}

func TestCopyBetweenAllKinds(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		for _, n := range []int{7, 200_001} {
			data := Table(n, func(i int) int32 { return int32(i) })
			want := slices.Concat([]int32{0, 1}, data[1:n-1])
			eachKind(t, q, n, func(src []int32) {
				Must(t, sickle.Copy(q, src, data))
				eachKind(t, q, n, func(dst []int32) {
					Must(t, sickle.Copy(q, dst[1:], src[1:]))
					Must(t, sickle.Copy(q, dst[2:], dst[1:n-1]))
					if !slices.Equal(download(t, q, dst), want) {
						t.Fatalf("a copy of %d elements went wrong", n)
					}
				})
			})
		}
		testenv.ErrorSays(t, sickle.Copy(q, make([]int, 2), make([]int, 3)), "length")
		Equal(t, download(t, q, []string{"with", "pointers"}), []string{"with", "pointers"})
	})
}

func checkFill[T comparable](t *testing.T, q *sickle.Queue, v T) {
	const n = 10_003
	eachKind(t, q, n, func(s []T) {
		Must(t, sickle.Fill(q, s[1:n-1], v))
		if want := slices.Concat(make([]T, 1), slices.Repeat([]T{v}, n-2), make([]T, 1)); !slices.Equal(download(t, q, s), want) {
			t.Errorf("a fill with %v went wrong", v)
		}
	})
}

func TestFillAnyElement(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		checkFill(t, q, byte(7))
		checkFill(t, q, int16(-2))
		checkFill(t, q, float32(1.5))
		checkFill(t, q, int64(-1))
		checkFill(t, q, math.Pi)
		checkFill(t, q, [3]byte{1, 2, 3})
		checkFill(t, q, [6]byte{1, 2, 1, 2, 1, 2})
	})
}

func TestKernelsUseAllKinds(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		eachKind(t, q, 4, func(s []int32) {
			Must(t, increment(q, s))
			Must(t, increment(q, s[1:3]))
			Equal(t, download(t, q, s), []int32{1, 2, 2, 1})
		})
		for kind, aspect := range map[sickle.MemoryKind]sickle.Aspect{sickle.HostMemory: sickle.HostAlloc, sickle.SharedMemory: sickle.SharedAlloc} {
			if !q.Device().Has(aspect) {
				continue
			}
			s := alloc[int32](t, q, kind, 2)
			s[1] = 5
			Must(t, increment(q, s))
			Must(t, q.Wait())
			Equal(t, s, []int32{1, 6})
			Must(t, sickle.Free(q, s))
		}
	})
}

// The host reads what a captured pointer leads to, unless that would be stale or fault.
func TestPointersIntoAllKinds(t *testing.T) {
	type state struct{ count, copied int32 }
	Each(t, func(t *testing.T, q *sickle.Queue) {
		eachKind(t, q, 3, func(s []state) {
			p, count := &s[1], &s[1].count
			Must(t, q.For(5, func(int) { sickle.AtomicAdd(count, 1) }))
			got := make([]int32, 2)
			Must(t, q.For(2, func(i int) { got[i] = *count + int32(i) }))
			Equal(t, got, []int32{5, 6})
			Must(t, q.For(1, func(int) { p.copied = got[p.count-4] }))
			Equal(t, download(t, q, s), []state{{}, {5, 6}, {}})
		})
	})
}

func TestBadAllocAndFree(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		for _, n := range []int{int(q.Device().Info().MemoryBytes/8) + 1, math.MaxInt} {
			_, err := sickle.Alloc[int64](q, sickle.DeviceMemory, n)
			testenv.ErrorIs(t, err, sickle.ErrOutOfMemory)
		}
		if id := q.Device().ID(); id == "host" || id == "cpu" { // the system would refuse Go that much
			_, err := sickle.Alloc[byte](q, sickle.DeviceMemory, int(q.Device().Info().MemoryBytes))
			testenv.ErrorIs(t, err, sickle.ErrOutOfMemory)
		}
		_, err := sickle.Alloc[int](q, sickle.DeviceMemory, -1)
		testenv.ErrorSays(t, err, "negative")
		_, err = sickle.Alloc[string](q, sickle.DeviceMemory, 1)
		testenv.ErrorSays(t, err, "pointers")
		_, err = sickle.Alloc[int](q, 9, 1)
		testenv.ErrorSays(t, err, "MemoryKind")
		Must(t, sickle.Free(q, alloc[int](t, q, sickle.DeviceMemory, 0)))

		s := alloc[int](t, q, sickle.DeviceMemory, 4)
		_, err = sickle.NewBuffer(s)
		testenv.ErrorSays(t, err, "Alloc")
		testenv.ErrorSays(t, sickle.Free(q, s[1:]), "not a live allocation")
		testenv.ErrorSays(t, sickle.Free(q, make([]int, 4)), "not a live allocation")
		Must(t, sickle.Free(q, s))
		testenv.ErrorSays(t, sickle.Free(q, s), "not a live allocation")
	})
}

func TestFreedWhileInUse(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		other := Open(t, q.Device().ID())
		const n = 64
		rows := [][]uint32{alloc[uint32](t, q, sickle.DeviceMemory, n)} // reached through memory
		Must(t, q.For2(n, len(rows), func(i, r int) {
			for range 5000 {
				rows[r][i] = rows[r][i]*1664525 + 1013904223
			}
		}))
		Must(t, sickle.Free(q, rows[0]))
		runtime.GC()
		fresh := alloc[uint32](t, other, sickle.DeviceMemory, n)
		Must(t, sickle.Fill(other, fresh, 7))
		Must(t, q.Wait())
		Equal(t, download(t, other, fresh), slices.Repeat([]uint32{7}, n))
		Must(t, sickle.Free(other, fresh))
	})
}

// Goroutines move between threads, which a driver's context must follow.
func TestNoLostContext(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		round := func(v int32) error {
			s, err := sickle.Alloc[int32](q, sickle.DeviceMemory, 2)
			got := make([]int32, 2)
			for _, step := range []func() error{
				func() error { return sickle.Copy(q, s, []int32{v, -v}) },
				func() error { return increment(q, s) },
				q.Wait,
				func() error { return sickle.Copy(q, got, s) },
				func() error { return sickle.Free(q, s) },
			} {
				if runtime.Gosched(); err == nil {
					err = step()
				}
			}
			Equal(t, got, []int32{v + 1, 1 - v})
			return err
		}
		var all sync.WaitGroup
		for g := range int32(8) {
			all.Go(func() {
				for i := int32(0); i < 200 && !t.Failed(); i++ {
					if err := round(1000*g + i); err != nil {
						t.Error(err)
					}
				}
			})
		}
		all.Wait()
	})
}
