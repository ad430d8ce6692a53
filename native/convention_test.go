package native_test

import (
	"errors"
	"fmt"
	goruntime "runtime"
	"strings"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/abi/image"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/emu"
	"github.com/sickle/sickle/internal/runtime"
	"github.com/sickle/sickle/internal/runtime/opaque"
	"github.com/sickle/sickle/internal/test/conformance"
	"github.com/sickle/sickle/internal/test/testenv"
	"github.com/sickle/sickle/native"
)

const conventionPTX = `.version 6.0
.target sm_70
.address_size 64
.entry k(.param .u32 a, .param .u32 b, .param .u32 c) { ret; }
.entry k_with_offset(.param .u32 a, .param .u32 b, .param .u32 c, .param .align 4 .b8 offset[12]) { ret; }
.entry lone(.param .u64 p) { ret; }
`

// recorder is a device that takes PTX, and writes down what it is asked to do with it.
type recorder struct {
	*emu.Device
	plugin.Interop
	log []string
}

type recordingStream struct {
	plugin.Stream
	*recorder
}

type recorded struct {
	plugin.Module
	device *recorder
	name   string
}

func (r *recorder) Takes() ([]plugin.Format, string) { return []plugin.Format{plugin.PTX}, "sm_86" }

func (r *recorder) LoadModule(code []byte, _ plugin.Format, options []string) (plugin.Module, error) {
	r.log = append(r.log, fmt.Sprint("load ", strings.Fields(string(code))[3], options))
	return recorded{device: r}, nil
}

func (r *recorder) NewStream() (plugin.Stream, error) {
	s, err := r.Device.NewStream()
	return recordingStream{s, r}, err
}

func (r *recorder) AdoptModule(handle uintptr, owned bool) (plugin.Module, error) {
	return recorded{device: r, name: fmt.Sprint("module ", handle, owned)}, nil
}

func (r *recorder) AdoptKernel(handle uintptr, owned bool) (plugin.ForeignKernel, error) {
	return recorded{device: r, name: fmt.Sprint("kernel ", handle, owned)}, nil
}

func (m recorded) Kernel(name string) (plugin.ForeignKernel, error) {
	return recorded{device: m.device, name: name}, nil
}

func (m recorded) Close() error {
	m.device.log = append(m.device.log, "close "+m.name)
	return nil
}

func (m recorded) Names() ([]string, error) { return []string{"k"}, nil }
func (m recorded) Binary() []byte           { return nil }
func (m recorded) Info() plugin.KernelInfo  { return plugin.KernelInfo{} }

func (s recordingStream) LaunchForeign(k plugin.ForeignKernel, l *plugin.ForeignLaunch) error {
	line := fmt.Sprint(k.(recorded).name, " ", l.LocalBytes, l.Offset)
	for _, a := range l.Args {
		line += fmt.Sprintf(" %x", a.Value)
	}
	s.log = append(s.log, line)
	return nil
}

func (s recordingStream) Lend(f func(plugin.Handles) error) error { return f(plugin.Handles{}) }

func record(t *testing.T) (*sickle.Queue, *recorder) {
	r := &recorder{Device: emu.New()}
	q := opaque.WrapQueue(must(runtime.NewDevice("cuda:9", r, abi.Embedded()).NewQueue(runtime.Config{})))
	t.Cleanup(func() { conformance.Must(t, q.Close()) })
	return q, r
}

func TestSYCLConvention(t *testing.T) {
	q, r := record(t)
	m := load(t, q, []byte(conventionPTX))
	k, locals := must(m.Kernel("k")), []native.Arg{native.Local[int32](1), native.Local[int32](3), native.Local[int32](64)}
	conformance.Must(t, k.Launch(q, one, one, locals))
	conformance.Must(t, k.Launch(q, one, one, append(locals, native.DynamicShared[byte](1)), sickle.Offset(1, 2, 3)))
	conformance.Equal(t, r.log[1:], []string{
		"k 384 [0 0 0] 00000000 0c000000 80000000",
		"k_with_offset 384 [0 0 0] 04000000 0c000000 80000000 010000000200000003000000",
	})
	testenv.ErrorSays(t, k.Launch(q, one, one, locals, sickle.Offset(1<<32)), "4294967295")
	testenv.ErrorSays(t, k.Launch(q, one, one, locals, sickle.Offset(-1)), "negative")
	if err := must(m.Kernel("lone")).Launch(q, one, one, []native.Arg{native.Value(1)}, sickle.Offset(1)); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("an offset with no twin: %v", err)
	}
}

