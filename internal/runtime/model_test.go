package runtime_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	goruntime "runtime"
	"slices"
	"testing"
	"time"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime"
	"github.com/sickle/sickle/internal/test/conformance"
	"github.com/sickle/sickle/internal/test/testenv"
)

var modelSeeds = flag.Int("model", 12, "how many random programs TestModel runs")

// TestModel runs random programs, without batches and with them, beside a sequential model of the contract.
func TestModel(t *testing.T) {
	stop := make(chan struct{})
	t.Cleanup(func() { close(stop) })
	go func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(5 * time.Millisecond):
				goruntime.GC()
			}
		}
	}()
	for seed := range *modelSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			length, steps := 200, 400
			if seed%6 == 5 {
				length, steps = runtime.InlineBytes, 40
			}
			for _, batches := range []bool{false, true} {
				m := newModel(t, uint64(seed), length)
				m.run(steps, batches)
				m.finish()
			}
		})
	}
}

type model struct {
	*testing.T
	*rand.Rand
	queues []*modelQueue
	arrays []*array
}

type modelQueue struct {
	*sickle.Queue
	failed bool // its next Wait must say so
}

// array is some memory, and what the model says of it.
type array struct {
	data, want []int32
	marked     []bool
	buffer     *sickle.Buffer
	owner      *modelQueue // of an allocation
}

// slice is a part of an array.
type slice struct {
	*array
	lo, hi int
}

func (s slice) real() []int32   { return s.data[s.lo:s.hi] }
func (s slice) wanted() []int32 { return s.want[s.lo:s.hi] }
func (s slice) isMarked() bool  { return slices.Contains(s.marked[s.lo:s.hi], true) }

func (s slice) setMarked(is bool) {
	for i := s.lo; i < s.hi; i++ {
		s.marked[i] = is
	}
}

// overwritten follows a Fill or a Copy, which clears the marks of an allocation.
func (s slice) overwritten() {
	if s.owner != nil {
		s.setMarked(false)
	}
}

func (a *array) isOrdinary() bool { return a.buffer == nil && a.owner == nil }

func (a *array) all() slice { return slice{a, 0, len(a.want)} }

func newModel(t *testing.T, seed uint64, length int) *model {
	m := &model{T: t, Rand: rand.New(rand.NewPCG(seed, 0))}
	first := newRig(t, likeGPU, func(info *plugin.Info) { info.HostAlloc = seed%2 == 0 })
	for _, r := range []*rig{first, first, newRig(t)} {
		m.queues = append(m.queues, &modelQueue{Queue: r.queue(t)})
	}
	if compiled() { // else a launch on host would disturb the other seeds' buffers
		q, err := sickle.NewQueue(sickle.On([]string{"host", "cpu,host"}[seed/2%2]))
		must(t, err)
		t.Cleanup(func() { q.Close() })
		m.queues = append(m.queues, &modelQueue{Queue: q})
	}
	owners := m.queues[1:3]
	if selector := os.Getenv("SICKLE_DEVICE"); compiled() && selector != "" { // such as a real GPU
		q, err := sickle.NewQueue(sickle.On(selector))
		must(t, err)
		t.Cleanup(func() { q.Close() })
		m.queues = append(m.queues, &modelQueue{Queue: q})
		owners = []*modelQueue{m.queues[1], m.queues[len(m.queues)-1]}
	}
	for i := range 5 {
		a := &array{data: make([]int32, length), want: make([]int32, length), marked: make([]bool, length)}
		if m.arrays = append(m.arrays, a); i >= 3 {
			a.owner = owners[i-3]
			m.allocate(a)
		}
	}
	return m
}

func (m *model) allocate(a *array) {
	var err error
	a.data, err = sickle.Alloc[int32](a.owner.Queue, sickle.DeviceMemory, len(a.want))
	must(m, err)
	clear(a.want)
	clear(a.marked)
}

// pick returns n elements that the queue can use.
func (m *model) pick(q *modelQueue, n int) slice {
	for {
		if a := m.arrays[m.IntN(len(m.arrays))]; a.owner == nil || a.owner.Device() == q.Device() {
			lo := m.IntN(len(a.want) - n + 1)
			return slice{a, lo, lo + n}
		}
	}
}

// run takes some steps. With batches, it puts runs of them in batches of any queues, nested at random.
func (m *model) run(steps int, batches bool) {
	for steps > 0 {
		n := 1
		if !batches || m.IntN(8) > 0 {
			m.step()
		} else {
			n += m.IntN(steps)
			must(m, m.queues[m.IntN(len(m.queues))].Batch(func() error {
				m.run(n-1, batches)
				return nil
			}))
		}
		steps -= n
	}
}

func (m *model) step() {
	q, n := m.queues[m.IntN(len(m.queues))], 1+m.IntN(len(m.arrays[0].want)/2)
	dst, src := m.pick(q, n), m.pick(q, n)
	switch choice := m.IntN(20); {
	case choice < 7:
		if compiled() {
			m.launch(q, dst, src, choice == 0)
		}
	case choice < 10:
		copy(dst.wanted(), src.wanted())
		inherits := src.isMarked()
		dst.overwritten()
		m.wrote(q, dst, sickle.Copy(q.Queue, dst.real(), src.real()), inherits, false)
		if inherits && dst.isOrdinary() {
			m.reported(q, src)
		}
	case choice < 12:
		m.fill(q, dst)
	case choice < 15:
		m.view(q, dst)
	case choice < 17:
		m.update(dst)
	case choice < 18:
		m.renew(dst.array)
	case choice < 19:
		q.After(m.queues[m.IntN(len(m.queues))].Mark())
	default:
		m.wait(q)
	}
}

