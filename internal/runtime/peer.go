package runtime

import (
	"bytes"
	"errors"
	"iter"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/deep"
)

// copyFromPeers copies what it can of some parts, which the host lacks, straight from the devices that have them.
// It is only a short cut: what it leaves goes through the host, which also tells whose fault a failure is.
func (q *Queue) copyFromPeers(parts []access) {
	d, byPeer := q.device, map[*Device][]transition{}
	mu.Lock()
	for _, a := range parts {
		if s := a.block.structure; s != nil { // whose pointers differ from device to device
			data, _ := s.Section(deep.Data)
			a.lo = min(max(a.lo, data), a.hi)
		}
		for r, e := range a.block.sources(a.extent) {
			byPeer[r.device] = append(byPeer[r.device], transition{extent: e, block: a.block})
		}
	}
	mu.Unlock()

	for peer, parts := range byPeer {
		if peer.err() != nil || !d.reaches(peer) {
			continue
		}
		t, start := transfer{toDevice: true, pieces: piecesOn(d, parts)}, traceTime()
		if d.copyFromPeer(peer, t.pieces, func(p *piece) uint64 { return p.block.address(peer, p.lo) }) != nil {
			continue
		}
		q.copied(&t, start, nil)
		mu.Lock()
		for _, p := range parts {
			r := p.block.replicaOn(d)
			r.valid.add(p.extent)
			r.writer = q
		}
		mu.Unlock()
	}
}

// copyFromPeer fills some pieces from their places on a peer, and waits.
func (d *Device) copyFromPeer(peer *Device, pieces []piece, source func(*piece) uint64) error {
	stream, err := d.takeStream()
	if err != nil {
		return err
	}
	defer d.putStream(stream)
	for i := 0; i < len(pieces) && err == nil; i++ {
		err = plugin.CopyFromPeer(stream, pieces[i].addr, peer.driver, source(&pieces[i]), pieces[i].bytes())
	}
	return errors.Join(err, d.finish(stream))
}

// reaches reports whether copies from a peer work. Behind some bridges and IOMMUs they are
// allowed, and then deliver nothing, so the first is a trial.
func (d *Device) reaches(peer *Device) bool {
	trial, _ := d.peers.LoadOrStore(peer, sync.OnceValue(func() bool {
		const size = 4 << 10
		sent, got := make([]byte, size), make([]byte, size)
		for i := range sent {
			sent[i] = byte(rand.Uint32())
		}
		src, srcErr := peer.alloc(plugin.DeviceMemory, size)
		defer src.free()
		dst, dstErr := d.alloc(plugin.DeviceMemory, size)
		defer dst.free()
		if srcErr != nil || dstErr != nil || peer.copyNow(sent, src.addr, true) != nil {
			return false
		}
		pieces := []piece{ordinaryPiece(spanOf(got), dst.addr)}
		if d.copyFromPeer(peer, pieces, func(*piece) uint64 { return src.addr }) != nil {
			return false
		}
		return d.copyNow(got, dst.addr, false) == nil && bytes.Equal(got, sent)
	}))
	return trial.(func() bool)()
}

// sources yields one replica for each part of e that any has, and one on a lost device only if no other has it. mu is held.
func (b *block) sources(e extent) iter.Seq2[*replica, extent] {
	return func(yield func(*replica, extent) bool) {
		isLost := func(r *replica) bool { return r.device.err() != nil }
		replicas := b.replicas
		if slices.ContainsFunc(replicas, isLost) {
			replicas = append(slices.DeleteFunc(slices.Clone(replicas), isLost), replicas...)
		}
		var found set
		for _, r := range replicas {
			for _, valid := range r.valid.within(e) {
				for _, part := range found.missing(valid) {
					if !yield(r, part) {
						return
					}
				}
				found.add(valid)
			}
		}
	}
}
