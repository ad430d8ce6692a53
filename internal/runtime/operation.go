package runtime

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/sickle/sickle/internal/runtime/capture"
	"github.com/sickle/sickle/internal/runtime/trace"
	"github.com/sickle/sickle/internal/runtime/variant"
)

// operation is a launch, a copy or a fill in progress. They are reused, so that
// a warm one allocates nothing.
type operation struct {
	queue *Queue
	ctx   context.Context // nil unless it can end
	// call holds the regions of any operation, and all that a launch has captured.
	call        capture.Call
	turn, spare turn

	accesses []access
	places   []*block // for each region, or nil for ordinary memory
	ordinary ordinaryCopy
	follows  points // commands of this device that the stream must wait for
	progress

	// The rest is for a launch.
	prepared *variant.Prepared
	buffers  variant.Buffers
	slot     inPlaceSlot
}

// progress is the part of an operation that starts from zero each time.
type progress struct {
	effects
	// unsettled means that the protection of its buffers may not follow from where they are valid.
	unsettled bool
	started   bool // some of its work has been submitted
	awaited   bool // see Launch.Awaited
	deferred  bool // it is a launch that waits for its batch
	timing    *timing
	site      *trace.Site
	result    error

	kernel  *kernel
	pacer   pacer
	shallow *shallowLaunch
	disarm  func() error // set once ctx can stop its kernel: see onEnd
}

var operations = sync.Pool{New: func() any { return &operation{prepared: new(variant.Prepared)} }}

// begin starts a call on the queue, which [operation.end] ends.
func (q *Queue) begin() (*operation, error) {
	if err := q.enter(); err != nil {
		return nil, err
	}
	o := operations.Get().(*operation)
	o.queue, o.call.InPlace = q, q.device.info.InPlace
	return o, nil
}

// beginUnless is [Queue.begin] for a call that ctx may end, and that fails at once if it has.
func (q *Queue) beginUnless(ctx context.Context) (*operation, error) {
	o, err := q.begin()
	if err != nil {
		return nil, err
	}
	if err := o.watch(ctx); err != nil {
		o.end()
		return nil, err
	}
	return o, nil
}

func (o *operation) end() {
	if o.shallow != nil {
		o.shallow.end()
	}
	if o.writesOrdinary {
		ordinaryChanges.Add(1)
	}
	o.queue.countCompiling(&o.call.Linking) // of a launch that got no variant
	o.settle()
	o.turn.end()
	o.ordinary.reset()
	o.queue.leave()
	o.call.Release()
	clear(o.accesses)
	clear(o.places)
	clear(o.follows)
	o.accesses, o.places, o.follows = o.accesses[:0], o.places[:0], o.follows[:0]
	o.queue, o.ctx, o.progress = nil, nil, progress{}
	operations.Put(o)
}

// watch lets a context, which may be nil, end the operation.
func (o *operation) watch(c context.Context) error {
	o.ctx = endable(c)
	return ended(o.ctx)
}

// settle brings the guards up to date with what the operation has done. It has its turn.
func (o *operation) settle() {
	if o.unsettled {
		o.unsettled = false
		withBlocks(slices.DeleteFunc(slices.Clone(o.accesses), func(a access) bool { return !a.write }), settle)
	}
}

// list gives a turn the addresses that a call uses.
func (t *turn) list(call *capture.Call) {
	t.reset()
	for _, sorted := range call.ByAddress() {
		r := &call.Regions[sorted.Value]
		t.add(extentOf(r.Span), r.Write)
	}
	for _, s := range call.Read {
		t.add(extentOf(s), false)
	}
}

// use starts an operation that is not a launch, on those regions.
func (o *operation) use(regions ...capture.Region) error {
	for {
		before := images.Load()
		o.call.SetRegions(regions...)
		if err := o.call.Relocate(&holdings); err != nil {
			return err
		}
		o.turn.list(&o.call)
		if err := o.turn.takeUnless(o.ctx); err != nil {
			return err
		}
		if images.Load() == before {
			return o.locate()
		}
		o.turn.end()
	}
}

