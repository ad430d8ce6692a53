package gosuite

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

var (
	all  = flag.Bool("all", false, "run every program, and not a sample")
	only = flag.String("only", "", "run the programs whose names match this `regexp`, and not a sample")
	keep = flag.String("keep", "", "build in this `folder`, and keep it")
)

const (
	module     = "github.com/sickle/sickle"
	sampleSize = 32
	// patience ends a program that hangs.
	patience = 2 * time.Minute
)

// slow lists the devices on which a program would take minutes. It runs there only if -only names it.
var slow = map[string][]string{
	"divmod.go":             {"cpu", "emu"}, // to link
	"abi/fibish.go":         {"emu"},        // to interpret
	"abi/fibish_closure.go": {"emu"},
	"abi/uglyfib.go":        {"emu"},
}

func TestProgramsAgreeWithHost(t *testing.T) {
	programs := chosen(readPrograms(t, goOutput(t, "env", "GOROOT")))
	executable := buildRunner(t, programs)
	var agreed atomic.Int32
	for _, p := range programs {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			if agrees(t, executable, p) {
				agreed.Add(1)
			}
		})
	}
	t.Cleanup(func() {
		t.Logf("%d of %d programs run as on host", agreed.Load(), len(programs))
		if agreed.Load() == 0 && *only == "" {
			t.Error("every program was refused")
		}
	})
}

func chosen(programs []program) []program {
	switch {
	case *all:
		return programs
	case *only != "":
		pattern := regexp.MustCompile(*only)
		return slices.DeleteFunc(programs, func(p program) bool { return !pattern.MatchString(p.name) })
	}
	swap := func(i, j int) { programs[i], programs[j] = programs[j], programs[i] }
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(programs), swap)
	return programs[:sampleSize]
}

// agrees reports whether the program ran on every device. Any difference from host fails the test.
func agrees(t *testing.T, executable string, p program) bool {
	var want outcome
	ranOnAll := true
	for _, device := range []string{"cpu", "emu"} {
		if slices.Contains(slow[p.name], device) && *only == "" {
			t.Logf("%s: left out, for its time", device)
			ranOnAll = false
			continue
		}
		got := run(t, executable, p, device)
		if got.isRefusal() {
			t.Logf("%s: %s", device, got.Ending)
			ranOnAll = false
			continue
		}
		if want.Ending == "" {
			want = run(t, executable, p, "host")
		}
		if got != want {
			t.Errorf("%s gives %+v\nhost gives %+v", device, got, want)
			ranOnAll = false
		}
	}
	return ranOnAll
}

// outcome is all that shows of a run.
type outcome struct{ Stdout, Stderr, Ending string }

// isRefusal reports whether the program was told what a kernel cannot do. A few limits show only as it runs.
func (o outcome) isRefusal() bool {
	if strings.HasPrefix(o.Ending, "panicked") {
		return strings.Contains(o.Ending, "a kernel cannot")
	}
	return strings.HasPrefix(o.Ending, "refused") && !strings.Contains(o.Ending, "internal error")
}

func run(t *testing.T, executable string, p program, device string) outcome {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, executable, p.name, device)
	cmd.Stdout, cmd.Stderr, cmd.Env = &stdout, &stderr, append(os.Environ(), "SICKLE_CACHE=off")
	if err := cmd.Run(); err != nil {
		t.Fatalf("on %s: %v\n%s%s", device, err, &stdout, &stderr)
	}
	printed := strings.TrimSuffix(stdout.String(), "\n")
	last := strings.LastIndexByte(printed, '\n') + 1
	return outcome{printed[:last], stderr.String(), printed[last:]}
}

// buildRunner builds testdata/main.go with the programs, in a workspace that uses this checkout.
func buildRunner(t *testing.T, programs []program) (executable string) {
	dir := *keep
	if dir == "" {
		dir = t.TempDir()
	}
	write := func(name, format string, args ...any) {
		name = filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(name), 0o777))
		must(t, os.WriteFile(name, fmt.Appendf(nil, format, args...), 0o666))
	}
	version, checkout, _ := strings.Cut(goOutput(t, "list", "-m", "-f", "{{.GoVersion}} {{.Dir}}", module), " ")
	write("go.mod", "module suite\n\ngo %s\n", version)
	write("go.work", "go %s\n\nuse .\nuse %q\n", version, checkout)
	runner, err := os.ReadFile("testdata/main.go")
	must(t, err)
	write("main.go", "%s", runner)

	var imports, entries strings.Builder
	for i, p := range programs {
		folder := "go/" + strings.TrimSuffix(p.name, ".go")
		write(folder+"/program.go", "%s", p.source)
		// The import puts the package among those in which func values are followed from the start.
		write(folder+"/scope.go", "package program\n\nimport _ %q\n", module)
		fmt.Fprintf(&imports, "p%d %q\n", i, "suite/"+folder)
		fmt.Fprintf(&entries, "%q: {p%d.SuiteSetup, func(int) { p%[2]d.SuiteMain() }},\n", p.name, i)
	}
	write("programs.go", "package main\n\nimport (\n%s)\n\nvar programs = map[string]program{\n%s}\n", &imports, &entries)

	executable = filepath.Join(dir, "runner.exe")
	cmd := exec.Command("go", "run", module+"/cmd/sickle", "build", "-ldflags=-s", "-o", executable, ".")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK="+filepath.Join(dir, "go.work"))
	if log, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("building the programs: %v\n%s", err, log)
	}
	return executable
}

func goOutput(t *testing.T, args ...string) string {
	out, err := exec.Command("go", args...).Output()
	must(t, err)
	return strings.TrimSpace(string(out))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
