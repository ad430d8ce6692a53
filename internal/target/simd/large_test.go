//go:build unix

package simd_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin/emu"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/amd64"
)

// chainOfLoops has n loops. Each takes as many turns as the count of the one before tells it,
// and has constants of its own. All the counts are live until the end.
func chainOfLoops(t *testing.T, n int) *ir.Func {
	var loops, sums strings.Builder
	for i := 1; i <= n; i++ {
		spell := strings.NewReplacer("#", fmt.Sprint(i), "~", fmt.Sprint(i-1))
		spell.WriteString(&loops, `vstart#:i32 = mul vcount~ i32(#)
			jump bloop#
		bloop#: bafter~ bagain#
			vx#:i32 = phi vstart# vhalf#
			vsteps#:i32 = phi i32(#) vcount#
			vcount#:i32 = add vsteps# i32(3)
			vhalf#:i32 = shru vx# i32(2)
			vmore#:bool = ne vhalf# i32(0)
			branch vmore# bagain# bafter#
		bagain#:
			jump bloop#
		bafter#:
		`)
		spell.WriteString(&sums, "vsum#:i32 = add vsum~ vcount#\n")
	}
	return parse(t, `func "chain" (vout:ptr) () kernel 64 1 1 {
	bafter0:
		vi:i32 = localid
		vcount0:i32 = mul vi vi
		vsum0:i32 = add vi i32(1)
		%s%s
		vp:ptr = index vout vi imm=4
		store vp vsum%d cell=i32 space=global
		return
	}`, &loops, &sums, n)
}

// So many values are live for so long that some are spilled before liveness is computed.
func TestLargeKernelAgainstEmu(t *testing.T) {
	kernel, results := chainOfLoops(t, 200), guarded(t, 4*64)
	var memory emu.Memory
	launch := row(64, 64, emu.Map(&memory, results))
	must(t, memory.Run(kernel.Clone(), launch))
	want := slices.Clone(results)
	for _, f := range forms(t) {
		if f.registers > 1 {
			continue
		}
		clear(results)
		must(t, f.load(t, kernel)(launch))
		if !slices.Equal(results, want) {
			t.Errorf("%v differs from emu", f)
		}
	}
}

func TestMemoryGrowsWithTheKernel(t *testing.T) {
	allocated := func(loops int) float64 {
		kernel := chainOfLoops(t, loops)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		simd.EmitForm(kernel, amd64.AVX512, 1, 4)
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	if small, large := allocated(200), allocated(1600); large > 8*small {
		t.Errorf("eight times the loops allocate %.1f times the memory", large/small)
	}
}
