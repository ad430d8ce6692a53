package main

// With no Arm machine at hand, speed there is estimated. qemu lists the instructions that
// a kernel and its plain Go loop execute, and llvm-mca times them on its models of two cores.

import (
	"bufio"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/bench/work"
	"github.com/sickle/sickle/internal/plugin/cpu"
)

// tracedSizes are small enough to trace, and fill whole vectors. They are in the order in which each benchmark asks.
var tracedSizes = map[string][]int{
	"mandelbrot": {64, 256}, "nbody": {256}, "black-scholes32": {4096}, "black-scholes64": {4096},
	"convolution": {128, 2}, "matmul": {96}, "bude": {100, 4, 128},
}

var armCores = []string{"neoverse-n1", "neoverse-v2", "apple-m1"}

// mark is a function whose address shows in the trace.
//
//go:noinline
func mark() {}

// runTraced runs under qemu. Its marks come before the kernel, and before and after the plain loop.
func runTraced(name string) error {
	cpu.TrustsEstimates = true
	q, err := sickle.NewQueue(sickle.On("cpu"))
	if err != nil {
		return err
	}
	rows, err := choose("^kernels/"+name+"$", work.CPUScale)
	if err != nil {
		return err
	}
	w := &work.Space{Setup: work.Setup{Q: q, Memory: sickle.HostMemory}, Sizes: tracedSizes[name]}
	j := rows[0].Prepare(w)
	w.Note(j.Run()) // compiles
	mark()
	w.Note(j.Run())
	mark()
	j.Plain()
	mark()
	return errors.Join(w.Err, w.Close(), q.Close())
}

// estimateArm prints the cycles of the compute-bound kernels as shares of plain Go's.
func estimateArm(ctx context.Context, pattern string) error {
	rows, err := choose(pattern, work.CPUScale)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "sickle-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	const module = "github.com/sickle/sickle"
	program := filepath.Join(dir, "bench")
	build := exec.CommandContext(ctx, "go", "run", "-exec=env GOOS=linux GOARCH=arm64 CGO_ENABLED=0", module+"/cmd/sickle",
		"build", "-backends=cpu", "-o", program, module+"/bench")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "share of Go's\tinstructions\t"+strings.Join(armCores, "\t"))
	for _, r := range rows {
		if r.suite.Name != "kernels" || tracedSizes[r.Name] == nil {
			continue
		}
		ours, plain, err := trace(ctx, program, r.Name)
		if err != nil {
			return fmt.Errorf("%s: %w", r.Name, err)
		}
		line := fmt.Sprintf("%s\t%.2f", r.Name, float64(len(ours))/float64(len(plain)))
		for _, core := range armCores {
			a, err1 := cycles(ctx, ours, core)
			b, err2 := cycles(ctx, plain, core)
			if err := errors.Join(err1, err2); err != nil {
				return fmt.Errorf("%s: %w", r.Name, err)
			}
			line += fmt.Sprintf("\t%.2f", a/b)
		}
		fmt.Fprintln(table, line)
	}
	return nil
}

// mapped is where the program's own code has ended, and what it maps may begin.
const mapped = 1 << 32

// trace returns the instructions that the kernel executes, and those of the plain loop, outside Go's runtime.
func trace(ctx context.Context, program, name string) (ours, plain []uint32, err error) {
	ranges, markAt, err := tracedRanges(program)
	if err != nil {
		return nil, nil, err
	}
	const libc = "/usr/aarch64-linux-gnu" // Debian's libc6-arm64-cross, since the program can load OpenBLAS
	cmd := exec.CommandContext(ctx, "qemu-aarch64", "-cpu", "neoverse-n1", "-L", libc,
		"-d", "in_asm,exec,nochain", "-dfilter", ranges, "-D", "/dev/stdout", program, "-traced", name)
	// A signal would put a block in the log that is then not run.
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOMAXPROCS=1", "GODEBUG=asyncpreemptoff=1"), os.Stderr
	log, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, nil, err
	}
	marks := 0
	err = readTrace(log, func(address uint64, block []uint32) {
		switch {
		case address == markAt:
			marks++
		case marks == 1 && address >= mapped:
			ours = append(ours, block...)
		case marks == 2:
			plain = append(plain, block...)
		}
	})
	if err = errors.Join(err, cmd.Wait()); err == nil && (ours == nil || plain == nil) {
		err = errors.New("qemu's log holds no instructions; it needs a build with a disassembler")
	}
	return ours, plain, err
}

