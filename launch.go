package sickle

import (
	"context"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/host"
	"github.com/sickle/sickle/internal/runtime"
	"github.com/sickle/sickle/internal/runtime/hidden"
)

// For calls body(i) for each i in [0, n), concurrently and in any order. body
// may be any func value. An empty range does nothing, and a negative one is an error.
func (q *Queue) For(n int, body func(i int), opts ...LaunchOption) error {
	l := runtime.Launch{Request: plugin.Request{Kind: ir.For1, Count: [3]int{n, 1, 1}, Body: host.BodyOf(body)}}
	return q.launch(&l, opts)
}

// For2 is [Queue.For] in two dimensions. x varies fastest: neighbouring x
// should touch neighbouring memory.
func (q *Queue) For2(nx, ny int, body func(x, y int), opts ...LaunchOption) error {
	l := runtime.Launch{Request: plugin.Request{Kind: ir.For2, Count: [3]int{nx, ny, 1}, Body: host.BodyOf(body)}}
	return q.launch(&l, opts)
}

// For3 is [Queue.For] in three dimensions. x varies fastest.
func (q *Queue) For3(nx, ny, nz int, body func(x, y, z int), opts ...LaunchOption) error {
	l := runtime.Launch{Request: plugin.Request{Kind: ir.For3, Count: [3]int{nx, ny, nz}, Body: host.BodyOf(body)}}
	return q.launch(&l, opts)
}

// ForGroups runs a number of groups, each of size items. The items of a group
// share [Local] memory and can wait for one another at an [Item.Barrier].
func (q *Queue) ForGroups(groups, size Range, body func(it Item), opts ...LaunchOption) error {
	l := runtime.Groups(hidden.Get(groups), hidden.Get(size))
	l.Body = host.BodyOf(body)
	return q.launch(&l, opts)
}

func (q *Queue) launch(l *runtime.Launch, opts []LaunchOption) error {
	for i := range opts {
		l.Apply(hidden.Get(opts[i]))
	}
	return q.impl().Launch(l)
}

// Range is an extent in up to three dimensions. Make one with [Size].
type Range struct{ hiddenRange }

type hiddenRange = hidden.Field[runtime.Range]

// Size returns a Range. Missing dimensions are 1.
func Size(x int, yz ...int) Range { return Range{hidden.Of(runtime.RangeOf(x, yz, 1))} }

// LaunchOption is an option of a launch. Of two of a kind, the later counts.
type LaunchOption struct{ hiddenOption }

type hiddenOption = hidden.Field[runtime.Option]

// Offset is added to the indexes of [Queue.For], to [Item.Global] and to
// [KernelError.Item], but not to [Item.Group] or [Item.Local]. Missing
// dimensions are 0.
func Offset(x int, yz ...int) LaunchOption { return LaunchOption{hidden.Of(runtime.Offset(x, yz...))} }

// FastMath trades floating-point accuracy for speed, as nvcc's -use_fast_math
// does. Bounds checks stay.
func FastMath() LaunchOption { return LaunchOption{hidden.Of(runtime.FastMath())} }

// Reassociate lets the compiler regroup the float sums and products that a kernel's loops
// carry, so as to spread them over threads or lanes. Only their rounding changes, and it may
// differ between launches. Operands keep their precision, and a sum whose partial results the
// loop uses, such as a compensated one, stays as written. A float sum that items make
// with [AtomicAdd], and do not read, may be regrouped too. [FastMath] does not imply it.
func Reassociate() LaunchOption { return LaunchOption{hidden.Of(runtime.Reassociate())} }

// StrictMath fuses no multiply-add, and computes math and math32 by fixed sequences of rounded operations, so
// that every device but "host" gives the same bits. With [FastMath] or [Reassociate] it is an error, on "host" too.
func StrictMath() LaunchOption { return LaunchOption{hidden.Of(runtime.StrictMath())} }

// HeapBytes bounds what one item has allocated, with the frames of its recursive calls that have
// not returned. There is no collector, so garbage may count. The default is 64 KiB, and a negative n
// is an error. Past the bound the item fails, beyond recover, with a [KernelError] that matches
// [ErrOutOfMemory]. Whether a launch fits never depends on how many items run at once. "host" has no such limit.
func HeapBytes(n int) LaunchOption { return LaunchOption{hidden.Of(runtime.HeapBytes(n))} }

// Name stands for the func's name in errors, profiles, traces and sickle explain.
func Name(name string) LaunchOption { return LaunchOption{hidden.Of(runtime.Name(name))} }

// Context makes a launch stop and fail with c.Err() once c is done, even inside an
// item's loop ("host" stops between items). If it had started, what it wrote counts as
// failed, as after a panic. Unless c can never be done, the launch waits for its kernel.
func Context(c context.Context) LaunchOption { return LaunchOption{hidden.Of(runtime.Context(c))} }
