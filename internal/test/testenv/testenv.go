// Package testenv holds what tests of any package need.
// Chiefly it finds the outside tools that they compare Sickle with.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Missing skips a test that lacks something on a user's machine. In CI, which
// installs everything but GPUs, it fails the test.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is missing", what)
	}
	t.Skipf("%s is missing", what)
}

// Tool returns the path of a program on PATH, or calls [Missing].
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
