//go:build unix

package dynlib

import (
	"fmt"
	"path/filepath"
	"runtime"

	"github.com/ebitengine/purego"
)

func open(name string) (uintptr, error) {
	// macOS would look in the working directory. Its one driver, OpenCL, has a fixed path.
	if runtime.GOOS == "darwin" && !filepath.IsAbs(name) {
		return 0, fmt.Errorf("macOS has no %s", name)
	}
	return purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
}

func lookUp(handle uintptr, name string) (uintptr, error) { return purego.Dlsym(handle, name) }
