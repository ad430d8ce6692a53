package plugintest

import (
	"fmt"
	"testing"

	"github.com/sickle/sickle/internal/target"
)

func groupCases(t *target.Target) []kernelCase {
	cases := []kernelCase{reductionCase(256), reductionCase(37), largestLocalCase(t)}
	if w := t.SubGroupSize; w > 1 {
		cases = append(cases, subGroupCase(w, w, 2), subGroupCase(w, w+3, 3), subGroupCase(w, 3, 1))
	}
	return cases
}

// reductionCase sums a group's values in a tree, and hands the sum round through global memory.
func reductionCase(size int) kernelCase {
	const groups = 5
	data, sums := make([]int64, groups*size), make([]int64, groups)
	for i := range data {
		data[i] = int64(i) << 30
	}
	return kernelCase{
		kernel: parse(`func "reduction_%[1]d" (vdata:ptr, vsums:ptr) () kernel %[1]d 1 1 {
		b0:
			vl:i32 = localid
			vg:i32 = groupid
			vrow:ptr = index vdata vg imm=%[2]d
			vp:ptr = index vrow vl imm=8
			vx:i64 = load vp cell=i64 space=global
			vmine:i32 = shl vl i32(3)
			store vmine vx cell=i64 space=local
			jump bloop
		bloop: b0 bagain
			vstep:i32 = phi i32(128) vhalf
			barrier
			vpartner:i32 = add vl vstep
			vlower:bool = lts vl vstep
			vexists:bool = lts vpartner i32(%[1]d)
			vadds:bool = and vlower vexists
			branch vadds badd bnext
		badd:
			vtheirs:i32 = shl vpartner i32(3)
			va:i64 = load vmine cell=i64 space=local
			vb:i64 = load vtheirs cell=i64 space=local
			vab:i64 = add va vb
			store vmine vab cell=i64 space=local
			jump bnext
		bnext:
			vhalf:i32 = shru vstep i32(1)
			vmore:bool = ne vhalf i32(0)
			branch vmore bagain bsummed
		bagain:
			jump bloop
		bsummed:
			vq:ptr = index vsums vg imm=8
			vleader:bool = eq vl i32(0)
			branch vleader bpublish bshare
		bpublish:
			vtotal:i64 = load i32(0) cell=i64 space=local
			store vq vtotal cell=i64 space=global
			jump bshare
		bshare:
			barrier
			vsum:i64 = load vq cell=i64 space=global
			vrest:i64 = sub vsum vx
			store vp vrest cell=i64 space=global
			return
		}`, size, 8*size),
		groups: [3]int{groups}, localBytes: 8 * size,
		buffers: [][]byte{bytesOf(data), bytesOf(sums)},
		check: func(t *testing.T) {
			expect(t, "data", data, func(i int) int64 { return int64(i/size*size*size+size*(size-1)/2-i) << 30 })
		},
	}
}

// largestLocalCase uses both ends of the most local memory that the target offers.
func largestLocalCase(t *target.Target) kernelCase {
	out := make([]int32, groupSize)
	return kernelCase{
		kernel: parse(`func "largest_local" (vout:ptr) () kernel %d 1 1 {
		b0:
			vl:i32 = localid
			vlow:i32 = mul vl i32(4)
			vhigh:i32 = sub i32(%d) vlow
			store vlow vl cell=i32 space=local
			store vhigh vlow cell=i32 space=local
			barrier
			vpartner:i32 = xor vlow i32(132)
			vfar:i32 = sub i32(%[2]d) vpartner
			va:i32 = load vpartner cell=i32 space=local
			vb:i32 = load vfar cell=i32 space=local
			vsum:i32 = add va vb
			vp:ptr = index vout vl imm=4
			store vp vsum cell=i32 space=global
			return
		}`, groupSize, t.LocalBytes&^3-4),
		localBytes: t.LocalBytes,
		buffers:    [][]byte{bytesOf(out)},
		check:      func(t *testing.T) { expect(t, "out", out, func(i int) int32 { return int32(5 * (i ^ 33)) }) },
	}
}

// subGroupCase runs each sub-group op, the last two in only the even
// sub-groups, after lanes have parted and met again.
func subGroupCase(width, nx, ny int) kernelCase {
	items := nx * ny
	out := make([]int64, 3*items)
	want := func(n int) int64 {
		i := n / 3
		first := i &^ (width - 1)
		lanes := min(width, items-first)
		next := int64(first + (i-first+1)%lanes)
		switch {
		case n%3 == 0:
			return next % 3 * 100
		case i/width%2 == 1:
			return 0
		case n%3 == 1:
			return next
		}
		var ballot int64
		for lane := range lanes {
			ballot |= bit((first+lane)%3 != 0) << lane
		}
		return ballot
	}
	return kernelCase{
		kernel: parse(`func %[5]q (vout:ptr) () kernel %[2]d %[3]d 1 {
		b0:
			vx:i32 = localid
			vy:i32 = localid imm=1
			vrow:i32 = mul vy i32(%[2]d)
			vi:i32 = add vrow vx
			vlane:i32 = remu vi i32(%[1]d)
			vfirst:i32 = sub vi vlane
			vleft:i32 = sub i32(%[4]d) vfirst
			vlanes:i32 = minu vleft i32(%[1]d)
			vlane1:i32 = add vlane i32(1)
			vnext:i32 = remu vlane1 vlanes
			vtrips:i32 = remu vi i32(3)
			jump bloop
		bloop: b0 bagain
			vn:i32 = phi i32(0) vn1
			vmore:bool = ltu vn vtrips
			branch vmore bagain bmet
		bagain:
			vn1:i32 = add vn i32(1)
			jump bloop
		bmet:
			vmine:i32 = mul vn i32(100)
			vtheirs:i32 = shuffle vmine vnext
			vp0:ptr = index vout vi imm=24
			store vp0 vtheirs cell=i32 space=global
			vparity:i32 = and vi i32(%[1]d)
			veven:bool = eq vparity i32(0)
			branch veven beven bdone
		beven:
			vslot:i32 = mul vi i32(4)
			store vslot vi cell=i32 space=local
			subbarrier
			vother:i32 = add vfirst vnext
			vfrom:i32 = mul vother i32(4)
			vread:i32 = load vfrom cell=i32 space=local
			vp1:ptr = offset vp0 imm=8
			store vp1 vread cell=i32 space=global
			vvote:bool = ne vn i32(0)
			vballot:i64 = ballot vvote
			vp2:ptr = offset vp0 imm=16
			store vp2 vballot cell=i64 space=global
			jump bdone
		bdone:
			return
		}`, width, nx, ny, items, fmt.Sprintf("subgroups_%dx%d", nx, ny)),
		localBytes: 4 * items,
		buffers:    [][]byte{bytesOf(out)},
		check:      func(t *testing.T) { expect(t, "out", out, want) },
	}
}
