package variant

import (
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/target"
)

// Cache holds the kernels compiled for one device. It is safe for concurrent use.
type Cache struct {
	target  *target.Target
	kernels atomic.Pointer[map[body][]*kernel] // replaced, never changed

	linking sync.Mutex
	linkers [2]link.Linker // without and with FastMath
}

// body is a function as the body of a kind of launch. It has a kernel for each
// set of func values and types that it has captured.
type body struct {
	id       uint64
	dims     int
	fastMath bool
}

// NewCache returns an empty cache.
func NewCache(program abi.Program, t *target.Target) *Cache {
	c := &Cache{target: t, linkers: [2]link.Linker{{Program: program, Target: t}, {Program: program, Target: t, FastMath: true}}}
	c.kernels.Store(new(map[body][]*kernel{}))
	return c
}

// Holdings tells which memory buffers and allocations hold.
type Holdings struct {
	Has link.Held
	// First returns the lowest held range that overlaps a span, which is empty if none does.
	First func(Span) (start, end uintptr)
	// Bridges reports whether before ends one row of a buffer, after starts its next, and nothing
	// else is held between them. A region may then cover both. It may be nil.
	Bridges func(before, after Span) bool
}

// Capture reads what call.Body reaches, and lists the memory that the kernel
// uses. It may be repeated, to read the variables again.
func (c *Cache) Capture(call *Call, held *Holdings) error {
	id, ok := abi.FuncID(call.Body)
	if !ok {
		return link.NoDeviceCode(call.Body)
	}
	for d := range 3 {
		call.inputs[opt.InputCount+d], call.inputs[opt.InputOffset+d] = int64(call.Count[d]), int64(call.Offset[d])
		call.inputs[opt.InputGroupSize+d] = int64(call.Group[d])
	}
	key := body{id, call.Dims, call.FastMath}
	for links := 0; ; {
		kernels := c.kernels.Load()
		request := link.Request{ID: id, Dims: call.Dims, Body: call.Body, Inputs: &call.inputs, Held: held.Has}
		var outgrown *kernel
		for _, k := range (*kernels)[key] {
			if call.slots, ok = k.Read(call.slots, call.Body, &call.inputs, held.Has); !ok {
				continue
			}
			conflicts, err := call.survey(k, held, c.target)
			if err != nil {
				return err
			}
			missed, err := call.readCodes()
			if err != nil || missed == nil && conflicts == nil {
				return err
			}
			request.Pinned, request.Seen = k.pinned, k.seen.With(missed)
			if missed != nil {
				outgrown = k
				break
			}
			request.Pinned = conflicts
			maps.Copy(conflicts, k.pinned)
		}
		if outgrown != nil && links >= maxLinks {
			return &Refusal{Pos: outgrown.Func.Pos, Reason: fmt.Sprintf(
				"more than %d calls through func values and interfaces follow from one another; a kernel cannot recurse", maxLinks)}
		}
		if linked, err := c.link(key, kernels, request, outgrown); err != nil {
			return err
		} else if linked {
			links++
		}
	}
}

// maxLinks bounds how often one launch may find that its kernel's calls lead to yet more code.
const maxLinks = 100

// link adds a kernel, in place of outgrown if that is not nil. It does nothing if the kernels are no longer those known.
func (c *Cache) link(key body, known *map[body][]*kernel, request link.Request, outgrown *kernel) (_ bool, err error) {
	c.linking.Lock()
	defer c.linking.Unlock()
	defer catch(&err)
	kernels := maps.Clone(*c.kernels.Load())
	if !slices.Equal(kernels[key], (*known)[key]) {
		return false, nil
	}
	linker := &c.linkers[0]
	if key.fastMath {
		linker = &c.linkers[1]
	}
	linked, err := linker.Link(request)
	if err != nil {
		return false, err
	}
	k := newKernel(linked, request.Pinned)
	k.seen = request.Seen
	kernels[key] = append(slices.DeleteFunc(slices.Clone(kernels[key]), func(old *kernel) bool { return old == outgrown }), k)
	c.kernels.Store(&kernels)
	return true, nil
}

// catch turns a bug in the compiler into the error of one launch.
func catch(err *error) {
	if x := recover(); x != nil {
		*err = fmt.Errorf("internal compiler error: %v\n%s", x, debug.Stack())
	}
}

// survey lists what the call uses if it runs k. It returns the paths of the
// variables that the host read for k and must not have.
func (call *Call) survey(k *kernel, held *Holdings, t *target.Target) (conflicts map[string]bool, err error) {
	call.kernel, call.crowded = k, 0
	if call.grid.LocalBytes, err = k.PlaceLocals(call.slots, t.LocalBytes, call.crowd); err != nil {
		return nil, err
	}
	call.params = k.Params(call.params[:0], call.slots)
	call.findRegions(held)
	call.findOverlaps()
	call.Read = call.Read[:0]
	k.Reads(call.slots, func(p unsafe.Pointer, bytes int64, path string) {
		span := Span{p, bytes}
		if call.Read = append(call.Read, span); call.writes(span) || held.Has(p, bytes) {
			if conflicts == nil {
				conflicts = map[string]bool{}
			}
			conflicts[path] = true
		}
	})
	return conflicts, nil
}
