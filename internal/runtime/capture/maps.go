package capture

import (
	"slices"
	"unsafe"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/runtime/deep"
)

// tables are the copies that a call has made of the maps which its kernel finds in memory.
type tables struct {
	byMap     map[unsafe.Pointer]*table
	inOrder   []*table
	directory int // its region
}

type table struct {
	of, at  unsafe.Pointer
	region  int   // one that starts at it
	objects []int // of the kernel, that it is an instance of
}

func (t *tables) reset() { *t = tables{} }

// findTables starts the tables with those of the parameters.
func (call *Call) findTables() {
	call.tables.reset()
	for _, m := range call.Kernel.Maps {
		if p := call.slots[call.Kernel.ParamSlot(int(m.Param.Imm))].Ptr; p != nil {
			call.addTable(p, m.Map, m.Table)
		}
	}
}

// addTable makes a map's table an instance of an object. mapType is for [abi.MapTable].
func (call *Call) addTable(m unsafe.Pointer, mapType string, object int) {
	t := call.tables.byMap[m]
	if t == nil {
		if call.tables.byMap == nil {
			call.tables.byMap = map[unsafe.Pointer]*table{}
		}
		t = &table{of: m, at: abi.MapTable(m, mapType)}
		call.tables.byMap[m], call.tables.inOrder = t, append(call.tables.inOrder, t)
	}
	if !slices.Contains(t.objects, object) {
		t.region = call.addRegion(&call.Kernel.Objects[object], t.at, abi.MapTableBytes)
		t.objects = append(t.objects, object)
	}
}

// addDirectory lists the tables of the call, and of the images that it tours.
func (call *Call) addDirectory() {
	if call.Kernel.Directory == nil {
		return
	}
	n, toured := len(call.tables.inOrder), []*deep.Image(nil)
	for _, im := range call.entered {
		if im.Directory != nil {
			n, toured = n+len(im.Directory)/2, append(toured, im)
		}
	}
	isElsewhere := func(t *table) bool { return toured[0].TableOf(t.of) == nil }
	if len(toured) == 1 && !slices.ContainsFunc(call.tables.inOrder, isElsewhere) {
		r := &call.Regions[call.addDirectoryRegion(toured[0].Directory)]
		r.Host, r.Span = r.Ptr, Relocated(toured, r.Span)
		return
	}
	directory := link.NewDirectory(n)
	region := call.addDirectoryRegion(directory)
	add := func(m uint64, table unsafe.Pointer, target int) {
		if offset := directory.Add(m, uint64(uintptr(table))); !call.InPlace {
			call.Patches = append(call.Patches, Patch{region, offset, table, target})
		}
	}
	for _, t := range call.tables.inOrder {
		add(uint64(uintptr(t.of)), t.at, t.region)
	}
	for _, im := range toured {
		for _, slot := range im.Directory[1:] {
			if slot[0] != 0 {
				add(slot[0], spanAt(uintptr(slot[1]), 0).Ptr, -1)
			}
		}
	}
}

func (call *Call) addDirectoryRegion(d link.Directory) int {
	bytes := link.DirectorySlotBytes * int64(len(d))
	call.tables.directory = call.addRegion(call.Kernel.Directory, unsafe.Pointer(&d[0]), bytes)
	return call.tables.directory
}

// setMapParams passes the directory, and the maps as it knows them.
func (call *Call) setMapParams(params []int64) {
	k := call.Kernel
	for _, m := range k.Maps {
		params[m.Param.Imm] = call.params[m.Param.Imm]
	}
	if k.Directory != nil {
		params[k.Directory.Param.Imm] = int64(call.Regions[call.tables.directory].Addr)
	}
}
