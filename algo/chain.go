package algo

import (
	"math/bits"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/devlib/collective"
	"github.com/sickle/sickle/internal/devlib/intrinsic"
)

// takeTile gives each group a tile in the order in which groups start, so that
// a group only ever waits for ones that are running.
func takeTile(it sickle.Item, taken *uint64, tiles int) int {
	var tile int32
	if it.Local().X == 0 {
		tile = int32(sickle.AtomicAdd(taken, 1) - 1)
	}
	return within(int(collective.Broadcast(it, tile, 0)), tiles)
}

// What a tile has published. Zeroed memory means nothing yet.
const (
	ownTotal     = 1 // the total of its own elements
	runningTotal = 2 // the total of all elements up to its last
)

// widestChained is the largest element that a chain carries, in bytes.
const widestChained = 16

// A chain passes totals from tile to tile within one launch. This is Merrill and
// Garland's decoupled look-back: a tile adds up the totals before it, back to the
// nearest running total, and so need not wait for its neighbour to do the same.
//
// Each cell holds 32 bits of a total under its state. Cells that agree on the
// state belong together, so relaxed atomics are enough for a type of any size.
type chain[T any] struct {
	tiles int
	cells []uint64 // a line whose first cell counts the taken tiles, and then one for each tile
}

// cellsPerLine fills a GPU's cache line. Tiles that shared one would publish
// slowly, behind the loads of all that wait for their neighbours.
const cellsPerLine = 16

func newChain[T any](c *call, tiles int) chain[T] {
	return chain[T]{tiles, zeroed[uint64](c, (1+tiles)*cellsPerLine)}
}

func cellsFor[T any]() int { return max(ceilDiv(sizeOf[T](), 4), 1) }

func (ch chain[T]) cell(tile, k int) *uint64 { return &ch.cells[(1+tile)*cellsPerLine+k] }

func (ch chain[T]) take(it sickle.Item) int { return takeTile(it, &ch.cells[0], ch.tiles) }

func (ch chain[T]) publish(tile int, state uint64, total T) {
	words := intrinsic.Reinterpret[[widestChained / 4]uint32](total)
	for k := range cellsFor[T]() {
		sickle.AtomicStore(ch.cell(tile, k), state<<32|uint64(words[k]))
	}
}

// await spins until a tile has published a total.
func (ch chain[T]) await(tile int) (total T, running bool) {
	for {
		var words [widestChained / 4]uint32
		states := uint32(ownTotal | runningTotal)
		for k := range cellsFor[T]() {
			cell := sickle.AtomicLoad(ch.cell(tile, k))
			words[k], states = uint32(cell), states&uint32(cell>>32)
		}
		if states != 0 {
			return intrinsic.Reinterpret[T](words), states == runningTotal
		}
	}
}

// link publishes a tile's total, and returns the total of the tiles before it.
// The whole group calls it.
func (ch chain[T]) link(it sickle.Item, tile int, total T, op func(a, b T) T) collective.Prefix[T] {
	var before collective.Prefix[T]
	if collective.Sub(it) == 0 {
		lane, width := collective.Lane(it), collective.Width()
		if lane == 0 && tile > 0 {
			ch.publish(tile, ownTotal, total)
		}
		for end := tile; end > 0; end -= width {
			var x T
			var running bool
			if other := end - width + lane; other >= 0 {
				x, running = ch.await(other)
			}
			nearest := bits.Len64(collective.Ballot(running)) - 1
			window := collective.Shuffle(collective.SubScan(it, x, max(nearest, 0), width, op), width-1)
			before = collective.Some(window).Join(before, op)
			if nearest >= 0 {
				break
			}
		}
		if lane == 0 {
			ch.publish(tile, runningTotal, before.Then(total, op))
		}
	}
	return collective.Prefix[T]{Value: collective.Broadcast(it, before.Value, 0), Valid: tile > 0}
}

// mostPerItem is the most elements of a tile that one item holds in registers.
const mostPerItem = 32

// perItem is how many elements of a tile fill an item's 128 bytes of registers. It is a multiple of 4.
func perItem[T any]() int { return mostPerItem / cellsFor[T]() &^ 3 }