// tracedRanges gives qemu's filter: mapped code, and the packages that the plain loops use.
func tracedRanges(program string) (ranges string, markAt uint64, err error) {
	file, err := elf.Open(program)
	if err != nil {
		return "", 0, err
	}
	defer file.Close()
	symbols, err := file.Symbols()
	ranges = fmt.Sprintf("%#x..%#x", mapped, math.MaxInt64)
	for _, prefix := range []string{"main.", "/bench/kernels.", "/bench/work.", "math.", "/docking.", "/math32."} {
		first, last := uint64(mapped), uint64(0)
		for _, s := range symbols {
			belongs := strings.HasPrefix(s.Name, prefix) || prefix[0] == '/' && strings.Contains(s.Name, prefix)
			if belongs && elf.ST_TYPE(s.Info) == elf.STT_FUNC {
				first, last = min(first, s.Value), max(last, s.Value+s.Size-1)
			}
			if s.Name == "main.mark" {
				markAt = s.Value
			}
		}
		if first < last {
			ranges += fmt.Sprintf(",%#x..%#x", first, last)
		}
	}
	return ranges, markAt, err
}

// readTrace calls visit for each block that ran. qemu lists a block's instructions once, when it translates them:
//
//	IN: main.mark
//	0x0021a0b0:  d65f03c0  ret
//	Trace 0: 0x7f1c40000100 [0000000001009331/000000000021a0b0/00000001/00000200] main.mark
func readTrace(log io.Reader, visit func(address uint64, block []uint32)) error {
	blocks, start := map[uint64][]uint32{}, uint64(0)
	hex := func(s string) uint64 {
		x, _ := strconv.ParseUint(s, 16, 64) // an empty trace is reported
		return x
	}
	lines := bufio.NewScanner(log)
	for lines.Scan() {
		switch line := lines.Text(); {
		case strings.HasPrefix(line, "Trace"):
			address := hex(strings.SplitN(line, "/", 3)[1])
			visit(address, blocks[address])
		case strings.HasPrefix(line, "IN:"):
			start = 0
		case strings.HasPrefix(line, "0x"):
			words := strings.Fields(strings.Replace(line[2:], ":", "", 1))
			if start == 0 {
				start = hex(words[0])
				delete(blocks, start)
			}
			blocks[start] = append(blocks[start], uint32(hex(words[1])))
		}
	}
	return lines.Err()
}

// cycles times evenly spaced pieces of a trace, and scales that to the whole.
func cycles(ctx context.Context, trace []uint32, core string) (float64, error) {
	const pieces, pieceLength = 8, 4000
	var sample strings.Builder
	length := min(pieceLength, len(trace)/pieces)
	for i := range pieces {
		for _, word := range trace[i*(len(trace)/pieces):][:length] {
			fmt.Fprintf(&sample, "%#x %#x %#x %#x\n", byte(word), byte(word>>8), byte(word>>16), byte(word>>24))
		}
	}
	text, err := runLLVM(ctx, "llvm-mc-22", sample.String(), "--disassemble", "-triple=aarch64", "-mcpu=neoverse-n1")
	if err != nil {
		return 0, err
	}
	// llvm-mca charges 100 cycles for a call, whose callee is in the trace.
	text = strings.NewReplacer("\tbl\t", "\tb\t", "\tblr\t", "\tbr\t").Replace(text)
	report, err := runLLVM(ctx, "llvm-mca-22", text, "-mtriple=aarch64", "-mcpu="+core, "-iterations=1",
		"-instruction-info=false", "-resource-pressure=false",
		"-skip-unsupported-instructions=lack-sched") // the few atomics with which the plain loops share their work
	if err != nil {
		return 0, err
	}
	total := regexp.MustCompile(`Total Cycles: +(\d+)`).FindStringSubmatch(report)
	if total == nil {
		return 0, fmt.Errorf("llvm-mca gave no total:\n%s", report)
	}
	sampled, err := strconv.ParseFloat(total[1], 64)
	return sampled * float64(len(trace)) / float64(pieces*length), err
}

func runLLVM(ctx context.Context, tool, input string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, tool, args...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w\n%.2000s", tool, err, exit.Stderr)
	}
	return string(out), err
}
