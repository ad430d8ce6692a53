package dynlib

import (
	"bytes"
	"os"
)

// Loaded reports whether the process has a library whose file name starts so. Only Linux can tell.
func Loaded(prefix string) bool {
	maps, _ := os.ReadFile("/proc/self/maps")
	return bytes.Contains(maps, []byte("/"+prefix))
}
