package limits

import (
	"math"
	"os"
	"syscall"
)

// MemoryBytes is the size of the machine's memory, or the control group's limit if that is lower.
func MemoryBytes() int64 {
	var info syscall.Sysinfo_t
	syscall.Sysinfo(&info) // fails only for a bad address
	return min(int64(info.Totalram)*int64(info.Unit), CgroupBytes(os.DirFS("/")))
}

// MayRefuse reports whether the system may refuse to map that much more memory, as under ulimit -v or -d.
func MayRefuse(int64) bool {
	for _, resource := range []int{syscall.RLIMIT_AS, syscall.RLIMIT_DATA} {
		var limit syscall.Rlimit
		if syscall.Getrlimit(resource, &limit) == nil && limit.Cur < math.MaxInt64 {
			return true
		}
	}
	return false
}
