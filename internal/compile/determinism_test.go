package compile_test

import (
	"image/color"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
	"github.com/sickle/sickle/internal/test/testenv"
)

// Two processes differ in their addresses and in the order of their maps. Neither may show in any stage.
func TestCompilingIsDeterministic(t *testing.T) {
	const child = "SICKLE_TEST_COMPILE"
	conformance.Open(t, "emu:1")
	if os.Getenv(child) != "" {
		conformance.Each(t, launchAssorted)
		return
	}
	var runs [3]map[string]string
	for i := range runs {
		dir := t.TempDir()
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$/^(emu:1|cpu)")
		cmd.Env = append(os.Environ(), child+"=1", "SICKLE_DUMP="+dir, "SICKLE_DEVICE=", "SICKLE_CACHE=off")
		testenv.Run(t, cmd)
		runs[i] = readAll(t, dir)
		if len(runs[i]) < 100 {
			t.Fatalf("only %d stages were dumped", len(runs[i]))
		}
		conformance.Equal(t, runs[i], runs[0])
	}
}

func readAll(t *testing.T, dir string) map[string]string {
	entries, err := os.ReadDir(dir)
	conformance.Must(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		files[entry.Name()] = string(testenv.Read(t, filepath.Join(dir, entry.Name())))
	}
	return files
}

// launchAssorted reaches each kind of schedule, and calls that only a launch can resolve.
func launchAssorted(t *testing.T, q *sickle.Queue) {
	n := 64
	a, b, c, bins := ramp[float32](n*n), ramp[float32](n*n), make([]float32, n*n), make([]int32, 16)
	colors := []color.Color{color.Gray{7}, color.RGBA{1, 2, 3, 4}, &color.NRGBA{5, 6, 7, 8}}
	funcs := []func(float64) float64{math.Sqrt, func(x float64) float64 { return x * float64(n) }}
	conformance.Must(t, q.For2(n, n, func(j, i int) {
		for k := range n {
			c[i*n+j] += a[i*n+k] * b[k*n+j]
		}
	}))
	conformance.Must(t, q.For(4, func(i int) {
		row, sum := a[i*n*16:][:n*16], float32(0)
		top := slices.Max(row)
		for _, x := range row {
			sum += x - top
		}
		c[i] = sum
	}))
	conformance.Must(t, q.For(n*n, func(i int) {
		red, _, _, _ := colors[i%len(colors)].RGBA()
		near := [3]float32{a[i], b[i], float32(funcs[i&1](float64(red)))}
		c[i] = near[i%3]
		sickle.AtomicAdd(&bins[int(a[i])&15], 1)
	}))
}
