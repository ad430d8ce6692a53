package opencl

import (
	"fmt"
	"testing"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
)

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

// BenchmarkCommands times the driver's commands on the machine's own first device.
func BenchmarkCommands(b *testing.B) {
	if !*installed {
		b.Skip("needs -installed")
	}
	const bytes = 64 << 20
	d := must(Backend.Open())[0]
	s, memory, host := must(d.NewStream()), must(d.Alloc(plugin.DeviceMemory, 2*bytes)), must(d.Alloc(plugin.HostMemory, bytes))
	f := must(ir.Parse("func \"k\" (vp:ptr) () kernel 1 1 1 {\nb0:\nstore vp i32(1) cell=i32 space=global\nreturn\n}"))[0]
	sig := plugin.Signature{Name: "go_k", Params: []ir.Type{ir.Ptr}, GroupSize: f.Kernel.GroupSize}
	k := must(d.Load(must(d.Build(must(d.Info().Target.Emit(f)))), sig))
	wait := func() error {
		e := must(s.Record(false))
		defer e.Release()
		return e.Wait()
	}
	run := func(name string, moved int64, command func() error) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(moved)
			for range b.N {
				must(0, command())
			}
			must(0, wait())
		})
	}
	run("to_device", bytes, func() error { return s.ToDevice(memory.Addr, host.Host, bytes) })
	run("to_host", bytes, func() error { return s.ToHost(host.Host, memory.Addr, bytes) })
	run("copy", bytes, func() error { return s.Copy(memory.Addr+bytes, memory.Addr, bytes) })
	run("fill", bytes, func() error { return s.Fill(memory.Addr, []byte{1}, bytes) })
	grid := &plugin.Launch{Groups: [3]int{1, 1, 1}, Args: []uint64{memory.Addr}}
	for _, more := range []int{0, 100} {
		for range more {
			must(d.Alloc(plugin.DeviceMemory, 4096))
		}
		run(fmt.Sprintf("launch/allocations=%d", 2+more), 0, func() error { return s.Launch(k, grid) })
	}
	run("launch_and_wait", 0, func() error { must(0, s.Launch(k, grid)); return wait() })
	run("launch_read_and_wait", 0, func() error {
		must(0, s.Launch(k, grid))
		must(0, s.ToHost(host.Host, host.Addr, 512))
		return wait()
	})
}
