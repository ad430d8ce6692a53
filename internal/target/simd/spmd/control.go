package spmd

// Control is the start of a thread's memory: what one call is to run, and how it ended.
// The kernel's arguments follow, a word each, and then what the function itself keeps.
type Control struct {
	Status Status
	Group  [3]int32 // the first group
	Groups [2]int32 // the grid's, in X and Y
	Count  int64    // how many groups to run, in the order X, Y, Z
	// These three matter only where the kernel is [Divisible].
	Items      int32 // the grid's, in X
	Begin, End int32 // the first group's first item, and the end of the last group's
	_          int32
}

// ControlBytes is the size of a Control.
const ControlBytes = 48

// Offsets in a Control.
const (
	statusAt, groupAt, groupsAt, countAt = 0, 4, 16, 24
	itemsAt, beginAt, endAt              = 32, 36, 40
)

// Status says why a call stopped early. A call that runs to its end leaves it unchanged.
type Status int32

const (
	Finished Status = iota
	Aborted         // an item panicked
	Diverged        // the items of the group now in Control.Group did not reach the same barrier
)
