package runtime

import (
	"cmp"
	"errors"
	"slices"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/fusion"
	"github.com/sickle/sickle/internal/runtime/variant"
)

// unit is a kernel that stands for one deferred launch, or for several that are fused.
type unit struct {
	launches []*deferredLaunch
	kernel   *kernel
	prepared *variant.Prepared
	fused    *fusion.Kernel // nil for one launch
	steps    int            // one for each grid
}

func (u *unit) lastSeq() uint64 { return u.launches[len(u.launches)-1].seq }

// flush puts the deferred launches in the stream. A failure goes to the commands that it hits. q.submit is held.
func (q *Queue) flush() {
	b, info := &q.batch, q.device.info
	b.parts = 0
	if len(b.deferred) == 0 {
		return
	}
	units := q.awaitKernels(q.listUnits(b.units[:0], b.deferred))
	if info.FindsFaults || q.track.Track != nil {
		for i := range units {
			q.submitAlone(units[i : i+1])
		}
	} else {
		q.submitUnits(units)
	}
	last := b.deferred[len(b.deferred)-1].seq
	b.units, b.deferred = units, b.deferred[:0]
	// A full log then finds a fence behind its oldest command, and need not cut a part short.
	if last > q.fenced && (info.InPlace || last-q.fenced >= fenceEvery/2) {
		q.fenceUpTo(last, nil, nil)
	}
}

// awaitKernels waits for those that are being built. It takes apart the fused units
// whose kernel cannot be, and fails and drops the others.
func (q *Queue) awaitKernels(units []unit) []unit {
	for i := 0; i < len(units); {
		switch u, err := &units[i], units[i].kernel.await(); {
		case err == nil:
			i++
		case u.fused != nil:
			u.fused.Reject()
			units = slices.Replace(units, i, i+1, appendApart(nil, u.launches)...)
		default:
			q.failUnit(u, err, false)
			units = slices.Delete(units, i, i+1)
		}
	}
	return units
}

// submitAlone gives one unit a fence of its own, which tells its time and its faults.
func (q *Queue) submitAlone(one []unit) {
	u := &one[0]
	if q.device.info.InPlace {
		defer q.traceUnitInPlace(u, traceTime())
		q.submitUnits(one)
		return
	}
	if before := u.launches[0].seq - 1; q.fenced < before {
		q.fenceUpTo(before, nil, nil)
	}
	timing := q.startUnitTiming(u)
	q.submitUnits(one)
	q.fenceUpTo(u.lastSeq(), timing, nil)
}

// submitUnits goes on past a unit that fails, as the program has.
func (q *Queue) submitUnits(units []unit) {
	for len(units) > 0 {
		done, err := plugin.LaunchAll(q.stream, q.listSteps(units))
		for ; len(units) > 0 && done >= units[0].steps; units = units[1:] {
			done -= units[0].steps
			q.reportFused(&units[0])
		}
		if err != nil {
			q.refuseUnit(&units[0], err, done > 0)
			units = units[1:]
		}
	}
}

// refuseUnit follows the driver's error. The parts of a fused kernel that has not run may yet run alone.
func (q *Queue) refuseUnit(u *unit, err error, started bool) {
	if _, isFault := errors.AsType[*plugin.Fault](err); u.fused != nil && !started && !isFault {
		u.fused.Reject()
		q.submitUnits(q.awaitKernels(appendApart(nil, u.launches)))
		return
	}
	q.reportFused(u)
	q.failUnit(u, q.device.Failed("launch "+u.name(), err), started)
}

func (q *Queue) listSteps(units []unit) []plugin.Step {
	steps := q.batch.steps[:0]
	for i := range units {
		u := &units[i]
		buffers := u.launches[0].buffers
		buffers.Constants = u.kernel.constants.addr
		for u.steps = 0; ; u.steps++ {
			grid := u.prepared.Grid(u.steps, buffers)
			if grid == nil {
				break
			}
			steps = slices.Grow(steps, 1)[:len(steps)+1]
			s := &steps[len(steps)-1]
			args := append(s.Args[:0], grid.Args...)
			s.Kernel, s.Launch = u.kernel.loaded, *grid
			s.Args = args
			if q.device.info.InPlace {
				s.Name = u.name()
			}
		}
	}
	q.batch.steps = steps
	return steps
}

// failUnit gives an error to a unit's commands.
func (q *Queue) failUnit(u *unit, err error, started bool) {
	_, isFault := errors.AsType[*plugin.Fault](err)
	mu.Lock()
	defer mu.Unlock()
	for _, l := range u.launches {
		c := &q.commands[l.seq%logSlots]
		c.err = cmp.Or(c.err, err)
		if isFault || c.period == nil { // it is reported as a panic is
			continue
		}
		c.period, q.batch.failure = nil, cmp.Or(q.batch.failure, err)
		if !started {
			c.skip()
		}
	}
}

// skip makes the failure of a command that never ran spoil only what held no earlier result.
func (c *command) skip() {
	c.isLaunch = false
	for i := range c.accesses {
		a := &c.accesses[i]
		a.read, a.write = false, a.write && (a.undefined || a.block.isScratch())
	}
}
