//go:build unix

package pages

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

func alloc(bytes int64, usable bool) (unsafe.Pointer, error) {
	protection := unix.PROT_NONE
	if usable {
		protection = unix.PROT_READ | unix.PROT_WRITE
	}
	return unix.MmapPtr(-1, 0, nil, uintptr(bytes), protection, unix.MAP_PRIVATE|unix.MAP_ANON)
}

// Free releases the whole of what [Alloc] or [Reserve] returned.
func Free(p unsafe.Pointer, bytes int64) error { return unix.MunmapPtr(p, uintptr(bytes)) }

func makeExecutable(p unsafe.Pointer, bytes int) error {
	syncCaches(uintptr(p), uintptr(p)+uintptr(bytes))
	return unix.Mprotect(unsafe.Slice((*byte)(p), bytes), unix.PROT_READ|unix.PROT_EXEC)
}
