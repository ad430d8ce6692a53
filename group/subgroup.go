package group

import (
	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/devlib/collective"
)

// MaxSubSize is the number of items in a full sub-group: a run of neighbouring
// items that exchange values without memory, which CUDA calls a warp. It is a
// power of two up to 64, and is 1 on a device without [sickle.SubGroups].
func MaxSubSize(it sickle.Item) int { return collective.Width() }

// SubSize is the number of items in this sub-group. Only a group's last one can
// have fewer than [MaxSubSize].
func SubSize(it sickle.Item) int { return collective.Lanes(it, Size(it)) }

// SubIndex is the sub-group's place in the group.
func SubIndex(it sickle.Item) int { return collective.Sub(it) }

// Lane is the item's place in its sub-group.
func Lane(it sickle.Item) int { return collective.Lane(it) }

// SubBarrier waits for the rest of the sub-group, and orders its accesses to memory.
func SubBarrier(it sickle.Item) { collective.SubBarrier() }

// Shuffle returns the x of that lane, or the item's own x if there is no such
// lane. Each item may name a different one.
func Shuffle[T any](it sickle.Item, x T, lane int) T {
	if uint(lane) >= uint(SubSize(it)) {
		lane = Lane(it)
	}
	return collective.Shuffle(x, lane)
}

// ShuffleUp is [Shuffle] from the lane that is distance below this one.
func ShuffleUp[T any](it sickle.Item, x T, distance int) T { return Shuffle(it, x, Lane(it)-distance) }

// ShuffleDown is [Shuffle] from the lane that is distance above this one.
func ShuffleDown[T any](it sickle.Item, x T, distance int) T {
	return Shuffle(it, x, Lane(it)+distance)
}

// ShuffleXor is [Shuffle] from the lane whose number differs in the bits of mask.
func ShuffleXor[T any](it sickle.Item, x T, mask int) T { return Shuffle(it, x, Lane(it)^mask) }

// Ballot returns a word whose bit n is set if c holds in lane n.
func Ballot(it sickle.Item, c bool) uint64 { return collective.Ballot(c) }

// SubBroadcast is [Broadcast] over the sub-group, from a [Lane].
func SubBroadcast[T any](it sickle.Item, x T, from int) T {
	if from < 0 || from >= SubSize(it) {
		panic("group.SubBroadcast from a lane outside the sub-group")
	}
	return collective.Shuffle(x, from)
}

// SubAny is [Any] over the sub-group.
func SubAny(it sickle.Item, c bool) bool { return Ballot(it, c) != 0 }

// SubAll is [All] over the sub-group.
func SubAll(it sickle.Item, c bool) bool { return !SubAny(it, !c) }

// SubReduce is [Reduce] over the sub-group.
func SubReduce[T any](it sickle.Item, x T, op func(a, b T) T) T {
	return collective.Shuffle(SubInclusiveScan(it, x, op), SubSize(it)-1)
}

// SubInclusiveScan is [InclusiveScan] over the sub-group.
func SubInclusiveScan[T any](it sickle.Item, x T, op func(a, b T) T) T {
	return collective.SubScan(it, x, 0, SubSize(it), op)
}

// SubExclusiveScan is [ExclusiveScan] over the sub-group.
func SubExclusiveScan[T any](it sickle.Item, x, identity T, op func(a, b T) T) T {
	before, _ := collective.SubPrefix(it, x, SubSize(it), op)
	return collective.Some(identity).Join(before, op).Value
}
