//go:build amd64 || arm64

package dynlib

import (
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// action is the kernel's struct sigaction, and stack its stack_t.
type (
	action struct{ handler, flags, restorer, mask uintptr }
	stack  [3]uintptr
)

const (
	ignored        = 1 // SIG_IGN; SIG_DFL is 0
	classicSignals = 32
)

var guard struct {
	sync.Mutex
	holders int
	saved   [classicSignals]action
}

func sigaction(signal int, set, old *action) {
	unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(set)),
		uintptr(unsafe.Pointer(old)), 8, 0, 0)
}

func sigaltstack(set, old *stack) {
	unix.RawSyscall(unix.SYS_SIGALTSTACK, uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(old)), 0)
}

// GuardSignals notes the process's signal handlers, and returns a function that
// undoes what a driver has done to them since. A driver's copy of LLVM installs
// its own, after which a nil dereference in Go would end the process. The
// goroutine stays on its thread in between.
func GuardSignals() (restore func()) {
	runtime.LockOSThread()
	var own stack
	sigaltstack(nil, &own)
	guard.Lock()
	defer guard.Unlock()
	guard.holders++
	if guard.holders == 1 {
		for signal := 1; signal < classicSignals; signal++ {
			sigaction(signal, nil, &guard.saved[signal])
		}
	}
	return func() {
		sigaltstack(&own, nil)
		runtime.UnlockOSThread()
		guard.Lock()
		defer guard.Unlock()
		guard.holders--
		for signal := 1; signal < classicSignals; signal++ {
			var now action
			sigaction(signal, nil, &now)
			// What package os/signal may have done meanwhile stays.
			if now.handler > ignored && now.handler != guard.saved[unix.SIGSEGV].handler && now != guard.saved[signal] {
				sigaction(signal, &guard.saved[signal], nil)
			}
		}
	}
}
