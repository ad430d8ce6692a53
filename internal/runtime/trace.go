package runtime

import (
	"cmp"
	"fmt"
	goruntime "runtime"
	"strings"
	"sync"
	"time"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/clock"
	"github.com/sickle/sickle/internal/runtime/capture"
	"github.com/sickle/sickle/internal/runtime/trace"
)

// track is a queue's part of the trace, if there is one.
type track struct {
	*trace.Track
	// The device's clock is read against an event whose host time is known.
	clock    sync.Mutex
	anchor   plugin.Event
	anchorAt time.Time
}

// timing is the start of a traced launch. Its end is the fence that follows it at once.
type timing struct {
	span  trace.Span
	start plugin.Event
}

// traceTime spares an untraced launch the reading of the clock.
func traceTime() (now time.Time) {
	if trace.Enabled() {
		now = clock.Now()
	}
	return now
}

func (q *Queue) openTrack() (err error) {
	d, t := q.device, &q.track
	if t.Track, err = trace.NewTrack(d.id); t.Track == nil || d.info.InPlace {
		return err
	}
	t.anchor = d.record(q.stream, true)
	err = d.wait(t.anchor)
	t.anchorAt = clock.Now()
	return err
}

func (q *Queue) closeTrack() {
	t := &q.track
	t.clock.Lock()
	defer t.clock.Unlock()
	if t.anchor != nil {
		t.anchor.Release()
		t.anchor = nil
	}
}

func source(pos *ir.Pos) string {
	if pos == nil {
		return ""
	}
	return fmt.Sprintf("%s:%d", pos.File, pos.Line)
}

// span starts the description of something that is done for a launch that has its kernel.
func (o *operation) span() trace.Span {
	return trace.Span{Kind: trace.Kernel, Kernel: o.kernelName(), Source: source(o.kernel.Pos), Site: o.site}
}

// noteCompile counts a kernel that has been built. Sickle's passes took ownTime, and the driver began at start.
func (q *Queue) noteCompile(s trace.Span, ownTime time.Duration, start time.Time) {
	q.compiles.Add(1)
	q.compileTime.Add(int64(clock.Since(start)))
	if q.track.Track != nil {
		s.Kind, s.Start, s.Length = trace.Compile, start.Add(-ownTime), ownTime+clock.Since(start)
		q.track.Add(s)
	}
}

// traceCopy gives each large piece a span of its own, so that a profile can tell them apart.
func (q *Queue) traceCopy(t *transfer, start time.Time, o *operation) {
	if q.track.Track == nil || len(t.pieces) == 0 {
		return
	}
	var s trace.Span
	if o != nil && o.kernel != nil {
		s = o.span()
	}
	s.Kind, s.Start, s.Ordinary = trace.ToHost, start, o != nil
	if t.toDevice {
		s.Kind = trace.ToDevice
	}
	const mostSpans = 16
	pieces, total, elapsed := t.pieces, t.bytes(), clock.Since(start)
	if s.Structure = len(t.patches) > 0; s.Structure {
		pieces = []piece{ordinaryPiece(capture.Span{Bytes: total}, 0)} // some of which may move from launch to launch
	} else if len(pieces) > mostSpans {
		pieces = []piece{ordinaryPiece(capture.Span{Ptr: pieces[0].start, Bytes: total}, 0)}
	}
	for _, p := range pieces {
		s.Address, s.Bytes = uint64(p.lo), p.bytes()
		s.Length = time.Duration(float64(elapsed) * float64(s.Bytes) / float64(total))
		q.track.Add(s)
		s.Start = s.Start.Add(s.Length)
	}
}

func (o *operation) traceInPlace(start time.Time) {
	t := o.queue.track.Track
	if t == nil {
		return
	}
	s := trace.Span{Kind: trace.Kernel, Start: start, Length: clock.Since(start), Site: o.site}
	if o.kernel != nil {
		s.Kernel, s.Source = o.kernel.Name, source(o.kernel.Pos)
	} else if f := goruntime.FuncForPC(*(*uintptr)(abi.Unbound(o.call.Request.Body))); f != nil {
		// A method value's code is a wrapper, which has a suffix and no place in the source.
		var isMethod bool
		if s.Kernel, isMethod = strings.CutSuffix(f.Name(), "-fm"); !isMethod {
			file, line := f.FileLine(f.Entry())
			s.Source = fmt.Sprintf("%s:%d", file, line)
		}
	}
	s.Kernel = cmp.Or(o.call.Request.Name, s.Kernel)
	t.Add(s)
}

func (o *operation) startTiming(name string, pos *ir.Pos) {
	if q := o.queue; q.track.Track != nil {
		span := trace.Span{Kind: trace.Kernel, Kernel: name, Source: source(pos), Site: o.site}
		o.timing = &timing{span, q.device.record(q.stream, true)}
	}
}

// traceKernel writes the launch before a fence that is done. It comes before the
// launch is retired, since the program may end right after.
func (q *Queue) traceKernel(f *fence) {
	t := &q.track
	if t.Track == nil {
		return
	}
	t.clock.Lock()
	defer t.clock.Unlock()
	launch := f.timing
	f.timing = nil
	if launch == nil || launch.start == nil {
		return
	}
	spent := launch.start
	defer func() { spent.Release() }()
	if f.event == nil {
		return
	}
	gap, gapErr := launch.start.Since(t.anchor)
	length, err := f.event.Since(launch.start)
	if gapErr == nil && err == nil {
		// The anchor moves along, since drivers measure long times coarsely.
		spent, t.anchor, t.anchorAt = t.anchor, launch.start, t.anchorAt.Add(gap)
		launch.span.Start, launch.span.Length = t.anchorAt, length
		t.Add(launch.span)
	}
}

// name is what the user knows a unit's kernel by.
func (u *unit) name() string {
	if l := u.launches[0]; len(u.launches) == 1 {
		return cmp.Or(l.name, l.kernel.Name) // with no allocation
	}
	var names []string
	for _, l := range u.launches {
		names = append(names, cmp.Or(l.name, l.kernel.Name))
	}
	return strings.Join(names, " + ")
}

func (u *unit) span() trace.Span {
	s := trace.Span{Kind: trace.Kernel, Kernel: u.name(), Source: source(u.kernel.Pos), Batched: len(u.launches)}
	if len(u.launches) == 1 {
		s.Site = u.launches[0].site
	}
	return s
}

func (q *Queue) startUnitTiming(u *unit) *timing {
	if q.track.Track == nil {
		return nil
	}
	return &timing{u.span(), q.device.record(q.stream, true)}
}

func (q *Queue) traceUnitInPlace(u *unit, start time.Time) {
	if t := q.track.Track; t != nil {
		s := u.span()
		s.Start, s.Length = start, clock.Since(start)
		t.Add(s)
	}
}

func (q *Queue) traceBatch(start time.Time, launches int64) {
	if t := q.track.Track; t != nil {
		t.Add(trace.Span{Kind: trace.Batch, Start: start, Length: clock.Since(start), Batched: int(launches)})
	}
}
