package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/test/mpitest"
)

func TestMain(m *testing.M) {
	if mpitest.IsRank() {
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
	mpitest.Each(t, func(t *testing.T, l mpitest.Launcher, ranks int) {
		out, err := l.Run(t, ranks, "-n", fmt.Sprint(n), "-steps", fmt.Sprint(steps))
		if err != nil || !strings.Contains(out, want) || strings.Count(out, ": rows ") != ranks {
			t.Errorf("%v\n%s\nwant %s", err, out, want)
		}
	})
}
