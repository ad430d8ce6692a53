package abi

import (
	"net/netip"
	"reflect"
	"sync"
	"time"
	"unsafe"
)

// The program may change time.Local and time.UTC, but not before this package is initialised.
var localZone, utcZone = time.Local, time.UTC

// Mirrors gives kernels the unexported variables of the standard library that its values are compared with. Go's
// linker lets no program name them. Each func returns one's address, or that of a copy if it never changes.
var Mirrors = map[string]func() unsafe.Pointer{
	"time.utcLoc": func() unsafe.Pointer { return unsafe.Pointer(utcZone) },
	"time.localLoc": func() unsafe.Pointer {
		_ = localZone.String() // loads it
		return unsafe.Pointer(localZone)
	},
	"time.localOnce": func() unsafe.Pointer {
		done := new(sync.Once)
		done.Do(func() {})
		return unsafe.Pointer(done)
	},
	"net/netip.z0":    zoneOf(netip.Addr{}),
	"net/netip.z4":    zoneOf(netip.IPv4Unspecified()),
	"net/netip.z6noz": zoneOf(netip.IPv6Unspecified()),
}

func zoneOf(address netip.Addr) func() unsafe.Pointer {
	return func() unsafe.Pointer {
		return unsafe.Pointer(reflect.ValueOf(&address).Elem().FieldByName("z").UnsafeAddr())
	}
}
