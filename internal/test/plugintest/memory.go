package plugintest

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target"
)

func memoryCases(t *target.Target) []kernelCase {
	return []kernelCase{cellCase(t, ir.SpaceGlobal), cellCase(t, ir.SpaceLocal),
		cellCase(t, ir.SpacePrivate), addressCase(), paramCase(t)}
}

// scratch gives each item some bytes in a space, and returns the addresses of
// this item's. In global memory they are in the table.
func (b *builder) scratch(space ir.Space, table *ir.Value, bytes int64) func(offset int64) *ir.Value {
	switch space {
	case ir.SpaceGlobal:
		return func(offset int64) *ir.Value { return b.Offset(b.Index(table, b.item, bytes), offset) }
	case ir.SpaceLocal:
		return func(offset int64) *ir.Value { return b.affine(b.local, bytes, b.i32(offset)) }
	}
	// Odd and even items use different halves, so that the frame cannot become registers.
	b.f.Kernel.FrameBytes = 2 * bytes
	return func(offset int64) *ir.Value { return b.affine(b.Op(ir.OpAnd, b.item, b.i32(1)), bytes, b.i32(offset)) }
}

// cellCase stores each kind of cell and vector into the middle of other data,
// and reads back both it and its neighbours.
func cellCase(t *target.Target, space ir.Space) kernelCase {
	const items, words = 2 * groupSize, 6
	b := newBuilder("cells_"+space.String(), 3)
	in, rng := make([]int64, 4*items), rand.New(rand.NewPCG(2, 0))
	for i := range in {
		in[i] = int64(rng.Uint64()) &^ (1<<62 | 1<<30) // no NaN
	}
	at := b.scratch(space, b.f.Params[2], 8*words)
	var wants []func(item int) int64
	var types []ir.Type
	record := func(v *ir.Value, want func(item int) int64) {
		b.put(b.f.Params[1], len(wants), items, v)
		wants, types = append(wants, want), append(types, v.Type)
	}
	for cell := ir.CellBool; cell <= ir.CellPtr; cell++ {
		for _, n := range []int64{1, 2, 4} {
			size := cell.Size()
			if !slices.Contains(valueTypes(t), cell.Type()) || n > 1 && (!t.VectorAccess || size < 4 || n*size > 16) {
				continue
			}
			access, word := ir.Access{Cell: cell, Space: space}, ir.Access{Cell: ir.CellI64, Space: space}
			for i := range int64(words) {
				b.Memory(ir.OpStore, word, at(8*i), b.Const(ir.I64, -1))
			}
			stored := func(i int64, item int) int64 {
				if cell == ir.CellBool {
					return bit(in[item] < 0)
				}
				return in[int(i)*items+item]
			}
			args := []*ir.Value{at(n * size)}
			for i := range int(n) {
				if cell == ir.CellBool {
					args = append(args, b.Op(ir.OpLtS, b.get(b.f.Params[0], 0, items, ir.I64), b.Const(ir.I64, 0)))
				} else {
					args = append(args, b.get(b.f.Params[0], i, items, cell.Type()))
				}
			}
			for i, v := range b.roundTrip(access, args) {
				record(v, func(item int) int64 { return throughCell(cell, stored(int64(i), item)) })
			}
			for w := range int64(words) {
				record(b.Memory(ir.OpLoad, word, at(8*w)), func(item int) int64 {
					memory := slices.Repeat([]byte{0xff}, 8*words)
					for i := range n {
						copy(memory[(n+i)*size:][:size], bytesOf([]int64{stored(i, item)}))
					}
					return int64(binary.LittleEndian.Uint64(memory[8*w:]))
				})
			}
		}
	}
	out := make([]int64, len(wants)*items)
	check := func(t *testing.T) {
		for i := range out {
			out[i] = ir.Canonical(types[i/items], out[i])
		}
		expect(t, "results", out, func(i int) int64 { return wants[i/items](i % items) })
	}
	return kernelCase{kernel: b.f, groups: [3]int{2}, localBytes: groupSize * 8 * words,
		buffers: [][]byte{bytesOf(in), bytesOf(out), make([]byte, items*8*words)}, check: check}
}

// roundTrip stores args[1:] at args[0], and loads them again.
func (b *builder) roundTrip(access ir.Access, args []*ir.Value) (loaded []*ir.Value) {
	n := len(args) - 1
	if n == 1 {
		b.Memory(ir.OpStore, access, args...)
		return []*ir.Value{b.Memory(ir.OpLoad, access, args[0])}
	}
	b.Memory(ir.OpStoreVec, access, args...).Imm = int64(n)
	vector := b.Memory(ir.OpLoadVec, access, args[0])
	vector.Imm = int64(n)
	for i := range n {
		loaded = append(loaded, b.Result(vector, i, access.Cell.Type()))
	}
	return loaded
}

