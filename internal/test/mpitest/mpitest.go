// Package mpitest starts a test's own program as the ranks of an MPI job, on this machine's loopback alone.
package mpitest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/sickle/sickle/internal/test/testenv"
)

const rankVariable = "SICKLE_TEST_IS_RANK"

// IsRank reports whether [Launcher.Run] started this process.
func IsRank() bool { return os.Getenv(rankVariable) != "" }

// Launcher is one library's mpirun.
type Launcher struct {
	Name string
	// Program and Compiler have Debian's names, under which both libraries can be installed at once.
	Program, Compiler string
	flags             []string
}

// Launchers lists one for each library.
var Launchers = []Launcher{
	{"OpenMPI", "mpirun.openmpi", "mpicc.openmpi", []string{
		"--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca", "pml", "ob1",
		"--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo", "--mca", "oob_tcp_if_include", "lo"}},
	{"MPICH", "mpirun.mpich", "mpicc.mpich", []string{
		"-launcher", "fork", "-hosts", "127.0.0.1", "-iface", "lo", "-genv", "UCX_TLS", "self,sm"}},
}

// Run runs the ranks with some arguments, and returns all that they print.
func (l Launcher) Run(t *testing.T, ranks int, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, testenv.Tool(t, l.Program), l.flags...)
	cmd.Args = append(append(cmd.Args, "-np", fmt.Sprint(ranks), os.Args[0]), args...)
	cmd.Env = append(os.Environ(), rankVariable+"=1")
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that it ends the ranks
	cmd.WaitDelay = 10 * time.Second
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// Each runs a subtest under each library with 1, 2 and 3 ranks. Outside CI, 3 ranks are enough.
func Each(t *testing.T, test func(t *testing.T, l Launcher, ranks int)) {
	for _, l := range Launchers {
		for ranks := 1; ranks <= 3; ranks++ {
			if ranks == 3 || os.Getenv("CI") != "" {
				t.Run(fmt.Sprint(l.Name, "/", ranks), func(t *testing.T) { test(t, l, ranks) })
			}
		}
	}
}
