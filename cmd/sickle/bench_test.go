package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sickle/sickle/internal/test/testenv"
)

// timed runs a command, and returns its output and how long it took.
func timed(b *testing.B, dir string, args ...string) (string, time.Duration) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "SICKLE_DEVICE=emu", "SICKLE_CACHE=off")
	start := time.Now()
	return string(testenv.Run(b, cmd)), time.Since(start)
}

func reportMedian(b *testing.B, times []time.Duration, name string) {
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1e3, name+"-ms")
	b.ReportMetric(0, "ns/op")
}

// program is a module with that many kernels, of which it launches the first.
type program struct {
	dir     string
	kernels int
}

func newProgram(b *testing.B, kernels int) program {
	p := program{b.TempDir(), kernels}
	p.write(b, "go.mod", checkoutGoMod("example.com/m"))
	p.edit(b)
	return p
}

func (p program) write(b *testing.B, name, text string) {
	if err := os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o666); err != nil {
		b.Fatal(err)
	}
}

// edit writes source that no cache has seen.
func (p program) edit(b *testing.B) {
	var text strings.Builder
	fmt.Fprintf(&text, `package main

import "github.com/sickle/sickle"

func main() {
	q, _ := sickle.NewQueue()
	if err := launches[pick](q, make([]int, 64)); err != nil {
		panic(err)
	}
	println(q.Stats().Compiles)
}

var pick, edit = 0, %d

var launches = []func(*sickle.Queue, []int) error{
`, time.Now().UnixNano())
	for k := range p.kernels {
		fmt.Fprintf(&text, "\tfunc(q *sickle.Queue, s []int) error { return q.For(len(s), func(i int) { s[i] += %d * i }) },\n", k)
	}
	p.write(b, "main.go", text.String()+"}\n")
}

// BenchmarkBuild times sickle build beside go build, with no change and after an edit.
func BenchmarkBuild(b *testing.B) {
	compare := func(b *testing.B, dir string, before func()) {
		times, out := map[string][]time.Duration{}, b.TempDir()
		round := func() {
			before()
			for _, tool := range []string{"go", "sickle"} {
				_, took := timed(b, dir, tool, "build", "-o", filepath.Join(out, tool))
				times[tool] = append(times[tool], took)
			}
		}
		round()
		clear(times)
		for b.Loop() {
			round()
		}
		for tool, times := range times {
			reportMedian(b, times, tool)
		}
	}
	b.Run("warm/bude", func(b *testing.B) { compare(b, "../../examples/bude", func() {}) })
	for _, kernels := range []int{1, 200, 2000} {
		b.Run(fmt.Sprintf("edited/kernels=%d", kernels), func(b *testing.B) {
			p := newProgram(b, kernels)
			compare(b, p.dir, func() { p.edit(b) })
		})
	}
}

// BenchmarkStart times a whole run that launches one kernel, of a program with 1 and with 2,000.
func BenchmarkStart(b *testing.B) {
	times := map[program][]time.Duration{newProgram(b, 1): nil, newProgram(b, 2000): nil}
	for p := range times {
		timed(b, p.dir, "sickle", "build", "-o", "program.exe")
	}
	for b.Loop() {
		for p := range times {
			compiles, took := timed(b, p.dir, filepath.Join(p.dir, "program.exe"))
			if times[p] = append(times[p], took); compiles != "1\n" {
				b.Fatalf("compiled %s kernels", compiles)
			}
		}
	}
	for p, times := range times {
		reportMedian(b, times, fmt.Sprint(p.kernels, "-kernels"))
	}
}
