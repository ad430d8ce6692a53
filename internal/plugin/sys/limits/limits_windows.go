package limits

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// memoryStatus is MEMORYSTATUSEX.
type memoryStatus struct {
	length, load                   uint32
	physical, availablePhysical    uint64
	commitLimit, availableToCommit uint64
	_                              [3]uint64 // of the address space
}

var globalMemoryStatusEx = windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx")

func status() *memoryStatus {
	s := &memoryStatus{length: uint32(unsafe.Sizeof(memoryStatus{}))}
	globalMemoryStatusEx.Call(uintptr(unsafe.Pointer(s))) // fails only for a wrong length
	return s
}

// MemoryBytes is the size of the machine's memory.
func MemoryBytes() int64 { return int64(status().physical) }

// MayRefuse reports whether the system may refuse to map that much more memory.
// Windows promises no more than its memory and its page file hold, among all processes.
func MayRefuse(bytes int64) bool { return uint64(bytes) > status().availableToCommit }
