package host

import (
	"errors"
	"fmt"
	"math/bits"
	"sync/atomic"
	"unsafe"
)

// Item is what the body of a launch of groups receives. Device code relies on
// its being one pointer.
type Item struct{ item *item }

type item struct {
	group *group
	local [3]int
	// barrier stands for the one that the item waits in, or is 0.
	barrier uintptr
	// yield suspends the item's coroutine, if it has one.
	yield func(struct{}) bool
}

// group is the state that a group's items share.
type group struct {
	*job
	id      [3]int
	arrays  atomic.Pointer[array]
	meeting *meeting // under the race detector
	verdict any      // if not nil, what items that wait at a barrier must panic with
}

// Global is the item's place in the launch.
func (it Item) Global() [3]int {
	g, l := it.item.group, &it.item.local
	return [3]int{
		g.Offset[0] + g.id[0]*g.Group[0] + l[0],
		g.Offset[1] + g.id[1]*g.Group[1] + l[1],
		g.Offset[2] + g.id[2]*g.Group[2] + l[2],
	}
}

// Local is the item's place in its group.
func (it Item) Local() [3]int { return it.item.local }

// Group is the group's place in the launch.
func (it Item) Group() [3]int { return it.item.group.id }

// GroupSize is the extent of a group.
func (it Item) GroupSize() [3]int { return it.item.group.Group }

// NumGroups is the extent of the launch, in groups.
func (it Item) NumGroups() [3]int { return it.item.group.Count }

const diverged = misuse("barrier not reached by all items of the group")

// Barrier waits for the rest of the group. Barriers are told apart by their
// callers, as they are on a device, where every call is inlined.
func (it Item) Barrier() {
	barrier := hashCallers() | 1<<(bits.UintSize-1)
	item, g := it.item, it.item.group
	switch {
	case raceEnabled:
		g.meeting.arrive(barrier)
	case item.yield == nil:
		panic(diverged) // the first item ended without one
	default:
		item.barrier = barrier
		if g.verdict == nil {
			item.yield(struct{}{})
		}
		item.barrier = 0
		if g.verdict != nil {
			panic(g.verdict)
		}
	}
}

// run calls the body, and turns its panic into the job's failure.
func (it *item) run() {
	returned := false
	defer func() {
		if returned {
			return
		}
		r := recover()
		if _, aborted := r.(abort); !aborted {
			it.group.fail(failure(r, Item{it}.Global()))
		}
	}()
	funcOf[func(Item)](it.group.Body)(Item{it})
	returned = true
}

// array is one of a group's local arrays. They form a list that only grows, so
// that finding one orders no items.
type array struct {
	identity unsafe.Pointer
	bytes    int
	data     unsafe.Pointer
	total    int // of counted bytes, in this array and the rest
	rest     *array
}

// Local returns the group's array with that identity, as intrinsic.Local does on a device.
func Local[T any](it Item, identity unsafe.Pointer, n int) []T {
	return localArray[T](it.item.group, identity, n, true)
}

var scratchIdentity byte

// Scratch returns n elements of a pointer-free type that the group shares. Calls
// for the same number of bytes share them. They do not count as local memory.
func Scratch[T any](it Item, n int) []T {
	return localArray[T](it.item.group, unsafe.Pointer(&scratchIdentity), n, false)
}

func localArray[T any](g *group, identity unsafe.Pointer, n int, counted bool) []T {
	size := int(unsafe.Sizeof(*new(T)))
	for {
		head := g.arrays.Load()
		for a := head; a != nil; a = a.rest {
			if a.identity == identity && a.bytes == n*size {
				return unsafe.Slice((*T)(a.data), n)
			}
		}
		a := &array{identity: identity, bytes: n * size, rest: head}
		if head != nil {
			a.total = head.total
		}
		if counted {
			checkLocal(n, size, a.total)
			a.total += a.bytes
		}
		a.data = unsafe.Pointer(unsafe.SliceData(make([]T, n)))
		g.arrays.CompareAndSwap(head, a)
	}
}

func checkLocal(n, size, used int) {
	if n < 0 {
		panic(refusal{fmt.Errorf("sickle: a local array has the negative length %d", n)})
	}
	if size > 0 && n > (LocalBytes-used)/size {
		panic(refusal{fmt.Errorf("sickle: %.0f bytes of local memory pass host's limit of %d (LocalBytes): %w",
			float64(used)+float64(n)*float64(size), LocalBytes, errors.ErrUnsupported)})
	}
}
