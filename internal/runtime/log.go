package runtime

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/variant"
)

const (
	// logSlots is how far the host may run ahead of a queue's device.
	logSlots = 512
	// fenceEvery keeps the device busy while a full log waits for its oldest commands.
	fenceEvery = logSlots / 4
	claimBytes = 4
)

// log holds a queue's commands from submission to retirement. They are numbered
// from 1, and each has a slot with a claim word and a panic record. mu guards
// it; submitted and fenced change under Queue.submit too.
type log struct {
	commands        []command
	claims, records chunk

	submitted uint64
	fenced    uint64        // the last command with a fence behind it
	done      atomic.Uint64 // the last retired
	fences    []*fence
	follows   points // what the commands after fenced were ordered after
	period    *period
}

// period is the time between two calls of Queue.Wait, with its first failure.
type period struct {
	err error
	seq uint64
}

// command is submitted work.
type command struct {
	accesses []access
	chunks   [2]chunk // to free
	period   *period  // to tell of a failure, unless a call reports it
	result   *error   // of the call that waits
	err      error    // of its submission

	effects

	isLaunch bool
	report   report
	panicked func() error // set by describePanics
}

// fence is an event behind a queue's commands up to seq.
type fence struct {
	seq     uint64
	event   plugin.Event // nil on a lost device
	follows points
	// disarm, if it is not nil, is that of the command at seq. See onEnd.
	disarm func() error
	timing *timing // guarded by the track's clock
	refs   atomic.Int32
}

func (f *fence) unref() {
	if f.refs.Add(-1) == 0 && f.event != nil {
		f.event.Release()
	}
}

func (q *Queue) openLog() (err error) {
	d := q.device
	if q.records, err = d.alloc(plugin.HostMemory, logSlots*variant.RecordBytes); err != nil {
		return err
	}
	if q.claims, err = d.alloc(d.claimKind(), logSlots*claimBytes); err != nil {
		return err
	}
	for seq := range uint64(logSlots) {
		clear(q.record(seq)[:launch.RecordItem])
	}
	q.commands = make([]command, logSlots)
	if err := q.stream.Fill(q.claims.addr, []byte{0}, logSlots*claimBytes); err != nil {
		return d.Failed("fill", err)
	}
	if !d.info.HostAlloc { // then the device has records of its own
		err = q.stream.Fill(q.records.addr, []byte{0}, logSlots*variant.RecordBytes)
	}
	if err != nil {
		err = d.Failed("fill", err)
	}
	return cmp.Or(d.finish(q.stream), err)
}

func (q *Queue) closeLog() {
	q.claims.free()
	q.records.free()
	q.claims, q.records = chunk{}, chunk{}
	mu.Lock()
	defer mu.Unlock()
	q.commands = nil
}

// ticket differs between the uses of one slot.
func ticket(seq uint64) uint32 { return uint32(seq/logSlots%math.MaxUint32) + 1 }

func (l *log) record(seq uint64) []byte {
	return bytesAt(unsafe.Add(l.records.host, seq%logSlots*variant.RecordBytes), variant.RecordBytes)
}

// tail is the last command submitted. mu or q.submit is held.
func (q *Queue) tail() point { return point{q, q.submitted} }

// reserve locks q.submit when the log has room, and returns the next command's number.
func (q *Queue) reserve(ctx context.Context) (uint64, error) {
	for {
		if err := lockUnless(ctx, &q.submit); err != nil {
			return 0, err
		}
		oldest := q.done.Load() + 1
		if next := q.submitted + 1; next-oldest < logSlots {
			return next, nil
		}
		q.submit.Unlock()
		if err := (points{{q, oldest}}).awaitUnless(ctx); err != nil {
			return 0, err
		}
	}
}

// recordFence puts a fence behind the submitted commands. q.submit is held.
func (q *Queue) recordFence(t *timing, disarm func() error) {
	q.flush()
	if q.fenced < q.submitted {
		q.fenceUpTo(q.submitted, t, disarm)
	}
}

// fenceUpTo puts a fence behind a command that is the last in the stream. q.submit is held.
func (q *Queue) fenceUpTo(last uint64, t *timing, disarm func() error) {
	d := q.device
	for seq := q.fenced + 1; seq <= last && !d.info.HostAlloc; {
		slot := seq % logSlots
		n, offset := min(last-seq+1, logSlots-slot), slot*variant.RecordBytes
		d.insist(func() error {
			return q.stream.ToHost(unsafe.Add(q.records.host, offset), q.records.addr+offset, int64(n*variant.RecordBytes))
		})
		seq += n
	}
	f := &fence{seq: last, event: d.record(q.stream, t != nil), timing: t, disarm: disarm}
	f.refs.Store(1)
	mu.Lock()
	defer mu.Unlock()
	f.follows, q.follows = q.follows, nil
	q.fences, q.fenced = append(q.fences, f), f.seq
}

// retire ends the commands up to the oldest fence, unless another goroutine has.
// err is what waiting for it gave.
func (q *Queue) retire(f *fence, err error) {
	var unused garbage
	var stopped error
	if f.disarm != nil {
		stopped = f.disarm() // after which nothing writes the claim word, and its slot may be used again
	}
	q.traceKernel(f)
	mu.Lock()
	if _, isFault := errors.AsType[*plugin.Fault](err); err == nil || isFault {
		q.describePanics(f.seq)
	}
	if len(q.fences) == 0 || q.fences[0] != f {
		mu.Unlock()
		return
	}
	for seq := q.done.Load() + 1; seq <= f.seq; seq++ {
		c := &q.commands[seq%logSlots]
		if seq == f.seq {
			c.err = cmp.Or(stopped, c.err)
		}
		own := cmp.Or(err, c.err)
		if c.panicked != nil {
			own = c.panicked()
		} else if c.isLaunch {
			own = q.faultError(&c.report, own)
		}
		reported := propagate(point{q, seq}, c.accesses, own, c.effects)
		if c.result != nil {
			*c.result = reported
		} else if reported != nil && c.period != nil && c.period.err == nil {
			*c.period = period{reported, seq}
		}
		for i := range c.accesses {
			c.accesses[i].block.unref(&unused)
		}
		if c.chunks != [2]chunk{} {
			unused.chunks = append(unused.chunks, c.chunks[:]...)
		}
		clear(c.accesses)
		*c = command{accesses: c.accesses[:0]}
	}
	q.fences = slices.Delete(q.fences, 0, 1)
	q.done.Store(f.seq)
	mu.Unlock()
	f.unref()
	unused.free()
}

// describePanics makes the errors of the launches up to last, which are over, that have panicked. It
// unlocks mu meanwhile, since a panic's value may have an Error or String method of the user's.
func (q *Queue) describePanics(last uint64) {
	for seq := q.done.Load() + 1; seq <= last; seq = max(seq, q.done.Load()) + 1 {
		c := &q.commands[seq%logSlots]
		if !c.isLaunch || !c.report.hasPanicked(q.record(seq), ticket(seq)) {
			continue
		}
		if c.panicked == nil {
			report, record := c.report, slices.Clone(q.record(seq))
			c.panicked = sync.OnceValue(func() error { return q.panicError(report.Decode(record), report.name) })
		}
		describe := c.panicked
		mu.Unlock()
		describe()
		mu.Lock()
	}
}
