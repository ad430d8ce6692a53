package deep

import (
	"crypto/subtle"
	"math/bits"
	"sync/atomic"
	"unsafe"
)

// A bitmap's words are shared by those who work on neighbouring ranges.
type bitmap []atomic.Uint64

func newBitmap(n int) bitmap { return make(bitmap, (n+63)/64) }

func (b bitmap) has(i int) bool { return b[i/64].Load()>>(i%64)&1 != 0 }

func (b bitmap) set(i int) {
	if !b.has(i) {
		b[i/64].Or(1 << (i % 64))
	}
}

// eachWord visits the words of the bits from lo to hi, with the mask of those.
func eachWord(lo, hi int, visit func(word int, mask uint64)) {
	for ; lo < hi; lo = lo&^63 + 64 {
		visit(lo/64, ^uint64(0)<<(lo%64)&(^uint64(0)>>max(0, lo&^63+64-hi)))
	}
}

// eachBit visits the number of each bit in a word.
func eachBit(word int, mask uint64, visit func(i int)) {
	for ; mask != 0; mask &= mask - 1 {
		visit(64*word + bits.TrailingZeros64(mask))
	}
}

// memmove is copy, unseen by the race detector, since the host may be using an object's holes.
//
//go:linkname memmove runtime.memmove
func memmove(to, from unsafe.Pointer, n uintptr)

// Pack copies a range of the image to staging memory, for a device that has the image at base.
// elsewhere returns the device's address for a pointer that leads out of the image.
func (im *Image) Pack(staging []byte, lo uintptr, base uint64, elsewhere func(uintptr) uint64) {
	hi := lo + uintptr(len(staging))
	for address, data := range im.Runs(lo, hi) {
		memmove(unsafe.Pointer(&staging[address-lo]), unsafe.Pointer(&data[0]), uintptr(len(data)))
	}
	start, _ := im.Section(Constants)
	_, end := im.Section(Variables)
	start, end = roundUp(max(start, lo), wordBytes), min(end, hi)
	if start >= end {
		return
	}
	finder, first := im.Finder(), im.Word(start)
	eachWord(first, im.Word(end), func(word int, mask uint64) {
		eachBit(word, im.pointers[word].Load()&mask, func(i int) {
			at := unsafe.Pointer(&staging[start-lo+uintptr(i-first)*wordBytes])
			if p := *(*unsafe.Pointer)(at); p == nil {
				return
			} else if place, ok := finder.Find(p, 1); ok {
				*(*uint64)(at) = base + uint64(place.Address-im.Start)
			} else if im.Shared != nil {
				*(*uint64)(at) = elsewhere(uintptr(p))
			}
		})
	})
}

// writtenBytes tells which bytes of the variables kernels may write. The host may read all the
// others at any time, so only these come back from a device, and only these are ever poisoned.
type writtenBytes struct{ ever, poisoned bitmap }

// variablesIn numbers the bytes of the variables in a range.
func (im *Image) variablesIn(lo, hi uintptr) (first, end int) {
	start, limit := im.Section(Variables)
	return int(min(max(lo, start), limit) - start), int(max(min(hi, limit), start) - start)
}

// NoteWrite says that a kernel may write the pointer-free variables in a range. It reports whether that is news.
func (im *Image) NoteWrite(lo, hi uintptr) (isNew bool) {
	first, end := im.variablesIn(lo, hi)
	if first >= end {
		return false
	}
	if im.written.Load() == nil {
		_, n := im.variablesIn(im.Start, im.End)
		im.written.CompareAndSwap(nil, &writtenBytes{newBitmap(n), newBitmap(n)})
	}
	ever := im.written.Load().ever
	start, _ := im.Section(Variables)
	eachWord(first, end, func(word int, mask uint64) {
		var fresh uint64
		eachBit(word, mask&^ever[word].Load(), func(i int) {
			at := start + uintptr(i)
			if w := im.Word(at); !im.fixed.has(w) && !im.pointers.has(w) && !im.isInHole(at) {
				fresh |= 1 << (i % 64)
			}
		})
		if fresh != 0 {
			ever[word].Or(fresh)
			isNew = true
		}
	})
	return isNew
}

// MayBeStale reports whether the host must leave it to the kernel to read some bytes from a place on.
func (im *Image) MayBeStale(p Place, bytes int64) (stale bool) {
	if w := im.written.Load(); w != nil && p.Class == Variables && p.Room > 0 {
		first, end := im.variablesIn(p.Address, p.Address+uintptr(bytes))
		eachWord(first, end, func(word int, mask uint64) { stale = stale || w.ever[word].Load()&mask != 0 })
	}
	return stale || p.Class == Data
}

// rewrite changes the host's bytes in a range. It calls whole for the runs of data. For the variables, choose picks
// some of the bytes that a word of the bitmaps stands for, and single gets each. Both get offsets from lo.
func (im *Image) rewrite(lo, hi uintptr, whole func(data []byte, offset uintptr),
	choose func(w *writtenBytes, word int, mask uint64) uint64, single func(b *byte, offset uintptr)) {
	variables, data := im.Section(Variables)
	for address, run := range im.Runs(max(lo, data), hi) {
		whole(run, address-lo)
	}
	w := im.written.Load()
	if w == nil {
		return
	}
	for address, run := range im.Runs(max(lo, variables), min(hi, data)) {
		first := int(address - variables)
		eachWord(first, first+len(run), func(word int, mask uint64) {
			eachBit(word, choose(w, word, mask), func(i int) { single(&run[i-first], variables+uintptr(i)-lo) })
		})
	}
}

// Unpack is the reverse of [Image.Pack], for what kernels may have written.
func (im *Image) Unpack(staging []byte, lo uintptr) {
	im.rewrite(lo, lo+uintptr(len(staging)),
		func(data []byte, offset uintptr) { copy(data, staging[offset:]) },
		func(w *writtenBytes, word int, mask uint64) uint64 {
			w.poisoned[word].And(^mask)
			return w.ever[word].Load() & mask
		},
		func(b *byte, offset uintptr) { *b = staging[offset] })
}

// Flip poisons what kernels may write in a range by an exclusive or with a key, or lifts that poison.
func (im *Image) Flip(lo, hi uintptr, key []byte, poisons bool) {
	im.rewrite(lo, hi,
		func(data []byte, offset uintptr) { subtle.XORBytes(data, data, key[offset:]) },
		func(w *writtenBytes, word int, mask uint64) uint64 {
			if !poisons {
				return w.poisoned[word].And(^mask) & mask
			}
			mask &= w.ever[word].Load()
			return mask &^ w.poisoned[word].Or(mask)
		},
		func(b *byte, offset uintptr) { *b ^= key[offset] })
}
