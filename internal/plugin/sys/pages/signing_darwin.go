package pages

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"sync"
	"syscall"
	"unsafe"
)

// mayExecute asks beforehand. Under the hardened runtime, macOS grants
// executable memory, and then kills a process that runs it without an entitlement.
var mayExecute = sync.OnceValue(func() error {
	const status, entitlementsBlob, hardened = 0, 7, 0x10000 // CS_OPS_STATUS, CS_OPS_ENTITLEMENTS_BLOB, CS_RUNTIME
	var flags uint32
	if err := csops(status, unsafe.Pointer(&flags), 4); err != nil {
		return fmt.Errorf("reading the program's signature: %w", err)
	}
	if flags&hardened == 0 {
		return nil
	}
	entitled := regexp.MustCompile(`>com\.apple\.security\.cs\.` +
		`(allow-unsigned-executable-memory|disable-executable-page-protection)</key>\s*<true`)
	list := make([]byte, 64<<10)
	if csops(entitlementsBlob, unsafe.Pointer(&list[0]), len(list)) == nil && entitled.Match(list) {
		return nil
	}
	return errors.New("the program is signed with the hardened runtime, " +
		"and lacks the entitlement com.apple.security.cs.allow-unsigned-executable-memory")
})

func csops(op uintptr, result unsafe.Pointer, bytes int) error {
	_, _, errno := syscall.Syscall6(syscall.SYS_CSOPS, uintptr(os.Getpid()), op, uintptr(result), uintptr(bytes), 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
