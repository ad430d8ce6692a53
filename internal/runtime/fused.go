package runtime

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/runtime/fusion"
	"github.com/sickle/sickle/internal/runtime/variant"
)

// Fusion is only ever a short cut. Every launch has a variant of its own already, which
// has proved that it cannot panic if it cannot, and which runs if anything goes wrong here.

// fuser is a batch's state for fusion. Queue.submit guards it, but for number.
type fuser struct {
	number   atomic.Uint64 // tells the batch from others
	run      fusion.Run
	prepared []*variant.Prepared // those past its length are kept for reuse
}

var batchNumbers atomic.Uint64

// newFusions returns nil for a device that keeps items apart to see all their races.
func (d *Device) newFusions() *fusion.Cache {
	if d.info.Target.OneItemPerThread || pipeline.IsOff(pipeline.Disabled(), fusion.Name) {
		return nil
	}
	return fusion.NewCache(d.info.Target)
}

// describe fills in what fusion must know of a launch.
func (o *operation) describe(l *fusion.Launch) {
	k := o.kernel
	k.analysing.Do(func() {
		if fusions := o.queue.device.fusions(); fusions != nil && !o.prepared.FormatsInterfaces() {
			k.part = fusions.PartOf(o.call.Kernel)
		}
	})
	if l.Part = k.part; l.Part != nil {
		l.Request, l.Params, l.MayPanic = o.call.Request, o.prepared.Params(), k.MayPanic
		l.Request.Body, l.Extents = nil, o.call.Extents(l.Extents[:0])
	}
}

// listUnits divides the launches into units.
func (q *Queue) listUnits(units []unit, launches []*deferredLaunch) []unit {
	f := &q.batch.fuser
	f.prepared = f.prepared[:0]
	for len(launches) > 0 {
		n := 1
		if len(launches) > 1 && launches[1].Part != nil && f.run.Start(&launches[0].Launch) {
			for n < len(launches) && f.run.Add(&launches[n].Launch) {
				n++
			}
		}
		if u, ok := q.fuse(launches[:n]); ok {
			units = append(units, u)
		} else {
			units = appendApart(units, launches[:n])
		}
		launches = launches[n:]
	}
	return units
}

func appendApart(units []unit, launches []*deferredLaunch) []unit {
	for i, l := range launches {
		units = append(units, unit{launches: launches[i : i+1], kernel: l.kernel, prepared: l.prepared})
	}
	return units
}

// fuse prepares the launches of the fuser's run as one, and starts to load its kernel.
func (q *Queue) fuse(launches []*deferredLaunch) (u unit, ok bool) {
	if len(launches) == 1 {
		return u, false
	}
	d, f := q.device, &q.batch.fuser
	u = unit{launches: launches, fused: d.fusions().Kernel(&f.run, f.number.Load())}
	if u.fused == nil {
		return u, false
	}
	u.prepared = f.nextPrepared()
	err := d.variants().PrepareFused(u.prepared, u.fused.Linked, &f.run.Request, f.run.Params, u.name)
	ownTime := q.countCompiling(&u.prepared.Compiling)
	// A loop that loses its schedule loses far more than fusion gains.
	if i := f.run.Looping(); err != nil || i >= 0 && launches[i].prepared.Schedule() != u.prepared.Schedule() {
		u.fused.Reject()
		return u, false
	}
	k := kernelOf(u.prepared.Variant)
	u.kernel = k
	if k.ready.Load() {
		return u, true
	}
	if len(k.Constants) > 0 && !d.info.InPlace { // placing those may wait for this very stream
		go k.startLoading(q, u.span(), ownTime)
		return u, false
	}
	return u, k.startLoading(q, u.span(), ownTime) == nil
}

func (f *fuser) nextPrepared() *variant.Prepared {
	n := len(f.prepared)
	f.prepared = slices.Grow(f.prepared, 1)[:n+1]
	if f.prepared[n] == nil {
		f.prepared[n] = new(variant.Prepared)
	}
	return f.prepared[n]
}

// reportFused has a unit's commands read what the fused kernel reports. Only the first can panic.
func (q *Queue) reportFused(u *unit) {
	first := u.launches[0]
	if u.fused == nil || !first.kernel.MayPanic && !q.device.info.FindsFaults {
		return
	}
	r := report{*u.prepared.Reporter(), cmp.Or(first.name, first.kernel.Name), first.kernel.MayPanic}
	if !r.mayPanic {
		r.name = u.name()
	}
	mu.Lock()
	defer mu.Unlock()
	for _, l := range u.launches {
		q.commands[l.seq%logSlots].report = r
		r.mayPanic = false
	}
}
