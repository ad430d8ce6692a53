package cpu

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/test/irtest"
	"github.com/sickle/sickle/internal/test/plugintest"
	"github.com/sickle/sickle/internal/test/testenv"
)

// eachISA runs a subtest for each instruction set that the processor has.
func eachISA(t *testing.T, test func(t *testing.T, d plugin.Device)) {
	for _, isa := range ISAs {
		t.Run(isa.Name, func(t *testing.T) {
			if !supports(isa) {
				t.Skip("the processor has no", isa.Name)
			}
			d, err := New(isa)
			must(t, err)
			test(t, d)
		})
	}
}

func TestPlugin(t *testing.T) { eachISA(t, plugintest.Run) }

var must = testenv.Must

func load(t *testing.T, d plugin.Device, text string) *kernel {
	f := irtest.Parse(t, text)
	sig := plugin.Signature{GroupSize: f.Kernel.GroupSize}
	for _, p := range f.Params {
		sig.Params = append(sig.Params, p.Type)
	}
	module, err := d.Info().Target.Emit(f)
	must(t, err)
	k, err := d.Load(module, sig)
	must(t, err)
	t.Cleanup(func() { must(t, k.Close()) })
	return k.(*kernel)
}

// words returns memory that does not move, and its address.
func words(t *testing.T, d plugin.Device, n int) ([]atomic.Int32, uint64) {
	m, err := d.Alloc(plugin.HostMemory, int64(4*n))
	must(t, err)
	t.Cleanup(func() { must(t, d.Free(m)) })
	return unsafe.Slice((*atomic.Int32)(m.Host), n), m.Addr
}

func grid(items [3]int, args ...uint64) *plugin.Launch {
	return &plugin.Launch{Groups: [3]int{ceilDiv(items[0], 1024), items[1], items[2]}, Items: items, Args: args}
}

func useThreads(t *testing.T, n int) {
	old := runtime.GOMAXPROCS(n)
	t.Cleanup(func() { runtime.GOMAXPROCS(old) })
}

// countKernel adds a number of ones to each item's cell. Its atomics make scalars and vectors rivals.
const countKernel = `func "count" (vcells:ptr, vnx:i32, vny:i32, vtimes:i32) () kernel 1024 1 1 {
b0:
	vgroup:i32 = groupid
	vstart:i32 = shl vgroup i32(10)
	vlocal:i32 = localid
	vx:i32 = add vstart vlocal
	vy:i32 = groupid imm=1
	vz:i32 = groupid imm=2
	vplane:i32 = mul vz vny
	vrow:i32 = add vplane vy
	vfirst:i32 = mul vrow vnx
	vi:i32 = add vfirst vx
	vp:ptr = index vcells vi imm=4
	jump bloop
bloop: b0 bagain
	vn:i32 = phi vtimes vleft
	vold:i32 = atomicadd vp i32(1) cell=i32 space=global
	vleft:i32 = sub vn i32(1)
	vmore:bool = ne vleft i32(0)
	branch vmore bagain bdone
bagain:
	jump bloop
bdone:
	return
}`

func TestEveryItemRunsOnce(t *testing.T) {
	useThreads(t, 5)
	eachISA(t, func(t *testing.T, d plugin.Device) {
		k := load(t, d, countKernel)
		var wg sync.WaitGroup
		for _, items := range [][3]int{{1, 1, 1}, {100, 1, 1}, {70001, 1, 1}, {1, 3000, 1}, {3, 7, 500}, {1025, 9, 3},
			{2048, 40, 1}} {
			n := items[0] * items[1] * items[2]
			cells, addr := words(t, d, n+1)
			wg.Go(func() {
				const launches, times = 4, 3
				for range launches {
					if err := new(stream).Launch(k,
						grid(items, addr, uint64(items[0]), uint64(items[1]), times)); err != nil {
						t.Error(err)
					}
				}
				for i := range cells {
					if got, want := cells[i].Load(), int32(launches*times*min(n-i, 1)); got != want {
						t.Errorf("%v items: cell %d is %d, want %d", items, i, got, want)
						return
					}
				}
			})
		}
		wg.Wait()
		if k.Count < 2 || k.contest.winner.Load() == nil {
			t.Errorf("%d entries had no contest", k.Count)
		}
	})
}

func TestContestGoesByTheHeavyWork(t *testing.T) {
	w := &work{kernel: new(kernel), rivals: [simd.MaxEntries]uint8{0, 1}, rivalCount: 2}
	light, heavy, interrupted := []time.Duration{12, 10}, []time.Duration{100, 180}, []time.Duration{1e6, 10}
	for _, took := range [][]time.Duration{light, light, light, interrupted, light, light, heavy} {
		w.kernel.contest.score(w, took)
	}
	if w.kernel.contest.winner.Load() != &w.kernel.Entries[0] {
		t.Error("the entry that is slower on the heavy items has won")
	}
}

func TestContestReopensAsLaunchesDouble(t *testing.T) {
	var c contest
	var reopened []int
	for launch := 1; launch <= 20; launch++ {
		c.times[0].Store(1)
		c.rounds.Store(contestRounds)
		if c.enter(); c.isOpen() && c.times[0].Load() == 0 {
			reopened = append(reopened, launch)
		}
	}
	if want := []int{1, 2, 4, 8, 16}; !slices.Equal(reopened, want) {
		t.Errorf("it reopened at launches %v, want %v", reopened, want)
	}
}

