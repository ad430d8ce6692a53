package plugintest

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
)

var streamTests = []struct {
	name string
	run  func(*rig)
}{
	{"copy_and_fill", testCopyAndFill},
	{"events", testEvents},
	{"host_memory", func(r *rig) { testInPlace(r, plugin.HostMemory) }},
	{"shared_memory", func(r *rig) { testInPlace(r, plugin.SharedMemory) }},
	{"goroutines", testGoroutines},
	{"errors", testErrors},
}

// stepKernel applies x = 3x + c to each of a group's elements, a number of times.
func stepKernel() *ir.Func {
	return parse(`func "step" (vdata:ptr, vc:i32, vtimes:i32) () kernel %d 1 1 {
	b0:
		vl:i32 = localid
		vp:ptr = index vdata vl imm=4
		vstart:i32 = load vp cell=i32 space=global
		jump bloop
	bloop: b0 bagain
		vx:i32 = phi vstart vnext
		vn:i32 = phi vtimes vleft
		vtriple:i32 = mul vx i32(3)
		vnext:i32 = add vtriple vc
		vleft:i32 = sub vn i32(1)
		vmore:bool = ne vleft i32(0)
		branch vmore bagain bdone
	bagain:
		jump bloop
	bdone:
		store vp vnext cell=i32 space=global
		return
	}`, groupSize)
}

func step(x, c int32, times int) int32 {
	for range times {
		x = 3*x + c
	}
	return x
}

func testCopyAndFill(r *rig) {
	want := make([]byte, 70001)
	for i := range want {
		want[i] = byte(i * i >> 3)
	}
	addr := r.upload(want)
	r.must(r.stream.Copy(addr+40001, addr+3, 29999))
	copy(want[40001:], want[3:][:29999])
	for _, fill := range []struct {
		at, count int
		pattern   []byte
	}{{5, 1001, []byte{9}}, {2002, 333, []byte{1, 2}}, {4004, 5001, []byte{3, 4, 5, 6}}} {
		pattern := slices.Clone(fill.pattern)
		r.must(r.stream.Fill(addr+uint64(fill.at), pattern, int64(fill.count*len(pattern))))
		clear(pattern)
		copy(want[fill.at:], slices.Repeat(fill.pattern, fill.count))
	}
	staging := r.alloc(plugin.HostMemory, 100)
	r.must(r.stream.ToHost(unsafe.Add(staging.Host, 7), addr+30001, 50))
	r.must(r.stream.ToDevice(addr+35003, unsafe.Add(staging.Host, 9), 45))
	copy(want[35003:], want[30003:][:45])
	got := make([]byte, len(want))
	r.download(got, addr)
	expect(r.T, "memory", got, func(i int) byte { return want[i] })
}

// testEvents passes data back and forth between two streams.
func testEvents(r *rig) {
	const rounds, times = 6, 2000
	data := make([]int32, groupSize)
	k, addr := r.load(stepKernel()), r.upload(bytesOf(data))
	rigs := []*rig{r, newRig(r.T, r.device)}
	start, err := r.stream.Record(true)
	r.must(err)
	defer start.Release()
	var want int32
	for round := range rounds {
		from, to := rigs[round%2], rigs[1-round%2]
		l := k.grid([3]int{}, 0, addr, uint64(round), times)
		r.must(from.stream.Launch(k.Kernel, l))
		clear(l.Args)
		e, err := from.stream.Record(false)
		r.must(err)
		r.must(to.stream.After(e))
		e.Release()
		want = step(want, int32(round), times)
	}
	r.launch(k, [3]int{}, 0, addr, 1, 1)
	end, err := r.stream.Record(true)
	r.must(err)
	defer end.Release()
	for done := false; !done; runtime.Gosched() {
		done, err = end.Done()
		r.must(err)
	}
	r.must(end.Wait())
	if elapsed, err := end.Since(start); err != nil || elapsed <= 0 {
		r.Errorf("Since = %v, %v", elapsed, err)
	}
	r.download(bytesOf(data), addr)
	expect(r.T, "data", data, func(int) int32 { return step(want, 1, 1) })
}

func testInPlace(r *rig, kind plugin.MemoryKind) {
	info := r.device.Info()
	if kind == plugin.SharedMemory && !info.SharedAlloc {
		r.Skip("the device has no shared memory")
	}
	m := r.alloc(kind, 4*groupSize)
	data, copied := unsafe.Slice((*int32)(m.Host), groupSize), kind == plugin.HostMemory && !info.HostAlloc
	for i := range data {
		data[i] = int32(i)
	}
	if copied {
		r.must(r.stream.Fill(m.Addr, []byte{0}, 4*groupSize))
	}
	r.launch(r.load(stepKernel()), [3]int{}, 0, m.Addr, 5, 2)
	if copied {
		r.must(r.stream.ToHost(m.Host, m.Addr, 4*groupSize))
	}
	r.wait()
	expect(r.T, "data", data, func(i int) int32 { return step(int32(i)*int32(bit(!copied)), 5, 2) })
}

// testGoroutines shares one kernel between goroutines that keep changing threads.
func testGoroutines(r *rig) {
	const rounds = 25
	k := r.load(stepKernel())
	var wg sync.WaitGroup
	for id := range int32(8) {
		own, data := newRig(r.T, r.device), make([]int32, groupSize)
		addr := own.upload(bytesOf(data))
		wg.Go(func() {
			for range rounds {
				own.launch(k, [3]int{}, 0, addr, uint64(id), 1)
				runtime.Gosched()
				own.download(bytesOf(data), addr)
			}
			expect(r.T, "data", data, func(int) int32 { return step(0, id, rounds) })
		})
	}
	wg.Wait()
}

func testErrors(r *rig) {
	if _, err := r.device.Alloc(plugin.DeviceMemory, 1<<50); !errors.Is(err, plugin.ErrOutOfMemory) {
		r.Errorf("allocating a petabyte: %v, want ErrOutOfMemory", err)
	}
	binary, err := r.device.Build([]byte("this is no module, in any format"))
	if err == nil {
		_, err = r.device.Load(binary, plugin.Signature{Name: "go_none", GroupSize: [3]int{1, 1, 1}})
	}
	if err == nil {
		r.Error("text that is no module was built and loaded")
	}
	testInPlace(r, plugin.HostMemory)
}
