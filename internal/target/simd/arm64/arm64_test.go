package arm64_test

import (
	"slices"
	"testing"

	"github.com/sickle/sickle/internal/target/simd/arm64"
	"github.com/sickle/sickle/internal/target/simd/arm64/a64"
	"github.com/sickle/sickle/internal/target/simd/mach"
	"github.com/sickle/sickle/internal/test/simdtest"
)

type forms = []*mach.Form

func TestSelection(t *testing.T) {
	const (
		negatedFMA = "vminus:f32 = fneg vx; vresult:f32 = fma vminus vy vy"
		byUniform  = "vscale:f32 = stof vn; vresult:f32 = fmul vx vscale"
		dot        = "vresult:i32 = dot4s vi vj vn"
		relaxed    = "vresult:i32 = atomicadd vp vi cell=i32 space=global"
		ordered    = relaxed + " ordered"
		acquire    = "vresult:i32 = atomicload vown cell=i32 space=global ordered"
		gather     = "vq:ptr = index vp vi imm=4; vresult:i32 = load vq cell=i32 space=global"
		everyOther = "vq:ptr = index vp vid imm=8; vresult:i32 = load vq cell=i32 space=global"
	)
	simdtest.Run(t, []simdtest.Case{
		{ISA: arm64.NEON, Code: "vresult:i32 = mul vi i32(9)", Want: forms{a64.VShlImm[0]}, Avoid: forms{a64.VMul[0]}},
		{ISA: arm64.NEON, Code: "vresult:i32 = rotl vi i32(5)", Want: forms{a64.VShrInsert[0]}},
		{ISA: arm64.NEON, Code: negatedFMA, Want: forms{a64.VFMA[1][0]}, Avoid: forms{a64.FNeg.Packed[0]}},
		{ISA: arm64.NEON, Code: byUniform, Want: forms{a64.VFMulBy[0]}, Avoid: forms{a64.SplatFloat[0]}},
		{ISA: arm64.NEON, Code: dot, Want: a64.SignedBytes.Multiply[:]},
		{ISA: arm64.NEONDot, Code: dot, Want: forms{a64.SignedBytes.Dot}, Avoid: a64.SignedBytes.Multiply[:]},
		{ISA: arm64.NEON, Code: relaxed, Want: forms{a64.FetchAddLoop[0][0]}},
		{ISA: arm64.NEON, Code: ordered, Want: forms{a64.FetchAddLoop[1][0]}, Avoid: forms{a64.FetchAddLoop[0][0]}},
		{ISA: arm64.NEONDot, Code: ordered, Want: forms{a64.FetchAdd[1][0]}, Avoid: forms{a64.FetchAdd[0][0]}},
		{ISA: arm64.NEON, Code: acquire, Want: forms{a64.LoadAcquire[0]}},
		{ISA: arm64.NEON, Code: gather, Want: forms{a64.LoadLane[4]}},
		{ISA: arm64.NEON, Code: everyOther, Want: forms{a64.Lookup}},
	})
}

// On a later processor, running the code would not show this.
func TestNEONTakesNothingAfterArmv8(t *testing.T) {
	later := forms{a64.SignedBytes.Dot, a64.UnsignedBytes.Dot}
	for _, pair := range slices.Concat(a64.Swap[:], a64.FetchAdd[:], a64.CompareAndSwap[:]) {
		later = append(later, pair[:]...)
	}
	used := simdtest.AllForms(t, arm64.NEON)
	for _, f := range later {
		if used[f] {
			t.Errorf("code for Armv8.0 has %q", f.Encoding)
		}
	}
}
