package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/test/drivertest"
	"github.com/sickle/sickle/internal/test/testenv"
)

func run(t *testing.T, tool string, args ...string) {
	t.Helper()
	testenv.Run(t, testenv.Command(t, tool, args...))
}

func TestLibrary(t *testing.T) {
	drivertest.Slow(t)
	dir := t.TempDir()
	library := filepath.Join(dir, "libsickle_mgpu.so")
	testenv.Tool(t, "gcc")
	run(t, "go", "build", "-buildmode=c-shared", "-o", library, ".")
	t.Run("mlir", func(t *testing.T) { testPrograms(t, dir, library) })
	t.Run("sycl", func(t *testing.T) { testRegistration(t, dir, library) })
	t.Run("misuse", func(t *testing.T) { testMisuse(t, dir, library) })
}

func lines(n int, line func(i int) string) (text string) {
	for i := range n {
		text += line(i) + "\n"
	}
	return text
}

func testPrograms(t *testing.T, dir, library string) {
	pipeline := testenv.Read(t, "testdata/pipeline.txt")
	for name, want := range map[string]string{
		"add":  lines(8, func(i int) string { return fmt.Sprint(1.5 * float32(i)) }),
		"grid": lines(24, func(i int) string { return fmt.Sprint(i/12*100 + i/4%3*10 + i%4) }),
		"copy": fmt.Sprintln(999_999*1_000_000/2 + 7),
		"two":  lines(4, func(i int) string { return fmt.Sprint((i + 5) * 3) }),
	} {
		program := filepath.Join(dir, name)
		run(t, "mlir-opt-22", "--pass-pipeline="+strings.TrimSpace(string(pipeline)), "-o", program+".mlir", "testdata/"+name+".mlir")
		run(t, "mlir-translate-22", "--mlir-to-llvmir", "-o", program+".ll", program+".mlir")
		run(t, "llc-22", "-filetype=obj", "-relocation-model=pic", "-o", program+".o", program+".ll")
		run(t, "gcc", "-o", program, program+".o", "testdata/print.c", library)
		for _, driver := range []string{"pocl", "intel", "level_zero"} {
			t.Run(name+"/"+driver, func(t *testing.T) {
				if got := drivertest.Output(t, drivertest.Command(t, driver, program)); got != want {
					t.Errorf("the program printed\n%s\nwant\n%s", got, want)
				}
			})
		}
	}
}

func testMisuse(t *testing.T, dir, library string) {
	program := filepath.Join(dir, "misuse")
	run(t, "gcc", "-o", program, "testdata/misuse.c", library)
	drivertest.Output(t, drivertest.Command(t, "level_zero", program, "nothing"))
	for mistake, want := range map[string]string{
		"overrun": "signal: aborted: sickle-mgpu: mgpuMemcpy: 200 bytes at offset 0 overrun an allocation of 100",
		"free":    "is not a live allocation",
		"module":  "mgpuModuleLoad: bad SPIR-V module: at offset 4",
	} {
		out, err := drivertest.Command(t, "level_zero", program, mistake).CombinedOutput()
		if got := fmt.Sprintf("%v: %s", err, out); !strings.Contains(strings.Replace(got, " (core dumped)", "", 1), want) {
			t.Errorf("%s gave %q, want %q", mistake, got, want)
		}
	}
}

// testRegistration links a program with wrapped objects of both forms, and loads and drops a library with a third.
func testRegistration(t *testing.T, dir, library string) {
	in := func(name string) string { return filepath.Join(dir, name) }
	pack := func(container string, kernels ...string) {
		args := []string{"-o", in(container)}
		for _, kernel := range kernels {
			run(t, "ocloc", "compile", "-q", "-file", "testdata/registered.cl", "-device", "tgllp", "-spv_only",
				"-options", "-DNAME="+kernel, "-out_dir", dir, "-output", kernel, "-output_no_suffix")
			if kernel == "broken" {
				if err := os.Truncate(in("broken.spv"), 30); err != nil {
					t.Fatal(err)
				}
			}
			args = append(args, "--image=file="+in(kernel+".spv")+",triple=spirv64-unknown-unknown,arch=generic,kind=sycl,symbols="+kernel)
		}
		run(t, "llvm-offload-binary-22", args...)
	}
	pack("earlier.bin", "broken", "earlier")
	pack("current.bin", "current")
	pack("plugin.bin", "plugged")
	run(t, "g++", "-o", in("wrap"), "testdata/wrap.cc", "-l:libLLVM.so.22.1")
	for _, name := range []string{"earlier", "plugin"} {
		run(t, in("wrap"), in(name+".bin"), in(name+".ll"))
		run(t, "llc-22", "-filetype=obj", "-relocation-model=pic", "-o", in(name+".o"), in(name+".ll"))
	}
	run(t, "gcc", "-shared", "-o", in("plugin.so"), in("plugin.o"), library)
	run(t, "gcc", "-Wno-prio-ctor-dtor", "-o", in("registered"), `-DCONTAINER="`+in("current.bin")+`"`,
		"testdata/registered.c", in("earlier.o"), library)
	const want = `kernels: broken current earlier
earlier: 0 3 6 9
current: 0 3 6 9
broken: none
kernels: broken current earlier plugged
plugged: 0 3 6 9
kernels: broken current earlier
kernels:
`
	for _, driver := range []string{"pocl", "intel", "level_zero"} {
		got := drivertest.Output(t, drivertest.Command(t, driver, in("registered"), in("plugin.so")))
		complaint := regexp.MustCompile(`sickle-mgpu: .*image 0: bad SPIR-V module.*\n`)
		if !complaint.MatchString(got) || complaint.ReplaceAllString(got, "") != want {
			t.Errorf("under %s the program printed\n%s\nwant\n%s", driver, got, want)
		}
	}
}
