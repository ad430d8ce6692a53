package ir

import (
	"fmt"
	"runtime/debug"
)

// CatchBug, when deferred, turns a panic in the compiler into the error of one launch.
func CatchBug(err *error) {
	if x := recover(); x != nil {
		*err = fmt.Errorf("internal compiler error: %v\n%s", x, debug.Stack())
	}
}
