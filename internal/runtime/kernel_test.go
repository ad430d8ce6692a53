package runtime_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/emu"
	"github.com/sickle/sickle/internal/runtime"
	"github.com/sickle/sickle/internal/test/conformance"
)

// buildingDevice has binaries that differ from its modules, and that only the same format can load.
type buildingDevice struct {
	plugin.Device
	format byte
	builds int
}

func (d *buildingDevice) Build(module []byte) ([]byte, error) {
	d.builds++
	return append([]byte{d.format}, module...), nil
}

func (d *buildingDevice) Load(binary []byte, sig plugin.Signature) (plugin.Kernel, error) {
	module, ok := bytes.CutPrefix(binary, []byte{d.format})
	if !ok {
		return nil, errors.New("wrong format")
	}
	return d.Device.Load(module, sig)
}

func TestDiskCacheSavesBuilds(t *testing.T) {
	needKernels(t)
	t.Setenv("SICKLE_CACHE", t.TempDir())
	for i, run := range []struct {
		driver string
		format byte
		builds int
	}{{"1.0", 1, 1}, {"1.0", 1, 0}, {"1.1", 1, 1}, {"1.1", 2, 1}, {"1.1", 2, 0}} {
		driver := &buildingDevice{Device: emu.New(), format: run.format}
		driver.Info().Driver = run.driver
		q, x := (&rig{device: runtime.NewDevice("rig", driver, abi.Embedded())}).queue(t), make([]int, 3)
		must(t, q.For(len(x), func(i int) { x[i] = i }))
		conformance.Equal(t, x, []int{0, 1, 2})
		if driver.builds != run.builds || q.Stats().Compiles != 1 {
			t.Errorf("run %d made %d builds, want %d; %+v", i, driver.builds, run.builds, q.Stats())
		}
	}
}

// Back ends open once, so these need processes of their own.
func TestBadSettingIsNoFallback(t *testing.T) {
	needKernels(t)
	if os.Getenv("OPEN_A_QUEUE") != "" {
		_, err := sickle.NewQueue()
		must(t, err)
		return
	}
	for setting, device := range map[string]string{"SICKLE_CPU=sse": "cpu,host", "SICKLE_CHECK=0": "emu,host"} {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "OPEN_A_QUEUE=1", "SICKLE_DEVICE="+device, setting)
		name, _, _ := strings.Cut(setting, "=")
		if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), "bad setting: "+name) {
			t.Errorf("%s gave %v:\n%s", setting, err, out)
		}
	}
}

func TestInstrumentedProgramsDefaultToHost(t *testing.T) {
	needKernels(t)
	defer func(was bool) { abi.Instrumented = was }(abi.Instrumented)
	abi.Instrumented = true
	for _, c := range []struct{ variable, on, want string }{{"", "", "host"}, {"emu", "", "emu"}, {"", "emu", "emu"}} {
		t.Setenv("SICKLE_DEVICE", c.variable)
		q, err := sickle.NewQueue(sickle.On(c.on))
		must(t, err)
		conformance.Equal(t, q.Device().ID(), c.want)
		must(t, q.Close())
	}
}

// The trace is a property of a process, so this one traces another test.
func TestTraceOfALaunch(t *testing.T) {
	needKernels(t)
	path := filepath.Join(t.TempDir(), "trace.json")
	cmd := exec.Command(os.Args[0], "-test.run=^TestFailureFollowsPendingWork$|^TestContextDrops")
	cmd.Env = append(os.Environ(), "SICKLE_TRACE="+path)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	data, err := os.ReadFile(path)
	must(t, err)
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