// locate finds the blocks of the regions, which stay as they are during the turn.
func (o *operation) locate() error {
	d, index := o.queue.device, cursor{index: registry.Load()}
	o.places = slices.Grow(o.places, len(o.call.Regions))[:len(o.call.Regions)]
	for _, sorted := range o.call.ByAddress() {
		r := &o.call.Regions[sorted.Value]
		e := extentOf(r.Span)
		var place *block
		switch found := index.first(e); {
		case found == nil:
		case found.takes(e), r.Joined && found.lo <= e.lo && found.block.contains(e):
			place = found.block
			o.access(r, found, e)
		case d.IsHost():
			for found := range (&cursor{index: index.index}).overlapping(e) {
				o.access(r, found, found.clip(e))
			}
		default:
			return straddles(e, found)
		}
		o.places[sorted.Value] = place
		o.writesOrdinary = o.writesOrdinary || place == nil && r.Write
	}
	for i := range o.accesses {
		b := o.accesses[i].block
		// Where the host may touch memory, so may a device that runs on it.
		isShared := b.isHostVisible() && d.info.InPlace
		if b.alloc != nil && b.alloc.device != d && !isShared {
			return fmt.Errorf("sickle: memory allocated on %s cannot be used on %s", b.alloc.device.id, d.id)
		}
	}
	return nil
}

func (o *operation) access(r *capture.Region, found *entry, e extent) {
	o.accesses = appendAccess(o.accesses, found, e, r.Read || r.Written != nil, r.Write)
}

func straddles(e extent, held *entry) error {
	owner := "the buffer of " + held.block.madeAt()
	if held.block.alloc != nil {
		owner = "an allocation"
	}
	return fmt.Errorf("sickle: a slice (%v) overlaps one that %s holds (%v) without lying inside it", e, owner, held.extent)
}

// prepare orders the operation after the commands that it depends on, and gives
// the regions that lie in blocks their addresses. It will run on the queue's
// device, or with onHost on the host's memory.
func (o *operation) prepare(onHost bool) error {
	q := o.queue
	where, on := q, q.device
	if onHost {
		where, on = nil, nil
	}
	// In place there is no stream to keep it behind the queue's deferred launches.
	followsBatch := q.device.info.InPlace && !o.deferred && q.hasDeferred()
	if len(o.accesses) == 0 && o.ctx == nil && !q.hasAfter.Load() && !followsBatch {
		o.address(on)
		return nil
	}
	mu.Lock()
	for _, p := range q.after {
		o.follows.add(p)
	}
	ready, inOrder := true, where
	if o.deferred {
		inOrder = q
	}
	for i := range o.accesses {
		a := &o.accesses[i]
		a.conflicts(&o.follows, inOrder)
		ready = ready && a.readyOn(on)
	}
	if o.ctx != nil || followsBatch {
		o.follows.add(q.tail())
	}
	if ready {
		o.address(on)
	}
	mu.Unlock()

	if err := o.awaitForeign(on); err != nil || ready {
		return err
	}
	o.unsettled = true
	if err := fetch(o.ctx, o.accesses, where); err != nil {
		return err
	}
	mu.Lock()
	defer mu.Unlock()
	o.address(on)
	return nil
}

// address sets the addresses of the regions in blocks on a device, or with nil of all on the host.
func (o *operation) address(on *Device) {
	for i, b := range o.places {
		r := &o.call.Regions[i]
		if on == nil {
			r.Addr = uint64(r.HostAddress())
		} else if b != nil {
			r.Addr = b.address(on, uintptr(r.Ptr))
		}
	}
}

// awaitForeign waits for the commands that a stream of the device cannot wait
// for. Submitted work cannot be dropped, so with a context that is all of them.
func (o *operation) awaitForeign(on *Device) error {
	if o.ctx != nil {
		return cmp.Or(o.follows.awaitUnless(o.ctx), o.ctx.Err())
	}
	for _, p := range o.follows {
		if p.queue.device != on {
			p.await()
		}
	}
	return nil
}
