package runtime_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/emu"
	"github.com/sickle/sickle/internal/runtime"
	"github.com/sickle/sickle/internal/test/conformance"
	"github.com/sickle/sickle/internal/test/testenv"
)

// posing returns an emulated GPU that is as the words say.
func posing(words string) plugin.Device {
	d := emu.New()
	info := d.Info()
	likeGPU(info)
	info.Target = new(*info.Target)
	info.Integrated, info.FlushesSubnormals = strings.Contains(words, "integrated"), strings.Contains(words, "flushing")
	info.Target.Float64 = !strings.Contains(words, "narrow")
	if strings.Contains(words, "small") {
		info.Target.MaxGroupSize, info.Target.LocalBytes, info.SharedAlloc = 256, 1024, false
	}
	if strings.Contains(words, "broken") {
		d.SetHook(func(string) error { return errors.New("no context") })
	}
	if words == "cpu" {
		info.Kind = plugin.CPU
	}
	return d
}

// useMachine takes the devices of cuda and of hip, with commas between, and adds a cpu.
// It returns which back ends have been opened.
func useMachine(t *testing.T, cuda, hip string) (opened *[]string) {
	if abi.Instrumented {
		t.Skip("the default is host")
	}
	t.Setenv("SICKLE_DEVICE", "")
	opened = new([]string)
	backend := func(name, list string) plugin.Backend {
		return plugin.Backend{Name: name, Open: func() (devices []plugin.Device, _ error) {
			*opened = append(*opened, name)
			for words := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
				devices = append(devices, posing(words))
			}
			return devices, nil
		}}
	}
	t.Cleanup(runtime.UseBackends(backend("cuda", cuda), backend("hip", hip), backend("cpu", "cpu")))
	return opened
}

func TestChoosingADevice(t *testing.T) {
	const float64s = ir.FeatureFloat64
	for _, c := range []struct {
		cuda, hip, selector string
		needs               ir.Features
		want                string
	}{
		{"discrete", "discrete", "", 0, "cuda:0"},
		{"", "integrated,discrete", "", 0, "hip:1"},
		{"", "integrated,discrete", "hip", 0, "hip:1"},
		{"", "integrated,discrete", "hip:0", 0, "hip:0"},
		{"integrated", "discrete", "gpu", 0, "hip:0"},
		{"integrated", "integrated", "", 0, "cuda:0"},
		{"broken,discrete", "", "", 0, "cuda:1"},
		{"broken,discrete", "", "cuda", 0, "cuda:1"},
		{"broken", "integrated", "", 0, "hip:0"},
		{"broken", "", "", 0, "cpu"},
		{"broken", "", "cuda,cpu", 0, "cuda:0"},
		{"broken", "", "gpu", 0, "cuda:0: it cannot be opened: new stream: no context"},
		{"narrow", "", "", 0, "cuda:0"},
		{"narrow", "", "", float64s, "cpu"},
		{"narrow", "integrated", "", float64s, "hip:0"},
		{"narrow", "integrated", "gpu", float64s, "hip:0"},
		{"narrow", "", "gpu", float64s, "cuda:0"},
		{"flushing", "", "", 0, "cpu"},
		{"flushing", "", "gpu,host", 0, "host"},
		{"flushing", "", "gpu", 0, "cuda:0: it flushes float32 subnormals"},
		{"flushing", "", "cuda", 0, "cuda:0"},
		{"flushing,integrated", "", "cuda", 0, "cuda:1"},
		{"", "", "cpu:0", 0, "cpu"},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			useMachine(t, c.cuda, c.hip)
			d, _, err := runtime.Choose(c.selector, c.needs)
			if err == nil && d.ID() != c.want || err != nil && !strings.Contains(err.Error(), "\t"+c.want) {
				t.Errorf("got %+v, %v", d, err)
			}
		})
	}
}

func TestADiscreteGPUEndsTheSearch(t *testing.T) {
	opened := useMachine(t, "discrete", "discrete")
	if _, err := runtime.Select(""); err != nil || len(*opened) != 1 {
		t.Errorf("opened %v, with the error %v", *opened, err)
	}
}

func TestUnsupportedNamesADeviceThatWouldDo(t *testing.T) {
	conformance.NeedKernels(t)
	useMachine(t, "small narrow", "narrow")
	q, err := sickle.NewQueue(sickle.On("cuda"))
	must(t, err)
	defer q.Close()
	want := func(id string, err error) {
		t.Helper()
		if testenv.ErrorIs(t, err, errors.ErrUnsupported); !strings.Contains(fmt.Sprint(err), "\n"+id+" would do") {
			t.Errorf("got the error %v, want one that names %s", err, id)
		}
	}
	x, local := []float64{1}, sickle.NewLocal[int32](1000)
	want("cpu", q.For(1, func(i int) { x[i] /= 3 }))
	want("hip:0", q.ForGroups(sickle.Size(1), sickle.Size(512), func(sickle.Item) {}))
	want("hip:0", q.ForGroups(sickle.Size(1), sickle.Size(32), func(it sickle.Item) { local.Slice(it)[it.Local().X] = 1 }))
	_, err = sickle.Alloc[int](q, sickle.SharedMemory, 1)
	want("hip:0", err)
}

// Back ends open once, so these need processes of their own.
func TestBadSettingIsNoFallback(t *testing.T) {
	conformance.NeedKernels(t)
	if os.Getenv("OPEN_A_QUEUE") != "" {
		_, err := sickle.NewQueue()
		must(t, err)
		return
	}
	for setting, device := range map[string]string{"SICKLE_CPU=sse": "cpu,host", "SICKLE_CHECK=0": "emu,host"} {
		cmd := testenv.Again(t, "OPEN_A_QUEUE=1", "SICKLE_DEVICE="+device, setting)
		name, _, _ := strings.Cut(setting, "=")
		if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), "bad setting: "+name) {
			t.Errorf("%s gave %v:\n%s", setting, err, out)
		}
	}
}

func TestInstrumentedProgramsDefaultToHost(t *testing.T) {
	conformance.NeedKernels(t)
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
