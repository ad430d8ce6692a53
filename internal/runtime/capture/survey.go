package capture

import (
	"maps"
	"unsafe"

	"github.com/sickle/sickle/internal/compile/link"
)

// lessons is what launches have shown that the next link of a body must allow for.
type lessons struct {
	onDevice map[*link.Path]bool
	profile  link.Profile
	outgrown *entry // one that the next has every case of, and so replaces
}

// survey lists what the call uses if it runs e, whose plan has filled the slots. It returns nil if the call may run e.
func (c *Cache) survey(call *Call, e *entry, held *Holdings) (_ *lessons, err error) {
	call.entry, call.Kernel, call.MayAlias = e, e.Kernel, 0
	if call.LocalBytes, err = e.PlaceLocals(call.slots, c.target.LocalBytes, call.alias); err != nil {
		return nil, err
	}
	call.params = e.Params(call.params[:0], call.slots)
	call.findRoots()
	if err := call.Relocate(held); err != nil {
		return nil, err
	}
	key, version, roots := call.walkKey(), held.Version(), len(call.Regions)
	var followed int64
	if e.ReadsMaps { // their tables are new at each launch
		call.followPointers(held)
	} else if key != (walkKey{}) && (len(call.gates) > 0 || !c.recall(call, key, version)) {
		followed = call.followPointers(held)
	}
	missed, err := call.tourImages(held)
	if err != nil {
		return nil, err
	}
	call.addDirectory()
	call.findOverlaps()
	if call.Shallow {
		call.assumeOverlaps()
	}
	conflicts := call.checkReads(held)
	call.addSharedSlices()
	missed, err = call.checkGuards(missed)
	switch {
	case err != nil:
		return nil, err
	case missed != nil:
		return &lessons{e.onDevice, e.profile.With(missed), e}, nil
	case conflicts != nil:
		maps.Copy(conflicts, e.onDevice)
		return &lessons{conflicts, e.profile, nil}, nil
	case followed >= fewestRemembered && !call.Shallow && len(call.gates) == 0 && len(call.entered) == 0:
		c.remember(call, key, version, roots)
	}
	return nil, nil
}

// checkReads lists the variables that the host read for the kernel, and returns those that it must not have.
func (call *Call) checkReads(held *Holdings) (conflicts map[*link.Path]bool) {
	call.Read = call.Read[:0]
	call.Kernel.Reads(call.slots, func(p unsafe.Pointer, bytes int64, path *link.Path) {
		span := Span{p, bytes}
		call.Read = append(call.Read, Relocated(call.images, span))
		if call.writes(span) || call.mayWriteAnything() || held.Has(p, bytes) {
			if conflicts == nil {
				conflicts = map[*link.Path]bool{}
			}
			conflicts[path] = true
		}
	})
	return conflicts
}
