package runtime_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/algo"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/emu"
	"github.com/sickle/sickle/internal/test/conformance"
)

var weights = [4]int32{1, 2, 3, 4}

type scaler interface{ scale(int32) int32 }

type times int32

type plus struct{ _, k int32 }

func (k times) scale(x int32) int32 { return x * int32(k) }
func (p plus) scale(x int32) int32  { return x + p.k }

// storedProgram runs as a new process would, and counts the kernels that it generates. One
// body meets several func values and types, variables that it writes, and lengths that do not suit it.
func storedProgram(t *testing.T, backwards bool) (generated int) {
	q := newRig(t, likeGPU, func(info *plugin.Info) {
		counting, generate := *info.Target, info.Target.Generate
		counting.Generate = func(f *ir.Func, trace *pipeline.Trace) ([]byte, error) {
			generated++
			return generate(f, trace)
		}
		info.Target = &counting
	}).queue(t)
	weights[1]++
	x, bias := conformance.Table(40, func(i int) int32 { return int32(i) }), new(int32(5))
	apply := func(s scaler, f func(int32) int32, out []int32) {
		body := func(i int) int32 { return f(s.scale(x[i])) + weights[i&3] + *bias }
		want := conformance.Table(len(out), body)
		must(t, q.For(len(out), func(i int) { out[i] = body(i) }))
		conformance.Equal(t, out, want)
	}
	negate, halve := func(v int32) int32 { return -v }, func(v int32) int32 { return v / 2 }
	steps := []func(){
		func() { apply(times(3), negate, make([]int32, 40)) },
		func() { apply(plus{k: 7}, negate, make([]int32, 40)) },
		func() { apply(times(3), halve, make([]int32, 39)) },
		func() {
			cell := new([1]int32)
			bias = &cell[0]
			apply(times(3), negate, cell[:])
		},
		func() {
			if err := q.For(41, func(i int) { x[i] += 0 * weights[0] }); err == nil {
				t.Error("a launch passed the end of its slice")
			}
		},
		func() {
			sum, err := algo.Sum(q, 40, func(i int) int32 { return int32(i) }, sickle.Name("sum"))
			must(t, err)
			conformance.Equal(t, sum, 780)
		},
	}
	if backwards {
		slices.Reverse(steps)
	}
	for _, step := range steps {
		step()
	}
	return generated
}

func TestSecondRunCompilesNothing(t *testing.T) {
	conformance.NeedKernels(t)
	dir := t.TempDir()
	t.Setenv("SICKLE_CACHE", dir)
	entries := func() (all []os.FileInfo) {
		paths, _ := filepath.Glob(filepath.Join(dir, "kernels", "*"))
		for _, path := range paths {
			info, err := os.Stat(path)
			must(t, err)
			all = append(all, info)
		}
		return all
	}
	generated, kept := storedProgram(t, false), entries()
	if len(kept) < 3*6 { // each step has a linked kernel, its survey and a variant
		t.Errorf("%d kernels left %d entries", generated, len(kept))
	}
	if again := storedProgram(t, false); again > 0 || !slices.EqualFunc(entries(), kept, os.SameFile) {
		t.Errorf("the second run generated %d kernels, or wrote entries", again)
	}
	storedProgram(t, true)

	for i, entry := range entries() {
		must(t, os.Truncate(filepath.Join(dir, "kernels", entry.Name()), entry.Size()*int64(i%3)/3))
	}
	conformance.Equal(t, storedProgram(t, false), generated)
}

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
	conformance.NeedKernels(t)
	t.Setenv("SICKLE_CACHE", t.TempDir())
	for i, run := range []struct {
		driver string
		format byte
		builds int
	}{{"1.0", 1, 1}, {"1.0", 1, 0}, {"1.1", 1, 1}, {"1.1", 2, 1}, {"1.1", 2, 0}} {
		driver := &buildingDevice{Device: emu.New(), format: run.format}
		driver.Info().Driver = run.driver
		q, x := queueOn(t, driver), make([]int, 3)
		must(t, q.For(len(x), func(i int) { x[i] = i }))
		conformance.Equal(t, x, []int{0, 1, 2})
		if driver.builds != run.builds || q.Stats().Compiles != 1 {
			t.Errorf("run %d made %d builds, want %d; %+v", i, driver.builds, run.builds, q.Stats())
		}
	}
}
