package abi

import (
	"hash/fnv"
	"runtime"
	"sync"
)

// NameID is the ID of a function of the standard library, such as
// "image/color.grayModel", that the library itself uses as a func value. The
// command cannot rewrite that code, so such a value is known by its name.
func NameID(name string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(name))
	return h.Sum64()
}

// nameIDs holds the NameID of each entry address that has been looked up.
var nameIDs sync.Map

// namedID returns the ID of the function that starts at entry, if the program has its code.
func namedID(entry uintptr) (id uint64, ok bool) {
	if contents.Index == nil {
		return 0, false
	}
	cached, known := nameIDs.Load(entry)
	if !known {
		cached, _ = nameIDs.LoadOrStore(entry, NameID(outermostName(entry)))
	}
	_, ok = contents.find(cached.(uint64))
	return cached.(uint64), ok
}

// outermostName looks past calls that were inlined at a function's very start.
func outermostName(entry uintptr) string {
	// Only an address that has a caller after it is expanded into its inlined frames.
	frames := runtime.CallersFrames([]uintptr{entry + 1, 0})
	for {
		if frame, more := frames.Next(); frame.Func != nil || !more {
			return frame.Function
		}
	}
}
