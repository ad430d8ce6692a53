package conformance

import (
	"cmp"
	"slices"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/algo"
	"github.com/sickle/sickle/internal/test/testenv"
)

const halfWritten = "half written"

// failIn writes s with a kernel that panics, and lets another goroutine take the queue's error.
func failIn(t *testing.T, q *sickle.Queue, s []int32) {
	t.Helper()
	launchErr := q.For(len(s), func(i int) {
		if i == len(s)/2 {
			panic(halfWritten)
		}
		s[i] = 1
	})
	waited := make(chan error)
	go func() { waited <- q.Wait() }()
	testenv.ErrorSays(t, cmp.Or(launchErr, <-waited), halfWritten)
}

func eachAllocKind(t *testing.T, test func(t *testing.T, q *sickle.Queue, newSlice func() []int32)) {
	NeedKernels(t)
	Each(t, func(t *testing.T, q *sickle.Queue) {
		for kind, isOffered := range map[sickle.MemoryKind]bool{
			sickle.DeviceMemory: true,
			sickle.HostMemory:   q.Device().Has(sickle.HostAlloc),
			sickle.SharedMemory: q.Device().Has(sickle.SharedAlloc),
		} {
			if !isOffered {
				continue
			}
			test(t, q, func() []int32 {
				s := alloc[int32](t, q, kind, 100)
				t.Cleanup(func() { freeLater(t, q.Device(), s) })
				return s
			})
		}
	})
}

func freeLater(t *testing.T, d *sickle.Device, s []int32) {
	q, err := sickle.NewQueue(sickle.On(d.ID()))
	Must(t, err)
	defer q.Close()
	Must(t, sickle.Free(q, s))
}

func TestFailedAllocationIsReportedOnce(t *testing.T) {
	eachAllocKind(t, func(t *testing.T, q *sickle.Queue, newSlice func() []int32) {
		x, out := newSlice(), make([]int32, 100)
		element := func(i int) int32 { return x[i] }
		for _, toHost := range []func() error{
			func() error { return sickle.Copy(q, out, x) },
			func() error { return sickle.Copy(q, out[:1], x[99:]) },
			func() error { return q.For(len(x), func(i int) { out[i] = x[i] }) },
			func() error { _, err := algo.Sum(q, len(x), element); return err },
			func() error { return algo.SumInto(q, out[:1], len(x), element) },
		} {
			failIn(t, q, x)
			testenv.ErrorSays(t, toHost(), halfWritten)
			Must(t, toHost())
			Must(t, sickle.Copy(q, out, x))
			Must(t, q.Wait())
		}
	})
}

func TestFailurePassesThroughAllocations(t *testing.T) {
	eachAllocKind(t, func(t *testing.T, q *sickle.Queue, newSlice func() []int32) {
		x, computed, copied, sound := newSlice(), newSlice(), newSlice(), newSlice()
		held, out := make([]int32, 100), make([]int32, 100)
		b := Hold(t, held)
		failIn(t, q, x)
		Must(t, q.For(len(x), func(i int) { computed[i] = x[i] + sound[i] }))
		Must(t, sickle.Copy(q, copied, computed))
		Must(t, sickle.Copy(q, held, copied))
		Must(t, q.Wait())
		Must(t, sickle.Copy(q, out, sound))
		testenv.ErrorSays(t, b.View(func() {}), halfWritten)
		for _, s := range [][]int32{copied, computed, x} {
			testenv.ErrorSays(t, sickle.Copy(q, out, s), halfWritten)
		}
	})
}

func TestFillAndCopyCoverAFailure(t *testing.T) {
	eachAllocKind(t, func(t *testing.T, q *sickle.Queue, newSlice func() []int32) {
		x, out := newSlice(), make([]int32, 100)
		failIn(t, q, x)
		Must(t, sickle.Fill(q, x[:60], 5))
		Must(t, sickle.Copy(q, x[60:], slices.Repeat([]int32{5}, 40)))
		Must(t, sickle.Copy(q, out, x))
		Equal(t, out, slices.Repeat([]int32{5}, 100))

		failIn(t, q, x)
		Must(t, sickle.Fill(q, x[:99], 5))
		Must(t, sickle.Copy(q, out[:99], x[:99]))
		testenv.ErrorSays(t, sickle.Copy(q, out, x), halfWritten)
	})
}

// The host reads pinned memory with no call that could give it the error.
func TestFailureCopiedToHostMemoryIsReported(t *testing.T) {
	NeedKernels(t)
	Each(t, func(t *testing.T, q *sickle.Queue) {
		Need(t, q, sickle.HostAlloc)
		x, pinned := alloc[int32](t, q, sickle.DeviceMemory, 100), alloc[int32](t, q, sickle.HostMemory, 100)
		defer sickle.Free(q, x)
		defer sickle.Free(q, pinned)
		failIn(t, q, x)
		testenv.ErrorSays(t, cmp.Or(sickle.Copy(q, pinned, x), q.Wait()), halfWritten)
	})
}

// Where launches wait, an algorithm stops at the first that fails, before the one that writes its output.
func TestFailedAlgorithmMarksItsOutput(t *testing.T) {
	NeedKernels(t)
	Each(t, func(t *testing.T, q *sickle.Queue) {
		total := make([]int32, 1)
		b := Hold(t, total)
		Panicked(t, q, algo.SumInto(q, total, 5000, func(i int) int32 { return 100 / int32(i-4000) }))
		testenv.ErrorSays(t, b.Close(), "divide by zero")
	})
}

func TestFailureIsNoResult(t *testing.T) {
	NeedKernels(t)
	Each(t, func(t *testing.T, q *sickle.Queue) {
		in, failed, derived, out := []int32{1, 2}, make([]int32, 2), make([]int32, 2), make([]int32, 2)
		sound, first, second := Hold(t, in), Hold(t, failed), Hold(t, derived)
		launchErr := q.For(3, func(i int) { failed[i] = in[i%2] })
		Must(t, q.For(2, func(i int) { derived[i] = failed[i] + 1 }))
		want := *Panicked(t, q, launchErr)
		Must(t, q.Wait())

		never := func() { t.Error("f was called") }
		for _, err := range []error{
			first.View(never),
			second.View(never),
			sickle.Copy(q, out, derived),
			q.For(2, func(i int) { out[i] = failed[i] }),
			second.Close(),
			first.Update(never),
		} {
			Equal(t, *Panicked(t, q, err), want)
		}
		Must(t, sound.View(func() { Equal(t, in, []int32{1, 2}) }))
		Must(t, first.Update(func() { clear(failed) }))
		Must(t, increment(q, failed))
		Must(t, first.Close())
		Equal(t, failed, []int32{1, 1})
	})
}
