package compile_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/test/conformance"
	"github.com/sickle/sickle/internal/test/testenv"
)

// The listings of docs/architecture.md must be real, but for their numbering and what they cut from a line's end.
func TestTheManualShowsRealIR(t *testing.T) {
	q, dir := conformance.Open(t, "emu:1"), t.TempDir()
	t.Setenv("SICKLE_DUMP", dir)
	t.Setenv("SICKLE_CACHE", "off")
	x, a := make([]float32, 1<<16), float32(3)
	conformance.Must(t, q.For(len(x), func(i int) { x[i] *= a }))
	stages := readAll(t, dir)
	if len(stages) == 0 {
		t.Skip("the kernel is in the cache from an earlier run of this test")
	}
	stages["portable.ir"] = portable(t, stages).String()

	manual := testenv.Read(t, "../../docs/architecture.md")
	listings := regexp.MustCompile("(?s)```ir (\\w+)\n(.*?)```").FindAllStringSubmatch(string(manual), -1)
	if listings == nil {
		t.Fatal("the manual has no listings")
	}
	for _, listing := range listings {
		stage := stageOf(stages, listing[1])
		rest := unnumbered(stage)
		for line := range strings.Lines(unnumbered(listing[2])) {
			code, _, _ := strings.Cut(line, "//")
			var found bool
			if _, rest, found = strings.Cut(rest, strings.TrimSpace(code)); !found {
				t.Fatalf("the stage %s lacks %q:\n%s", listing[1], line, stage)
			}
		}
	}
}

func unnumbered(text string) string {
	return regexp.MustCompile(`\b([vb])\d+`).ReplaceAllString(text, "$1")
}

// stageOf is the first dump of a pass.
func stageOf(stages map[string]string, pass string) string {
	for _, name := range slices.Sorted(maps.Keys(stages)) {
		if strings.HasSuffix(name, pass+".ir") {
			return stages[name]
		}
	}
	return ""
}

func portable(t *testing.T, stages map[string]string) *ir.Func {
	linked, err := ir.Parse(stageOf(stages, "linked"))
	conformance.Must(t, err)
	f, err := abi.Embedded().Func(linked[0].ID)
	conformance.Must(t, err)
	return f
}
