package host

import "github.com/sickle/sickle/internal/plugin/sys/limits"

// MemoryBytes is the memory of a device that runs on the host's cores.
func MemoryBytes() int64 { return limits.MemoryBytes() }
