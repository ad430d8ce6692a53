package emu

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/pages"
)

// block is an allocation. Its pages outlive a Free for as long as work uses
// them, so that a bug above the plugin is an error and not a crash.
type block struct {
	plugin.Memory
	data  unsafe.Pointer
	users atomic.Int32 // its owner, and running work
}

func (b *block) holds(addr uint64, bytes int64) bool {
	return bytes <= b.Bytes && addr-b.Addr <= uint64(b.Bytes-bytes)
}

func (b *block) bytes(addr uint64, n int64) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(b.data, addr-b.Addr)), n)
}

// release ends one use, and reports whether it was the last.
func (b *block) release() bool {
	if b.users.Add(-1) > 0 {
		return false
	}
	// Unmapping the whole of a mapping cannot fail.
	_ = pages.Free(b.data, b.Bytes)
	if b.Host != b.data {
		_ = pages.Free(b.Host, b.Bytes)
	}
	return true
}

// space finds blocks by address.
type space struct {
	mu      sync.RWMutex
	entries []entry // sorted
}

type entry struct {
	start uint64
	*block
}

func (s *space) search(addr uint64) (int, bool) {
	return slices.BinarySearchFunc(s.entries, addr, func(e entry, addr uint64) int { return cmp.Compare(e.start, addr) })
}

func (s *space) add(start uint64, b *block) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i, _ := s.search(start)
	s.entries = slices.Insert(s.entries, i, entry{start, b})
}

func (s *space) remove(start uint64) *block {
	s.mu.Lock()
	defer s.mu.Unlock()
	i, ok := s.search(start)
	if !ok {
		return nil
	}
	b := s.entries[i].block
	s.entries = slices.Delete(s.entries, i, i+1)
	return b
}

// acquire returns the block that holds addr, for the caller to release, or nil.
func (s *space) acquire(addr uint64) *block {
	s.mu.RLock()
	defer s.mu.RUnlock()
	i, ok := s.search(addr)
	if !ok {
		i--
	}
	if i < 0 || addr-s.entries[i].start >= uint64(s.entries[i].Bytes) {
		return nil
	}
	s.entries[i].users.Add(1)
	return s.entries[i].block
}

// junk is large and negative as a number of any type, and no address.
const junk = 0xdb

func fillJunk(b []byte) { repeat(b, []byte{junk}) }

func repeat(dst, pattern []byte) {
	for n := copy(dst, pattern); n < len(dst); {
		n += copy(dst[n:], dst[:min(n, 32<<10)])
	}
}
