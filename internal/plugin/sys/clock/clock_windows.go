package clock

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	kernel32       = windows.NewLazySystemDLL("kernel32.dll")
	counter        = kernel32.NewProc("QueryPerformanceCounter")
	ticksPerSecond = query(kernel32.NewProc("QueryPerformanceFrequency"))
	firstTick      = query(counter)
)

// query calls one of the two functions, which cannot fail.
func query(proc *windows.LazyProc) (n int64) {
	syscall.SyscallN(proc.Addr(), uintptr(unsafe.Pointer(&n)))
	return n
}

// Elapsed is the time since the program started.
func Elapsed() time.Duration {
	ticks := query(counter) - firstTick
	return time.Duration(ticks/ticksPerSecond*1e9 + ticks%ticksPerSecond*1e9/ticksPerSecond)
}
