package pages

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func alloc(bytes int64, usable bool) (unsafe.Pointer, error) {
	var kind, protection uint32 = windows.MEM_RESERVE, windows.PAGE_NOACCESS
	if usable {
		kind, protection = kind|windows.MEM_COMMIT, windows.PAGE_READWRITE
	}
	addr, err := windows.VirtualAlloc(0, uintptr(bytes), kind, protection)
	return *(*unsafe.Pointer)(unsafe.Pointer(&addr)), err
}

// Free releases the whole of what [Alloc] or [Reserve] returned.
func Free(p unsafe.Pointer, bytes int64) error {
	return windows.VirtualFree(uintptr(p), 0, windows.MEM_RELEASE)
}

var flushInstructionCache = windows.NewLazySystemDLL("kernel32.dll").NewProc("FlushInstructionCache")

func makeExecutable(p unsafe.Pointer, bytes int) error {
	if err := windows.VirtualProtect(uintptr(p), uintptr(bytes), windows.PAGE_EXECUTE_READ, new(uint32)); err != nil {
		return err
	}
	ok, _, err := flushInstructionCache.Call(uintptr(windows.CurrentProcess()), uintptr(p), uintptr(bytes))
	if uint32(ok) == 0 {
		return err
	}
	return nil
}
