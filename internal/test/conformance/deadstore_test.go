package conformance

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/sickle/sickle"
)

func zero() int { return 0 }

func never() bool { return false }

var deadStoreTotal int

func recordTotal(x int) { deadStoreTotal = x }

// None of these stores can happen, and folding removes most. But the source has them, so
// the launch waits and gives the error itself.
func TestLaunchesWaitForStoresThatAreRemoved(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		x, out, held := make([]int, 4), make([]int, 4), make([]int, 4)
		buffer := Hold(t, held)
		rows, total, unmade := [][]int{out}, new(int64), make([]int, 0, 4)
		var missing func(int) int
		var boxed any = "no int"
		var absent [2]fmt.Stringer
		put := func(i, x int) { out[i] = x }
		for name, body := range map[string]func(int){
			"division": func(i int) { out[i] = x[i] / zero() },
			"in a branch": func(i int) {
				held[i] = 1
				if i == 2 {
					out[i] = x[i] % zero()
				}
			},
			"constant panic": func(i int) {
				if size := 0; size == 0 {
					panic("no size")
				}
				out[i] = 1
			},
			"empty slice":    func(i int) { unmade[i] = x[i] },
			"nil pointer":    func(i int) { var p *int; out[i] = *p },
			"nil func":       func(i int) { out[i] = missing(i) },
			"assertion":      func(i int) { out[i] = boxed.(int) },
			"nil interfaces": func(i int) { out[i] = len(absent[i&1].String()) },
			"row":            func(i int) { rows[i/4][i] = 1 / zero() },
			"atomic":         func(i int) { atomic.AddInt64(total, int64(i/zero())) },
			"callee":         func(i int) { recordTotal(i / zero()) },
			"func value":     func(i int) { put(i, i/zero()) },
			"own closure":    func(i int) { func() { out[i] = i / zero() }() },
			"dead branch": func(i int) {
				if never() {
					out[i] = 1
				}
				held[i] = 1 / x[i]
			},
			"dead call": func(i int) { var p *int; recordTotal(*p) },
			"empty loop": func(i int) {
				for j := range zero() {
					out[j] = 1
				}
				held[i] = 1 / x[i]
			},
		} {
			if _, ok := errors.AsType[*sickle.KernelError](q.For(4, body)); !ok {
				t.Errorf("%s: the launch gave no KernelError, and Wait gives %v", name, q.Wait())
			}
			_ = buffer.Update(func() {}) // clears the mark that the panic may have left
		}
	})
}
