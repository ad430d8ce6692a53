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
	"testing"
	"time"

	"github.com/sickle/sickle/internal/test/testenv"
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
	// A program that takes plain Go this long would take emu minutes. It runs there only if -only names it.
	tooLongToInterpret = 100 * time.Millisecond
	// leastShare is the percentage that must run, of the programs that could be kernels.
	leastShare = 85
)

func TestProgramsAgreeWithHost(t *testing.T) {
	programs := chosen(readPrograms(t, goOutput(t, "env", "GOROOT")))
	executable, counts := buildRunner(t, programs), new(tally)
	for _, p := range programs {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			counts.add(compare(t, executable, p))
		})
	}
	t.Cleanup(func() {
		t.Log(counts)
		switch {
		case *all && counts.share() < leastShare:
			t.Errorf("fewer than %d%% of the programs that could be kernels run", leastShare)
		case *only == "" && counts.byVerdict[agreed] == 0:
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

// compare runs a program on each device. Any difference from host fails the test.
func compare(t *testing.T, executable string, p program) verdict {
	got, _ := run(t, executable, p, "cpu")
	if got.isRefusal() {
		t.Log(got.Ending)
		return causeOf(got.Ending)
	}
	want, _ := run(t, executable, p, "host")
	_, plainTime := run(t, executable, p, "plain")
	device, result := "cpu", agreedOnCPU
	if got == want && (plainTime < tooLongToInterpret || *only != "") {
		device, result = "emu", agreed
		got, _ = run(t, executable, p, device)
	}
	switch {
	case got.isRefusal():
		t.Logf("%s: %s", device, got.Ending)
		return causeOf(got.Ending)
	case got != want:
		t.Errorf("%s gives %+v\nhost gives %+v", device, got, want)
		return wrong
	}
	return result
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

func run(t *testing.T, executable string, p program, device string) (_ outcome, cpuTime time.Duration) {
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
	return outcome{printed[:last], stderr.String(), printed[last:]}, cmd.ProcessState.UserTime()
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
	runner := testenv.Read(t, "testdata/main.go")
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
	testenv.Run(t, cmd)
	return executable
}

func goOutput(t *testing.T, args ...string) string {
	out, err := exec.Command("go", args...).Output()
	must(t, err)
	return strings.TrimSpace(string(out))
}

var must = testenv.Must
