package dynlib

import (
	"testing"
	"unsafe"

	"github.com/sickle/sickle/internal/test/testenv"
)

func TestLibc(t *testing.T) {
	_, err := Open("libsickle-absent.so")
	testenv.ErrorSays(t, err, "libsickle-absent.so")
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
	testenv.ErrorSays(t, libc.Err(), "noSuchFunction")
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