// waitKernel counts the items that have started in its first word, and runs until the second is set.
const waitKernel = `func "wait" (vstarted:ptr) () kernel 1024 1 1 {
b0:
	vold:i32 = atomicadd vstarted i32(1) cell=i32 space=global
	vflag:ptr = offset vstarted imm=4
	vlocal:i32 = localid
	jump bloop
bloop: b0 bagain
	vx:i32 = phi vlocal vnext
	vgo:i32 = atomicload vflag cell=i32 space=global
	vnext:i32 = mul vx vx
	vwaits:bool = eq vgo i32(0)
	branch vwaits bagain bdone
bagain:
	jump bloop
bdone:
	vout:ptr = offset vstarted imm=8
	store vout vnext cell=i32 space=global
	return
}`

// whileRunning calls f once that many items have started and cannot finish.
func whileRunning(t *testing.T, d plugin.Device, items, started int, f func()) {
	k := load(t, d, waitKernel)
	state, addr := words(t, d, 3)
	l, done := grid([3]int{items, 1, 1}, addr), make(chan error)
	go func() { done <- new(stream).Launch(k, l) }()
	for deadline := time.Now().Add(time.Minute); int(state[0].Load()) < started && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	if got := int(state[0].Load()); got < started {
		t.Errorf("%d items run at once, want %d", got, started)
	}
	f()
	state[1].Store(1)
	must(t, <-done)
}

// If the collector or the scheduler had to wait for the kernel, this would never end.
func TestRuntimeGoesOnDuringKernel(t *testing.T) {
	const threads = 3
	useThreads(t, threads)
	eachISA(t, func(t *testing.T, d plugin.Device) {
		var profile bytes.Buffer
		if pprof.StartCPUProfile(&profile) == nil {
			defer pprof.StopCPUProfile()
		}
		whileRunning(t, d, threads, threads, func() {
			runtime.GC()
			time.Sleep(30 * time.Millisecond) // for some profiling signals
			stacks := make([]byte, 1<<20)
			if got := bytes.Count(stacks[:runtime.Stack(stacks, true)], []byte("cpu.callLong")); got != threads {
				t.Errorf("%d goroutines are in the kernel, want one for each of %d items", got, threads)
			}
		})
	})
}

// That is how a panic or a Context ends a launch.
func TestAbortDropsWork(t *testing.T) {
	eachISA(t, func(t *testing.T, d plugin.Device) {
		const items = 1 << 24
		k := load(t, d, `func "first" (vstarted:ptr) () kernel 1024 1 1 {
		b0:
			vold:i32 = atomicadd vstarted i32(1) cell=i32 space=global
			vlate:bool = ltu i32(100000) vold
			branch vlate bstop bdone
		bstop:
			abort
		bdone:
			return
		}`)
		started, addr := words(t, d, 1)
		must(t, new(stream).Launch(k, grid([3]int{items, 1, 1}, addr)))
		if n := started[0].Load(); n > items/64 {
			t.Errorf("%d of %d items started", n, items)
		}
	})
}

// A thread's memory is not Go's, which could not be refused.
func TestFrameBeyondMemoryIsAnError(t *testing.T) {
	if _, err := newMapping(1 << 60); !errors.Is(err, plugin.ErrOutOfMemory) {
		t.Errorf("got error %v", err)
	}
}

func TestCodeIsNotWritable(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	eachISA(t, func(t *testing.T, d plugin.Device) {
		code := uintptr(load(t, d, waitKernel).code)
		maps := testenv.Read(t, "/proc/self/maps")
		if !slices.ContainsFunc(strings.Split(string(maps), "\n"), func(line string) bool {
			var start, end uintptr
			var access string
			fmt.Sscanf(line, "%x-%x %s", &start, &end, &access)
			return start <= code && code < end && access == "r-xp"
		}) {
			t.Errorf("%#x is not in a mapping that can only be read and run:\n%s", code, maps)
		}
	})
}

func TestChoosingInstructionSet(t *testing.T) {
	t.Setenv("SICKLE_CPU", "sse")
	_, err := Backend.Open()
	testenv.ErrorSays(t, err, `SICKLE_CPU is "sse"`)
	if !supports(ISAs[0]) {
		t.Skip("the processor has no", ISAs[0].Name)
	}
	t.Setenv("SICKLE_CPU", ISAs[0].Name)
	devices, err := Backend.Open()
	must(t, err)
	if got := devices[0].Info().Target.Name; got != runtime.GOARCH+"-"+ISAs[0].Name {
		t.Errorf("got target %s", got)
	}
}

// subtracting is a machine that takes a multiply-add's addend away.
type subtracting struct{ simd.Machine }

func (m subtracting) FloatOp(op ir.Op, args []*simd.Value) *simd.Value {
	if op == ir.OpFMA {
		return m.Machine.FloatOp(ir.OpFSub, []*simd.Value{m.Machine.FloatOp(ir.OpFMul, args[:2]), args[2]})
	}
	return m.Machine.FloatOp(op, args)
}

func TestSelfTestFindsWrongCode(t *testing.T) {
	if len(ISAs) == 0 || !supports(ISAs[0]) {
		t.Skip("the processor has no vectors that cpu uses")
	}
	begin := ISAs[0].Begin
	ISAs[0].Begin = func(c *simd.Compiler) simd.Machine { return subtracting{begin(c)} }
	defer func() { ISAs[0].Begin = begin }()
	t.Setenv("SICKLE_CPU", ISAs[0].Name)
	if devices, err := Backend.Open(); devices != nil || !strings.Contains(fmt.Sprint(err), "self-test failed") {
		t.Errorf("got %d devices and the error %v", len(devices), err)
	}
}

func BenchmarkOpen(b *testing.B) {
	for b.Loop() {
		if _, err := Backend.Open(); err != nil {
			b.Skip(err)
		}
	}
}
