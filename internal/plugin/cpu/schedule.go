package cpu

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin/sys/clock"
	"github.com/sickle/sickle/internal/plugin/sys/proflabel"
)

const (
	aloneTime = 8 * time.Microsecond   // work that ends sooner gains nothing from helpers
	shortest  = 2 * time.Microsecond   // of a chunk: claiming one must cost little beside it
	longest   = 100 * time.Microsecond // a chunk that takes this long stops growing
	spinTime  = 100 * time.Microsecond // for which an idle thread waits before it gives up its core
)

// pace remembers how long a unit of a kernel took.
type pace struct {
	nanoseconds atomic.Uint64 // a float64's bits
	arguments   atomic.Uint64
}

// fingerprint sums up the arguments that may bound the kernel's loops.
func (w *work) fingerprint() (sum uint64) {
	if w.kernel.Loops {
		for i, t := range w.kernel.Params {
			if t.IsInt() {
				sum = 31*sum + ir.Unsigned(t, int64(w.Args[i]))
			}
		}
	}
	return sum
}

// unitTime is the expected time of a unit in nanoseconds, or 0 if there is no telling.
func (w *work) unitTime() float64 {
	if w.pace.arguments.Load() != w.fingerprint() {
		return 0
	}
	return math.Float64frombits(w.pace.nanoseconds.Load())
}

func (w *work) notePace(units int64, elapsed time.Duration) (unitTime float64) {
	unitTime = float64(max(elapsed, 1)) / float64(units)
	w.pace.nanoseconds.Store(math.Float64bits(unitTime))
	w.pace.arguments.Store(w.fingerprint())
	return unitTime
}

// launch runs all the work, alone as long as it seems small.
func (t *thread) launch(w *work) error {
	if err := t.prepare(w); err != nil {
		return err
	}
	unitTime, first := w.unitTime(), int64(0)
	small := func() bool { return unitTime*float64(w.units-first) < float64(aloneTime) }
	predictable := !w.kernel.Loops && unitTime > 0
	if w.units == 1 || predictable && small() {
		_, err := t.run(w, 0, w.units)
		return err
	}
	// Time a sample, unless it could be a large part of a long launch.
	threads := int64(runtime.GOMAXPROCS(0))
	sample := min(w.units/(4*threads), 16)
	sampleIsShort := unitTime > 0 || !w.kernel.Loops || sample > 1
	if small() && sampleIsShort {
		first = max(sample, 1)
		start := clock.Elapsed()
		if ok, err := t.run(w, 0, first); !ok {
			return err
		}
		unitTime = w.notePace(first, clock.Elapsed()-start)
		if small() {
			_, err := t.run(w, first, w.units-first)
			return err
		}
	}
	return t.share(w, first, unitTime, threads)
}

// job is work that several threads share.
type job struct {
	work
	threads  int64
	least    int64 // units in a chunk
	finished chan struct{}
	labels   proflabel.Labels // of the goroutine that launched it
	fault    atomic.Pointer[error]

	_    [64]byte // what changes often has a cache line of its own
	next atomic.Int64
	left atomic.Int64 // units that are unclaimed or running
	_    [64]byte
}

// Helpers are goroutines that take chunks of the posted job, and end when there has been none for a while.
var (
	posted  atomic.Pointer[job]
	helpers atomic.Int64
	spare   = sync.Pool{New: func() any { return new(thread) }}
)

// share runs the units from first on, with helpers.
func (t *thread) share(w *work, first int64, unitTime float64, threads int64) error {
	j := &job{work: *w, threads: min(threads, w.units-first), least: 1, finished: make(chan struct{})}
	if unitTime > 0 {
		j.least = max(1, min(int64(float64(shortest)/unitTime), (w.units-first)/(2*threads)))
	}
	j.labels = proflabel.Get()
	j.next.Store(first)
	j.left.Store(w.units - first)
	posted.Store(j)
	if units, elapsed := j.take(t, true); units > 0 {
		w.notePace(units, elapsed)
	}
	posted.CompareAndSwap(j, nil)
	if !spin(func() bool { return j.left.Load() == 0 }) {
		<-j.finished
	}
	if fault := j.fault.Load(); fault != nil {
		return *fault
	}
	return nil
}

// recruit keeps the job posted, since others may have come and gone, and starts the helpers that it lacks.
func (j *job) recruit() {
	if posted.Load() == nil {
		posted.CompareAndSwap(nil, j)
	}
	for n := helpers.Load(); n < j.threads-1; n = helpers.Load() {
		if helpers.CompareAndSwap(n, n+1) {
			go help()
		}
	}
}

// claim takes at most that many units. Chunks shrink towards the end, so that threads finish together.
func (j *job) claim(most int64) (first, count int64) {
	count = max(j.least, min(most, (j.units-j.next.Load())/(3*j.threads)))
	first = j.next.Add(count) - count
	return first, min(count, j.units-first)
}

// take runs chunks until none is left. The launch's arguments are valid only while it holds one.
func (j *job) take(t *thread, owner bool) (units int64, elapsed time.Duration) {
	most := 4 * j.least
	defer func() {
		if units > 0 && j.left.Add(-units) == 0 {
			close(j.finished)
		}
	}()
	for {
		first, count := j.claim(most)
		if count <= 0 {
			return units, elapsed
		}
		var ok bool
		var err error
		if owner {
			j.recruit()
		} else if units == 0 {
			err = t.prepare(&j.work)
		}
		start := clock.Elapsed()
		if err == nil {
			ok, err = t.run(&j.work, first, count)
		}
		took := clock.Elapsed() - start
		units, elapsed = units+count, elapsed+took
		if took < longest {
			most = max(most, 4*count)
		} else if took > 8*longest {
			most = count / 4
		}
		if err != nil {
			j.fault.CompareAndSwap(nil, new(err))
		}
		if !ok {
			j.left.Add(-max(0, j.units-j.next.Swap(j.units)))
		}
	}
}

func help() {
	t := spare.Get().(*thread)
	defer spare.Put(t)
	var j, last *job
	found := func() bool {
		j = posted.Load()
		return j != nil && j != last
	}
	for {
		if !spin(found) {
			// Look once more, in case a job has just counted on this helper.
			helpers.Add(-1)
			if !found() {
				return
			}
			helpers.Add(1)
		}
		proflabel.Set(j.labels)
		j.take(t, false)
		last = j
	}
}

// spin waits a short while for done, and lets other goroutines run meanwhile.
func spin(done func() bool) bool {
	if done() {
		return true
	}
	for start := clock.Elapsed(); clock.Elapsed()-start < spinTime; runtime.Gosched() {
		for range 256 {
			pause()
			if done() {
				return true
			}
		}
	}
	return false
}
