package abi

import (
	"fmt"
	"math/bits"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/sickle/sickle/internal/devlib"
)

// A kernel cannot read Go's own maps, whose hashes differ in each process. So a launch copies each
// that it reaches to a [devlib.Table]. It has no reflect.Type for the map, only a description from the compiler.

// MapTableBytes is the size of a table.
const MapTableBytes = int64(unsafe.Sizeof(devlib.Table[int, int]{}))

// leaf is a part of a key that is neither a struct nor an array.
type leaf struct {
	offset int64
	kind   reflect.Kind // Invalid for an interface with methods
}

func alignOf(t Type) (align int64) {
	switch t.Kind() {
	case reflect.Struct, reflect.Array:
		align = 1
		for _, part := range t.Parts() {
			align = max(align, alignOf(part.Type))
		}
		return align
	case reflect.Complex64:
		return 4
	}
	return min(t.Size(), 8)
}

func alignUp(n, align int64) int64 { return (n + align - 1) &^ (align - 1) }

// leavesOf appends those that == looks at, for a value at that offset.
func leavesOf(leaves []leaf, t Type, offset int64) []leaf {
	switch kind := t.Kind(); {
	case t.Size() == 0:
	case kind == reflect.Struct:
		for _, field := range t.Parts() {
			offset = alignUp(offset, alignOf(field.Type))
			if field.Name != "_" {
				leaves = leavesOf(leaves, field.Type, offset)
			}
			offset += field.Type.Size()
		}
	case kind == reflect.Array:
		element := t.Parts()[0].Type
		for i := range t.Len() {
			leaves = leavesOf(leaves, element, offset+i*element.Size())
		}
	case kind == reflect.Interface && t.Len() > 0:
		return append(leaves, leaf{offset, reflect.Invalid})
	default:
		return append(leaves, leaf{offset, kind})
	}
	return leaves
}

// DescribeMap is what [MapTable] needs to know of a map's type.
func DescribeMap(key, elem Type) string {
	text := fmt.Appendf(nil, "%d %d %d %d", key.Size(), alignOf(key), elem.Size(), alignOf(elem))
	for _, l := range leavesOf(nil, key, 0) {
		text = fmt.Appendf(text, " %d %d", l.offset, l.kind)
	}
	return string(text)
}

// mapShape is a description, read.
type mapShape struct {
	// standIn has the map's layout. That is all that a range over it needs.
	standIn                     reflect.Type
	key                         []leaf
	valueAt, hashAt, entryBytes int64
}

var mapShapes sync.Map // by description

func shapeOf(description string) *mapShape {
	if shape, ok := mapShapes.Load(description); ok {
		return shape.(*mapShape)
	}
	var numbers []int64
	for word := range strings.FieldsSeq(description) {
		n, _ := strconv.ParseInt(word, 10, 64)
		numbers = append(numbers, n)
	}
	keySize, keyAlign, elemSize, elemAlign := numbers[0], numbers[1], numbers[2], numbers[3]
	s := &mapShape{standIn: reflect.MapOf(plainType(keySize, keyAlign), plainType(elemSize, elemAlign))}
	s.valueAt = alignUp(keySize, elemAlign)
	s.hashAt = alignUp(s.valueAt+elemSize, 4)
	s.entryBytes = alignUp(s.hashAt+8, max(keyAlign, elemAlign))
	for rest := numbers[4:]; len(rest) > 0; rest = rest[2:] {
		s.key = append(s.key, leaf{rest[0], reflect.Kind(rest[1])})
	}
	mapShapes.Store(description, s)
	return s
}

func plainType(size, align int64) reflect.Type {
	words := map[int64]reflect.Type{
		1: reflect.TypeFor[uint8](), 2: reflect.TypeFor[uint16](),
		4: reflect.TypeFor[uint32](), 8: reflect.TypeFor[uint64](),
	}
	return reflect.ArrayOf(int(size/align), words[align])
}

// HeldTable returns the table that a deep buffer has made of a map, or nil. The runtime sets it.
var HeldTable = func(m unsafe.Pointer) unsafe.Pointer { return nil }

// MapTable returns the table for a map that is not nil.
func MapTable(m unsafe.Pointer, description string) unsafe.Pointer {
	if held := HeldTable(m); held != nil {
		return held
	}
	return NewMapTable(m, description)
}

