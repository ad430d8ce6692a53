package mpi

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
	"github.com/sickle/sickle/internal/test/testenv"
)

// Every rank of a job runs these tests.

// must ends the process, since the other ranks may be waiting for it.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

func onEachDevice(t *testing.T, test func(t *testing.T, q *sickle.Queue, rank, size int)) {
	if world == nil {
		t.Skip("TestJobs runs it")
	}
	longestPiece = 4096
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) { test(t, q, world.Rank(), world.Size()) })
}

const (
	ordinary = iota
	inBuffer
	allocated
	kindsOfMemory
)

// place returns memory that the queue is about to fill with values.
func place[T any](t *testing.T, q *sickle.Queue, kind int, values []T) []T {
	s := make([]T, len(values))
	switch kind % kindsOfMemory {
	case inBuffer:
		b, err := sickle.NewBuffer(s)
		must(err)
		t.Cleanup(func() { must(b.Discard()) })
	case allocated:
		var err error
		s, err = sickle.Alloc[T](q, sickle.DeviceMemory, len(values))
		must(err)
	}
	must(q.For(len(s), func(i int) { s[i] = values[i] }))
	return s
}

func read[T any](q *sickle.Queue, s []T) []T {
	values := make([]T, len(s))
	must(sickle.Copy(q, values, s))
	return values
}

func valuesOf(rank, n int) []int32 {
	return conformance.Table(n, func(i int) int32 { return int32(100_000*rank + i) })
}

func TestRankMovesEveryKindOfMemory(t *testing.T) {
	onEachDevice(t, func(t *testing.T, q *sickle.Queue, rank, size int) {
		next, previous, last := (rank+1)%size, (rank+size-1)%size, size-1
		for kind, n := range []int{2500, 1025, 3000, 0} {
			kind += rank
			s := place(t, q, kind, valuesOf(rank, n))
			must(Exchange(world, q, s, previous, s, next))
			conformance.Equal(t, read(q, s), valuesOf(previous, n))

			must(Broadcast(world, q, s, last))
			conformance.Equal(t, read(q, s), valuesOf((last+size-1)%size, n))

			s = place(t, q, kind+1, valuesOf(rank, n))
			from, to := rank-1, rank+1 // rank 0 receives from Nobody
			if rank == last {
				to = Nobody
			}
			must(Receive(world, q, s, from))
			must(Send(world, q, s, to))
			conformance.Equal(t, read(q, s), valuesOf(0, n))

			var want []int32
			for r := range size {
				want = append(want, valuesOf(r, r*n)...)
			}
			all := place(t, q, kind, make([]int32, len(want)))
			must(Gather(world, q, all, place(t, q, kind+2, valuesOf(rank, rank*n)), last))
			if rank == last {
				conformance.Equal(t, read(q, all), append([]int32{}, want...))
			}
		}
	})
}

func checkAllReduce[T Number](t *testing.T, q *sickle.Queue, values ...T) {
	// Every combination of three values occurs.
	n := len(values) * len(values) * len(values)
	of := func(rank int) []T {
		return conformance.Table(n, func(i int) T { return values[i/int(math.Pow(float64(len(values)), float64(rank)))%len(values)] })
	}
	for _, op := range []Op{Sum, Min, Max} {
		want := of(0)
		for rank := 1; rank < world.Size(); rank++ {
			for i, x := range of(rank) {
				want[i] = [...]T{Sum: want[i] + x, Min: min(want[i], x), Max: max(want[i], x)}[op]
			}
		}
		s := place(t, q, int(op)+world.Rank(), of(world.Rank()))
		must(AllReduce(world, q, s, s, op))
		conformance.Equal(t, read(q, s), want)
	}
}

func TestRankAllReduce(t *testing.T) {
	onEachDevice(t, func(t *testing.T, q *sickle.Queue, rank, size int) {
		nan, minusZero := math.NaN(), math.Copysign(0, -1)
		checkAllReduce(t, q, nan, -nan, minusZero, 0, -2.5, -1, 1, 8, math.Inf(-1))
		checkAllReduce(t, q, float32(nan), float32(minusZero), 0, -2.5, -1, 8, float32(math.Inf(1)))
		checkAllReduce(t, q, math.MinInt, -1, 0, math.MaxInt)
		checkAllReduce[int32](t, q, math.MinInt32, -1, math.MaxInt32)
		checkAllReduce[uint32](t, q, 0, 5, 1<<31, math.MaxUint32)
		checkAllReduce[uint64](t, q, 0, 5, 1<<63, math.MaxUint64)
	})
}

