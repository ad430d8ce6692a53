package ptx_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/target/ptx"
	"github.com/sickle/sickle/internal/test/irtest"
	"github.com/sickle/sickle/internal/test/plugintest"
	"github.com/sickle/sickle/internal/test/testenv"
)

var (
	allArchitectures = flag.Bool("all-sm", false, "assemble for sm_90 and sm_120 as well as sm_70")
	loweredDir       = flag.String("lowered", "",
		"also assemble each *.lowered.ir under this `folder`, as SICKLE_DUMP writes them")
)

func emit(t *testing.T, f *ir.Func, sm int) []byte {
	t.Helper()
	module, err := ptx.Target(sm).Emit(f.Clone())
	if err != nil {
		t.Fatal(err)
	}
	return module
}

// assemble returns the path of the module's cubin.
func assemble(t *testing.T, module []byte, sm int, flags ...string) string {
	t.Helper()
	dir := t.TempDir()
	source, cubin := filepath.Join(dir, "kernel.ptx"), filepath.Join(dir, "kernel.cubin")
	if err := os.WriteFile(source, module, 0o666); err != nil {
		t.Fatal(err)
	}
	arch := fmt.Sprint("sm_", sm)
	if strings.Contains(string(module), ".target "+arch+"a") { // it uses what only this very architecture has
		arch += "a"
	}
	testenv.Run(t, testenv.Command(t, "ptxas", append(flags, "-Werror", "-arch="+arch, "-o", cubin, source)...))
	return cubin
}

// machineCode returns the instructions of a cubin, one a line.
func machineCode(t *testing.T, cubin string) string {
	t.Helper()
	out := testenv.Run(t, testenv.Command(t, "nvdisasm", "-c", cubin))
	return strings.Join(regexp.MustCompile(`(?m)/\*[0-9a-f]{4}\*/.*;`).FindAllString(string(out), -1), "\n")
}

// assembleEverywhere takes the oldest architecture that has a kernel's ops, or all that do.
func assembleEverywhere(t *testing.T, f *ir.Func) {
	t.Parallel()
	newer := analysis.Any(f.Blocks, func(v *ir.Value) bool { return !ptx.Target(ptx.OldestSM).Has(v.Op) })
	for _, sm := range []int{70, 80, 90, 100, 120} {
		if analysis.Any(f.Blocks, func(v *ir.Value) bool { return !ptx.Target(sm).Has(v.Op) }) {
			continue
		}
		assemble(t, emit(t, f, sm), sm)
		if !*allArchitectures && !newer {
			return
		}
	}
}

func newerKernels() []*ir.Func {
	return slices.DeleteFunc(plugintest.Kernels(ptx.Target(80)), func(f *ir.Func) bool { return f.Name != "arithmetic_f32" })
}

func TestEveryOpAssembles(t *testing.T) {
	for _, f := range slices.Concat(plugintest.Kernels(ptx.Target(70)), newerKernels()) {
		t.Run(f.Name, func(t *testing.T) { assembleEverywhere(t, f) })
	}
}

func TestDumpedKernelsAssemble(t *testing.T) {
	if *loweredDir == "" {
		t.Skip("no -lowered folder")
	}
	files, err := filepath.Glob(filepath.Join(*loweredDir, "*.lowered.ir"))
	if len(files) == 0 {
		t.Fatalf("no lowered kernels in %s: %v", *loweredDir, err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			assembleEverywhere(t, irtest.Parse(t, string(testenv.Read(t, file))))
		})
	}
}

// stencil has a file name that PTX cannot hold as it is.
const stencil = `func "main.größe·1" (vin:ptr "in */ \n", vout:ptr, vsum:ptr, vn:i32) () kernel 128 1 1 fastmath @ "C:\\Users\\é \"q\"\n/a.go" 3 1 "f" {
b0:
	vi:i32 = localid
	jump bloop
bloop: b0 bagain
	vj:i32 = phi vi vnext
	vleft:i32 = add vj i32(-1)
	vright:i32 = add vj i32(1)
	vp:ptr = index vin vleft imm=4
	vq:ptr = index vin vright imm=4
	va:f32 = load vp cell=f32 space=global readonly @ "b.go" 10 2 "f"
	vb:f32 = load vq cell=f32 space=global readonly @ "b.go" 11 2 "f"
	vproduct:f32 = fmul va vb @ "b.go" 12 2 "f"
	vtotal:f32 = fadd vproduct va @ "b.go" 13 2 "f"
	vleast:f32 = fmin vtotal vb
	vok:bool = flt vleast f32(9)
	branch vok bstore babort
babort:
	abort
bstore:
	vr:ptr = index vout vj imm=4
	store vr vleast cell=f32 space=global @ "b.go" 14 2 "f"
	vnext:i32 = add vj i32(128)
	vmore:bool = lts vnext vn
	branch vmore bagain bdone
bagain:
	jump bloop
bdone:
	vold:f32 = atomicadd vsum vleast cell=f32 space=global
	return
}`

func TestMachineCode(t *testing.T) {
	module := emit(t, irtest.Parse(t, stencil), 90)
	code := machineCode(t, assemble(t, module, 90, "-lineinfo"))
	for _, want := range []string{`LDG.E.CONSTANT .*\+-0x4\]`, `LDG.E.CONSTANT .*\+0x4\]`, `IMAD.WIDE`, `FMUL.FTZ`,
		`FADD.FTZ`, `FMNMX.FTZ.NAN`, `REDG?\.E\.ADD`} {
		if !regexp.MustCompile(want).MatchString(code) {
			t.Errorf("no %s in\n%s", want, code)
		}
	}
	bare := regexp.MustCompile(`(?m)^\s*\.(loc|file) .*$`).ReplaceAll(module, nil)
	if other := machineCode(t, assemble(t, bare, 90)); other != code {
		t.Errorf("line information changes the code:\n%s\nwithout it:\n%s", code, other)
	}
}

func TestMachineCodeHasGoLines(t *testing.T) {
	cubin := assemble(t, emit(t, irtest.Parse(t, stencil), 70), 70, "-lineinfo")
	out, err := testenv.Command(t, "nvdisasm", "-c", "-g", cubin).Output()
	if err != nil || !regexp.MustCompile(`b\.go", line 12\s+\S+\s+FMUL`).Match(out) {
		t.Errorf("the product is not on line 12: %v\n%s", err, out)
	}
}

func TestBarriersVoteOnlyWhereAnAbortCouldStrand(t *testing.T) {
	const loop = `func "k" (vp:ptr, vn:i32) () kernel 64 1 1 {
	b0:
		jump bloop
	bloop: b0 bagain
		vi:i32 = phi i32(0) vnext
		barrier
		vshared:i32 = load i32(0) cell=i32 space=local
		vfixed:i32 = load vp cell=i32 space=global readonly
		vok:bool = ltu vshared vn
		branch vok bgo bfail
	bgo:
		vnext:i32 = add vi i32(1)
		vmore:bool = lts vnext %s
		branch vmore bagain bdone
	bagain:
		jump bloop
	bfail:
		%s
	bdone:
		return
	}`
	for _, test := range []struct {
		bound, failure string
		votes          bool
	}{{"vshared", "abort", true}, {"vn", "abort", false}, {"vfixed", "abort", false}, {"vshared", "return", false}} {
		module := emit(t, irtest.Parse(t, fmt.Sprintf(loop, test.bound, test.failure)), 90)
		if votes := bytes.Contains(module, []byte("bar.red")); votes != test.votes {
			t.Errorf("%+v: votes is %t\n%s", test, votes, module)
		}
	}
}
