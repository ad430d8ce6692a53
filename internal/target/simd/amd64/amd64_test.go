package amd64_test

import (
	"testing"

	"github.com/sickle/sickle/internal/target/simd/amd64"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
	"github.com/sickle/sickle/internal/target/simd/mach"
	"github.com/sickle/sickle/internal/test/simdtest"
)

type forms = []*mach.Form

func TestSelection(t *testing.T) {
	const (
		negatedFMA = "vminus:f32 = fneg vx; vresult:f32 = fma vminus vy vy"
		maskedSub  = "vc:bool = lts vi vj; vless:f32 = fsub vx vy; vresult:f32 = select vc vless vx"
		rotate     = "vresult:i32 = rotl vi i32(5)"
		dot        = "vresult:i32 = dot4us vi vj vn"
		gather     = "vq:ptr = index vp vi imm=4; vresult:i32 = load vq cell=i32 space=global"
		everyOther = "vq:ptr = index vp vid imm=8; vresult:i32 = load vq cell=i32 space=global"
		wide       = "va:i64 = sext vi; vb:i64 = sext vj; vc:i64 = mul va vb; vd:i64 = shru vc i32(7); vresult:i32 = narrow vd"
	)
	simdtest.Run(t, []simdtest.Case{
		{ISA: amd64.AVX2, Code: "vresult:i32 = mul vi i32(9)", Want: forms{x86.VShlImm[0]}, Avoid: forms{x86.VMul[0]}},
		{ISA: amd64.AVX2, Code: negatedFMA, Want: forms{x86.FMA[1][0].Packed[0]}, Avoid: forms{x86.VXor}},
		{ISA: amd64.AVX2, Code: maskedSub, Want: forms{x86.VBlend[0]}},
		{ISA: amd64.AVX512, Code: maskedSub, Want: forms{x86.KCmpS[0], x86.FSub.Packed[0]}, Avoid: forms{x86.VBlend[0]}},
		{ISA: amd64.AVX2, Code: rotate, Want: forms{x86.VShlImm[0], x86.VShrImm[0]}},
		{ISA: amd64.AVX512, Code: rotate, Want: forms{x86.VRolImm[0]}, Avoid: forms{x86.VShrImm[0]}},
		{ISA: amd64.AVX512, Code: wide, Want: forms{x86.VMulS32}, Avoid: forms{x86.VMul[1]}},
		{ISA: amd64.AVX512, Code: dot, Want: forms{x86.MultiplyPairs}, Avoid: x86.DotBytes[:]},
		{ISA: amd64.AVX2VNNI, Code: dot, Want: x86.DotBytes[:1], Avoid: x86.DotBytes[1:]},
		{ISA: amd64.AVX512VNNI, Code: dot, Want: x86.DotBytes[1:], Avoid: x86.DotBytes[:1]},
		{ISA: amd64.AVX2, Code: gather, Want: forms{x86.Gather[0][0]}},
		{ISA: amd64.AVX512, Code: gather, Want: forms{x86.Gather512[0][0]}},
		{ISA: amd64.AVX2, Code: everyOther, Want: forms{x86.Permute}},
	})
}

// On a processor that has AVX-512, running the code would not show this.
func TestAVX2TakesNothingFromAVX512(t *testing.T) {
	for f := range simdtest.AllForms(t, amd64.AVX2) {
		if x86.NeedsAVX512(f) || f.Result == mach.Mask || f == x86.DotBytes[0] {
			t.Errorf("code for AVX2 has %q", f.Encoding)
		}
	}
}
