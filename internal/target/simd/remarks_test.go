//go:build unix

package simd_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/amd64"
)

func init() { pipeline.Verifying = true }

func TestRemarks(t *testing.T) {
	const (
		at   = ` cell=f32 space=global @ "k.go" 7 1 "k"`
		load = "; vq:ptr = index vp vj imm=4; vx:f32 = load vq" + at
		work = "vy:f32 = fdiv vx f32(3); vz:f32 = sqrt vy; vw:f32 = sqrt vz; vr:ptr = index vp vi imm=4"
		spin = "jump b1; b1:; vo:i32 = atomicswap vp vn cell=i32 space=global; vc:bool = eq vo vn; branch vc b1 b2; b2:;"
	)
	for _, test := range []struct {
		body string
		line int
		want string
	}{
		{"vj:i32 = add vi vn" + load, 7, "vectorised: the lanes are side by side"},
		{"vj:i32 = add vi vn" + load, 1, "vectorised: 32 items at a time"},
		{"vj:i32 = add vn vn" + load, 7, "vectorised: one access serves all lanes"},
		{"vj:i32 = mul vi i32(3)" + load, 7, "vectorised: by shuffling, since neighbouring items are 12 bytes apart"},
		{"vj:i32 = mul vi i32(50)" + load, 7,
			"not vectorised: it is a gather or a scatter, since neighbouring items are 200"},
		{"vj:i32 = mul vi vn" + load, 7, "not vectorised: it is a gather or a scatter, since neighbouring items are no"},
		{"vx:f32 = atomicadd vp f32(1)" + at, 7, "not vectorised: an atomic op"},
		{spin + "vj:i32 = add vi vn" + load, 1, "not vectorised: an item may wait"},
	} {
		kernel := parse(t, `func "k" (vp:ptr, vn:i32) () kernel 1024 1 1 @ "k.go" 1 1 "k" {
		b0:
			vi:i32 = localid
			%s
			store vr vw cell=f32 space=global
			return
		}`, strings.ReplaceAll(test.body+";"+work, ";", "\n"))
		var trace pipeline.Trace
		_, err := simd.Target(amd64.AVX512).Generate(kernel, &trace)
		must(t, err)
		if !slices.ContainsFunc(trace.Remarks, func(r pipeline.Remark) bool {
			return r.Pos.Line == test.line && strings.HasPrefix(string(r.Kind)+": "+r.Detail, test.want)
		}) {
			t.Errorf("no remark %q on line %d, among %v", test.want, test.line, trace.Remarks)
		}
	}
}
