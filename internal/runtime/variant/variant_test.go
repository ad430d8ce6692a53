package variant

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/emu"
	"github.com/sickle/sickle/internal/test/irtest"
	"github.com/sickle/sickle/internal/test/testenv"
)

func init() { pipeline.Verifying = true }

// fill sets a[i] = i. The launch's inputs go before its own parameters.
const fill = `func "fill" (%sva:ptr, vn:i64) () linked for1 {
b0:
	vi:i64 = globalid
	vok:bool = ltu vi vn
	check vok [text "out of range"]
	vp:ptr = index va vi imm=8
	store vp vi cell=i64 space=global
	return
}`

const addressParam, lengthParam = launch.NumInputs, launch.NumInputs + 1

// filler launches that kernel on emu's interpreter.
type filler struct {
	*testing.T
	Prepared
	cache     *Cache
	kernel    *link.Kernel
	generated int // how many modules the target has written
}

func newFiller(t *testing.T) *filler {
	f := &filler{T: t}
	var inputs string
	for i := range launch.NumInputs {
		name, typ := launch.InputInfo(i)
		inputs += fmt.Sprintf("v%s:%s, ", name, typ)
	}
	f.kernel = &link.Kernel{Func: irtest.Parse(t, fmt.Sprintf(fill, inputs))}
	f.kernel.Slices = map[int]launch.Slice{addressParam: {Length: lengthParam, ElementBytes: 8}}

	counting := *emu.Target
	counting.Generate = func(kernel *ir.Func, _ *pipeline.Trace) ([]byte, error) {
		f.generated++
		return []byte(kernel.String()), nil
	}
	f.cache = NewCache(&counting)
	return f
}

// prepare picks the variant for that many items, and a slice with that address and length.
func (f *filler) prepare(count int, address uint64, length int) *Code {
	params := make([]int64, lengthParam+1)
	params[addressParam], params[lengthParam] = int64(address), int64(length)
	r := &plugin.Request{Kind: f.kernel.Func.Launch, Count: [3]int{count, 1, 1}}
	testenv.Must(f, f.cache.PrepareFused(&f.Prepared, f.kernel, r, params, func() string { return "" }))
	return f.Variant
}

// run launches that many items over a, in grids of at most so many groups. It reports whether an item panicked.
func (f *filler) run(count int, a []int64, groups int) (panicked bool) {
	var memory emu.Memory
	module, err := f.prepare(count, emu.Map(&memory, a), len(a)).Module()
	testenv.Must(f, err)
	code := irtest.Parse(f, string(module))
	claim, record := make([]uint32, 1), make([]uint64, RecordBytes/8)
	buffers := Buffers{Claim: emu.Map(&memory, claim), Record: emu.Map(&memory, record), Ticket: 7}
	f.LimitGroups(groups)
	for i := 0; ; i++ {
		grid := f.Grid(i, buffers)
		if grid == nil {
			return claim[0] == buffers.Ticket
		}
		if grid.Groups[0] > groups {
			f.Errorf("a grid has %d groups, and the limit is %d", grid.Groups[0], groups)
		}
		testenv.Must(f, memory.Run(code, grid))
	}
}

func TestCheckStaysOnlyWhereItMayFail(t *testing.T) {
	t.Setenv("SICKLE_CACHE", "off")
	const address = 1 << 20
	f := newFiller(t)
	fitting := f.prepare(100, address, 100)
	if fitting.MayPanic {
		t.Error("a launch that fits its slice is still checked")
	}
	if !f.prepare(100, address, 99).MayPanic {
		t.Error("a launch that outruns its slice is not checked")
	}
	if f.prepare(96, 2*address, 200) != fitting {
		t.Error("another launch that fits got a variant of its own")
	}
}

// Whichever variant a launch gets, after whichever others, it must do what Go would.
func TestRandomLaunchesShareFewVariants(t *testing.T) {
	t.Setenv("SICKLE_CACHE", "off")
	f, r := newFiller(t), rand.New(rand.NewPCG(1, 2))
	for range 60 {
		count, skipped := 1+r.IntN(1<<r.IntN(13)), r.IntN(4)
		got := make([]int64, skipped+count-1+r.IntN(4))[skipped:] // of any alignment, and sometimes too short
		panicked := f.run(count, got, 1+r.IntN(5))
		if panicked != (count > len(got)) {
			t.Fatalf("%d items over %d elements: panicked is %t", count, len(got), panicked)
		}
		if panicked {
			continue
		}
		want := make([]int64, len(got))
		for i := range count {
			want[i] = int64(i)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%d items over %d elements wrote %v", count, len(got), got)
		}
	}
	k, _ := f.cache.kernels.Load(f.kernel)
	for _, family := range k.(*kernel).forms[0].families {
		if len(family.variants) > maxVariants {
			t.Errorf("a family has %d variants, and the limit is %d", len(family.variants), maxVariants)
		}
	}
}

func TestDiskServesOnlyLaunchesThatSuit(t *testing.T) {
	t.Setenv("SICKLE_CACHE", t.TempDir())
	for i, test := range []struct{ length, generated int }{{100, 1}, {100, 0}, {99, 1}, {99, 0}, {100, 0}} {
		f := newFiller(t) // as in a new process
		panicked := f.run(100, make([]int64, 128)[:test.length], 1)
		if f.generated != test.generated || panicked != (test.length < 100) {
			t.Errorf("process %d, with %d elements: generated %d modules, want %d; panicked is %t",
				i, test.length, f.generated, test.generated, panicked)
		}
	}
}
