package runtime

import (
	"errors"
	"slices"
	"time"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/radix"
)

// fetch makes what the accesses read of buffers valid on a queue's device, or
// with nil on the host. The caller has its turn, and the commands of other
// devices that conflict with it are retired.
//
// Data that cannot be had, or that the host wrote against the rules, is marked
// as failed. stray describes the latter.
func fetch(accesses []access, q *Queue) (stray, err error) {
	var d *Device
	if q != nil {
		d = q.device
	}
	mu.Lock()
	accesses = slices.DeleteFunc(slices.Clone(accesses), func(a access) bool { return a.readyOn(d) })
	// Readers share a turn, and must not move the same data at once.
	for slices.ContainsFunc(accesses, func(a access) bool { return a.block.moving }) {
		changed.Wait()
	}
	setMoving(accesses, true)
	mu.Unlock()
	defer func() {
		mu.Lock()
		defer mu.Unlock()
		setMoving(accesses, false)
		changed.Broadcast()
	}()

	stray = checkShadows(accesses, d != nil && d.info.Checks)
	if d == nil {
		return stray, bringHome(lacking(accesses, nil))
	}
	if err := makeReplicas(accesses, d); err != nil {
		return stray, err
	}
	needed := lacking(accesses, d)
	if err := bringHome(lacking(needed, nil)); err != nil {
		return stray, err
	}
	return stray, q.upload(needed)
}

func setMoving(accesses []access, moving bool) {
	for _, a := range accesses {
		a.block.moving = moving
	}
}

// lacking returns the parts that are read but not valid on a device, or with
// nil on the host. No two overlap.
func lacking(accesses []access, d *Device) (parts []access) {
	mu.Lock()
	defer mu.Unlock()
	var listed set
	for _, a := range accesses {
		if !a.read {
			continue
		}
		valid := a.block.onHost
		if d != nil {
			valid = a.block.replicaOn(d).valid
		}
		for _, invalid := range valid.missing(a.extent) {
			for _, e := range listed.missing(invalid) {
				parts = append(parts, access{extent: e, block: a.block, read: true})
			}
			listed.add(invalid)
		}
	}
	return parts
}

func makeReplicas(accesses []access, d *Device) error {
	for _, a := range accesses {
		b := a.block
		if b.replicaOn(d) != nil { // only a fetch changes the list
			continue
		}
		c, err := d.alloc(plugin.DeviceMemory, int64(b.lo%congruence)+b.bytes())
		if err != nil {
			return err
		}
		mu.Lock()
		b.replicas = append(b.replicas, &replica{device: d, chunk: c})
		awayFromHost[b] = struct{}{}
		mu.Unlock()
	}
	return nil
}

// piecesOn lists parts that do not overlap, in the order of the device's
// addresses. Small blocks are then mostly neighbours, and travel together.
func piecesOn(d *Device, parts []access) []piece {
	var order radix.List
	order.Reset(len(parts))
	for i, a := range parts {
		order.Add(a.block.address(d, a.lo), uint64(i))
	}
	order.Sort()
	pieces := make([]piece, len(parts))
	var before access
	for i, sorted := range order.Pairs {
		a := parts[sorted.Value]
		pieces[i] = piece{Span: a.block.span(a.extent), addr: sorted.Key}
		if i > 0 && before.hi == before.block.hi && a.lo == a.block.lo {
			pieces[i].padded = a.block.replicaOn(d).chunk.follows(before.block.replicaOn(d).chunk)
		}
		before = a
	}
	return pieces
}

// bringHome copies parts that the host lacks. Data only spreads through the
// host, so each byte is valid on just the device that wrote it.
func bringHome(parts []access) error {
	byWriter := map[*Queue][]access{}
	mu.Lock()
	for _, a := range parts {
		for _, r := range a.block.replicas {
			for _, e := range r.valid.within(a.extent) {
				byWriter[r.writer] = append(byWriter[r.writer], access{extent: e, block: a.block})
			}
		}
	}
	mu.Unlock()

	for q, parts := range byWriter {
		t, start := transfer{device: q.device, pieces: piecesOn(q.device, parts)}, time.Now()
		err := q.device.err()
		if err == nil {
			err = t.run()
		}
		refreshShadows(parts) // also after a failure, which may have left half a copy
		if err == nil {
			q.copied(&t, start, nil)
		} else if !errors.Is(err, plugin.ErrDeviceLost) {
			return err
		}
		mu.Lock()
		for _, a := range parts {
			a.block.onHost.add(a.extent)
			if err != nil {
				a.block.fail(a.extent, err)
			}
		}
		mu.Unlock()
	}
	return nil
}

func (q *Queue) upload(parts []access) error {
	t, start := transfer{device: q.device, toDevice: true, pieces: piecesOn(q.device, parts)}, time.Now()
	if err := t.run(); err != nil {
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
