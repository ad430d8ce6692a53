package capture

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/clock"
	"github.com/sickle/sickle/internal/runtime/deep"
	"github.com/sickle/sickle/internal/target"
)

// Cache holds the kernels linked for one device. It is safe for concurrent use.
type Cache struct {
	target  *target.Target
	entries atomic.Pointer[map[uint64][]*entry] // by function ID; replaced, never changed

	walks, expiring sync.Map // by walkKey: a *Walk, and whether that has a timer

	linking sync.Mutex
	linker  link.Linker
	// refusals has the bodies that have failed to link, with the error if every launch would get it.
	refusals map[body]error
}

// body is a function as the body of a kind of launch. It has an entry for each
// set of func values and types that it has captured.
type body struct {
	id      uint64
	kind    ir.LaunchKind
	options link.Options
}

// entry is a linked kernel, and what earlier launches had taught when it was linked.
type entry struct {
	*link.Kernel
	body     body
	onDevice map[*link.Path]bool
	profile  link.Profile
	pointers []int // parameters

	hasLoops, hasGuards, writes bool
}

func newEntry(linked *link.Kernel, request link.Request) *entry {
	e := &entry{Kernel: linked, onDevice: request.OnDevice, profile: request.Profile}
	e.body = body{request.ID, request.Kind, request.Options}
	e.hasLoops = len(e.Func.Flow().Loops) > 0
	e.hasGuards = slices.ContainsFunc(e.Objects, func(o footprint.Object) bool { return o.Guards != nil })
	e.writes = slices.ContainsFunc(e.Objects, func(o footprint.Object) bool { return o.Write })
	for i, p := range e.Func.Params {
		if p.Type == ir.Ptr && i >= launch.NumInputs {
			e.pointers = append(e.pointers, i)
		}
	}
	return e
}

// NewCache returns an empty cache.
func NewCache(program abi.Program, t *target.Target) *Cache {
	c := &Cache{target: t, linker: link.Linker{Program: program, Target: t}, refusals: map[body]error{}}
	c.entries.Store(new(map[uint64][]*entry{}))
	return c
}

// Holdings tells which memory buffers and allocations hold.
type Holdings struct {
	Has link.Held
	// Version changes when what the others say may have, of memory that a table could point to.
	Version func() uint64
	// First returns the lowest held range that overlaps a span, which is empty if none does.
	First func(Span) (start, end uintptr)
	// Bridges reports whether before ends one row of a buffer, after starts its next, and nothing
	// else is held between them. A region may then cover both. It may be nil.
	Bridges func(before, after Span) bool
	// Images returns those of the deep buffers. Only Has allows for them.
	Images func() deep.Images
	// Changed is called when Has may have changed for the variables in an image.
	Changed func()
	// ErrBusy is the error for an image that the host is changing.
	ErrBusy error
}

// Capture fills call with what a launch's body reaches, and the memory that its
// kernel uses. It may be repeated, to read the variables again.
func (c *Cache) Capture(call *Call, r *plugin.Request, held *Holdings) error {
	id, ok := abi.FuncID(r.Body)
	if !ok {
		return link.NoDeviceCode(r.Body)
	}
	call.Request, call.Shallow = *r, false
	for d := range 3 {
		call.inputs[launch.InputCount+d], call.inputs[launch.InputOffset+d] = int64(r.Count[d]), int64(r.Offset[d])
		call.inputs[launch.InputGroupSize+d] = int64(r.Group[d])
	}
	options := link.Options{Math: link.Math{FastMath: r.FastMath, StrictMath: r.StrictMath}, HeapBytes: r.HeapBytes}
	key, entries := body{id, r.Kind, options}, c.entries.Load()
	lesson, err := c.lookUp(call, &key, (*entries)[id], held)
	if lesson == nil {
		return err
	}
	c.linking.Lock()
	defer c.linking.Unlock()
	if newer := c.entries.Load(); newer != entries {
		entries = newer
		if lesson, err = c.lookUp(call, &key, (*entries)[id], held); lesson == nil {
			return err
		}
	}
	if err := c.refusals[key]; err != nil {
		return err
	}
	e, err := c.link(call, key, *lesson, held)
	if err != nil && len(lesson.profile) > 0 { // what earlier launches had must not get this one refused
		lesson.outgrown = nil
		e, err = c.link(call, key, lessons{}, held)
	}
	if err != nil {
		c.noteRefusal(key, err)
		return err
	}
	grown := maps.Clone(*entries)
	kept := slices.DeleteFunc(slices.Clone(grown[id]), func(old *entry) bool { return old == lesson.outgrown })
	grown[id] = append(kept, e)
	c.entries.Store(&grown)
	return nil
}

