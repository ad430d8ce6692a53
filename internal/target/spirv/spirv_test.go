package spirv

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target"
	"github.com/sickle/sickle/internal/test/drivertest"
	"github.com/sickle/sickle/internal/test/headertest"
	"github.com/sickle/sickle/internal/test/irtest"
	"github.com/sickle/sickle/internal/test/plugintest"
	"github.com/sickle/sickle/internal/test/testenv"
)

var lowered = flag.String("lowered", "", "also validate each *.lowered.ir in this `folder`, as SICKLE_DUMP writes them")

func TestHeader(t *testing.T) {
	headertest.Compare(t, "numbers.go", `
		#include <spirv/unified1/spirv.h>
		#include <spirv/unified1/OpenCL.std.h>`, "Spv", "OpenCL")
}

func emitted(t *testing.T, to *target.Target, kernel *ir.Func) []byte {
	module, err := to.Emit(kernel)
	if err != nil {
		t.Fatal(err)
	}
	return module
}

func tool(t *testing.T, input []byte, name string, args ...string) []byte {
	t.Helper()
	cmd := testenv.Command(t, name, args...)
	cmd.Stdin = bytes.NewReader(input)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Errorf("%s: %v\n%s", name, err, out)
	}
	return out
}

// validate uses the rules of OpenCL 2.2, the first with SPIR-V 1.1, unless the module needs an extension of OpenCL.
func validate(t *testing.T, module []byte) {
	environment := "opencl2.2"
	atomic64 := []byte{byte(opCapability), 0, 2, 0, capabilityInt64Atomics, 0, 0, 0}
	float16 := []byte{byte(opCapability), 0, 2, 0, capabilityFloat16, 0, 0, 0}
	if bytes.Contains(module, atomic64) || bytes.Contains(module, float16) || bytes.Contains(module, []byte("SPV_INTEL_subgroups")) {
		environment = "spv1.1"
	}
	tool(t, module, "spirv-val", "--target-env", environment, "-")
}

func TestValid(t *testing.T) {
	to := New(Options{SubGroupSize: IntelSubGroupSize, Half: true})
	for _, kernel := range plugintest.Kernels(to) {
		t.Run(kernel.Name, func(t *testing.T) { validate(t, emitted(t, to, kernel)) })
	}
}

func TestScalarIsAHint(t *testing.T) {
	to := New(Options{Scalar: true})
	module := emitted(t, to, plugintest.Kernels(to)[0])
	validate(t, module)
	if text := tool(t, module, "spirv-dis", "-"); !bytes.Contains(text, []byte("VecTypeHint")) {
		t.Errorf("the module has no hint:\n%s", text)
	}
}

func TestDumpedKernelsAreValid(t *testing.T) {
	if *lowered == "" {
		t.Skip("needs -lowered")
	}
	paths, _ := filepath.Glob(filepath.Join(*lowered, "*.lowered.ir"))
	if len(paths) == 0 {
		t.Fatalf("%s holds no kernel", *lowered)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			kernel := irtest.Parse(t, string(testenv.Read(t, path)))
			validate(t, emitted(t, New(Options{SubGroupSize: IntelSubGroupSize, Half: true}), kernel))
		})
	}
}

func TestDeclaresOnlyWhatItUses(t *testing.T) {
	kernel := irtest.Parse(t, `func "k" (vp:ptr) () kernel 1 1 1 {
	b0:
		store vp f32(1) cell=f32 space=global
		return
	}`)
	text := tool(t, emitted(t, New(Options{SubGroupSize: IntelSubGroupSize}), kernel), "spirv-dis", "-")
	var got []string
	for _, match := range regexp.MustCompile(`Op(?:Capability|Extension) (.*)`).FindAllSubmatch(text, -1) {
		got = append(got, string(match[1]))
	}
	if want := []string{"Addresses", "Kernel", "Int64", "Int8"}; !slices.Equal(got, want) {
		t.Errorf("the module declares %q, want %q", got, want)
	}
}

// TestIntelCompiler compiles kernels that hold every op for a GPU with float64 and one without.
func TestIntelCompiler(t *testing.T) {
	drivertest.Slow(t)
	for gpu, float64 := range map[string]bool{"pvc": true, "dg2": false} {
		to := New(Options{SubGroupSize: IntelSubGroupSize})
		to.Float64 = float64
		for _, kernel := range plugintest.Kernels(to) {
			t.Run(gpu+"/"+kernel.Name, func(t *testing.T) {
				t.Parallel()
				dir := t.TempDir()
				path := filepath.Join(dir, "k.spv")
				if err := os.WriteFile(path, emitted(t, to, kernel), 0o666); err != nil {
					t.Fatal(err)
				}
				tool(t, nil, "ocloc", "compile", "-spirv_input", "-file", path, "-device", gpu, "-out_dir",
					filepath.Join(dir, "out"),
					"-options", "-ze-fp32-correctly-rounded-divide-sqrt -ze-opt-greater-than-4GB-buffer-required")
			})
		}
	}
}
