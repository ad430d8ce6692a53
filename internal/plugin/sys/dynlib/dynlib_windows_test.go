package dynlib

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/sickle/sickle/internal/test/testenv"
	"golang.org/x/sys/windows"
)

func TestWorkingDirectoryIsNotSearched(t *testing.T) {
	system, err := windows.GetSystemDirectory()
	if err != nil {
		t.Fatal(err)
	}
	library := testenv.Read(t, filepath.Join(system, "version.dll"))
	dir, err := os.MkdirTemp("", "") // Windows will not remove a library that is loaded
	if err != nil {
		t.Fatal(err)
	}
	const name = "sickle-driver.dll"
	if err := os.WriteFile(filepath.Join(dir, name), library, 0o666); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	t.Setenv("PATH", ".;")
	if _, err := Open(name); err == nil {
		t.Error("a library was loaded from the working directory")
	}
	t.Setenv("PATH", dir)
	for _, name := range []string{name, "version.dll"} {
		if lib, err := Open(name); err != nil {
			t.Error(err)
		} else if lib.Proc("VerQueryValueW"); lib.Err() != nil {
			t.Error(lib.Err())
		}
	}
}
