package algo

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/runtime"
	"github.com/sickle/sickle/internal/runtime/opaque"
)

// A call is one use of an algorithm: its launches and its scratch memory. After
// an error its methods do nothing, so an algorithm reads as a list of steps.
type call struct {
	name string
	q    *sickle.Queue
	shape
	opts     []sickle.LaunchOption
	ctx      context.Context // may be nil
	offset   int             // of the user's indexes
	err      error
	releases []func() error
	started  bool          // it may have written a part of an output
	outputs  []func(error) // each marks one as failed
}

func begin(name string, q *sickle.Queue, opts []sickle.LaunchOption) *call {
	var asked runtime.Launch
	opaque.Apply(&asked, opts)
	opts = append(slices.Clip(opts), sickle.Offset(0))
	c := &call{name: name, q: q, ctx: asked.Context, offset: asked.Offset[0], opts: opts}
	// A closed queue or a bad option is an error even with no work.
	if c.err = q.For(0, func(int) {}, opts...); c.err != nil {
		return c
	}
	c.shape = shapeOf(c.queue().Device())
	if c.ctx != nil {
		c.note(c.ctx.Err())
	}
	return c
}

func (c *call) queue() *runtime.Queue { return opaque.Queue(c.q) }

// end releases the scratch memory, which need not wait for the launches.
func (c *call) end() error {
	// The steps that were left out would have passed the failure on to the outputs.
	_, panicked := errors.AsType[*sickle.KernelError](c.err)
	stopped := errors.Is(c.err, context.Canceled) || errors.Is(c.err, context.DeadlineExceeded)
	if panicked || stopped && c.started {
		for _, markFailed := range c.outputs {
			markFailed(c.err)
		}
	}
	for _, release := range c.releases {
		c.note(release())
	}
	return c.err
}

// endWith is end for a call that returns a count.
func (c *call) endWith(n int) (int, error) {
	if err := c.end(); err != nil {
		return 0, err
	}
	return n, nil
}

func (c *call) note(err error) {
	if c.err == nil {
		c.err = err
	}
}

// step notes the outcome of a launch, a copy or a fill.
func (c *call) step(err error) { c.err, c.started = err, c.started || err == nil }

func (c *call) refuse(format string, args ...any) {
	c.note(fmt.Errorf("algo.%s: %w", c.name, fmt.Errorf(format, args...)))
}

// await says that the call will bring a result to the host, and that every launch which calls a user's
// func leads to that result. Any panic comes with it, and the queue's Wait should not report that again.
func (c *call) await() { c.opts = append(c.opts, opaque.WrapOption(runtime.Awaited())) }

// writes names an output, and awaits the call if that is ordinary memory.
func writes[T any](c *call, output []T) {
	c.outputs = append(c.outputs, func(err error) { runtime.MarkFailed(c.queue(), output, err) })
	if hasPointers[T]() {
		c.note(runtime.CheckWritable("algo."+c.name, output))
	}
	if c.err == nil && !isResident(c, output) {
		c.await()
	}
}

func (c *call) each(n int, body func(i int)) {
	if c.err == nil {
		c.step(c.q.For(n, body, c.opts...))
	}
}

func (c *call) each2(nx, ny int, body func(x, y int)) {
	if c.err == nil {
		c.step(c.q.For2(nx, ny, body, c.opts...))
	}
}

// groups launches n groups of groupSize items.
func (c *call) groups(n int, body func(it sickle.Item)) {
	if c.err == nil {
		c.step(c.q.ForGroups(sickle.Size(n), sickle.Size(groupSize), body, c.opts...))
	}
}

func copyTo[T any](c *call, dst, src []T) {
	if c.err == nil {
		c.step(runtime.Copy(c.ctx, c.queue(), dst, src))
	}
}

func fill[T any](c *call, dst []T, v T) {
	if c.err == nil {
		c.step(runtime.Fill(c.ctx, c.queue(), dst, v))
	}
}

