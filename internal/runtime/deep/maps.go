package deep

import (
	"hash/maphash"
	"reflect"
	"unsafe"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/devlib"
)

// Kernels read a map through a table that the host makes of it. An image has
// the tables of its maps among its constants, and a directory of them too.

// heldMap keeps a map alive, so that its address stays its own.
type heldMap struct {
	ptr unsafe.Pointer
	typ reflect.Type
}

// tableShape is that of the tables of one type of map.
type tableShape struct {
	shape
	description string
}

func (all *shapes) tableOf(t reflect.Type) *tableShape {
	if known := all.tables[t]; known != nil {
		return known
	}
	entry := reflect.StructOf([]reflect.StructField{
		{Name: "Key", Type: t.Key()},
		{Name: "Value", Type: t.Elem()},
		{Name: "HashAndNext", Type: reflect.TypeFor[[2]int32]()},
	})
	table := reflect.TypeFor[devlib.Table[int, int]]()
	sliceOf := func(f reflect.StructField, elem reflect.Type) part {
		return part{offset: f.Offset, kind: reflect.Slice, typ: f.Type, elem: all.of(elem), isConstant: true}
	}
	entries, buckets := table.Field(0), table.Field(1)
	all.tables[t] = &tableShape{
		shape:       shape{size: table.Size(), parts: []part{sliceOf(entries, entry), sliceOf(buckets, buckets.Type.Elem())}},
		description: abi.DescribeMap(abi.Reflected(t.Key()), abi.Reflected(t.Elem())),
	}
	return all.tables[t]
}

func (s *Structure) addMap(m unsafe.Pointer, t reflect.Type) {
	if s.tables[m] == nil {
		shape := s.shapes.tableOf(t)
		s.tables[m], s.maps = abi.NewMapTable(m, shape.description), append(s.maps, heldMap{m, t})
		s.add(instance{s.tables[m], 1, &shape.shape}, Constants)
	}
}

// addDirectory comes once all maps are known.
func (s *Structure) addDirectory() {
	if s.maps == nil {
		return
	}
	s.directory = link.NewDirectory(len(s.maps))
	for m, table := range s.tables {
		s.directory.Add(uint64(uintptr(m)), uint64(uintptr(table)))
	}
	slot := &shape{size: link.DirectorySlotBytes,
		parts: []part{{offset: wordBytes, kind: reflect.Pointer, typ: reflect.TypeFor[*byte]()}}}
	s.add(instance{unsafe.Pointer(&s.directory[0]), len(s.directory), slot}, Constants)
}

// TableOf returns the image's table of a map, or nil.
func (im *Image) TableOf(m unsafe.Pointer) unsafe.Pointer {
	table := uintptr(im.Directory.Find(uint64(uintptr(m))))
	return *(*unsafe.Pointer)(unsafe.Pointer(&table)) // which the image keeps alive
}

// TableOf is [Image.TableOf] for any of them.
func (all Images) TableOf(m unsafe.Pointer) unsafe.Pointer {
	for _, im := range all {
		if table := im.TableOf(m); table != nil {
			return table
		}
	}
	return nil
}

var entrySeed = maphash.MakeSeed()

// sumUp does not depend on the order of the entries.
func (m heldMap) sumUp() (sum uint64) {
	key, value := reflect.New(m.typ.Key()), reflect.New(m.typ.Elem())
	hash := func(v reflect.Value) uint64 {
		return maphash.Bytes(entrySeed, unsafe.Slice((*byte)(v.UnsafePointer()), v.Type().Elem().Size()))
	}
	for entries := reflect.NewAt(m.typ, unsafe.Pointer(&m.ptr)).Elem().MapRange(); entries.Next(); {
		key.Elem().SetIterKey(entries)
		value.Elem().SetIterValue(entries)
		sum += mix(mix(1, hash(key)), hash(value))
	}
	return sum
}
