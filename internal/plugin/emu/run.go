package emu

import (
	"slices"
	"unsafe"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
)

// Memory lets a test run kernels on its own Go memory, with no device:
//
//	var m emu.Memory
//	args := []uint64{emu.Map(&m, x), emu.Map(&m, y)}
//	err := m.Run(kernel, &plugin.Launch{Groups: [3]int{4, 1, 1}, Args: args})
type Memory struct{ space space }

// Map lets kernels use s in place, and returns its address, which is the
// host's. Slices may overlap.
func Map[T any](m *Memory, s []T) uint64 {
	b := &block{data: unsafe.Pointer(unsafe.SliceData(s))}
	b.users.Store(1)
	addr := uint64(uintptr(b.data))
	b.Addr, b.Bytes = addr, int64(len(s))*int64(unsafe.Sizeof(s[0]))
	m.space.entries = slices.DeleteFunc(m.space.entries, func(old entry) bool {
		end, oldEnd := b.Addr+uint64(b.Bytes), old.Addr+uint64(old.Bytes)
		if oldEnd <= b.Addr || end <= old.Addr {
			return false
		}
		if old.Addr < b.Addr {
			b.Addr, b.data = old.Addr, old.data
		}
		b.Bytes = int64(max(end, oldEnd) - b.Addr)
		return true
	})
	if b.Bytes > 0 {
		m.space.add(b.Addr, b)
	}
	return addr
}

// Run verifies a lowered kernel and runs one grid of it to its end. An item
// that aborts ends the grid with no error.
func (m *Memory) Run(kernel *ir.Func, l *plugin.Launch) error {
	if err := kernel.Verify(); err != nil {
		return err
	}
	p, err := compile(kernel)
	if err != nil {
		return err
	}
	g, err := newGrid(p, l, &m.space, checksWanted())
	if err != nil {
		return err
	}
	return g.run()
}
