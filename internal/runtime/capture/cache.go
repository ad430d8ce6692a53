package capture

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/target"
)

// Cache holds the kernels linked for one device. It is safe for concurrent use.
type Cache struct {
	target  *target.Target
	entries atomic.Pointer[map[body][]*entry] // replaced, never changed

	linking sync.Mutex
	linkers [2]link.Linker // without and with FastMath
}

// body is a function as the body of a kind of launch. It has an entry for each
// set of func values and types that it has captured.
type body struct {
	id       uint64
	kind     ir.LaunchKind
	fastMath bool
}

// entry is a linked kernel, and what earlier launches had taught when it was linked.
type entry struct {
	*link.Kernel
	onDevice map[*link.Path]bool
	profile  link.Profile
	pointers []int // parameters
}

func newEntry(linked *link.Kernel, request link.Request) *entry {
	e := &entry{Kernel: linked, onDevice: request.OnDevice, profile: request.Profile}
	for i, p := range e.Func.Params {
		if p.Type == ir.Ptr && i >= launch.NumInputs {
			e.pointers = append(e.pointers, i)
		}
	}
	return e
}

// NewCache returns an empty cache.
func NewCache(program abi.Program, t *target.Target) *Cache {
	c := &Cache{target: t}
	c.linkers = [2]link.Linker{{Program: program, Target: t}, {Program: program, Target: t, FastMath: true}}
	c.entries.Store(new(map[body][]*entry{}))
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

// Capture fills call with what a launch's body reaches, and the memory that its
// kernel uses. It may be repeated, to read the variables again.
func (c *Cache) Capture(call *Call, r *plugin.Request, held *Holdings) error {
	id, ok := abi.FuncID(r.Body)
	if !ok {
		return link.NoDeviceCode(r.Body)
	}
	call.Request = *r
	for d := range 3 {
		call.inputs[launch.InputCount+d], call.inputs[launch.InputOffset+d] = int64(r.Count[d]), int64(r.Offset[d])
		call.inputs[launch.InputGroupSize+d] = int64(r.Group[d])
	}
	key := body{id, r.Kind, r.FastMath}
	for links := 0; ; {
		entries := c.entries.Load()
		request := link.Request{ID: id, Kind: r.Kind, Body: r.Body, Inputs: &call.inputs, Held: held.Has}
		var outgrown *entry
		for _, e := range (*entries)[key] {
			if call.slots, ok = e.Read(call.slots, r.Body, &call.inputs, held.Has); !ok {
				continue
			}
			conflicts, err := call.survey(e, held, c.target)
			if err != nil {
				return err
			}
			missed, err := call.checkGuards()
			if err != nil || missed == nil && conflicts == nil {
				return err
			}
			request.OnDevice, request.Profile = e.onDevice, e.profile.With(missed)
			if missed != nil {
				outgrown = e
				break
			}
			request.OnDevice = conflicts
			maps.Copy(conflicts, e.onDevice)
		}
		if outgrown != nil && links >= maxLinks {
			return &link.Refusal{Pos: outgrown.Func.Pos, Reason: fmt.Sprintf(
				"more than %d calls through func values and interfaces follow from one another; a kernel cannot recurse", maxLinks)}
		}
		if linked, err := c.link(key, entries, request, outgrown); err != nil {
			return err
		} else if linked {
			links++
		}
	}
}

// maxLinks bounds how often one launch may find that its kernel's calls lead to yet more code.
const maxLinks = 100

// link adds an entry, in place of outgrown if that is not nil. It does nothing if the entries are no longer those known.
func (c *Cache) link(key body, known *map[body][]*entry, request link.Request, outgrown *entry) (bool, error) {
	c.linking.Lock()
	defer c.linking.Unlock()
	entries := maps.Clone(*c.entries.Load())
	if !slices.Equal(entries[key], (*known)[key]) {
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
	kept := slices.DeleteFunc(slices.Clone(entries[key]), func(old *entry) bool { return old == outgrown })
	entries[key] = append(kept, newEntry(linked, request))
	c.entries.Store(&entries)
	return true, nil
}

// survey lists what the call uses if it runs e. It returns the paths of the
// variables that the host read for e and must not have.
func (call *Call) survey(e *entry, held *Holdings, t *target.Target) (conflicts map[*link.Path]bool, err error) {
	call.entry, call.Kernel, call.MayAlias = e, e.Kernel, 0
	if call.LocalBytes, err = e.PlaceLocals(call.slots, t.LocalBytes, call.alias); err != nil {
		return nil, err
	}
	call.params = e.Params(call.params[:0], call.slots)
	call.findRegions(held)
	call.findOverlaps()
	call.Read = call.Read[:0]
	e.Reads(call.slots, func(p unsafe.Pointer, bytes int64, path *link.Path) {
		span := Span{p, bytes}
		call.Read = append(call.Read, span)
		if call.writes(span) || held.Has(p, bytes) {
			if conflicts == nil {
				conflicts = map[*link.Path]bool{}
			}
			conflicts[path] = true
		}
	})
	return conflicts, nil
}
