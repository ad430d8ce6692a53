package capture

import (
	"bytes"
	"slices"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/runtime/diskcache"
	"github.com/sickle/sickle/internal/target"
)

// linkKeeping takes a kernel from an earlier run of the program, or links it and keeps it for the next.
func linkKeeping(linker *link.Linker, request link.Request) (*link.Kernel, error) {
	shelf := shelfOf(linker, request)
	if shelf == nil {
		return linker.Link(request)
	}
	for data := range shelf.Entries {
		plan, rest := new(link.Plan), new(link.Kernel)
		if data, ok := diskcache.Decode(data, plan); !ok || !linker.Fits(plan, request) {
			continue
		} else if _, ok := diskcache.Decode(data, rest); ok {
			return linker.Attach(plan, rest), nil
		}
	}
	k, err := linker.Link(request)
	if err != nil {
		return nil, err
	}
	if plan, rest, ok := linker.Detach(k); ok {
		if head, tail := diskcache.EncodeWhole(plan), diskcache.EncodeWhole(rest); head != nil && tail != nil {
			shelf.Add(append(head, tail...))
		}
	}
	return k, nil
}

// shelfOf has a body's kernels for the func values and types that it has captured. It may be nil.
// The linker goes by the layout of the program's types, so no other program shares them.
func shelfOf(linker *link.Linker, request link.Request) *diskcache.Shelf {
	const slots = 64
	disk := diskcache.Default()
	if disk.Dir == "" || len(request.Profile) > 0 || linker.Program != abi.Embedded() || diskcache.ProgramID() == nil {
		return nil
	}
	given := struct {
		link.Request
		target    *target.Target
		off       []string
		verifying bool
		onDevice  [][]byte
	}{request, linker.Target, pipeline.Disabled(), pipeline.Verifying, nil}
	given.Inputs, given.OnDevice, given.Profile = nil, nil, nil
	for path := range request.OnDevice {
		given.onDevice = append(given.onDevice, diskcache.Encode(path))
	}
	slices.SortFunc(given.onDevice, bytes.Compare)
	return disk.Shelf(diskcache.KeyOf(diskcache.ProgramID(), diskcache.Encode(&given)), slots)
}
