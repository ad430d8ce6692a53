package sickle

import (
	"unsafe"

	"github.com/sickle/sickle/internal/devlib/intrinsic"
	"github.com/sickle/sickle/internal/plugin/host"
)

// Dim is a position or an extent.
type Dim struct{ X, Y, Z int }

func dim(v [3]int) Dim { return Dim{v[0], v[1], v[2]} }

// Item is one run of the body of [Queue.ForGroups]. It is valid until the body returns.
type Item struct{ onHost host.Item }

// Global is the item's position in the whole launch, [Offset] included.
func (it Item) Global() Dim {
	if intrinsic.OnDevice() {
		return Dim{intrinsic.GlobalID(0), intrinsic.GlobalID(1), intrinsic.GlobalID(2)}
	}
	return dim(it.onHost.Global())
}

// Local is the item's position in its group.
func (it Item) Local() Dim {
	if intrinsic.OnDevice() {
		return Dim{intrinsic.LocalID(0), intrinsic.LocalID(1), intrinsic.LocalID(2)}
	}
	return dim(it.onHost.Local())
}

// Group is the group's position among the groups.
func (it Item) Group() Dim {
	if intrinsic.OnDevice() {
		return Dim{intrinsic.GroupID(0), intrinsic.GroupID(1), intrinsic.GroupID(2)}
	}
	return dim(it.onHost.Group())
}

// GroupSize is the number of items in a group.
func (it Item) GroupSize() Dim {
	if intrinsic.OnDevice() {
		return Dim{intrinsic.GroupSize(0), intrinsic.GroupSize(1), intrinsic.GroupSize(2)}
	}
	return dim(it.onHost.GroupSize())
}

// NumGroups is the number of groups.
func (it Item) NumGroups() Dim {
	if intrinsic.OnDevice() {
		return Dim{intrinsic.NumGroups(0), intrinsic.NumGroups(1), intrinsic.NumGroups(2)}
	}
	return dim(it.onHost.NumGroups())
}

// Barrier waits for the rest of the group, and orders the group's accesses to
// local and global memory. All items of a group reach the same barriers in the
// same order, or none does: "host" and "emu" report anything else as a [*KernelError].
func (it Item) Barrier() {
	if intrinsic.OnDevice() {
		intrinsic.Barrier()
		return
	}
	it.onHost.Barrier()
}

// Local is an array that each group has its own copy of, in fast memory.
type Local[T any] struct {
	identity unsafe.Pointer
	n        int
}

// NewLocal returns a local array of n elements. Call it on the host, and let
// the kernel capture the result. A launch whose arrays together pass
// [DeviceInfo.LocalBytes] is an error.
func NewLocal[T any](n int) Local[T] { return Local[T]{unsafe.Pointer(new(byte)), n} }

// Slice returns the elements that belong to the item's group. Their contents are unspecified at first.
func (l Local[T]) Slice(it Item) []T {
	if intrinsic.OnDevice() {
		return intrinsic.Local[T](l.identity, l.n)
	}
	return host.Local[T](it.onHost, l.identity, l.n)
}
