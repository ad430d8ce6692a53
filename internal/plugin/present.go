package plugin

import (
	"path/filepath"
	"runtime"
	"slices"
)

// DeviceFiles returns a [Backend.Present] for GPUs that Linux shows as a file
// that matches one of the patterns. Under WSL every GPU is /dev/dxg.
func DeviceFiles(patterns ...string) func() bool {
	return func() bool {
		return runtime.GOOS != "linux" || slices.ContainsFunc(append(patterns, "/dev/dxg"), func(pattern string) bool {
			matches, _ := filepath.Glob(pattern) // the only error is a bad pattern
			return matches != nil
		})
	}
}
