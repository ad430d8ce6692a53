package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// scaleMain runs kernel, which an input defines, once. It prints the launch's milliseconds, the megabytes
// that it allocated, and by how many it raised the heap's size, and then the first line of any error.
const scaleMain = `package main

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/sickle/sickle"
)

var in, out = make([]int, 64), make([]int, 64)

func main() {
	q, err := sickle.NewQueue()
	if err != nil {
		panic(err)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := time.Now()
	err = q.For(len(out), kernel)
	took := time.Since(start)
	runtime.ReadMemStats(&after)
	first, _, _ := strings.Cut(fmt.Sprint(err), "\n")
	fmt.Fprintln(os.Stderr, took.Seconds()*1e3, float64(after.TotalAlloc-before.TotalAlloc)/1e6,
		float64(after.Sys-before.Sys)/1e6, first)
}
`

// repeat joins n copies of a format, whose operands are the copy's number and the next.
func repeat(n int, format string) string {
	var text strings.Builder
	for k := range n {
		fmt.Fprintf(&text, format+"\n", k, k+1)
	}
	return text.String()
}

// largeInputs are programs whose first launch must cost no more than their size.
var largeInputs = []struct {
	name    string
	size    int
	devices []string
	source  func(n int) string
}{
	{"array", 2000, []string{"emu"}, func(n int) string {
		return fmt.Sprintf("var g [%d][2000]struct{ a, b, c uint8 }\nfunc kernel(i int) { g[i][i].b = 1 }", n)
	}},
	{"chain", 300, []string{"emu"}, func(n int) string {
		return repeat(n, "func f%d(x int) int { return f%d(x*3) ^ x }") +
			fmt.Sprintf("func f%d(x int) int { return x }\nfunc kernel(i int) { out[i] = f0(i) }", n)
	}},
	{"prints", 1024, []string{"cpu"}, func(n int) string {
		return "func kernel(i int) {\nx := in[i]\n" + repeat(n, "if x == %[2]d { println(i, %[1]d) }") + "}"
	}},
	{"loops", 64, []string{"cpu", "emu"}, func(n int) string {
		return repeat(n, "func h%d(x, n int) int { for k := range n { x = x*%d + k }; return x }") +
			"func kernel(i int) {\nx, n := i, in[i]\n" + repeat(n, "x = h%d(x, n+%d%%2)") + "out[i] = x\n}"
	}},
	{"funcs", 100, []string{"cpu", "emu"}, func(n int) string {
		return "var fs = []func(int) int{\n" + repeat(n, "func(x int) int { return x*%d + %d },") +
			"}\nfunc kernel(i int) { out[i] = fs[i%len(fs)](i) }"
	}},
	{"tree", 1024, []string{"emu"}, func(n int) string {
		return fmt.Sprintf(`type node interface{ at(x int) int }
			type leaf struct{ k int }
			type sum struct{ l, r node }
			func (l *leaf) at(x int) int { return l.k * x }
			func (s *sum) at(x int) int { return s.l.at(x) + s.r.at(x) }
			func grow(n int) node {
				if n == 1 {
					return &leaf{3}
				}
				return &sum{grow(n / 2), grow(n - n/2)}
			}
			var root = grow(%d)
			func kernel(i int) { out[i] = root.at(i) }`, n)
	}},
}

// BenchmarkFirstLaunch runs each large input at its size and at ten times that. The figures
// should grow no more than about fifteenfold. It logs a launch that is refused.
func BenchmarkFirstLaunch(b *testing.B) {
	for _, input := range largeInputs {
		b.Run(input.name, func(b *testing.B) {
			for _, size := range []int{input.size, 10 * input.size} {
				b.Run(fmt.Sprint(size), func(b *testing.B) {
					p := program{dir: b.TempDir()}
					p.write(b, "go.mod", checkoutGoMod("example.com/m"))
					p.write(b, "main.go", scaleMain+input.source(size)+"\n")
					_, took := timed(b, p.dir, "sickle", "build", "-o", "program.exe")
					for _, device := range input.devices {
						b.Run(device, func(b *testing.B) {
							measureFirstLaunch(b, filepath.Join(p.dir, "program.exe"), device)
							b.ReportMetric(took.Seconds(), "build-s")
						})
					}
				})
			}
		})
	}
}

func measureFirstLaunch(b *testing.B, program, device string) {
	var out []byte
	for b.Loop() {
		cmd := exec.Command(program)
		cmd.Env = append(os.Environ(), "SICKLE_DEVICE="+device, "SICKLE_CACHE=off", "SICKLE_CHECK=off")
		var err error
		if out, err = cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, out)
		}
		b.ReportMetric((cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()).Seconds()*1e3, "cpu-ms")
	}
	var ms, allocated, heap float64
	var failure string
	if _, err := fmt.Sscan(string(out), &ms, &allocated, &heap, &failure); err != nil {
		b.Fatalf("%v\n%s", err, out)
	} else if failure != "<nil>" {
		b.Logf("refused: %s", out[strings.Index(string(out), failure):])
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ms, "launch-ms")
	b.ReportMetric(allocated, "allocated-MB")
	b.ReportMetric(heap, "peak-MB")
}
