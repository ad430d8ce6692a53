package emu

import (
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"
)

// mark is one access that the race check remembers.
type mark struct {
	item uint32 // 1 + the item's index in the grid; 0 for no access
	time uint32 // on its group's clock
	pc   uint32
}

// history is what the race check knows of a few bytes. To forget an access can
// hide a race, but never invents one.
type history struct {
	write   mark    // the last plain write
	since   [2]mark // an early and the latest read or atomic op after it
	written bool
}

const pageBytes = 1024

// page holds the histories of pageBytes bytes, each as wide as the narrowest access so far.
type page struct {
	sync.Mutex
	histories []history
	shift     int // log2 of that width
}

var pagePool = sync.Pool{New: func() any { return new(page) }}

// refine makes the histories no wider than size, and returns the bytes that it added.
func (p *page) refine(size uint64) int64 {
	old, shift := len(p.histories), bits.TrailingZeros64(size)
	if old > 0 && shift >= p.shift {
		return 0
	}
	n := pageBytes >> shift
	p.histories = slices.Grow(p.histories, n-old)[:n]
	if old == 0 {
		clear(p.histories)
	} else {
		for i := n - 1; i > 0; i-- {
			p.histories[i] = p.histories[i>>(p.shift-shift)]
		}
	}
	p.shift = shift
	return int64(n-old) * int64(unsafe.Sizeof(history{}))
}

// shadow holds the pages of one allocation or of local memory, made on first use.
type shadow struct {
	first uint64 // the number of the first page
	pages []atomic.Pointer[page]
}

func newShadow(addr uint64, bytes int64) *shadow {
	return &shadow{first: addr / pageBytes, pages: make([]atomic.Pointer[page], bytes/pageBytes+2)}
}

// page returns the page of addr, which it makes if there is none.
func (s *shadow) page(addr uint64) *page {
	slot := &s.pages[addr/pageBytes-s.first]
	for {
		if p := slot.Load(); p != nil {
			return p
		}
		slot.CompareAndSwap(nil, pagePool.Get().(*page))
	}
}

// forget empties a shadow that nothing else is using.
func (s *shadow) forget() {
	for i := range s.pages {
		if p := s.pages[i].Load(); p != nil {
			s.pages[i].Store(nil)
			p.histories = p.histories[:0]
			pagePool.Put(p)
		}
	}
}

// maxShadowBytes bounds what a launch spends on global memory's histories.
var maxShadowBytes int64 = 256 << 20

// shadows holds a launch's histories of global memory.
type shadows struct {
	mu      sync.Mutex
	byBlock map[*block]*shadow
	bytes   atomic.Int64
}

func (s *shadows) of(b *block) *shadow {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byBlock == nil {
		s.byBlock = map[*block]*shadow{}
	}
	if s.byBlock[b] == nil {
		s.byBlock[b] = newShadow(b.Addr, b.Bytes)
	}
	return s.byBlock[b]
}

// charge counts new histories. Past the limit it drops them all, since most races are between accesses close in time.
func (s *shadows) charge(bytes int64) {
	if s.bytes.Add(bytes) <= maxShadowBytes {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bytes.Store(0)
	for _, shadow := range s.byBlock {
		for i := range shadow.pages {
			shadow.pages[i].Store(nil) // not to the pool: another worker may be using it
		}
	}
}

func (s *shadows) forget() {
	for _, shadow := range s.byBlock {
		shadow.forget()
	}
}
