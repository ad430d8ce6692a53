package sickle_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// TestImportRules holds the rules of docs/architecture.md. Each names packages, and what they must not reach.
func TestImportRules(t *testing.T) {
	const (
		public = `^sickle(/(algo|group|math32|mpi|native|offload))?$`
		driver = `purego|^sickle/offload|^sickle/internal/plugin/(cuda|hip|levelzero|opencl|cpu|emu)`
	)
	for _, rule := range []struct{ tags, packages, banned, why string }{
		{"sickle", public, `^sickle/internal/build|golang.org/x/tools`, "users' programs do not link the compiler's front half"},
		{"", `^sickle(/(algo|group|math32))?$`, driver + `|^runtime/cgo`, "a plain go build stays static"},
		{"sickle", `^sickle/internal/(ir|compile|target)`, `^sickle/internal/(plugin|runtime)`, "the compiler knows no plugin"},
		{"sickle", `^sickle/internal/plugin`, `^sickle/internal/(runtime|compile|abi|build)`, "plugins know nothing of Go source, and move no data of their own accord"},
		{"", `^sickle/internal/runtime(/capture|/variant)?$`, driver, "the runtime is written once, above the plugins"},
	} {
		out, err := exec.Command("go", "list", "-tags="+rule.tags, "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
		if err != nil {
			t.Fatal(err)
		}
		short := strings.NewReplacer("github.com/sickle/", "")
		packages, banned, checked := regexp.MustCompile(rule.packages), regexp.MustCompile(rule.banned), 0
		for line := range strings.Lines(short.Replace(string(out))) {
			paths := strings.Fields(line)
			if !packages.MatchString(paths[0]) {
				continue
			}
			checked++
			for _, dependency := range paths[1:] {
				if banned.MatchString(dependency) {
					t.Errorf("%s depends on %s, but %s", paths[0], dependency, rule.why)
				}
			}
		}
		if checked == 0 {
			t.Errorf("no package matches %s", rule.packages)
		}
	}
}
