package gocmd

import (
	"slices"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for _, c := range []struct{ line, goflags, patterns, passed string }{
		{"build -o x -v ./a ./b", "", "./a ./b", "build -tags= -o x -v ./a ./b"},
		{"build -C dir --tags=a,b -backends cpu", "-tags=c", "", "build -tags=a,b"},
		{"build -mod vendor", "-tags=c -tags=d", "", "build -tags=d -mod=vendor"},
		{"install", "-mod=mod", "", "install -tags= -mod=readonly"},
		{"run -ldflags -s . -tags x -backends=y", "", ".", "run -tags= -ldflags -s . -tags x -backends=y"},
		{"run a.go b.go c d.go", "", "a.go b.go", "run -tags= a.go b.go c d.go"},
		{"run -- . x", "", ".", "run -tags= -- . x"},
		{"test -run X ./a ./b -count 1 -tags t", "", "./a ./b", "test -tags=t -run X ./a ./b -count 1"},
		{"test -test.run X ./a", "", "./a", "test -tags= -test.run X ./a"},
		{"test ./a -v ./b -tags t", "", "./a", "test -tags= ./a -v ./b -tags t"},
		{"test -seed 3 -tags t", "", "", "test -tags=t -seed 3"},
		{"test ./a -args -tags t", "", "./a", "test -tags= ./a -args -tags t"},
	} {
		words := strings.Fields(c.line)
		cmd, err := Parse(words[0], words[1:], "backends=")
		if err != nil {
			t.Fatal(err)
		}
		cmd.Env.GOFLAGS = c.goflags
		cmd.mergeGOFLAGS()
		patterns, passed := strings.Join(cmd.Patterns, " "), strings.Join(cmd.Cmd().Args[1:], " ")
		if patterns != c.patterns || passed != c.passed {
			t.Errorf("%s\n\tnames %q, and runs go %s", c.line, patterns, passed)
		}
	}
	if _, err := Parse("build", []string{"-o"}); err == nil {
		t.Error("a flag with no value is no error")
	}
}

func TestFieldsUndoesJoin(t *testing.T) {
	want := []string{"/a b/c", `say "x"`, "it's", ""}
	if line, err := Join(want...); err != nil || !slices.Equal(Fields(line), want) {
		t.Errorf("%s, %v gives %q", line, err, Fields(line))
	}
}
