//go:build !linux

package host

// MemoryBytes stands for the size of the machine's memory, which the standard
// library cannot ask this system for.
func MemoryBytes() int64 { return 64 << 30 }
