package devlib

import (
	"sort"
	"sync"
	"unsafe"
)

// sizeClasses are the sizes that Go's allocator rounds small objects up to. They show in a slice's capacity.
var sizeClasses = [...]uint16{
	8, 16, 24, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240, 256, 288, 320, 352, 384, 416, 448, 480,
	512, 576, 640, 704, 768, 896, 1024, 1152, 1280, 1408, 1536, 1792, 2048, 2304, 2688, 3072, 3200, 3456, 4096, 4864,
	5376, 6144, 6528, 6784, 6912, 8192, 9472, 9728, 10240, 10880, 12288, 13568, 14336, 16384, 18432, 19072, 20480,
	21760, 24576, 27264, 28672, 32768,
}

// usableBytes is how much Go's allocator gives for a request.
func usableBytes(bytes int, hasPointers bool) int {
	const largestClass, pageBytes, headerBytes, mostWithoutHeader = 32768, 8192, 8, 512
	if bytes > largestClass-headerBytes {
		return (bytes + pageBytes - 1) &^ (pageBytes - 1)
	}
	header := 0
	if hasPointers && bytes > mostWithoutHeader {
		header = headerBytes
	}
	class := 0
	for class < len(sizeClasses)-1 && int(sizeClasses[class]) < bytes+header {
		class++
	}
	return int(sizeClasses[class]) - header
}

// GrownCapacity is the capacity that append gives a slice which has outgrown its old one.
func GrownCapacity(old, length, elementBytes int, hasPointers bool) int {
	const doubledBelow = 256
	capacity := max(2*old, length)
	if old >= doubledBelow && length <= 2*old {
		for capacity = old; capacity < length; {
			capacity += (capacity + 3*doubledBelow) >> 2
		}
	}
	return int(uint(usableBytes(capacity*elementBytes, hasPointers)) / uint(elementBytes))
}

// MakeBytes is internal/bytealg.MakeNoZero.
func MakeBytes(n int) []byte {
	if n == 0 {
		return []byte{}
	}
	return make([]byte, n, usableBytes(n, false))
}

// ShareArray is math/big's alias, which reslices to the capacity. A kernel cannot do that to a captured number.
func ShareArray(x, y []uint) bool {
	end := func(s []uint) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(s))) + 8*uintptr(cap(s)) }
	return cap(x) > 0 && cap(y) > 0 && end(x) == end(y)
}

// GetFromPool is sync.Pool.Get, for a pool that is always empty.
func GetFromPool(p *sync.Pool) any {
	if p.New == nil {
		return nil
	}
	return p.New()
}

// Sorter holds sort.Slice and its kin for elements of type E.
type Sorter[E any] struct {
	elements []E
	less     func(i, j int) bool
}

func (s *Sorter[E]) Len() int           { return len(s.elements) }
func (s *Sorter[E]) Less(i, j int) bool { return s.less(i, j) }
func (s *Sorter[E]) Swap(i, j int)      { s.elements[i], s.elements[j] = s.elements[j], s.elements[i] }

func (*Sorter[E]) Slice(x []E, less func(i, j int) bool)       { sort.Sort(&Sorter[E]{x, less}) }
func (*Sorter[E]) SliceStable(x []E, less func(i, j int) bool) { sort.Stable(&Sorter[E]{x, less}) }

func (*Sorter[E]) SliceIsSorted(x []E, less func(i, j int) bool) bool {
	return sort.IsSorted(&Sorter[E]{x, less})
}
