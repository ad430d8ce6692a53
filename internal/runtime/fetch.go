package runtime

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/clock"
	"github.com/sickle/sickle/internal/runtime/radix"
)

// lockBlocks gives the caller the sole right to move the data of the accesses' blocks,
// and to use their guards. Readers share a turn, and must not both move the same data.
func lockBlocks(ctx context.Context, accesses []access) (unlock func(), err error) {
	setLocked := func(locked bool) {
		for _, a := range accesses {
			a.block.locked = locked
			if g := a.block.guard; g != nil {
				g.deviceUses = a.block.deviceUses
			}
		}
	}
	mu.Lock()
	defer mu.Unlock()
	err = waitUntil(ctx, func() bool {
		return !slices.ContainsFunc(accesses, func(a access) bool { return a.block.locked })
	})
	if err != nil {
		return nil, err
	}
	setLocked(true)
	return func() {
		mu.Lock()
		defer mu.Unlock()
		setLocked(false)
		changed.Broadcast()
	}, nil
}

// withBlocks calls f with the accesses' blocks locked.
func withBlocks(accesses []access, f func([]access)) {
	unlock, _ := lockBlocks(endless, accesses) // only a context could fail it
	defer unlock()
	f(accesses)
}

// fetch makes what the accesses read of buffers valid on a queue's device, or
// with nil on the host. The caller has its turn, and the commands of other
// devices that conflict with it are retired. It must [settle] the accesses once
// it has written them, or has given up. Data that cannot be had is marked.
func fetch(ctx context.Context, accesses []access, q *Queue) error {
	var d *Device
	if q != nil {
		d = q.device
	}
	mu.Lock()
	accesses = slices.DeleteFunc(slices.Clone(accesses), func(a access) bool { return a.readyOn(d) })
	mu.Unlock()
	unlock, err := lockBlocks(ctx, accesses)
	if err != nil {
		return err
	}
	defer unlock()
	if d != nil {
		err = q.fetchToDevice(ctx, accesses)
	} else if err = download(ctx, lacking(accesses, nil)); err == nil {
		unguard(accesses)
	}
	if err != nil {
		settle(accesses)
	}
	return err
}

func (q *Queue) fetchToDevice(ctx context.Context, accesses []access) error {
	d := q.device
	if d.info.Checks { // then a stray write fails the first launch that would miss it
		if strays := append(inspect(accesses, sealed), inspect(accesses, poisoned)...); strays != nil {
			mu.Lock()
			defer mu.Unlock()
			return firstMark(strays)
		}
	}
	if err := makeReplicas(ctx, accesses, d); err != nil {
		return err
	}
	needed := lacking(accesses, d)
	elsewhere := lacking(needed, nil)
	if len(elsewhere) > 0 {
		q.copyFromPeers(elsewhere)
		needed = lacking(accesses, d)
		elsewhere = lacking(needed, nil)
	}
	for i := range elsewhere {
		elsewhere[i].write = false // as far as the host is concerned
	}
	if err := download(ctx, elsewhere); err != nil {
		return err
	}
	_, resting := splitByBlocks(accesses, needed)
	if len(needed) > 0 { // else the poisoning can go on beside the kernel
		defer inBackground(resting, poison)()
	}
	return q.upload(ctx, needed)
}

// splitByBlocks divides accesses into those of the blocks that have some part to transfer, and the rest.
func splitByBlocks(accesses, parts []access) (moving, resting []access) {
	isMoving := map[*block]bool{}
	for _, a := range parts {
		isMoving[a.block] = true
	}
	for _, a := range accesses {
		if isMoving[a.block] {
			moving = append(moving, a)
		} else {
			resting = append(resting, a)
		}
	}
	return moving, resting
}

// inBackground does a guard's work on the cores that a transfer, which waits for the bus, leaves idle.
func inBackground(accesses []access, work func([]access)) (wait func()) {
	var bytes int64
	for _, a := range accesses {
		bytes += a.bytes()
	}
	var done sync.WaitGroup
	if bytes > smallestParcel {
		done.Go(func() { work(accesses) })
	} else {
		work(accesses)
	}
	return done.Wait
}

