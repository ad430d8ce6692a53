package legalize

import (
	"fmt"
	"slices"
	"testing"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/test/irtest"
)

// lockKernel gives each item, twice over, the count of those that took a lock before it. It takes a line to put between.
const lockKernel = `func "k" (vout:ptr, vvictim:i32, vstep:i32) () kernel 8 1 1 {
b0:
	vl:i32 = localid
	vfirst:bool = eq vl i32(0)
	branch vfirst bclear bready
bclear:
	store i32(0) i64(0) cell=i64 space=local
	jump bready
bready:
	barrier
	jump bouter
bouter: bready bagain
	vturn:i32 = phi i32(0) vnext
	vsum:i32 = phi i32(0) vtotal
	jump bspin
bspin:
	vold:i32 = atomicswap i32(0) i32(1) cell=i32 space=local ordered
	vheld:bool = ne vold i32(0)
	branch vheld bspin bcritical
bcritical:
	vcount:i32 = load i32(4) cell=i32 space=local
	vmore:i32 = add vcount i32(1)
	store i32(4) vmore cell=i32 space=local
	vfails:bool = eq vl vvictim
	branch vfails bfail bunlock
bfail:
	abort
bunlock:
	atomicstore i32(0) i32(0) cell=i32 space=local ordered
	%s
	vtotal:i32 = add vsum vcount
	vnext:i32 = add vturn i32(1)
	vrepeat:bool = lts vnext i32(2)
	branch vrepeat bagain bdone
bagain:
	jump bouter
bdone:
	vp:ptr = index vout vl imm=4
	store vp vtotal cell=i32 space=global
	return
}`

// Lockstep is safe if all items meet in each turn of every loop that waits.
func TestWaitLoopsYield(t *testing.T) {
	for _, between := range []string{"", "barrier", "subbarrier"} {
		f := irtest.Parse(t, fmt.Sprintf(lockKernel, between))
		legalize(t, f, Options{})

		for _, loop := range analysis.WaitLoops(f, f.Flow()) {
			if !analysis.Any(loop.Blocks, func(v *ir.Value) bool { return v.Op == ir.OpBarrier || v.Op == ir.OpBallot }) {
				t.Fatalf("with %q between, items do not meet in the loop at b%d:\n%s", between, loop.Header.ID, f)
			}
		}
		var sum int32
		for _, counts := range emulate(t, f, items, 0) {
			sum += counts
		}
		if want := int32(2 * items * (2*items - 1) / 2); sum != want {
			t.Errorf("with %q between, the counts add up to %d, want %d", between, sum, want)
		}
	}
}

func TestIndependentThreadsNeedNotYield(t *testing.T) {
	kernel := irtest.Parse(t, fmt.Sprintf(lockKernel, ""))
	legalize(t, kernel, Options{IndependentThreads: true})
	if !slices.ContainsFunc(kernel.Flow().Loops, func(l *ir.Loop) bool { return len(l.Blocks) == 1 }) {
		t.Errorf("the spin loop has gone:\n%s", kernel)
	}
}
