//go:build race

package host_test

import (
	"os"
	"strings"
	"testing"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin/host"
	"github.com/sickle/sickle/internal/test/testenv"
)

// Each racy kernel runs in a process of its own, since a race fails the test that has it.
func TestRacesBetweenItemsAreReported(t *testing.T) {
	var identity byte
	x := make([]int, 1025)
	racy := map[string]func() error{
		"neighbours": func() error { return items(1024, func(i int) { x[i] = x[i+1] }) },
		"groups":     func() error { return groups(2, 4, func(it host.Item) { x[it.Local()[0]]++ }) },
		"no second barrier": func() error {
			return groups(1, 4, func(it host.Item) {
				shared, i := host.Local[int](it, unsafe.Pointer(&identity), 4), it.Local()[0]
				for range 2 {
					shared[i] = i
					barrier(it)
					x[i] = shared[3-i]
				}
			})
		},
	}
	if kernel := racy[os.Getenv("RACY_KERNEL")]; kernel != nil {
		kernel()
		return
	}
	for name := range racy {
		cmd := testenv.Again(t, "RACY_KERNEL="+name)
		if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), "DATA RACE") {
			t.Errorf("%s: no race was reported:\n%s", name, out)
		}
	}
}
