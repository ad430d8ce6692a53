package target_test

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/target"
	"github.com/sickle/sickle/internal/target/clike"
	"github.com/sickle/sickle/internal/target/ptx"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/amd64"
	"github.com/sickle/sickle/internal/target/simd/arm64"
	"github.com/sickle/sickle/internal/target/spirv"
	"github.com/sickle/sickle/internal/test/irtest"
	"github.com/sickle/sickle/internal/test/testenv"
)

var update = flag.Bool("update", false, "rewrite the snapshots in testdata")

func init() { pipeline.Verifying = true }

// A snapshot of binary code is its hash and then a listing, which varies with the tool and so is not compared.
var targets = []struct {
	ext string
	*target.Target
	// These are outside tools, which take the module's path last. The plugins' tests compile the C.
	check, list string
}{
	{".ptx", ptx.Target(80), "ptxas -Werror -arch=sm_80", ""},
	{".cl", clike.OpenCL(clike.OpenCLOptions{}), "", ""},
	{".hip", clike.HIP(64), "", ""},
	{".spvasm", spirv.New(spirv.Options{}), "spirv-val --target-env opencl2.2", "spirv-dis --no-header --no-indent"},
	{".avx2", simd.Target(amd64.AVX2), "", objdump},
	{".avx512", simd.Target(amd64.AVX512), "", objdump},
	{".neon", simd.Target(arm64.NEONDot), "", objdumpArm},
}

const (
	objdump    = "objdump -D -b binary -m i386:x86-64 -M intel --start-address=64 --no-show-raw-insn"
	objdumpArm = "aarch64-linux-gnu-objdump -D -b binary -m aarch64 --start-address=64 --no-show-raw-insn"
)

// A snapshot shows what a change does to the code. After one that is meant, run with -update and read the difference.
func TestSnapshots(t *testing.T) {
	inputs, err := filepath.Glob("testdata/*.ir")
	if len(inputs) == 0 {
		t.Fatalf("no kernels: %v", err)
	}
	for _, input := range inputs {
		for _, to := range targets {
			path := strings.TrimSuffix(input, ".ir") + to.ext
			t.Run(filepath.Base(path), func(t *testing.T) {
				module := emit(t, to.Target, input)
				got := string(module)
				if to.list != "" {
					got = fmt.Sprintf("sha256 %x\n", sha256.Sum256(module))
				}
				if *update {
					must(t, os.WriteFile(path, append([]byte(got), tool(t, to.list, module)...), 0o666))
				}
				want := testenv.Read(t, path)
				if to.list != "" {
					want = want[:bytes.IndexByte(want, '\n')+1]
				}
				if diff := cmp.Diff(string(want), got); diff != "" {
					t.Errorf("-snapshot +now:\n%s", diff)
				}
				tool(t, to.check, module)
			})
		}
	}
}

var must = testenv.Must

func emit(t *testing.T, to *target.Target, path string) []byte {
	kernel := irtest.Parse(t, string(testenv.Read(t, path)))
	module, err := to.Emit(kernel)
	must(t, err)
	return module
}

// tool runs a command, if there is one, on a file that holds the module.
func tool(t *testing.T, command string, module []byte) []byte {
	words := strings.Fields(command)
	if len(words) == 0 {
		return nil
	}
	cmd := testenv.Command(t, words[0], append(words[1:], "module")...)
	cmd.Dir = t.TempDir()
	must(t, os.WriteFile(filepath.Join(cmd.Dir, "module"), module, 0o666))
	return testenv.Run(t, cmd)
}
