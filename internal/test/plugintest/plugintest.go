// Package plugintest checks a plugin and its target together, below the
// compiler and the runtime. Its kernels are lowered IR that covers every op,
// and it compares their results with [ir.Eval] and plain Go.
package plugintest

import (
	"slices"
	"testing"
	"unsafe"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/target"
)

// Run runs every check that applies to the device, as subtests.
func Run(t *testing.T, d plugin.Device) {
	for _, c := range cases(d.Info().Target) {
		t.Run(c.kernel.Name, func(t *testing.T) { c.run(newRig(t, d)) })
	}
	for _, test := range streamTests {
		t.Run(test.name, func(t *testing.T) { test.run(newRig(t, d)) })
	}
}

// Kernels returns the kernels that Run would give a target, for outside tools to check.
func Kernels(t *target.Target) []*ir.Func {
	var kernels []*ir.Func
	for _, c := range cases(t) {
		kernels = append(kernels, c.kernel)
	}
	return kernels
}

// kernelCase is one launch. Its arguments are the buffers' addresses, then the scalars.
type kernelCase struct {
	kernel     *ir.Func
	groups     [3]int // 0 stands for 1
	localBytes int
	buffers    [][]byte // they hold the results when check runs
	scalars    []uint64
	check      func(t *testing.T)
}

func cases(t *target.Target) []kernelCase {
	return slices.Concat(arithmeticCases(t), memoryCases(t), atomicCases(t), controlCases(t), groupCases(t))
}

func (c kernelCase) run(r *rig) {
	var args []uint64
	for _, b := range c.buffers {
		args = append(args, r.upload(b))
	}
	r.launch(r.load(c.kernel), c.groups, c.localBytes, slices.Concat(args, c.scalars)...)
	for i, b := range c.buffers {
		r.download(b, args[i])
	}
	c.check(r.T)
}

// rig is a stream on a device. It releases all that it made when its test ends.
type rig struct {
	*testing.T
	device plugin.Device
	stream plugin.Stream
}

func newRig(t *testing.T, d plugin.Device) *rig {
	r := &rig{T: t, device: d}
	var err error
	r.stream, err = d.NewStream()
	r.must(err)
	t.Cleanup(func() { r.must(r.stream.Close()) })
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) alloc(kind plugin.MemoryKind, bytes int) plugin.Memory {
	m, err := r.device.Alloc(kind, int64(bytes))
	r.must(err)
	r.Cleanup(func() {
		r.wait()
		r.must(r.device.Free(m))
	})
	if m.Kind != kind || m.Bytes < int64(bytes) || m.Addr%256 != 0 || m.Host == nil {
		r.Fatalf("Alloc(%d, %d) = %+v", kind, bytes, m)
	}
	return m
}

func hostBytes(m plugin.Memory) []byte { return unsafe.Slice((*byte)(m.Host), m.Bytes) }

func (r *rig) upload(data []byte) uint64 {
	m, staging := r.alloc(plugin.DeviceMemory, len(data)), r.alloc(plugin.HostMemory, len(data))
	copy(hostBytes(staging), data)
	r.must(r.stream.ToDevice(m.Addr, staging.Host, int64(len(data))))
	return m.Addr
}

func (r *rig) download(data []byte, addr uint64) {
	staging := r.alloc(plugin.HostMemory, len(data))
	r.must(r.stream.ToHost(staging.Host, addr, int64(len(data))))
	r.wait()
	copy(data, hostBytes(staging))
}

func (r *rig) wait() {
	e, err := r.stream.Record(false)
	r.must(err)
	defer e.Release()
	r.must(e.Wait())
}

type loaded struct {
	plugin.Kernel
	size [3]int
}

func (r *rig) load(f *ir.Func) loaded {
	r.must(f.Verify())
	sig := plugin.Signature{Name: target.Entry(f), GroupSize: f.Kernel.GroupSize}
	for _, p := range f.Params {
		sig.Params = append(sig.Params, p.Type)
	}
	module, err := r.device.Info().Target.Emit(f.Clone())
	r.must(err)
	binary, err := r.device.Build(module)
	r.must(err)
	k, err := r.device.Load(binary, sig)
	r.must(err)
	r.Cleanup(func() {
		r.wait()
		r.must(k.Close())
	})
	return loaded{k, sig.GroupSize}
}

func (k loaded) grid(groups [3]int, localBytes int, args ...uint64) *plugin.Launch {
	l := &plugin.Launch{LocalBytes: localBytes, Args: args}
	for dim, n := range groups {
		l.Groups[dim] = max(n, 1)
		l.Items[dim] = l.Groups[dim] * k.size[dim]
	}
	return l
}

func (r *rig) launch(k loaded, groups [3]int, localBytes int, args ...uint64) {
	r.must(r.stream.Launch(k.Kernel, k.grid(groups, localBytes, args...)))
}

func bytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), len(s)*int(unsafe.Sizeof(s[0])))
}

// expect reports the first element of got that is not as wanted.
func expect[T comparable](t *testing.T, what string, got []T, want func(i int) T) {
	t.Helper()
	for i := range got {
		if w := want(i); got[i] != w {
			t.Errorf("%s[%d] = %v, want %v", what, i, got[i], w)
			return
		}
	}
}
