package runtime_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/test/conformance"
	"github.com/sickle/sickle/internal/test/testenv"
)

// The trace is a property of a process, so this one traces another test.
func TestTraceOfALaunch(t *testing.T) {
	conformance.NeedKernels(t)
	path := filepath.Join(t.TempDir(), "trace.json")
	cmd := exec.Command(os.Args[0], "-test.run=^TestFailureFollowsPendingWork$|^TestContextDrops")
	cmd.Env = append(os.Environ(), "SICKLE_TRACE="+path)
	testenv.Run(t, cmd)
	data := testenv.Read(t, path)
	var file struct {
		TraceEvents []struct {
			Cat, Name string
			Dur       float64
			Args      struct{ Source string }
		}
	}
	must(t, json.Unmarshal(data, &file))
	counts := map[string]int{}
	for _, e := range file.TraceEvents {
		if e.Dur > 0 && (strings.HasPrefix(e.Cat, "copy") || strings.Contains(e.Args.Source, "order_test.go:")) {
			counts[e.Cat] = 1
		}
		if strings.HasSuffix(e.Name, "one too many") {
			counts["named "+e.Cat] = 1
		}
	}
	conformance.Equal(t, counts, map[string]int{
		"compile": 1, "kernel": 1, "copy to host": 1, "named compile": 1, "named kernel": 1,
	})
}
