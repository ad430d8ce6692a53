package algo

import (
	"math/bits"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/group"
)

// onesweep returns a pass that reads and writes each element once, after Adinets
// and Merrill. A group sorts a tile in local memory, learns from the tiles before
// it where each digit's run belongs, and writes the runs there. In the steps that
// work on digits, item d looks after digit d.
func onesweep[K Number, V any](c *call, keys []K, passes int) func(to, from pairs[K, V], pass int) {
	length := groupSize * pairsPerItem[K, V]()
	tiles := ceilDiv(len(keys), length)
	all := zeroed[uint64](c, (tiles+passes)*radix+passes)
	if c.err != nil {
		return nil
	}
	cells, totals, taken := all[:tiles*radix], all[tiles*radix:][:passes*radix], all[(tiles+passes)*radix:]
	countDigits(c, totals, keys)

	const mostSubs = groupSize / 32
	localKeys, localValues := sickle.NewLocal[K](length), sickle.NewLocal[V](length)
	localSlots, localShifts := sickle.NewLocal[[radix]uint32](mostSubs), sickle.NewLocal[int](radix)
	return func(to, from pairs[K, V], pass int) {
		c.groups(tiles, func(it sickle.Item) {
			item, lane, width := it.Local().X, group.Lane(it), group.MaxSubSize(it)
			slots := localSlots.Slice(it)
			for sub := range groupSize / width {
				slots[sub][item] = 0
			}
			tile := takeTile(it, &taken[pass], tiles)
			rows, n := pairsPerItem[K, V](), len(from.keys)
			length := groupSize * rows

			// Each sub-group loads a stretch of rows, and counts its digits. The last
			// tile is filled up with keys that sort after all others, and so fall past the end.
			var keys [mostPerItem]K
			var values [mostPerItem]V
			first := tile*length + group.SubIndex(it)*width*rows + lane
			load := func(row, i int) {
				keys[row] = from.keys[i]
				if carries[V]() {
					values[row] = from.values[i]
				}
			}
			if tile < n/length {
				for row := range rows {
					load(row, first+row*width)
				}
			} else {
				for row := range rows {
					load(row, min(first+row*width, n-1))
					if first+row*width >= n {
						keys[row] = largest[K]()
					}
				}
			}
			own := &slots[group.SubIndex(it)]
			for row := range rows {
				sickle.AtomicAdd(&own[digit(keys[row], pass)], 1)
			}
			it.Barrier()

			// The counts become each sub-group's first slot for each digit.
			var run uint32
			for sub := range groupSize / width {
				run += slots[sub][item]
			}
			runs := digitChain{cells, pass, item}
			runs.announce(tile, int(run))
			start := group.ExclusiveScan(it, run, 0, add[uint32])
			next := start
			for sub := range groupSize / width {
				slots[sub][item], next = next, next+slots[sub][item]
			}
			it.Barrier()

			for row := range rows {
				slot := min(takeSlot(it, own, digit(keys[row], pass)), uint32(length-1))
				localKeys.Slice(it)[slot] = keys[row]
				if carries[V]() {
					localValues.Slice(it)[slot] = values[row]
				}
			}

			var place int
			if tile == 0 {
				place = group.ExclusiveScan(it, int(totals[pass*radix+item]), 0, add[int])
			}
			// A slot plus its digit's shift is a place in the output.
			localShifts.Slice(it)[item] = runs.link(tile, place, int(run)) - int(start)
			it.Barrier()

			for row := range rows {
				slot := row*groupSize + item
				key := localKeys.Slice(it)[slot]
				if i := localShifts.Slice(it)[digit(key, pass)] + slot; uint(i) < uint(n) {
					to.keys[i] = key
					if carries[V]() {
						to.values[i] = localValues.Slice(it)[slot]
					}
				}
			}
		})
	}
}

// pairsPerItem keeps a tile within 48 KiB of local memory.
func pairsPerItem[K Number, V any]() int { return min(192/(sizeOf[K]()+sizeOf[V]()), 24) }

// takeSlot gives each lane the next free slot of its digit, in the order of the lanes.
func takeSlot(it sickle.Item, next *[radix]uint32, digit int) uint32 {
	peers := uint64(1)<<group.MaxSubSize(it) - 1
	for bit := range 8 {
		set := digit&(1<<bit) != 0
		alike := group.Ballot(it, set)
		if !set {
			alike = ^alike
		}
		peers &= alike
	}
	slot, rank := next[digit], lanesBelow(peers, group.Lane(it))
	group.SubBarrier(it)
	if rank == 0 {
		next[digit] = slot + uint32(bits.OnesCount64(peers))
	}
	group.SubBarrier(it)
	return slot + rank
}

// countDigits counts the digits of all passes at once.
func countDigits[K Number](c *call, totals []uint64, keys []K) {
	spans := c.spans(len(keys))
	local := sickle.NewLocal[[radix]uint32](sizeOf[K]())
	c.groups(spans.parts(), func(it sickle.Item) {
		counts, item := local.Slice(it), it.Local().X
		for pass := range sizeOf[K]() {
			counts[pass][item] = 0
		}
		it.Barrier()
		sweep(it, spans, 4, func(i int) {
			key := keys[i]
			for pass := range sizeOf[K]() {
				sickle.AtomicAdd(&counts[pass][digit(key, pass)], 1)
			}
		})
		it.Barrier()
		for pass := range len(totals) / radix {
			sickle.AtomicAdd(&totals[pass*radix+item], uint64(counts[pass][item]))
		}
	})
}

// A digitChain is a [chain] for the counts of one digit, which one item walks.
// States rise from pass to pass, so the cells are cleared only once.
type digitChain struct {
	cells       []uint64
	pass, digit int
}

const stateShift = 56

func (ch digitChain) cell(tile int) *uint64 { return &ch.cells[tile*radix+ch.digit] }

func (ch digitChain) state(state uint64) uint64 {
	return (uint64(ch.pass)*runningTotal + state) << stateShift
}

// announce publishes a tile's own count, as early as it can.
func (ch digitChain) announce(tile, count int) {
	if tile > 0 {
		sickle.AtomicStore(ch.cell(tile), ch.state(ownTotal)|uint64(count))
	}
}

// link returns place plus the counts of the tiles before this one.
func (ch digitChain) link(tile, place, count int) int {
	// Dozens of tiles start while one load is on its way, so it pays to read several at once.
	const window = 4
	for other := tile - 1; other >= 0; {
		var cells [window]uint64
		for k := range window {
			cells[k] = sickle.AtomicLoad(ch.cell(min(max(other-k, 0), tile)))
		}
		usable := true
		for _, cell := range cells {
			if usable = usable && cell >= ch.state(ownTotal); usable {
				place, other = place+int(cell&(1<<stateShift-1)), other-1
				if cell >= ch.state(runningTotal) {
					usable, other = false, -1
				}
			}
		}
	}
	sickle.AtomicStore(ch.cell(tile), ch.state(runningTotal)|uint64(place+count))
	return place
}