// noteRefusal keeps an error that does not depend on what the body has captured,
// since host runs such a body all the same, however often. c.linking is held.
func (c *Cache) noteRefusal(key body, err error) {
	refusal, isRefusal := err.(*link.Refusal)
	if _, noted := c.refusals[key]; noted || !isRefusal {
		return
	}
	c.refusals[key] = nil
	_, err = c.linker.Link(link.Request{ID: key.id, Kind: key.kind, Options: key.options})
	if certain, ok := err.(*link.Refusal); ok && certain.Reason == refusal.Reason {
		c.refusals[key] = certain
	}
}

// lookUp fills call from the first entry that fits it. If none does, it returns what the next link should know.
func (c *Cache) lookUp(call *Call, key *body, entries []*entry, held *Holdings) (*lessons, error) {
	var next lessons
	for _, e := range entries {
		if e.body != *key {
			continue
		}
		var ok bool
		if call.slots, ok = e.Read(call.slots, call.Request.Body, &call.inputs, held.Has); !ok {
			continue
		}
		lesson, err := c.survey(call, e, held)
		if lesson == nil {
			return nil, err
		}
		if next.outgrown == nil {
			next = *lesson
		}
	}
	return new(next), nil
}

const (
	// maxLinks bounds how often one launch may find that its kernel's calls lead to yet more code.
	maxLinks = 100
	// plainLinks are enough for most kernels. After that many, it pays to explore.
	plainLinks = 2
)

// link links and surveys in turn until a kernel fits the call, which it then fills. c.linking is held.
func (c *Cache) link(call *Call, key body, known lessons, held *Holdings) (*entry, error) {
	request := link.Request{ID: key.id, Kind: key.kind, Body: call.Request.Body, Inputs: &call.inputs, Held: held.Has,
		Options: key.options}
	for links, exploring := 1, true; ; links++ {
		request.OnDevice, request.Profile, request.Explore = known.onDevice, known.profile, exploring && links > plainLinks
		e, lesson, err := c.try(call, request, held)
		switch {
		case lesson == nil && request.Explore:
			exploring = false // if it failed, that may have been in code that cannot run
		case lesson == nil:
			return e, err
		case links >= maxLinks:
			return nil, &link.Refusal{Pos: e.Func.Pos, Reason: fmt.Sprintf("more than %d calls through func values "+
				"and interfaces follow from one another", maxLinks)}
		default:
			known = *lesson
		}
	}
}

// try links one kernel, and surveys the call with it.
func (c *Cache) try(call *Call, request link.Request, held *Holdings) (*entry, *lessons, error) {
	start := clock.Now()
	linked, err := linkKeeping(&c.linker, request)
	call.Linking += clock.Since(start)
	if err != nil {
		return nil, nil, err
	}
	e := newEntry(linked, request)
	var ok bool
	if call.slots, ok = e.Read(call.slots, request.Body, &call.inputs, held.Has); !ok {
		return e, &lessons{onDevice: e.onDevice, profile: e.profile}, nil // another launch has written meanwhile
	}
	lesson, err := c.survey(call, e, held)
	return e, lesson, err
}
