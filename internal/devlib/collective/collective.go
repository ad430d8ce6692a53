// Package collective holds the steps that packages group and algo build their
// group operations from. It is device code that also runs on the host, where a
// sub-group is one item.
//
// Operators only ever see real values, in their order: they need no identity and
// need not commute.
package collective

import (
	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/devlib/intrinsic"
	"github.com/sickle/sickle/internal/plugin/host"
	"github.com/sickle/sickle/internal/runtime/opaque"
)

// Index is the item's place in its group, with X varying fastest.
func Index(it sickle.Item) int {
	local, size := it.Local(), it.GroupSize()
	return (local.Z*size.Y+local.Y)*size.X + local.X
}

// Size is the number of items in the group.
func Size(it sickle.Item) int {
	size := it.GroupSize()
	return size.X * size.Y * size.Z
}

// Width is the number of lanes in a full sub-group: a power of two, up to 64.
func Width() int {
	if intrinsic.OnDevice() {
		return intrinsic.SubGroupSize()
	}
	return 1
}

// Sub is the place of the item's sub-group in the group.
func Sub(it sickle.Item) int { return int(uint(Index(it)) / uint(Width())) }

// Lane is the item's place in its sub-group.
func Lane(it sickle.Item) int { return Index(it) & (Width() - 1) }

// Lanes is how many of the group's first n items are in this item's sub-group.
// It is 0 or less if none is.
func Lanes(it sickle.Item, n int) int {
	if n == Size(it) && n%Width() == 0 {
		return Width() // a constant, in the usual case
	}
	return min(n-Sub(it)*Width(), Width())
}

// Shuffle returns that lane's x, or anything if there is no such lane.
func Shuffle[T any](x T, lane int) T {
	if intrinsic.OnDevice() {
		if Width() > 1 {
			return intrinsic.Shuffle(x, lane)
		}
	}
	return x
}

// Ballot has bit n set if c holds in lane n.
func Ballot(c bool) uint64 {
	if intrinsic.OnDevice() {
		if Width() > 1 {
			return intrinsic.Ballot(c)
		}
	}
	if c {
		return 1
	}
	return 0
}

// SubBarrier waits for the sub-group, and orders its memory.
func SubBarrier() {
	if intrinsic.OnDevice() {
		if Width() > 1 {
			intrinsic.SubBarrier()
		}
	}
}

// scratch is local memory that all group operations share. Each ends with a
// barrier, so that the next one may overwrite it.
func scratch[T any](it sickle.Item, n int) []T {
	if intrinsic.OnDevice() {
		return intrinsic.Local[T](nil, n)
	}
	return host.Scratch[T](opaque.Item(it), n)
}

// Broadcast returns the x of the item with that index.
func Broadcast[T any](it sickle.Item, x T, from int) T {
	slot := scratch[T](it, 1)
	if Index(it) == from {
		slot[0] = x
	}
	it.Barrier()
	x = slot[0]
	it.Barrier()
	return x
}
