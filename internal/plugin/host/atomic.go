package host

import (
	"sync/atomic"
	"unsafe"

	"github.com/sickle/sickle/internal/devlib/intrinsic"
)

func bitsAs[To, From intrinsic.Word](x From) To { return *(*To)(unsafe.Pointer(&x)) }

// AtomicLoad is the host's intrinsic.AtomicLoad.
func AtomicLoad[T intrinsic.Word](p *T) T {
	if unsafe.Sizeof(*p) == 4 {
		return bitsAs[T](atomic.LoadUint32((*uint32)(unsafe.Pointer(p))))
	}
	return bitsAs[T](atomic.LoadUint64((*uint64)(unsafe.Pointer(p))))
}

// AtomicStore is the host's intrinsic.AtomicStore.
func AtomicStore[T intrinsic.Word](p *T, x T) {
	if unsafe.Sizeof(*p) == 4 {
		atomic.StoreUint32((*uint32)(unsafe.Pointer(p)), bitsAs[uint32](x))
	} else {
		atomic.StoreUint64((*uint64)(unsafe.Pointer(p)), bitsAs[uint64](x))
	}
}

// AtomicCompareAndSwap is the host's intrinsic.AtomicCompareAndSwap.
func AtomicCompareAndSwap[T intrinsic.Word](p *T, old, new T) bool {
	if unsafe.Sizeof(*p) == 4 {
		return atomic.CompareAndSwapUint32((*uint32)(unsafe.Pointer(p)), bitsAs[uint32](old), bitsAs[uint32](new))
	}
	return atomic.CompareAndSwapUint64((*uint64)(unsafe.Pointer(p)), bitsAs[uint64](old), bitsAs[uint64](new))
}

// AtomicAddInteger adds x to *p, and returns the sum. T is an integer type.
func AtomicAddInteger[T intrinsic.Word](p *T, x T) T {
	if unsafe.Sizeof(*p) == 4 {
		return T(atomic.AddUint32((*uint32)(unsafe.Pointer(p)), uint32(x)))
	}
	return T(atomic.AddUint64((*uint64)(unsafe.Pointer(p)), uint64(x)))
}
