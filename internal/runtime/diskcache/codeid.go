package diskcache

import (
	"bytes"
	"crypto/sha256"
	"io"
	"os"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
)

// CodeID differs between programs whose copies of Sickle may differ. It is nil if there is no telling.
var CodeID = sync.OnceValue(func() []byte {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return nil
	}
	// A released module is the same in every program, and through every edit of one.
	for _, m := range info.Deps {
		if m.Replace == nil && m.Sum != "" && strings.HasPrefix(reflect.TypeFor[Key]().PkgPath(), m.Path+"/internal/") {
			return []byte(info.GoVersion + " " + m.Sum)
		}
	}
	return ProgramID()
})

// ProgramID differs between any two programs. It is nil if there is no telling, as in a shared library.
var ProgramID = sync.OnceValue(func() []byte {
	info, ok := debug.ReadBuildInfo()
	if !ok || slices.ContainsFunc(info.Settings, isLibraryMode) {
		return nil
	}
	return hashOfProgram(slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "-trimpath" || strings.Contains(s.Value, "buildid") // -trimpath hides the linker's flags
	}))
})

func isLibraryMode(s debug.BuildSetting) bool {
	return s.Key == "-buildmode" && s.Value != "exe" && s.Value != "pie"
}

// buildIDMarks are what the Go linker puts before a hash of all its inputs: an ELF note's type and name, or else a text.
var buildIDMarks = []string{"\x04\x00\x00\x00Go\x00\x00", "\xff Go build ID: \""}

// hashOfProgram covers the start of the executable, if the build ID is there. If the
// linker may have been told to put something else in its place, it covers the whole.
func hashOfProgram(whole bool) []byte {
	const buildIDWithin, longestBuildID = 32 << 10, 256
	f, err := os.Open("/proc/self/exe") // which stays the same if the program is rebuilt while it runs
	if path, pathErr := os.Executable(); err != nil && pathErr == nil {
		f, err = os.Open(path)
	}
	if err != nil {
		return nil
	}
	defer f.Close()
	h, start := sha256.New(), make([]byte, buildIDWithin+longestBuildID)
	if _, err := io.ReadFull(io.TeeReader(f, h), start); err != nil {
		return nil
	}
	isMarked := func(mark string) bool { return bytes.Contains(start[:buildIDWithin], []byte(mark)) }
	if whole || !slices.ContainsFunc(buildIDMarks, isMarked) {
		if _, err := io.Copy(h, f); err != nil {
			return nil
		}
	}
	return h.Sum(nil)
}
