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

// Command is for a [Tool].
func Command(t testing.TB, name string, args ...string) *exec.Cmd {
	t.Helper()
	return exec.Command(Tool(t, name), args...)
}

// Again returns a command that runs this test alone in a new process, with more settings such as "NAME=value".
func Again(t testing.TB, settings ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), settings...)
	return cmd
}

// Run returns all that a command prints, and ends the test if it fails.
func Run(t testing.TB, cmd *exec.Cmd) []byte {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return out
}
