package dynlib

import (
	"strings"
	"testing"
	"unsafe"
)

func TestLibc(t *testing.T) {
	if _, err := Open("libsickle-absent.so"); err == nil || !strings.Contains(err.Error(), "libsickle-absent.so") {
		t.Errorf("opening an absent library: %v", err)
	}
	libc, err := Open("libsickle-absent.so", "libc.so.6")
	if err != nil {
		t.Skip("this system has no glibc")
	}
	strchr, labs := libc.Proc("strchr"), libc.Proc("labs")
	if err := libc.Err(); err != nil {
		t.Fatal(err)
	}
	text := CString("key=value")
	offset := strchr.Call(uintptr(unsafe.Pointer(text)), '=') - uintptr(unsafe.Pointer(text))
	if got := GoString((*byte)(unsafe.Add(unsafe.Pointer(text), offset))); got != "=value" {
		t.Errorf("strchr gave %q", got)
	}
	if got := labs.Quick(^uintptr(6)); got != 7 {
		t.Errorf("labs(-7) = %d", got)
	}
	libc.Proc("noSuchFunction")
	if err := libc.Err(); err == nil || !strings.Contains(err.Error(), "noSuchFunction") {
		t.Errorf("a missing function: %v", err)
	}
}

func BenchmarkQuick(b *testing.B) {
	libc, err := Open("libc.so.6")
	if err != nil {
		b.Skip(err)
	}
	labs := libc.Proc("labs")
	b.ReportAllocs()
	for b.Loop() {
		labs.Quick(1)
	}
}
