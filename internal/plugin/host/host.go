// Package host is the host device: it calls the Go function itself, on goroutines.
//
// Under the race detector it adds no ordering between items but their barriers,
// so that their races are reported.
package host

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
)

// The device's limits are no lower than any GPU's, so that what runs there runs here.
const (
	MaxGroupSize = 1024
	LocalBytes   = 256 << 10
)

// BodyOf returns the closure of f, which is a func of a launch's indexes or of an [Item].
func BodyOf[F any](f F) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&f)) }

func funcOf[F any](body unsafe.Pointer) F { return *(*F)(unsafe.Pointer(&body)) }

// job is a launch in progress. Its units are items, or groups.
type job struct {
	plugin.Request
	units   int64
	chunk   int64
	next    atomic.Int64 // the first unit that no worker has taken
	spare   atomic.Int64 // how many more workers may start
	left    atomic.Int64 // units that are neither run nor dropped
	done    sync.WaitGroup
	failure atomic.Pointer[error]
}

// Run runs a launch to its end, or to its first failure. A panic is a [*plugin.Panic].
// A Stoppable launch fails between items once ctx ends.
func Run(ctx context.Context, r *plugin.Request) error {
	j := &job{Request: *r, units: int64(r.Count[0] * r.Count[1] * r.Count[2])}
	if r.Stoppable {
		defer context.AfterFunc(ctx, func() { j.fail(ctx.Err()) })()
		j.Body = j.unlessStopped()
	}
	if raceEnabled {
		j.runUnordered()
	} else {
		j.run()
	}
	if err := j.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// unlessStopped returns a body that does nothing once the job has failed. Groups look between items anyway.
func (j *job) unlessStopped() unsafe.Pointer {
	body := j.Body
	switch j.Kind {
	case ir.For1:
		return BodyOf(func(i int) {
			if !j.stopped() {
				funcOf[func(int)](body)(i)
			}
		})
	case ir.For2:
		return BodyOf(func(x, y int) {
			if !j.stopped() {
				funcOf[func(int, int)](body)(x, y)
			}
		})
	case ir.For3:
		return BodyOf(func(x, y, z int) {
			if !j.stopped() {
				funcOf[func(int, int, int)](body)(x, y, z)
			}
		})
	}
	return body
}

func (j *job) run() {
	const chunksPerWorker, largestChunk = 16, 1 << 15
	workers := min(int64(runtime.GOMAXPROCS(0)), j.units)
	j.chunk = min(max(j.units/(workers*chunksPerWorker), 1), largestChunk)
	j.spare.Store(workers - 1)
	j.left.Store(j.units)
	j.done.Add(1)
	defer j.done.Wait()
	if j.Kind == ir.ForGroups {
		// The caller may be locked to its thread, which pooled coroutines do not allow.
		go j.work()
	} else {
		j.work()
	}
}

// work takes chunks until none is left. Workers start one another, so a launch
// that ends quickly pays for few of them.
func (j *job) work() {
	for range 2 {
		if j.next.Load() < j.units && j.spare.Add(-1) >= 0 {
			go j.work()
		}
	}
	var taken int64
	defer func() {
		if j.stopped() {
			taken += max(j.units-j.next.Swap(j.units), 0)
		}
		if taken > 0 && j.left.Add(-taken) == 0 {
			j.done.Done()
		}
	}()
	w := worker{job: j}
	defer w.release()

	for !j.stopped() {
		hi := j.next.Add(j.chunk)
		lo := hi - j.chunk
		if lo >= j.units {
			return
		}
		hi = min(hi, j.units)
		taken += hi - lo
		w.run(int(lo), int(hi))
	}
}

// runUnordered deals the units out in advance, since the race detector would
// take a shared counter for synchronisation. The strides are prime, so that
// units a power of two apart meet different goroutines.
func (j *job) runUnordered() {
	stride := 251
	if j.Kind == ir.ForGroups {
		stride = 5
	}
	for first := range min(stride, int(j.units)) {
		j.done.Go(func() {
			w := worker{job: j}
			for u := first; u < int(j.units) && !j.stopped(); u += stride {
				w.run(u, u+1)
			}
		})
	}
	j.done.Wait()
}

func (j *job) stopped() bool { return j.failure.Load() != nil }

func (j *job) fail(err error) { j.failure.CompareAndSwap(nil, &err) }

// worker is one goroutine's share of a job.
type worker struct {
	*job
	team *team
}

func (w *worker) run(lo, hi int) {
	if w.Kind != ir.ForGroups {
		w.runItems(lo, hi)
		return
	}
	for g := lo; g < hi && w.failure.Load() == nil; g++ {
		w.runGroup(position(g, w.Count))
	}
}

func (j *job) runItems(lo, hi int) {
	var x, y, z int
	returned := false
	defer func() {
		if !returned {
			j.fail(failure(recover(), [3]int{x, y, z}))
		}
	}()
	for lo < hi {
		p := position(lo, j.Count)
		n := min(hi-lo, j.Count[0]-p[0])
		lo += n
		first := p[0] + j.Offset[0]
		y, z = p[1]+j.Offset[1], p[2]+j.Offset[2]
		switch j.Kind {
		case ir.For1:
			body := funcOf[func(int)](j.Body)
			for i := first; i < first+n; i++ {
				x = i
				body(i)
			}
		case ir.For2:
			body := funcOf[func(int, int)](j.Body)
			for i := first; i < first+n; i++ {
				x = i
				body(i, y)
			}
		case ir.For3:
			body := funcOf[func(int, int, int)](j.Body)
			for i := first; i < first+n; i++ {
				x = i
				body(i, y, z)
			}
		}
	}
	returned = true
}

// position is the place of unit i in an extent, with x varying fastest.
func position(i int, extent [3]int) [3]int {
	if i < extent[0] {
		return [3]int{i, 0, 0}
	}
	row := i / extent[0]
	return [3]int{i % extent[0], row % extent[1], row / extent[1]}
}
