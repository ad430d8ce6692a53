package sickle

import (
	"math"

	"github.com/sickle/sickle/internal/devlib/intrinsic"
	"github.com/sickle/sickle/internal/plugin/host"
)

// AtomicNumber is a type that the atomic functions take. They are relaxed: they
// order no other access. Kernels may also use sync/atomic's integers and Bool,
// which keep Go's ordering. On floats, a device may flush subnormals to zero.
type AtomicNumber interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64 | ~float32 | ~float64
}

// AtomicLoad returns *p, which other items may be changing atomically.
func AtomicLoad[T AtomicNumber](p *T) T {
	if intrinsic.OnDevice() {
		return intrinsic.AtomicLoad(p)
	}
	return host.AtomicLoad(p)
}

// AtomicStore sets *p to v.
func AtomicStore[T AtomicNumber](p *T, v T) {
	if intrinsic.OnDevice() {
		intrinsic.AtomicStore(p, v)
		return
	}
	host.AtomicStore(p, v)
}

// AtomicCompareAndSwap sets *p to new if it is old. Floats are compared by their
// bits, so a NaN equals itself, and 0 is not -0.
func AtomicCompareAndSwap[T AtomicNumber](p *T, old, new T) (swapped bool) {
	if intrinsic.OnDevice() {
		return intrinsic.AtomicCompareAndSwap(p, old, new)
	}
	return host.AtomicCompareAndSwap(p, old, new)
}

// AtomicAdd adds v to *p, and returns the new value.
func AtomicAdd[T AtomicNumber](p *T, v T) (new T) {
	if intrinsic.OnDevice() {
		return intrinsic.AtomicAdd(p, v) + v
	}
	if !isFloat[T]() {
		return host.AtomicAddInteger(p, v)
	}
	for {
		if old := AtomicLoad(p); AtomicCompareAndSwap(p, old, old+v) {
			return old + v
		}
	}
}

// AtomicMin sets *p to min(*p, v). As with the built-in, a NaN wins and -0 is below 0.
func AtomicMin[T AtomicNumber](p *T, v T) {
	if intrinsic.OnDevice() {
		if !isFloat[T]() {
			intrinsic.AtomicMin(p, v)
			return
		}
	}
	for {
		if old := AtomicLoad(p); replace(p, old, min(old, v)) {
			return
		}
	}
}

// AtomicMax sets *p to max(*p, v). As with the built-in, a NaN wins and 0 is above -0.
func AtomicMax[T AtomicNumber](p *T, v T) {
	if intrinsic.OnDevice() {
		if !isFloat[T]() {
			intrinsic.AtomicMax(p, v)
			return
		}
	}
	for {
		if old := AtomicLoad(p); replace(p, old, max(old, v)) {
			return
		}
	}
}

// isFloat folds to a constant.
func isFloat[T AtomicNumber]() bool { return T(1)/2 != 0 }

// replace is AtomicCompareAndSwap, but spares the memory a write that would change nothing.
func replace[T AtomicNumber](p *T, old, new T) bool {
	if old == new && (!isFloat[T]() || math.Signbit(float64(old)) == math.Signbit(float64(new))) {
		return true
	}
	return AtomicCompareAndSwap(p, old, new)
}
