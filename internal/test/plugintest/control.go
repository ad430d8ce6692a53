package plugintest

import (
	"testing"

	"github.com/sickle/sickle/internal/target"
)

func controlCases(*target.Target) []kernelCase {
	return []kernelCase{idCase(), phiCase(), nestedLoopCase(), abortCase()}
}

func idCase() kernelCase {
	out := make([]int32, 3*5*2*4*3*2)
	return kernelCase{
		kernel: parse(`func "ids" (vout:ptr) () kernel 3 5 2 {
		b0:
			vlx:i32 = localid
			vly:i32 = localid imm=1
			vlz:i32 = localid imm=2
			vgx:i32 = groupid
			vgy:i32 = groupid imm=1
			vgz:i32 = groupid imm=2
			vp0:ptr = index vout vlx imm=4
			vp1:ptr = index vp0 vly imm=12
			vp2:ptr = index vp1 vlz imm=60
			vp3:ptr = index vp2 vgx imm=120
			vp4:ptr = index vp3 vgy imm=480
			vp5:ptr = index vp4 vgz imm=1440
			vrow:i32 = mul vgy i32(100)
			vmark:i32 = add vrow vly
			vold:i32 = load vp5 cell=i32 space=global
			vonce:i32 = add vold i32(1)
			vnew:i32 = add vonce vmark
			store vp5 vnew cell=i32 space=global
			return
		}`),
		groups:  [3]int{4, 3, 2},
		buffers: [][]byte{bytesOf(out)},
		check: func(t *testing.T) {
			expect(t, "out", out, func(i int) int32 { return int32(1 + i/120%3*100 + i/3%5) })
		},
	}
}

// phiCase has phis that read one another, and that are read after the loop
// which their items leave at different times.
func phiCase() kernelCase {
	out := make([]int64, 4*groupSize)
	return kernelCase{
		kernel: parse(`func "phis" (vout:ptr) () kernel %d 1 1 {
		b0:
			vi:i32 = localid
			vtrips:i32 = remu vi i32(11)
			jump bloop
		bloop: b0 bnext
			vn:i32 = phi i32(0) vn1
			va:i64 = phi i64(1) vb
			vb:i64 = phi i64(2) vc
			vc:i64 = phi i64(3) va
			vodd:bool = phi bool(0) veven
			veven:bool = phi bool(1) vodd
			vf:f32 = phi f32(0.5) vf1
			vlast:i32 = phi i32(-1) vn
			vn1:i32 = add vn i32(1)
			vf1:f32 = fadd vf vf
			vmore:bool = lts vn vtrips
			branch vmore bnext bdone
		bnext:
			jump bloop
		bdone:
			vp0:ptr = index vout vi imm=32
			v0:i64 = select vodd va vc
			store vp0 v0 cell=i64 space=global
			vp1:ptr = offset vp0 imm=8
			store vp1 vb cell=i64 space=global
			vp2:ptr = offset vp0 imm=16
			v2:i64 = ftos vf1
			store vp2 v2 cell=i64 space=global
			vp3:ptr = offset vp0 imm=24
			vboth:i32 = mul vlast vn1
			v3:i64 = sext vboth
			store vp3 v3 cell=i64 space=global
			return
		}`, groupSize),
		buffers: [][]byte{bytesOf(out)},
		check: func(t *testing.T) {
			expect(t, "out", out, func(i int) int64 {
				trips := int64(i / 4 % 11)
				a, b, c := int64(1), int64(2), int64(3)
				for range trips {
					a, b, c = b, c, a
				}
				if trips%2 == 1 {
					c = a
				}
				return []int64{c, b, 1 << trips, (trips - 1) * (trips + 1)}[i%4]
			})
		},
	}
}

// nestedLoopCase continues an outer loop, leaves two at once, and returns from inside both.
func nestedLoopCase() kernelCase {
	out := make([]int32, 100)
	want := func(i int) int32 {
		sum := int32(i)
	outer:
		for a := int32(0); a < int32(i%7); a++ {
			for b := range a + 2 {
				switch sum = sum*3 + b; {
				case sum&7 == 1:
					continue outer
				case sum&31 == 2:
					break outer
				case sum&31 == 4:
					return 0
				}
			}
			sum ^= a
		}
		return sum
	}
	return kernelCase{
		kernel: parse(`func "loops" (vout:ptr) () kernel 100 1 1 {
		b0:
			vi:i32 = localid
			vtrips:i32 = remu vi i32(7)
			jump bouter
		bouter: b0 bcontinue bend
			va:i32 = phi i32(0) va1 va1
			vsum:i32 = phi vi vnext vmixed
			va1:i32 = add va i32(1)
			vgo:bool = lts va vtrips
			branch vgo benter bfinished
		benter:
			jump binner
		binner: benter bagain
			vb:i32 = phi i32(0) vb1
			vs:i32 = phi vsum vnext
			vtriple:i32 = mul vs i32(3)
			vnext:i32 = add vtriple vb
			vlow:i32 = and vnext i32(7)
			vc:bool = eq vlow i32(1)
			branch vc bcontinue btest
		bcontinue:
			jump bouter
		btest:
			vfive:i32 = and vnext i32(31)
			vbreak:bool = eq vfive i32(2)
			branch vbreak bbreak btest2
		btest2:
			vstay:bool = ne vfive i32(4)
			branch vstay blatch breturn
		blatch:
			vb1:i32 = add vb i32(1)
			vmore:bool = les vb1 va1
			branch vmore bagain bend
		bagain:
			jump binner
		bend:
			vmixed:i32 = xor vnext va
			jump bouter
		breturn:
			return
		bbreak:
			jump bdone
		bfinished:
			jump bdone
		bdone: bbreak bfinished
			vresult:i32 = phi vnext vsum
			vp:ptr = index vout vi imm=4
			store vp vresult cell=i32 space=global
			return
		}`),
		buffers: [][]byte{bytesOf(out)},
		check:   func(t *testing.T) { expect(t, "out", out, want) },
	}
}

// abortCase has one item abort, and the rest then loop around a barrier until
// that item tells them to stop.
func abortCase() kernelCase {
	record := make([]int32, 1)
	return kernelCase{
		kernel: parse(`func "abort" (vrecord:ptr, vvictim:i32) () kernel 96 1 1 {
		b0:
			vi:i32 = localid
			vchosen:bool = eq vi vvictim
			jump bloop
		bloop: b0 bagain
			vround:i32 = phi i32(0) vround1
			branch vchosen bcheck bmeet
		bcheck:
			vok:bool = lts vround i32(2)
			branch vok bwrite babort
		bwrite:
			store i32(0) vround cell=i32 space=local
			jump bmeet
		bmeet:
			barrier
			vseen:i32 = load i32(0) cell=i32 space=local
			barrier
			vround1:i32 = add vround i32(1)
			vmore:bool = lts vseen i32(5)
			branch vmore bagain bdone
		bagain:
			jump bloop
		bdone:
			return
		babort:
			vold:i32 = atomicswap vrecord vi cell=i32 space=global
			abort
		}`),
		groups: [3]int{3}, localBytes: 4,
		buffers: [][]byte{bytesOf(record)},
		scalars: []uint64{37},
		check:   func(t *testing.T) { expect(t, "record", record, func(int) int32 { return 37 }) },
	}
}
