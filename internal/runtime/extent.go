package runtime

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"

	"github.com/sickle/sickle/internal/runtime/capture"
)

// extent is the host addresses from lo up to hi.
type extent struct{ lo, hi uintptr }

func extentOf(s capture.Span) extent {
	return extent{uintptr(s.Ptr), uintptr(s.Ptr) + uintptr(s.Bytes)}
}

func spanOf[T any](s []T) capture.Span {
	return capture.Span{Ptr: unsafe.Pointer(unsafe.SliceData(s)), Bytes: int64(len(s)) * int64(unsafe.Sizeof(*new(T)))}
}

// bytesAt may span neighbouring objects, which a launch treats as one.
//
//go:nocheckptr
func bytesAt(p unsafe.Pointer, n int64) []byte { return unsafe.Slice((*byte)(p), n) }

// hostBytes returns memory that the caller keeps alive, and that starts inside an object.
func hostBytes(e extent) []byte { return bytesAt(*(*unsafe.Pointer)(unsafe.Pointer(&e.lo)), e.bytes()) }

func (e extent) bytes() int64           { return int64(e.hi - e.lo) }
func (e extent) overlaps(o extent) bool { return e.lo < o.hi && o.lo < e.hi }
func (e extent) contains(o extent) bool { return e.lo <= o.lo && o.hi <= e.hi }
func (e extent) clip(o extent) extent   { return extent{max(e.lo, o.lo), min(e.hi, o.hi)} }
func (e extent) hull(o extent) extent   { return extent{min(e.lo, o.lo), max(e.hi, o.hi)} }
func (e extent) String() string         { return fmt.Sprintf("%d bytes at %#x", e.bytes(), e.lo) }

// merge sorts extents and joins those that overlap, in place. Neighbours stay
// apart: they may be different objects.
func merge(all []extent) []extent {
	slices.SortFunc(all, func(a, b extent) int { return cmp.Compare(a.lo, b.lo) })
	merged := all[:0]
	for _, e := range all {
		if n := len(merged) - 1; n >= 0 && e.lo < merged[n].hi {
			merged[n] = merged[n].hull(e)
		} else {
			merged = append(merged, e)
		}
	}
	return merged
}

func sortSpans(all []capture.Span) {
	slices.SortFunc(all, func(a, b capture.Span) int { return cmp.Compare(uintptr(a.Ptr), uintptr(b.Ptr)) })
}

// mergeSpans is [merge] for spans.
func mergeSpans(all []capture.Span) []capture.Span {
	sortSpans(all)
	merged := all[:0]
	for _, s := range all {
		if n := len(merged) - 1; n >= 0 && extentOf(merged[n]).overlaps(extentOf(s)) {
			merged[n].Bytes = extentOf(merged[n]).hull(extentOf(s)).bytes()
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// set is a set of addresses, as sorted extents that do not overlap. Those that
// [set.add] makes do not touch either.
type set []extent

// after is the index of the first extent that ends after addr.
func (s set) after(addr uintptr) int {
	lo, hi := 0, len(s)
	for lo < hi {
		if mid := (lo + hi) / 2; s[mid].hi > addr {
			hi = mid
		} else {
			lo = mid + 1
		}
	}
	return lo
}

// contains reports whether one extent holds all of e.
func (s set) contains(e extent) bool {
	i := s.after(e.lo)
	return i < len(s) && s[i].contains(e)
}

func (s set) overlaps(e extent) bool {
	i := s.after(e.lo)
	return i < len(s) && s[i].lo < e.hi
}

// within lists the parts of e that are in s.
func (s set) within(e extent) (parts []extent) {
	for i := s.after(e.lo); i < len(s) && s[i].lo < e.hi; i++ {
		parts = append(parts, s[i].clip(e))
	}
	return parts
}

// missing lists the parts of e that are not in s.
func (s set) missing(e extent) (parts []extent) {
	for i := s.after(e.lo); i < len(s) && s[i].lo < e.hi; i++ {
		if e.lo < s[i].lo {
			parts = append(parts, extent{e.lo, s[i].lo})
		}
		e.lo = s[i].hi
	}
	if e.lo < e.hi {
		parts = append(parts, e)
	}
	return parts
}

func (s *set) add(e extent) {
	last := len(*s) - 1
	if last < 0 || (*s)[last].hi < e.lo {
		*s = append(*s, e)
		return
	}
	if (*s)[last].lo <= e.lo {
		(*s)[last].hi = max((*s)[last].hi, e.hi)
		return
	}
	i := s.after(e.lo - 1)
	j := i
	for ; j < len(*s) && (*s)[j].lo <= e.hi; j++ {
		e = e.hull((*s)[j])
	}
	if j == i+1 {
		(*s)[i] = e
		return
	}
	*s = slices.Replace(*s, i, j, e)
}

func (s *set) remove(e extent) {
	i := s.after(e.lo)
	j := i
	for j < len(*s) && (*s)[j].lo < e.hi {
		j++
	}
	if i == j {
		return
	}
	kept := make([]extent, 0, 2)
	if lo := (*s)[i].lo; lo < e.lo {
		kept = append(kept, extent{lo, e.lo})
	}
	if hi := (*s)[j-1].hi; e.hi < hi {
		kept = append(kept, extent{e.hi, hi})
	}
	*s = slices.Replace(*s, i, j, kept...)
}
