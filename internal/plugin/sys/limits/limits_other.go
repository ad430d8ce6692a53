//go:build !linux

package limits

// MemoryBytes stands for the size of the machine's memory, which the standard
// library cannot ask this system for.
func MemoryBytes() int64 { return 64 << 30 }

// HasAddressLimit reports whether the system may refuse to map memory. Only Linux is asked.
func HasAddressLimit() bool { return false }
