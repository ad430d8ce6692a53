package limits

import "golang.org/x/sys/unix"

// MemoryBytes is the size of the machine's memory.
func MemoryBytes() int64 {
	bytes, _ := unix.SysctlUint64("hw.memsize") // every version has it
	return int64(bytes)
}

// MayRefuse reports whether the system may refuse to map that much more memory. macOS swaps instead.
func MayRefuse(int64) bool { return false }
