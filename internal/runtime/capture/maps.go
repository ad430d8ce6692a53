package capture

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/compile/link"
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
		t.region, t.objects = call.addRegion(&call.Kernel.Objects[object], t.at, abi.MapTableBytes), append(t.objects, object)
	}
}

// addDirectory lists the tables as [link.DirectorySlot] describes.
func (call *Call) addDirectory() {
	if call.Kernel.Directory == nil {
		return
	}
	mask := uint64(1)<<bits.Len(2*uint(len(call.tables.inOrder))) - 1
	directory := make([][2]uint64, 2+mask)
	directory[0][0] = mask
	region := call.addRegion(call.Kernel.Directory, unsafe.Pointer(&directory[0]), link.DirectorySlotBytes*int64(len(directory)))
	for _, t := range call.tables.inOrder {
		i := link.DirectorySlot(uint64(uintptr(t.of))) & mask
		for directory[1+i][0] != 0 {
			i = (i + 1) & mask
		}
		directory[1+i] = [2]uint64{uint64(uintptr(t.of)), uint64(uintptr(t.at))}
		if !call.InPlace {
			call.Patches = append(call.Patches, Patch{region, link.DirectorySlotBytes*int64(1+i) + 8, t.at, t.region})
		}
	}
	call.tables.directory = region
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
