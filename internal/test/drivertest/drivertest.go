// Package drivertest runs a test in a process of its own, under one of the
// drivers that testdata/with-driver sets up. Drivers are chosen by environment
// variables that are read once, and some cannot share a process.
package drivertest

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ebitengine/purego"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
	"github.com/sickle/sickle/internal/test/testenv"
)

var slow = flag.Bool("slow", false, "also run the tests that give many kernels to a vendor's compiler")

// Slow skips the test unless the flag -slow is given.
func Slow(t *testing.T) {
	if !*slow {
		t.Skip("needs -slow")
	}
}

// notInstalled is with-driver's exit status for a driver that it cannot set up.
const notInstalled = 77

// Command returns a command that runs args under the driver.
func Command(t *testing.T, driver string, args ...string) *exec.Cmd {
	if runtime.GOOS != "linux" {
		t.Skip("the test drivers need Linux")
	}
	_, here, _, _ := runtime.Caller(0)
	script := filepath.Join(filepath.Dir(here), "testdata", "with-driver")
	return exec.Command(testenv.Tool(t, "bash"), append([]string{script, driver}, args...)...)
}

// Output runs a [Command], and fails the test if it fails.
func Output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == notInstalled {
		testenv.Missing(t, strings.TrimSpace(string(out)))
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

// Under runs test in a copy of this process that has the driver. Only one call may be made for each t.
func Under(t *testing.T, driver string, test func(*testing.T)) {
	if os.Getenv("SICKLE_TEST_DRIVER") == driver {
		test(t)
		return
	}
	pattern := "^" + strings.ReplaceAll(t.Name(), "/", "$/^") + "$"
	cmd := Command(t, driver, os.Args[0], "-test.v", "-test.run="+pattern, "-slow")
	if out := Output(t, cmd); !strings.Contains(out, "--- PASS: "+t.Name()) || strings.Contains(out, "test driver: misuse") {
		t.Fatalf("the test did not run, or misused the driver:\n%s", out)
	}
}

// Open returns the back end's first device.
func Open(t *testing.T, b plugin.Backend) plugin.Device {
	t.Helper()
	devices, err := b.Open()
	if err != nil {
		t.Fatal(err)
	}
	return devices[0]
}

// FailedFreeKeepsMemory makes a function of the driver fail while the device frees some memory. The runtime
// then uses that memory again, and later frees it again, so the plugin must not have unmapped its addresses.
func FailedFreeKeepsMemory(t *testing.T, d plugin.Device, kind plugin.MemoryKind, driversFunc *dynlib.Proc) {
	m, err := d.Alloc(kind, 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	working := *driversFunc
	driversFunc.Addr = purego.NewCallback(func() uintptr { return 1 })
	err = d.Free(m)
	*driversFunc = working
	if err == nil || !isMapped(t, uintptr(m.Host)) {
		t.Fatalf("a free that failed gave %v, or unmapped the memory", err)
	}
	if err := d.Free(m); err != nil {
		t.Errorf("the second free gave %v", err)
	}
}

func isMapped(t *testing.T, addr uintptr) bool {
	mappings, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(mappings)) {
		var start, end uintptr
		if _, err := fmt.Sscanf(line, "%x-%x", &start, &end); err == nil && start <= addr && addr < end {
			return true
		}
	}
	return false
}

// NilDereferencePanics checks that Go still handles its own faults. If it does not, the process dies.
func NilDereferencePanics(t *testing.T) {
	defer func() {
		if _, ok := recover().(runtime.Error); !ok {
			t.Error("a nil dereference did not panic")
		}
	}()
	var p *testing.T
	t.Log(p.Failed())
}

// DereferenceNilDuring does as [NilDereferencePanics], again and again, while f runs.
func DereferenceNilDuring(t *testing.T, f func()) {
	var done atomic.Bool
	var other sync.WaitGroup
	other.Go(func() {
		for ; !done.Load(); time.Sleep(time.Millisecond) {
			NilDereferencePanics(t)
		}
	})
	defer other.Wait()
	defer done.Store(true)
	f()
}