func throughCell(cell ir.Cell, x int64) int64 {
	switch cell {
	case ir.CellS8:
		return int64(int8(x))
	case ir.CellU8:
		return int64(uint8(x))
	case ir.CellS16:
		return int64(int16(x))
	case ir.CellU16:
		return int64(uint16(x))
	}
	return ir.Canonical(cell.Type(), x)
}

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// addressCase reaches one element in ways that a target may fold into its addressing.
func addressCase() kernelCase {
	in, out := make([]int32, 4*groupSize), make([]int32, 8*groupSize)
	for i := range in {
		in[i] = int32(i * i)
	}
	return kernelCase{
		kernel: parse(`func "addresses" (vin:ptr, vout:ptr, vlarge:i32) () kernel %d 1 1 {
		b0:
			vi:i32 = localid
			vwide:i64 = sext vi
			vo:ptr = index vout vi imm=32

			vend:ptr = offset vin imm=1020
			vneg:i32 = sub i32(0) vi
			vp0:ptr = index vend vneg imm=4
			v0:i32 = load vp0 cell=i32 space=global readonly
			store vo v0 cell=i32 space=global

			vq1:ptr = index vin vwide imm=12
			vp1:ptr = offset vq1 imm=8
			v1:i32 = load vp1 cell=i32 space=global
			vo1:ptr = offset vo imm=4
			store vo1 v1 cell=i32 space=global

			vfar:ptr = offset vin imm=-0x400000000
			vj:i32 = add vi vlarge
			vp2:ptr = index vfar vj imm=16
			v2:i32 = load vp2 cell=i32 space=global
			vo2:ptr = index vo i32(2) imm=4
			store vo2 v2 cell=i32 space=global

			vk:i32 = add vi i32(-0x40000000)
			vq3:ptr = index vin vk imm=4
			vp3:ptr = offset vq3 imm=0x100000004
			v3:i32 = load vp3 cell=i32 space=global
			vo3:ptr = index vo i64(3) imm=4
			store vo3 v3 cell=i32 space=global

			vm:i32 = add vi i32(5)
			vp4:ptr = index vin vm imm=4
			v4:i32 = load vp4 cell=i32 space=global
			vo4:ptr = offset vo3 imm=4
			store vo4 v4 cell=i32 space=global

			vq5:ptr = index vin vi imm=0x100000000
			vp5:ptr = index vq5 vneg imm=0xfffffffc
			v5:i32 = load vp5 cell=i32 space=global
			vo5:ptr = offset vo4 imm=4
			store vo5 v5 cell=i32 space=global

			vp6:ptr = index vend vi imm=-8
			v6:i32 = load vp6 cell=i32 space=global
			vo6:ptr = offset vo imm=24
			store vo6 v6 cell=i32 space=global

			vzero:ptr = index vin vi
			vn:i64 = add vwide i64(-3)
			vq7:ptr = index vzero vn imm=8
			vp7:ptr = offset vq7 imm=24
			v7:i32 = load vp7 cell=i32 space=global
			vo7:ptr = offset vo imm=28
			store vo7 v7 cell=i32 space=global
			return
		}`, groupSize),
		buffers: [][]byte{bytesOf(in), bytesOf(out)},
		scalars: []uint64{1 << 30},
		check: func(t *testing.T) {
			expect(t, "out", out, func(n int) int32 {
				i := n / 8
				return in[[]int{255 - i, 3*i + 2, 4 * i, i + 1, i + 5, i, 255 - 2*i, 2 * i}[n%8]]
			})
		},
	}
}

// paramCase passes more parameters than registers hold, with junk above the narrow ones.
func paramCase(t *target.Target) kernelCase {
	const params = 60
	b, types := newBuilder("parameters", 1), valueTypes(t)[1:]
	types = slices.DeleteFunc(types, func(t ir.Type) bool { return t == ir.Ptr })
	var scalars []uint64
	for i := range params {
		b.put(b.f.Params[0], i, groupSize, b.f.NewParam(types[i%len(types)], ""))
		scalars = append(scalars, uint64(i+1)*0x0101_0101_8101_0101)
	}
	out := make([]uint64, params*groupSize)
	return kernelCase{kernel: b.f, buffers: [][]byte{bytesOf(out)}, scalars: scalars, check: func(t *testing.T) {
		expect(t, "out", out, func(i int) uint64 {
			unused := 64 - types[i/groupSize%len(types)].Bits()
			return scalars[i/groupSize] << unused >> unused
		})
	}}
}