func TestRankDisagreementsAreErrors(t *testing.T) {
	onEachDevice(t, func(t *testing.T, q *sickle.Queue, rank, size int) {
		next, previous := (rank+1)%size, (rank+size-1)%size
		s := valuesOf(rank, 3000)
		testenv.ErrorSays(t, Exchange(world, q, s[:5], previous, s, next), "lengths disagree")
		testenv.ErrorSays(t, Exchange(world, q, s, previous, s[:5], next), "has 5 elements, not 3000")
		testenv.ErrorSays(t, Gather(world, q, s[:size+1], s[:1], 0), "lengths disagree")
		testenv.ErrorSays(t, AllReduce(world, q, s[:1], s[:2], Min), "dst has 1 elements, and src has 2")
		testenv.ErrorSays(t, AllReduce(world, q, s, s, Op(7)), "unknown Op")
		testenv.ErrorSays(t, Broadcast(world, q, s, size), fmt.Sprint("root is ", size))
		testenv.ErrorSays(t, Send(world, q, s, -2), "to is -2")
		testenv.ErrorSays(t, Broadcast(world, q, []string{""}, 0), "holds pointers")
		testenv.ErrorSays(t, Broadcast(world, nil, s, 0), "NewQueue")
		if size > 1 {
			testenv.ErrorSays(t, Broadcast(world, q, s[:1+rank], 0), "lengths disagree")
			testenv.ErrorSays(t, AllReduce(world, q, s[:rank], s[:rank], Sum), "lengths disagree")
			testenv.ErrorSays(t, Broadcast(world, q, s, rank), "calls disagree")
			if rank == 0 {
				testenv.ErrorSays(t, Broadcast(world, q, make([]float32, len(s)), 0), "has int32, not float32")
			} else {
				testenv.ErrorSays(t, Broadcast(world, q, s, 0), "rank 0 has float32, not int32")
			}
		}
		conformance.Equal(t, s, valuesOf(rank, len(s)))
		must(Exchange(world, q, s, previous, s, next))
		conformance.Equal(t, s, valuesOf(previous, len(s)))
	})
}

func TestRankFailedKernelIsNoResult(t *testing.T) {
	onEachDevice(t, func(t *testing.T, q *sickle.Queue, rank, size int) {
		conformance.NeedKernels(t)
		s, total := place(t, q, inBuffer, valuesOf(rank, 10)), make([]int32, 10)
		if rank == 0 {
			conformance.Panicked(t, q, q.For(len(s)+1, func(i int) { s[i]++ }))
		}
		err := AllReduce(world, q, total, s, Sum)
		if _, panicked := errors.AsType[*sickle.KernelError](err); rank == 0 && !panicked {
			t.Errorf("got the error %v", err)
		} else if rank > 0 {
			testenv.ErrorSays(t, err, "failed on rank 0")
		}
		if err := Exchange(world, q, total, (rank+size-1)%size, s, (rank+1)%size); rank == 1 {
			testenv.ErrorSays(t, err, "failed on rank 0")
			conformance.Equal(t, total, make([]int32, 10))
		}
	})
}

func TestRankGoroutinesKeepMessagesWhole(t *testing.T) {
	onEachDevice(t, func(t *testing.T, q *sickle.Queue, rank, size int) {
		const messages, n = 4, 2100
		firsts := make([]int32, messages)
		var all sync.WaitGroup
		for m := range messages {
			all.Go(func() {
				got := make([]int32, n)
				must(Receive(world, q, got, (rank+size-1)%size))
				firsts[m] = got[0] / 100_000
				conformance.Equal(t, got, valuesOf(int(firsts[m]), n))
			})
			all.Go(func() { must(Send(world, q, valuesOf(m, n), (rank+1)%size)) })
		}
		all.Wait()
		slices.Sort(firsts)
		conformance.Equal(t, firsts, valuesOf(0, messages))
	})
}

func TestRankGetsItsOwnDevice(t *testing.T) {
	if world == nil || len(sickle.Devices()) == 1 || os.Getenv("SICKLE_DEVICE") != "" {
		t.Skip("it needs a job, and a back end with two devices")
	}
	for selector, want := range map[string]string{"emu": []string{"emu", "emu:1"}[world.Rank()%2], "emu:0": "emu", "host": "host"} {
		t.Setenv("SICKLE_DEVICE", selector)
		q, err := world.NewQueue()
		must(err)
		conformance.Equal(t, q.Device().ID(), want)
		must(q.Close())
	}
}

var sink *int

// MPI's own handlers would end the process.
func TestRankStillRecoversFromFaults(t *testing.T) {
	if conformance.GoPanic(func() { *sink++ }) == nil {
		t.Error("no panic")
	}
}
