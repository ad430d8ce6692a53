package algo

import (
	"math/bits"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/devlib/collective"
)

// A boundary is where a run starts: its label, and the total of the run before, as far as a stretch has that.
type boundary[V, Label any] struct {
	before V
	label  Label
}

// reduceRunTiles reads each element once. As in [compactTiles], each sub-group packs what it finds in a
// stretch into local memory, and writes that out once the chain has told it where. Count is wide enough for all runs.
func reduceRunTiles[Count uint32 | uint64, K comparable, V, Label any](c *call, r runs[K, V, Label]) int {
	type summary = segment[Count, V]
	n, tiles := len(r.keys), ceilDiv(len(r.keys), groupSize*perItem[boundary[V, Label]]())
	chain, count := newChain[summary](c, tiles), scratch[int](c, 1)
	local := sickle.NewLocal[boundary[V, Label]](groupSize * perItem[boundary[V, Label]]())
	then := func(a, b summary) summary { return a.then(b, r.op) }
	c.groups(tiles, func(it sickle.Item) {
		tile, length := chain.take(it), groupSize*perItem[boundary[V, Label]]()
		first := tile * length
		link := func(total summary) collective.Prefix[summary] {
			before := chain.link(it, tile, total, then)
			if tile == tiles-1 && it.Local().X == 0 {
				count[0] = int(before.Then(total, then).runs)
			}
			return before
		}
		if first == 0 || first+length >= n {
			reduceEndTile(it, r, first, min(length, n-first), link, then)
			return
		}

		lane, width := collective.Lane(it), collective.Width()
		stretch := width * perItem[boundary[V, Label]]()
		packed := local.Slice(it)[collective.Sub(it)*stretch:][:stretch]
		found, total, opensRun := r.packStretch(it, packed, first+collective.Sub(it)*stretch)
		inTile, all := collective.AcrossSubs(it, summary{Count(found), total}, groupSize/width, then)
		before := link(all).Join(inTile, then).Value
		for slot := lane; slot < min(int(found), len(packed)); slot += width {
			b := packed[slot]
			if slot == 0 && opensRun {
				b.before = before.total
			} else if slot == 0 {
				b.before = r.op(before.total, b.before)
			}
			run := int(before.runs) + slot
			r.totals[within(run-1, len(r.totals))], r.labels[within(run, len(r.labels))] = b.before, b.label
		}
	})
	return fetch(c, count, 0)
}

// reduceEndTile takes the first tile or the last, with a chunk for each item.
func reduceEndTile[Count uint32 | uint64, K comparable, V, Label any](it sickle.Item, r runs[K, V, Label], first, n int,
	link func(segment[Count, V]) collective.Prefix[segment[Count, V]],
	then func(a, b segment[Count, V]) segment[Count, V]) {
	chunks := split{n, ceilDiv(n, groupSize)}
	lo, hi := chunks.bounds(it.Local().X)
	var own segment[Count, V]
	if lo < hi {
		count, total := r.sumUp(first+lo, first+hi)
		own = segment[Count, V]{Count(count), total}
	}
	inTile, all := collective.GroupPrefix(it, own, chunks.parts(), then)
	if before := link(all); lo < hi {
		before = before.Join(inTile, then)
		r.write(first+lo, first+hi, int(before.Value.runs), before.Value.total)
	}
}

// packStretch lists the boundaries among len(packed) elements from first on, which is not 0. It returns
// their segment's fields, and whether a run starts at first. Each lane takes four adjacent elements of a row.
func (r runs[K, V, Label]) packStretch(it sickle.Item, packed []boundary[V, Label], first int) (
	found uint32, total V, opensRun bool) {
	const adjacent = 4
	lane, width := collective.Lane(it), collective.Width()
	at := func(k int) int { return lane*adjacent + k/adjacent*width*adjacent + k%adjacent }

	// All loads come first, so that they are in flight together.
	keys, keysBefore := r.keys[first:][:len(packed)], r.keys[first-1:][:len(packed)]
	values := r.values[first:][:len(packed)]
	var x [mostPerItem]V
	var labels [mostPerItem]Label
	var starts uint32
	for k := range perItem[boundary[V, Label]]() {
		before := keysBefore[at(k)]
		if k%adjacent > 0 {
			before = keys[at(k-1)]
		}
		x[k], labels[k] = values[at(k)], r.label(first+at(k))
		if keys[at(k)] != before {
			starts |= 1 << k
		}
	}

	var rows collective.Prefix[V] // since the last start
	for row := range perItem[boundary[V, Label]]() / adjacent {
		k := row * adjacent
		own, tail := starts>>k&(1<<adjacent-1), x[k]
		for j := 1; j < adjacent; j++ {
			tail = collective.Prefix[V]{Value: tail, Valid: own&(1<<j) == 0}.Then(x[k+j], r.op)
		}
		starters := collective.Ballot(own != 0) & (2<<uint(lane) - 1)
		through := collective.SubScan(it, tail, max(bits.Len64(starters)-1, 0), width, r.op)
		through = collective.Prefix[V]{Value: rows.Value, Valid: rows.Valid && starters == 0}.Then(through, r.op)
		before := collective.Prefix[V]{Value: collective.Shuffle(through, lane-1), Valid: true}
		if lane == 0 {
			before = rows
		}
		rows = collective.Some(collective.Shuffle(through, width-1))

		earlier, inRow := collective.SubPrefix(it, uint32(bits.OnesCount32(own)), width, add[uint32])
		slot := earlier.Then(found, add[uint32])
		found += inRow
		for j := range adjacent {
			if own&(1<<j) != 0 {
				packed[min(slot, uint32(len(packed)-1))] = boundary[V, Label]{before.Value, labels[k+j]}
				slot, before.Valid = slot+1, false
			}
			before = collective.Some(before.Then(x[k+j], r.op))
		}
	}
	return found, rows.Value, collective.Ballot(starts&1 != 0)&1 != 0
}