// scratch returns n elements with unspecified contents, or nil after an error.
func scratch[T any](c *call, n int) []T {
	if c.err != nil {
		return nil
	}
	if hasPointers[T]() {
		return make([]T, n) // only on host: see checkStorable
	}
	s, err := runtime.Scratch[T](c.ctx, c.queue(), n)
	c.note(err)
	if err == nil {
		c.releases = append(c.releases, func() error { return runtime.FreeScratch(c.queue(), s) })
	}
	return s
}

func zeroed[T any](c *call, n int) []T {
	s := scratch[T](c, n)
	if c.err == nil {
		c.err = runtime.Fill(c.ctx, c.queue(), s, *new(T))
	}
	return s
}

// fetch brings one element of scratch memory to the host. After an error it is zero.
func fetch[T any](c *call, s []T, i int) T {
	result := make([]T, 1)
	if c.err == nil {
		copyTo(c, result, s[i:i+1])
	}
	if c.err != nil {
		clear(result)
	}
	return result[0]
}

// isResident reports whether launches use s where it is.
func isResident[T any](c *call, s []T) bool { return runtime.Resident(c.queue(), s) }

// resident returns s, or a copy on the device if every launch would copy it there.
func resident[T any](c *call, s []T) []T {
	if hasPointers[T]() || isResident(c, s) {
		return s
	}
	return scratchCopy(c, s)
}

func scratchCopy[T any](c *call, s []T) []T {
	copied := scratch[T](c, len(s))
	copyTo(c, copied, s)
	return copied
}

// deliver copies a result to where the user wants it, unless it is there.
func deliver[T any](c *call, dst, result []T) {
	if unsafe.SliceData(dst) != unsafe.SliceData(result) {
		copyTo(c, dst, result)
	}
}

func (c *call) checkCount(n int) {
	if n < 0 {
		c.refuse("negative count %d", n)
	} else if n > longest || c.offset > math.MaxInt-n {
		c.refuse("%d indexes from %d pass the limit of %d indexes, or of int", n, c.offset, longest)
	}
}

// shifted moves the call's offset into a user's func. Callers pass the result to a
// new call of themselves. If they assigned it to f, the build could no longer tell
// that f reaches a launch, and would leave its problems for run time.
func shifted[T any](c *call, f func(i int) T) func(i int) T {
	offset := c.offset
	c.offset = 0
	return func(i int) T { return f(offset + i) }
}

// longest leaves room to round a count up.
const longest = math.MaxInt / 2

func (c *call) checkFuncs(anyNil bool) {
	if anyNil {
		c.refuse("nil func")
	}
}

func checkLengths[A, B any](c *call, aName string, a []A, bName string, b []B) {
	if len(a) != len(b) {
		c.refuse("%s has length %d, but %s has length %d", aName, len(a), bName, len(b))
	}
}

// checkOutput lets an output be its input, or lie apart from it.
func checkOutput[T any](c *call, dstName string, dst []T, srcName string, src []T) {
	checkLengths(c, dstName, dst, srcName, src)
	if overlap(dst, src) && &dst[0] != &src[0] {
		c.refuse("%s and %s overlap in part", dstName, srcName)
	}
}

func checkPair[T any](c *call, dst, src []T) { checkOutput(c, "dst", dst, "src", src) }

// checkStorable refuses a type that kernels would have to store pointers of.
func checkStorable[T any](c *call) {
	if c.err == nil && hasPointers[T]() && !c.queue().Device().IsHost() {
		c.refuse("%v holds pointers, which only host can store: %w", reflect.TypeFor[T](), errors.ErrUnsupported)
	}
}

func overlap[A, B any](a []A, b []B) bool {
	aStart, bStart := uintptr(unsafe.Pointer(unsafe.SliceData(a))), uintptr(unsafe.Pointer(unsafe.SliceData(b)))
	return max(aStart, bStart) < min(aStart+uintptr(len(a)*sizeOf[A]()), bStart+uintptr(len(b)*sizeOf[B]()))
}

func sizeOf[T any]() int {
	var x T
	return int(unsafe.Sizeof(x))
}

func hasPointers[T any]() bool { return runtime.HasPointers(reflect.TypeFor[T]()) }
