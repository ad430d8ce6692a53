package diskcache

import (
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
	return hashOfProgram(slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "-trimpath" || strings.Contains(s.Value, "buildid") // -trimpath hides the linker's flags
	}))
})

// hashOfProgram covers the start of the executable, where the Go linker puts a hash of all
// its inputs. If it may have been told to put something else there, it covers the whole.
func hashOfProgram(whole bool) []byte {
	const buildIDWithin = 32 << 10
	f, err := os.Open("/proc/self/exe") // which stays the same if the program is rebuilt while it runs
	if path, pathErr := os.Executable(); err != nil && pathErr == nil {
		f, err = os.Open(path)
	}
	if err != nil {
		return nil
	}
	defer f.Close()
	h, content := sha256.New(), io.LimitReader(f, buildIDWithin)
	if whole {
		content = f
	}
	if _, err := io.Copy(h, content); err != nil {
		return nil
	}
	return h.Sum(nil)
}