func (m *model) launch(q *modelQueue, dst, src slice, panics bool) {
	if dst.array == src.array && dst.lo < src.hi && src.lo < dst.hi {
		src = dst // any other overlap is a race between items
	}
	k, bad := m.Int32N(5), -1
	if m.IntN(16) == 0 {
		ended, cancel := context.WithCancel(m.Context())
		cancel()
		y := dst.real()
		testenv.ErrorIs(m, q.For(len(y), func(i int) { y[i] = k }, sickle.Context(ended)), context.Canceled)
	}
	if panics {
		bad = m.IntN(dst.hi - dst.lo)
	}
	for i, x := range src.wanted() {
		dst.wanted()[i] += k*x + int32(i)
	}
	y, x := dst.real(), src.real()
	err := q.For(len(y), func(i int) {
		if i == bad {
			panic("bad item")
		}
		y[i] += k*x[i] + int32(i)
	})
	inherits := src.isMarked()
	m.wrote(q, dst, err, inherits || dst.isMarked(), panics)
	if inherits && dst.isOrdinary() {
		m.reported(q, src)
	}
}

// wrote checks the error of a command, which may have read a failure or had its own.
func (m *model) wrote(q *modelQueue, dst slice, err error, inherits, panics bool) {
	reports := panics || inherits && dst.isOrdinary()
	if err != nil || dst.isOrdinary() {
		m.expect(err, reports)
	} else if reports {
		q.failed = true
	}
	switch {
	case !inherits && !panics:
	case !dst.isOrdinary():
		dst.setMarked(true)
	default:
		m.fill(q, dst) // its contents are unspecified
	}
}

// reported follows the report of a failure in s. An allocation loses its marks, and what was marked is unspecified.
func (m *model) reported(q *modelQueue, s slice) {
	if s.owner != nil {
		m.fill(q, s.all())
	}
}

func (m *model) expect(err error, failure bool) {
	m.Helper()
	if _, is := errors.AsType[*sickle.KernelError](err); is != failure || !is && err != nil {
		m.Fatalf("got the error %v; a KernelError was wanted: %v", err, failure)
	}
}

func (m *model) fill(q *modelQueue, dst slice) {
	v := m.Int32()
	for i := range dst.wanted() {
		dst.wanted()[i] = v
	}
	must(m, sickle.Fill(q.Queue, dst.real(), v))
	dst.overwritten()
}

func (m *model) compare(got []int32, s slice) {
	m.Helper()
	for i, want := range s.wanted() {
		if got[i] != want {
			m.Fatalf("element %d is %d, want %d", s.lo+i, got[i], want)
		}
	}
}

func (m *model) view(q *modelQueue, s slice) {
	if s.buffer != nil {
		m.expect(s.buffer.View(func() { m.compare(s.real(), s) }, s.real()), s.isMarked())
		return
	}
	got := make([]int32, s.hi-s.lo)
	m.expect(sickle.Copy(q.Queue, got, s.real()), s.isMarked())
	if s.isMarked() {
		m.reported(q, s)
	} else {
		m.compare(got, s)
	}
}

func (m *model) scribble(s slice) {
	for i := range s.real() {
		s.real()[i] = m.Int32()
	}
	copy(s.wanted(), s.real())
	s.setMarked(false)
}

func (m *model) update(s slice) {
	if s.buffer == nil {
		return
	}
	known := !s.isMarked()
	if !known {
		m.expect(s.buffer.Update(func() { m.Error("Update called f on a failure") }, s.real()), true)
	}
	must(m, s.buffer.Update(func() {
		if known {
			m.compare(s.real(), s)
		}
		m.scribble(s)
	}, s.real()))
}

// renew frees an allocation and makes another, or starts or ends a buffer.
func (m *model) renew(a *array) {
	switch {
	case a.owner != nil:
		must(m, sickle.Free(a.owner.Queue, a.data))
		m.allocate(a)
	case a.buffer == nil:
		a.buffer = conformance.Hold(m, a.data)
	case m.IntN(2) == 0:
		must(m, a.buffer.Discard())
		a.buffer = nil
		m.scribble(a.all())
	default:
		m.expect(a.buffer.Close(), a.all().isMarked())
		a.buffer = nil
		for i := range a.data {
			if !a.marked[i] {
				m.compare(a.data[i:], slice{a, i, i + 1})
			}
		}
		m.scribble(a.all())
	}
}

func (m *model) wait(q *modelQueue) {
	m.expect(q.Mark().Wait(), q.failed)
	m.expect(q.Wait(), q.failed)
	q.failed = false
}

func (m *model) finish() {
	for _, a := range m.arrays {
		if a.owner == nil {
			m.view(m.queues[0], a.all())
			continue
		}
		m.view(a.owner, a.all())
		must(m, sickle.Free(a.owner.Queue, a.data))
	}
	for _, q := range m.queues {
		m.wait(q)
	}
}
