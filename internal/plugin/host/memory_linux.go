package host

import "syscall"

// MemoryBytes is the size of the machine's memory.
func MemoryBytes() int64 {
	var info syscall.Sysinfo_t
	syscall.Sysinfo(&info) // fails only for a bad address
	return int64(info.Totalram) * int64(info.Unit)
}