// lacking returns the parts that are read but not valid on a device, or with
// nil on the host. No two overlap.
func lacking(accesses []access, d *Device) (parts []access) {
	mu.Lock()
	defer mu.Unlock()
	listed := map[*block]set{}
	for _, a := range accesses {
		if !a.read {
			continue
		}
		valid := a.block.onHost
		if d != nil {
			valid = a.block.replicaOn(d).valid
		}
		for _, invalid := range valid.missing(a.extent) {
			known := listed[a.block]
			for _, a.extent = range known.missing(invalid) {
				parts = append(parts, a)
			}
			known.add(invalid)
			listed[a.block] = known
		}
	}
	return parts
}

func makeReplicas(ctx context.Context, accesses []access, d *Device) error {
	for _, a := range accesses {
		b := a.block
		if b.replicaOn(d) != nil { // only a fetch changes the list
			continue
		}
		c, err := d.allocUnless(ctx, plugin.DeviceMemory, int64(b.lo%congruence)+b.bytes())
		if err != nil {
			return err
		}
		mu.Lock()
		b.replicas = append(b.replicas, &replica{device: d, chunk: c})
		d.bytesInUse.Add(b.bytes())
		if b.guard == nil {
			b.guard = newGuard(b)
		}
		awayFromHost[b] = struct{}{}
		mu.Unlock()
	}
	return nil
}

// piecesOn lists parts that do not overlap, in the order of the device's
// addresses. Small blocks are then mostly neighbours, and travel together.
func piecesOn(d *Device, parts []transition) []piece {
	var order radix.List
	order.Reset(len(parts))
	for i, t := range parts {
		order.Add(t.block.address(d, t.lo), uint64(i))
	}
	order.Sort()
	pieces := make([]piece, len(parts))
	var before transition
	for i, sorted := range order.Pairs {
		t := parts[sorted.Value]
		pieces[i] = piece{transition: t, addr: sorted.Key}
		if i > 0 && before.hi == before.block.hi && t.lo == t.block.lo {
			pieces[i].padded = t.block.replicaOn(d).chunk.follows(before.block.replicaOn(d).chunk)
		}
		before = t
	}
	return pieces
}

// download copies parts that the host lacks.
func download(ctx context.Context, parts []access) error {
	byWriter := map[*Queue][]transition{}
	mu.Lock()
	for _, a := range parts {
		to := sealed
		if a.write {
			to = unguarded
		}
		for r, e := range a.block.sources(a.extent) {
			byWriter[r.writer] = append(byWriter[r.writer], transition{e, a.block, poisoned, to})
		}
	}
	mu.Unlock()

	for q, parts := range byWriter {
		t, start := transfer{device: q.device, ctx: ctx, pieces: piecesOn(q.device, parts)}, clock.Now()
		err := q.device.err()
		if err == nil {
			err = t.run()
		}
		mu.Lock()
		for arrived := range t.handled {
			arrived.note()
			arrived.block.onHost.add(arrived.extent)
		}
		mu.Unlock()
		switch {
		case err == nil:
			q.copied(&t, start, nil)
		case errors.Is(err, plugin.ErrDeviceLost):
			giveUp(parts, err)
		default:
			return err
		}
	}
	return nil
}

// giveUp leaves the host what it had before the parts went stale, and marks that.
func giveUp(parts []transition, cause error) {
	accesses := make([]access, len(parts))
	mu.Lock()
	for i, t := range parts {
		t.block.onHost.add(t.extent)
		t.block.mark(mark{extent: t.extent, err: cause})
		accesses[i] = access{extent: t.extent, block: t.block}
	}
	mu.Unlock()
	settle(accesses)
}

// upload seals the parts on its way, or poisons those that the device is about to write.
func (q *Queue) upload(ctx context.Context, parts []access) error {
	var plan []transition
	for _, a := range parts {
		to, guarded := sealed, a.block.guard.extents[sealed]
		if a.write {
			to = poisoned
		}
		for _, e := range guarded.missing(a.extent) {
			plan = append(plan, transition{e, a.block, unguarded, to})
		}
		for _, e := range guarded.within(a.extent) {
			plan = append(plan, transition{e, a.block, sealed, to})
		}
	}
	t, start := transfer{device: q.device, ctx: ctx, toDevice: true, pieces: piecesOn(q.device, plan)}, clock.Now()
	err := t.run()
	for sent := range t.handled {
		sent.note()
	}
	if err != nil {
		return err
	}
	q.copied(&t, start, nil)
	mu.Lock()
	defer mu.Unlock()
	for _, a := range parts {
		a.block.replicaOn(q.device).valid.add(a.extent)
	}
	return nil
}
