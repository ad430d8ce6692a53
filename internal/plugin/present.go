package plugin

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// wslGPU is the file of every GPU under WSL.
const wslGPU = "/dev/dxg"

// UnderWindows reports whether Windows drives the GPUs, as it does for WSL too.
func UnderWindows() bool {
	_, err := os.Stat(wslGPU)
	return runtime.GOOS == "windows" || err == nil
}

// DeviceFiles returns a [Backend.Present] for GPUs that Linux shows as a file
// that matches one of the patterns.
func DeviceFiles(patterns ...string) func() bool {
	return func() bool {
		return runtime.GOOS != "linux" || slices.ContainsFunc(append(patterns, wslGPU), func(pattern string) bool {
			matches, _ := filepath.Glob(pattern) // the only error is a bad pattern
			return matches != nil
		})
	}
}
