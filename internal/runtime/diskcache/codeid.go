package diskcache

import (
	"bytes"
	"crypto/sha256"
	"io"
	"os"
	"reflect"
	"regexp"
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
	f, err := os.Open("/proc/self/exe") // which stays the same if the program is rebuilt while it runs
	if path, pathErr := os.Executable(); err != nil && pathErr == nil {
		f, err = os.Open(path)
	}
	if err != nil {
		return nil
	}
	defer f.Close()
	return hashOfProgram(f)
})

func isLibraryMode(s debug.BuildSetting) bool {
	return s.Key == "-buildmode" && s.Value != "exe" && s.Value != "pie"
}

// buildIDMarks are what the Go linker puts before a hash of all its inputs: an ELF note's type and name, or else a text.
var buildIDMarks = []string{"\x04\x00\x00\x00Go\x00\x00", "\xff Go build ID: \""}

// hashedBuildID is the form of the go command's own. The linker can be told to put any text in its place.
var hashedBuildID = regexp.MustCompile(`^[-\w]{20}(/[-\w]{20}){3}`)

// hashOfProgram covers the start of an executable, if such a build ID is there, and otherwise the whole.
func hashOfProgram(program io.Reader) []byte {
	const buildIDWithin = 33 << 10
	h, start := sha256.New(), make([]byte, buildIDWithin)
	if _, err := io.ReadFull(io.TeeReader(program, h), start); err != nil {
		return nil
	}
	precedesHash := func(mark string) bool {
		_, id, _ := bytes.Cut(start, []byte(mark))
		return hashedBuildID.Match(id)
	}
	if !slices.ContainsFunc(buildIDMarks, precedesHash) {
		if _, err := io.Copy(h, program); err != nil {
			return nil
		}
	}
	return h.Sum(nil)
}
