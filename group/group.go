// Package group lets the items of a group work together inside
// [sickle.Queue.ForGroups]: they share a value, vote, reduce or scan.
//
// As with [sickle.Item.Barrier], all items of a group must reach the same
// operations in the same order, or none. Operations whose names start with Sub,
// the shuffles and [Ballot] ask that only of a sub-group.
//
// Values are of any pointer-free type. An op must be associative, and need not
// commute: values are combined in the order of [Index]. Groups may have any size.
package group

import (
	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/devlib/collective"
)

// Index is the item's place in its group, from 0, with X varying fastest.
func Index(it sickle.Item) int { return collective.Index(it) }

// Size is the number of items in the group.
func Size(it sickle.Item) int { return collective.Size(it) }

// Broadcast returns the x of the item whose [Index] is from. All items pass the
// same from. It panics if there is no such item.
func Broadcast[T any](it sickle.Item, x T, from int) T {
	if from < 0 || from >= Size(it) {
		panic("group.Broadcast from an item outside the group")
	}
	return collective.Broadcast(it, x, from)
}

// Any reports whether c holds for any item of the group.
func Any(it sickle.Item, c bool) bool {
	subs := (Size(it) + collective.Width() - 1) / collective.Width()
	_, found := collective.AcrossSubs(it, SubAny(it, c), subs, func(a, b bool) bool { return a || b })
	return found
}

// All reports whether c holds for every item of the group.
func All(it sickle.Item, c bool) bool { return !Any(it, !c) }

// Reduce combines the x of all items, and gives each of them the result.
func Reduce[T any](it sickle.Item, x T, op func(a, b T) T) T { return collective.Total(it, x, op) }

// InclusiveScan combines the x of the items up to and including this one.
func InclusiveScan[T any](it sickle.Item, x T, op func(a, b T) T) T {
	before, _ := collective.GroupPrefix(it, x, Size(it), op)
	return before.Then(x, op)
}

// ExclusiveScan combines the x of the items before this one. The first item gets identity.
func ExclusiveScan[T any](it sickle.Item, x, identity T, op func(a, b T) T) T {
	before, _ := collective.GroupPrefix(it, x, Size(it), op)
	return collective.Some(identity).Join(before, op).Value
}
