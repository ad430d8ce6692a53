//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/test/testenv"
)

func TestMain(m *testing.M) {
	if os.Getenv("OMPI_COMM_WORLD_RANK") != "" {
		main()
		return
	}
	m.Run()
}

func TestRanksAgreeWithPlainGo(t *testing.T) {
	const n, steps = 61, 40
	cur, next := make([]float32, (n+2)*n), make([]float32, (n+2)*n)
	for i := range n * n {
		cur[n+i] = initial(i%n, i/n, n)
	}
	for range steps {
		for i := n; i < (n+1)*n; i++ {
			next[i] = relax(cur, i%n, i, n)
		}
		cur, next = next, cur
	}
	want := summary(cur[n : (n+1)*n])
	for ranks := 1; ranks <= 3; ranks++ {
		cmd := exec.Command(testenv.Tool(t, "mpirun"), "--allow-run-as-root", "--oversubscribe", "-np", fmt.Sprint(ranks),
			"--mca", "pml", "ob1", "--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo", "--mca", "oob_tcp_if_include", "lo",
			os.Args[0], "-n", fmt.Sprint(n), "-steps", fmt.Sprint(steps))
		out, err := cmd.CombinedOutput()
		if text := string(out); err != nil || !strings.Contains(text, want) || strings.Count(text, ": rows ") != ranks {
			t.Errorf("%d ranks: %v\n%s\nwant %s", ranks, err, text, want)
		}
	}
}
