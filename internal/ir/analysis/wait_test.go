package analysis_test

import (
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

func TestWaitLoops(t *testing.T) {
	// Each body ends in a branch to bagain or bdone, and defines vnext.
	const frame = `func "k" (vp:ptr, vn:i32) () kernel 8 1 1 frame=4 {
	b0:
		jump bloop
	bloop: b0 bagain
		vi:i32 = phi i32(0) vnext
		BODY
	bagain:
		jump bloop
	bdone:
		return
	}`
	const count = "vnext:i32 = add vi i32(1); vmore:bool = lts vnext vn; branch vmore bagain bdone"
	for _, test := range []struct {
		name, body string
		waits      bool
	}{
		{"a lock", "vnext:i32 = atomiccas vp i32(0) i32(1) G; vc:bool = eq vnext i32(0); branch vc bdone bagain", true},
		{"polling by addition", "vnext:i32 = atomicadd vp i32(0) G; vc:bool = eq vnext vn; branch vc bdone bagain", true},
		{"a result from the last turn", "vnext:i32 = atomicload vp G; vc:bool = eq vi vn; branch vc bdone bagain", true},
		{"a result kept in memory", `vnext:i32 = atomicload vp G; store i32(0) vnext cell=i32 space=private
			vx:i32 = load i32(0) cell=i32 space=private; vc:bool = eq vx vn; branch vc bdone bagain`, true},
		{"a count of successes", `vx:i32 = atomicload vp G; vc:bool = eq vx vn; branch vc byes bno
			byes:; vup:i32 = add vi i32(1); jump bjoin; bno:; jump bjoin
			bjoin: byes bno; vnext:i32 = phi vup vi; vmore:bool = lts vnext vn; branch vmore bagain bdone`, true},
		{"an exit behind the test", `vnext:i32 = atomicload vp G; vc:bool = eq vnext vn; branch vc byes bagain
			byes:; vd:bool = eq vn i32(1); branch vd bdone bagain`, true},
		{"a lock bit", `vnext:i32 = atomicload vp G; vfree:i32 = and vnext i32(-2); vheld:i32 = or vnext i32(1)
			vx:i32 = atomiccas vp vfree vheld G; vc:bool = eq vx vfree; branch vc bdone bagain`, true},
		{"a test before the swap", `vnext:i32 = atomicload vp G; vheld:bool = ne vnext i32(0); branch vheld bagain btry
			btry:; vx:i32 = atomiccas vp vnext i32(1) G; vc:bool = eq vx vnext; branch vc bdone bagain`, true},

		{"a retry after a load", `vnext:i32 = atomicload vp G; vnew:i32 = mul vnext vn
			vx:i32 = atomiccas vp vnext vnew G; vc:bool = eq vx vnext; branch vc bdone bagain`, false},
		{"a retry with what was found", `vnew:i32 = mul vi vn
			vnext:i32 = atomiccas vp vi vnew G; vc:bool = ne vi vnext; branch vc bagain bdone`, false},
		{"a count beside a claim", `vx:i32 = atomicswap vp i32(1) G; vc:bool = eq vx i32(0); branch vc byes bjoin
			byes:; store vp vi G; jump bjoin; bjoin:;` + count, false},
		{"a poll for a panic", `vx:i32 = atomicload vp G; vc:bool = eq vx vn; branch vc bstop bgo
			bstop:; abort; bgo:;` + count, false},
	} {
		body := strings.NewReplacer(";", "\n", " G", " cell=i32 space=global").Replace(test.body)
		funcs, err := ir.Parse(strings.Replace(frame, "BODY", body, 1))
		if err != nil {
			t.Fatalf("%s: %v", test.name, err)
		}
		if waits := len(analysis.WaitLoops(funcs[0], funcs[0].Flow())) > 0; waits != test.waits {
			t.Errorf("%s: waits is %t", test.name, waits)
		}
	}
}
