package runtime_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
)

// Goroutines add 1 to all of one buffer, on several queues and devices and on
// the host. No addition may be lost, and none may be seen half done.
func TestContendedBuffer(t *testing.T) {
	conformance.NeedKernels(t)
	first, second := newRig(t, likeGPU), newRig(t)
	onHost, err := sickle.NewQueue(sickle.On("host"))
	must(t, err)
	defer onHost.Close()
	queues := []*sickle.Queue{first.queue(t), first.queue(t), second.queue(t), onHost}
	x := make([]int32, 64)
	buffer := conformance.Hold(t, x)
	even := func(s []int32) {
		if slices.Min(s) != slices.Max(s) {
			t.Errorf("saw %v", s)
		}
	}
	var added atomic.Int32
	step := func(r *rand.Rand) (err error) {
		q := queues[r.IntN(len(queues))]
		switch r.IntN(8) {
		case 0:
			return buffer.View(func() { even(x) })
		case 1:
			err = buffer.Update(func() {
				for i := range x {
					x[i]++
				}
			})
		case 2, 3:
			seen := make([]int32, len(x))
			defer even(seen)
			return sickle.Copy(q, seen, x)
		case 4:
			inner, err := sickle.NewBuffer(x[r.IntN(len(x)):])
			for err == nil {
				if err = inner.Close(); !errors.Is(err, sickle.ErrBusy) {
					break
				}
				err = nil
			}
			return err
		default:
			err = q.For(len(x), func(i int) { x[i]++ })
		}
		if err == nil {
			added.Add(1)
		}
		return err
	}
	var all sync.WaitGroup
	for seed := range uint64(8) {
		all.Go(func() {
			r := rand.New(rand.NewPCG(seed, 0))
			for range 300 {
				if err := step(r); err != nil && !errors.Is(err, sickle.ErrBusy) {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	must(t, buffer.Close())
	conformance.Equal(t, x, slices.Repeat([]int32{added.Load()}, len(x)))
}
