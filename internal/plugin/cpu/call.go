//go:build amd64 || arm64

package cpu

import "unsafe"

// call runs an entry of a module. The garbage collector waits for it.
func call(entry, memory unsafe.Pointer)

// callLong runs an entry as a system call runs: the scheduler and the garbage
// collector go on without the thread.
func callLong(entry, memory unsafe.Pointer)

// pause tells the processor that the thread is spinning.
func pause()