// NewMapTable makes one. The map must keep what its entries point to alive.
func NewMapTable(m unsafe.Pointer, description string) unsafe.Pointer {
	s := shapeOf(description)
	source := reflect.NewAt(s.standIn, unsafe.Pointer(&m)).Elem()
	count := source.Len()
	entries := unsafe.Pointer(unsafe.SliceData(make([]uint64, int64(count)*s.entryBytes/8+1)))
	buckets := make([]int32, 1<<bits.Len(uint(count)))
	key, value := reflect.New(s.standIn.Key()).Elem(), reflect.New(s.standIn.Elem()).Elem()
	put := func(at unsafe.Pointer, x reflect.Value) {
		bytes := x.Type().Size()
		copy(unsafe.Slice((*byte)(at), bytes), unsafe.Slice((*byte)(x.Addr().UnsafePointer()), bytes))
	}
	for i, iter := 0, source.MapRange(); i < count && iter.Next(); i++ {
		entry := unsafe.Add(entries, int64(i)*s.entryBytes)
		key.SetIterKey(iter)
		value.SetIterValue(iter)
		put(entry, key)
		put(unsafe.Add(entry, s.valueAt), value)
		hash := devlib.EntryHash(hashLeaves(0, entry, s.key))
		bucket := &buckets[int(hash)&(len(buckets)-1)]
		*(*[2]uint32)(unsafe.Add(entry, s.hashAt)), *bucket = [2]uint32{hash, uint32(*bucket)}, int32(i+1)
	}
	return devlib.HostTable(entries, count, buckets)
}

// hashLeaves is the host's side of the front end's hashKey.
func hashLeaves(h uint64, key unsafe.Pointer, leaves []leaf) uint64 {
	for _, l := range leaves {
		switch p := unsafe.Add(key, l.offset); l.kind {
		case reflect.String:
			h = devlib.MixString(h, *(*string)(p))
		case reflect.Interface:
			h = hashInterface(h, *(*any)(p))
		case reflect.Invalid:
			h = hashInterface(h, *(*error)(p))
		case reflect.Complex64:
			h = devlib.Mix(devlib.Mix(h, hashedWord(p, reflect.Float32)), hashedWord(unsafe.Add(p, 4), reflect.Float32))
		case reflect.Complex128:
			h = devlib.Mix(devlib.Mix(h, hashedWord(p, reflect.Float64)), hashedWord(unsafe.Add(p, 8), reflect.Float64))
		default:
			h = devlib.Mix(h, hashedWord(p, l.kind))
		}
	}
	return h
}

var dynamicLeaves sync.Map // by reflect.Type

func hashInterface(h uint64, x any) uint64 {
	if x == nil {
		return devlib.Mix(h, 0)
	}
	t := reflect.TypeOf(x)
	leaves, ok := dynamicLeaves.Load(t)
	if !ok {
		leaves, _ = dynamicLeaves.LoadOrStore(t, leavesOf(nil, reflected{t}, 0))
	}
	// A value that is held in the data word is a pointer, and no address is read.
	return hashLeaves(devlib.Mix(h, TypeWord(t)), (*[2]unsafe.Pointer)(unsafe.Pointer(&x))[1], leaves.([]leaf))
}

// hashedWord is a scalar as a kernel holds it, without its sign's extension to 64 bits.
// Zeros are alike, and so are all pointers.
func hashedWord(p unsafe.Pointer, kind reflect.Kind) uint64 {
	switch kind {
	case reflect.Bool, reflect.Uint8:
		return uint64(*(*uint8)(p))
	case reflect.Int8:
		return uint64(uint32(*(*int8)(p)))
	case reflect.Uint16:
		return uint64(*(*uint16)(p))
	case reflect.Int16:
		return uint64(uint32(*(*int16)(p)))
	case reflect.Int32, reflect.Uint32, reflect.Float32:
		if kind != reflect.Float32 || *(*float32)(p) != 0 {
			return uint64(*(*uint32)(p))
		}
	case reflect.Int, reflect.Int64, reflect.Uint, reflect.Uint64, reflect.Uintptr, reflect.Float64:
		if kind != reflect.Float64 || *(*float64)(p) != 0 {
			return *(*uint64)(p)
		}
	}
	return 0
}
