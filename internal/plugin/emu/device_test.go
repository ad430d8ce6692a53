package emu_test

import (
	"errors"
	"testing"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/emu"
	"github.com/sickle/sickle/internal/target"
	"github.com/sickle/sickle/internal/test/irtest"
	"github.com/sickle/sickle/internal/test/plugintest"
)

func TestPlugin(t *testing.T) {
	d := emu.New()
	plugintest.Run(t, d)
	if live := d.Live(); live != (emu.Live{}) {
		t.Errorf("left over: %+v", live)
	}
}

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

// stalledLaunch submits a launch that starts only when resume is closed.
func stalledLaunch(t *testing.T) (d *emu.Device, s plugin.Stream, m plugin.Memory, resume chan struct{}) {
	d, resume = emu.New(), make(chan struct{})
	d.SetHook(func(call string) error {
		if call == emu.Execute {
			<-resume
		}
		return nil
	})
	f := irtest.Parse(t, saxpy)
	k := must(d.Load(f.Encode(), plugin.Signature{Name: target.Entry(f), Params: []ir.Type{ir.Ptr, ir.Ptr, ir.F32},
		GroupSize: f.Kernel.GroupSize}))
	s, m = must(d.NewStream()), must(d.Alloc(plugin.DeviceMemory, 1024))
	if err := s.Launch(k, &plugin.Launch{Groups: [3]int{1, 1, 1}, Args: []uint64{m.Addr, m.Addr, 0}}); err != nil {
		t.Fatal(err)
	}
	return d, s, m, resume
}

func TestUseAfterFreeIsAFault(t *testing.T) {
	d, s, m, resume := stalledLaunch(t)
	first, second := must(s.Record(false)), must(s.Record(false))
	if must(first.Done()) {
		t.Error("done before it began")
	}
	if err := d.Free(m); err != nil {
		t.Fatal(err)
	}
	must(d.Alloc(plugin.DeviceMemory, 1024))
	close(resume)
	if _, ok := errors.AsType[*plugin.Fault](first.Wait()); !ok {
		t.Errorf("the first event gives %v, want a fault", first.Wait())
	}
	if err := second.Wait(); err != nil {
		t.Errorf("the second event gives %v", err)
	}
	if d.Free(m) == nil || s.Fill(m.Addr, []byte{0}, 1) == nil {
		t.Error("freed memory can be freed or filled")
	}
}

func TestLoseWakesWaiters(t *testing.T) {
	d, s, m, resume := stalledLaunch(t)
	defer close(resume)
	e := must(s.Record(false))
	go d.Lose()
	waitErr := e.Wait()
	_, allocErr := d.Alloc(plugin.HostMemory, 1)
	if !errors.Is(waitErr, plugin.ErrDeviceLost) || !errors.Is(allocErr, plugin.ErrDeviceLost) {
		t.Errorf("Wait gives %v, and Alloc %v", waitErr, allocErr)
	}
	e.Release()
	if err := errors.Join(d.Free(m), s.Close()); err != nil || d.Live() != (emu.Live{Kernels: 1}) {
		t.Errorf("releasing gives %v and leaves %+v", err, d.Live())
	}
}

func TestFreshMemoryIsNotZero(t *testing.T) {
	if m := must(emu.New().Alloc(plugin.HostMemory, 8)); *(*uint64)(m.Host) == 0 {
		t.Error("it is zero")
	}
}
