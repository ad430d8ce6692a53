package dynlib

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// open looks where LoadLibrary does, less the working directory: beside the program, in System32, and on PATH.
func open(name string) (uintptr, error) {
	if filepath.IsAbs(name) {
		return load(name, windows.LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR)
	}
	handle, err := load(name, 0)
	if err == nil {
		return handle, nil
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		path := filepath.Join(dir, name)
		if _, absent := os.Stat(path); absent == nil && filepath.IsAbs(path) {
			return open(path)
		}
	}
	return 0, err
}

func load(name string, flags uintptr) (uintptr, error) {
	handle, err := windows.LoadLibraryEx(name, 0, flags|windows.LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", name, err)
	}
	return uintptr(handle), nil
}

func lookUp(handle uintptr, name string) (uintptr, error) {
	return windows.GetProcAddress(windows.Handle(handle), name)
}