func TestWrappedHandlesCloseOnceAndInOrder(t *testing.T) {
	q, r := record(t)
	m, k := must(native.WrapModule(q.Device(), 7, true)), must(native.WrapKernel(q.Device(), 8, false))
	conformance.Must(t, must(m.Kernel("k")).Launch(q, one, one, nil))
	conformance.Must(t, errors.Join(m.Close(), m.Close(), k.Module().Close()))
	conformance.Equal(t, r.log, []string{"k 0 [0 0 0]", "close k", "close module 7 true", "close kernel 8 false"})

	_, err := native.WrapModule(q.Device(), 0, true)
	testenv.ErrorSays(t, err, "nil")
	_, err = native.WrapKernel(nil, 8, true)
	testenv.ErrorSays(t, err, "not one of Devices")
}

func TestBadLaunches(t *testing.T) {
	q, r := record(t)
	k := must(load(t, q, []byte(conventionPTX)).Kernel("lone"))
	for words, arg := range map[string]native.Arg{
		"must have 8 bytes, not 4": native.Value(int32(1)), "[]int holds pointers": native.Value([]int{1}), "string holds pointers": native.In([]string{""}),
		"zero Arg": {}, "no bytes": native.Value(struct{}{}), "negative": native.Local[byte](-1),
	} {
		testenv.ErrorSays(t, k.Launch(q, one, one, []native.Arg{arg}), words)
	}
	args := []native.Arg{native.Value(1)}
	testenv.ErrorSays(t, k.Launch(q, sickle.Size(-1), one, args), "negative")
	testenv.ErrorSays(t, k.Launch(q, sickle.Size(1, 70000), one, args), "65535")
	testenv.ErrorSays(t, k.Launch(q, one, sickle.Size(2000), args), "MaxGroupSize")
	testenv.ErrorSays(t, k.Launch(q, one, sickle.Size(1, 1, 1, 1), args), "3 dimensions")
	testenv.ErrorSays(t, k.Launch(open(t, "host"), one, one, args), "another device")
	testenv.ErrorSays(t, k.Launch(nil, one, one, args), "NewQueue")
	conformance.Equal(t, len(r.log), 1)
}

func TestContainerPicksEachKernelsBestImage(t *testing.T) {
	var container []byte
	for _, m := range [][2]string{{"sm_70", "k"}, {"sm_80", "k"}, {"sm_90", "k"}, {"sm_75", "other"}, {"sm_72", "unused"}} {
		container = must(image.Append(container, &image.Image{
			Strings: []image.String{{Key: image.KeyCompileOpts, Value: "-for " + m[0]}, {Key: image.KeyLinkOpts, Value: "-link"}},
			Data:    fmt.Sprintf(".version 7.8 .target %s .entry %s() { ret; }", m[0], m[1]),
		}))
	}
	q, r := record(t)
	m := load(t, q, container, "-mine")
	conformance.Equal(t, must(m.Kernels()), []string{"k", "other", "unused"})
	must(m.Kernel("k"))
	must(m.Kernel("other"))
	conformance.Equal(t, r.log, []string{"load sm_80[-for sm_80 -link -mine]", "load sm_75[-for sm_75 -link -mine]"})

	_, err := native.Load(q.Device(), []byte(".version 7.8 .target sm_90"))
	testenv.ErrorSays(t, err, `cuda:9 (sm_86) takes [PTX], and the code is [PTX for sm_90]`)
}

func TestDoThatFails(t *testing.T) {
	q, _ := record(t)
	x, broken := []int32{1}, errors.New("broken")
	b := must(sickle.NewBuffer(x))
	if err := native.Do(q, func(native.Handles) error { return broken }, native.InOut(x)); !errors.Is(err, broken) {
		t.Errorf("Do gives %v", err)
	}
	if err := b.Close(); !errors.Is(err, broken) {
		t.Errorf("the buffer that it wrote gives %v", err)
	}
	testenv.ErrorSays(t, native.Do(q, func(native.Handles) error { goruntime.Goexit(); return nil }), "did not return")
	defer func() { conformance.Equal(t, recover(), any("oops")) }()
	t.Error(native.Do(q, func(native.Handles) error { panic("oops") }))
}
