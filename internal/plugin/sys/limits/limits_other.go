//go:build !linux && !darwin && !windows

package limits

// MemoryBytes stands for the size of the machine's memory, which this system is not asked for.
func MemoryBytes() int64 { return 64 << 30 }

// MayRefuse reports whether the system may refuse to map that much more memory.
func MayRefuse(int64) bool { return false }
