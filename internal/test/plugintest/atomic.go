package plugintest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target"
)

func atomicCases(t *target.Target) []kernelCase {
	return []kernelCase{atomicCase(t, ir.SpaceGlobal), atomicCase(t, ir.SpaceLocal), contentionCase()}
}

var atomicArithmetic = map[ir.Op]ir.Op{
	ir.OpAtomicAdd: ir.OpAdd, ir.OpAtomicAnd: ir.OpAnd, ir.OpAtomicOr: ir.OpOr,
	ir.OpAtomicMinS: ir.OpMinS, ir.OpAtomicMinU: ir.OpMinU, ir.OpAtomicMaxS: ir.OpMaxS, ir.OpAtomicMaxU: ir.OpMaxU,
}

func afterAtomic(op ir.Op, t ir.Type, old, x, y int64) int64 {
	switch {
	case op == ir.OpAtomicStore || op == ir.OpAtomicSwap:
		return x
	case op == ir.OpAtomicCAS && old == x:
		return y
	case op == ir.OpAtomicCAS || op == ir.OpAtomicLoad:
		return old
	case t.IsFloat():
		return floatBits(t, floatValue(t, old)+floatValue(t, x))
	}
	result, _ := ir.Eval(atomicArithmetic[op], t, t, old, x, 0)
	return result
}

// atomicCase applies every form of atomic op to a cell of the item's own.
func atomicCase(t *target.Target, space ir.Space) kernelCase {
	const items = 2 * groupSize
	type column struct {
		name string
		t    ir.Type
		want func(item int) int64
	}
	b, rng := newBuilder("atomics_"+space.String(), 3), rand.New(rand.NewPCG(3, 0))
	cell := b.scratch(space, b.f.Params[2], 8)(0)
	var in []int64
	var columns []column
	for _, typ := range valueTypes(t) {
		if !typ.IsInt() && !typ.IsFloat() || typ.Size() == 8 && !t.Atomic64 {
			continue
		}
		first := len(in)
		for i := range 3 * items {
			in = append(in, random(typ, rng))
			if i/items == 1 && i%3 == 0 {
				in[first+i] = in[first+i-items] // so that some CAS succeeds
			}
		}
		input := func(i int) *ir.Value { return b.get(b.f.Params[0], first/items+i, items, typ) }
		old, args := input(0), []*ir.Value{cell, input(1), input(2)}
		for op := ir.OpAtomicLoad; op.IsAtomic(); op++ {
			for _, flags := range []ir.Flags{0, ir.Ordered} {
				for _, used := range []bool{false, true} {
					if typ.IsFloat() && op != ir.OpAtomicAdd || used && op == ir.OpAtomicStore {
						continue
					}
					record := func(what string, v *ir.Value, want func(int) int64) {
						b.put(b.f.Params[1], len(columns), items, v)
						columns = append(columns,
							column{fmt.Sprintf("%s %s, flags %d, used %t: %s", typ, op, flags, used, what), typ, want})
					}
					plain := ir.Access{Cell: typ.Cell(), Space: space}
					b.Memory(ir.OpStore, plain, cell, old)
					operands := args[:2+bit(op == ir.OpAtomicCAS)-bit(op == ir.OpAtomicLoad)]
					v := b.Memory(op, ir.Access{Cell: typ.Cell(), Space: space, Flags: flags}, slices.Clone(operands)...)
					if used {
						record("result", v, func(i int) int64 { return in[first+i] })
					}
					record("cell", b.Memory(ir.OpLoad, plain, cell), func(i int) int64 {
						return afterAtomic(op, typ, in[first+i], in[first+items+i], in[first+2*items+i])
					})
				}
			}
		}
	}
	out := make([]int64, len(columns)*items)
	check := func(t *testing.T) {
		for i, c := range columns {
			got := out[i*items:][:items]
			for j := range got {
				got[j] = ir.Canonical(c.t, got[j])
			}
			expect(t, c.name, got, c.want)
		}
	}
	return kernelCase{kernel: b.f, groups: [3]int{2}, localBytes: 8 * groupSize,
		buffers: [][]byte{bytesOf(in), bytesOf(out), make([]byte, 8*items)}, check: check}
}

// contentionCase has all items update the same few cells.
func contentionCase() kernelCase {
	const groups, items = 50, 50 * groupSize
	cells, tickets := make([]int32, 5), make([]int32, items)
	return kernelCase{
		kernel: parse(`func "contention" (vcells:ptr, vtickets:ptr) () kernel %[1]d 1 1 {
		b0:
			vl:i32 = localid
			vg:i32 = groupid
			vfirst:i32 = mul vg i32(%[1]d)
			vi:i32 = add vfirst vl
			vleader:bool = eq vl i32(0)
			branch vleader bzero bcount
		bzero:
			store i32(0) i32(0) cell=i32 space=local
			jump bcount
		bcount:
			barrier
			vunused:i32 = atomicadd i32(0) vl cell=i32 space=local
			barrier
			vsum:i32 = load i32(0) cell=i32 space=local
			vticket:i32 = atomicadd vcells i32(1) cell=i32 space=global
			vp:ptr = index vtickets vticket imm=4
			store vp vsum cell=i32 space=global
			vc1:ptr = offset vcells imm=4
			v1:i32 = atomicmaxs vc1 vi cell=i32 space=global
			vc2:ptr = offset vcells imm=8
			v2:f32 = atomicadd vc2 f32(0.5) cell=f32 space=global
			vc3:ptr = offset vcells imm=12
			v3:i32 = atomicadd vc3 vi cell=i32 space=global ordered
			vc4:ptr = offset vcells imm=16
			vfew:bool = ltu vl i32(3)
			branch vfew btry bdone
		btry:
			vold:i32 = atomicload vc4 cell=i32 space=global
			vnew:i32 = add vold i32(7)
			vseen:i32 = atomiccas vc4 vold vnew cell=i32 space=global
			vwon:bool = eq vseen vold
			branch vwon bdone btry
		bdone:
			return
		}`, groupSize),
		groups: [3]int{groups}, localBytes: 4,
		buffers: [][]byte{bytesOf(cells), bytesOf(tickets)},
		check: func(t *testing.T) {
			want := []int32{items, items - 1, int32(floatBits(ir.F32, items/2)), items * (items - 1) / 2, 7 * 3 * groups}
			expect(t, "cells", cells, func(i int) int32 { return want[i] })
			expect(t, "tickets", tickets, func(int) int32 { return groupSize * (groupSize - 1) / 2 })
		},
	}
}
