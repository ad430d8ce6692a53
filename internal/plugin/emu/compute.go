package emu

import (
	"math"

	"github.com/sickle/sickle/internal/ir"
)

// width is the number of lanes in a sub-group.
const width = 32

// register holds a value for each lane, in the form of [ir.Canonical].
type register [width]int64

// operands is what a pure op works on. The compiler inlines each table entry's
// func into the loop of each, so a lane costs no call.
type operands struct {
	dst, x, y, z *register
	lanes        []uint8
}

func (o *operands) each(f func(x, y int64) int64) {
	dst, x, y := o.dst, o.x, o.y
	for _, l := range o.lanes {
		dst[l%width] = f(x[l%width], y[l%width])
	}
}

func (o *operands) each3(f func(x, y, z int64) int64) {
	dst, x, y, z := o.dst, o.x, o.y, o.z
	for _, l := range o.lanes {
		dst[l%width] = f(x[l%width], y[l%width], z[l%width])
	}
}

// computation is the code of a pure op. Rare ones are left to [ir.Eval].
func computation(v *ir.Value) func(*operands) {
	op, t, from, imm := v.Op, v.Type, v.Args[0].Type, v.Imm
	switch op {
	case ir.OpOffset:
		return func(o *operands) { o.each(func(p, _ int64) int64 { return p + imm }) }
	case ir.OpIndex:
		return func(o *operands) { o.each(func(p, i int64) int64 { return p + i*imm }) }
	}
	for _, key := range []form{{op, t, from}, {op, ir.Void, from}, {op, ir.Void, ir.Void}} {
		if f := common[key]; f != nil {
			return f
		}
	}
	return func(o *operands) {
		o.each3(func(x, y, z int64) int64 {
			result, _ := ir.Eval(op, t, from, x, y, z)
			return result
		})
	}
}

// form is an op with the types of its result and its first operand. Void stands for any.
type form struct {
	op       ir.Op
	to, from ir.Type
}

func all(op ir.Op) form           { return form{op: op} }
func of(op ir.Op, t ir.Type) form { return form{op: op, from: t} }

// spoil gives a number that shows if anything depends on it: a NaN, or an index far out of range.
func spoil(t ir.Type) func(*operands) {
	bits := ir.Canonical(t, 0x7ffbadf0_7ffbadf0)
	return func(o *operands) { o.each(func(_, _ int64) int64 { return bits }) }
}

func copyRegister(o *operands) { o.each(func(x, _ int64) int64 { return x }) }

var common = map[form]func(*operands){
	all(ir.OpSelect): func(o *operands) { o.each3(choose) },
	all(ir.OpAnd):    func(o *operands) { o.each(func(x, y int64) int64 { return x & y }) },
	all(ir.OpOr):     func(o *operands) { o.each(func(x, y int64) int64 { return x | y }) },
	all(ir.OpXor):    func(o *operands) { o.each(func(x, y int64) int64 { return x ^ y }) },
	all(ir.OpMinS):   func(o *operands) { o.each(func(x, y int64) int64 { return min(x, y) }) },
	all(ir.OpMaxS):   func(o *operands) { o.each(func(x, y int64) int64 { return max(x, y) }) },
	all(ir.OpEq):     func(o *operands) { o.each(func(x, y int64) int64 { return bit(x == y) }) },
	all(ir.OpNe):     func(o *operands) { o.each(func(x, y int64) int64 { return bit(x != y) }) },
	all(ir.OpLtS):    func(o *operands) { o.each(func(x, y int64) int64 { return bit(x < y) }) },
	all(ir.OpLeS):    func(o *operands) { o.each(func(x, y int64) int64 { return bit(x <= y) }) },
	// Sign extension keeps the unsigned order of 32-bit values.
	all(ir.OpLtU):    func(o *operands) { o.each(func(x, y int64) int64 { return bit(uint64(x) < uint64(y)) }) },
	all(ir.OpLeU):    func(o *operands) { o.each(func(x, y int64) int64 { return bit(uint64(x) <= uint64(y)) }) },
	all(ir.OpSExt):   copyRegister,
	all(ir.OpZExt):   func(o *operands) { o.each(func(x, _ int64) int64 { return int64(uint32(x)) }) },
	all(ir.OpNarrow): func(o *operands) { o.each(func(x, _ int64) int64 { return wrap(x) }) },

	of(ir.OpAdd, ir.I32):  func(o *operands) { o.each(func(x, y int64) int64 { return wrap(x + y) }) },
	of(ir.OpSub, ir.I32):  func(o *operands) { o.each(func(x, y int64) int64 { return wrap(x - y) }) },
	of(ir.OpMul, ir.I32):  func(o *operands) { o.each(func(x, y int64) int64 { return wrap(x * y) }) },
	of(ir.OpShl, ir.I32):  func(o *operands) { o.each(func(x, n int64) int64 { return wrap(x<<(n&31)) | past(n, 32) }) },
	of(ir.OpShrS, ir.I32): func(o *operands) { o.each(func(x, n int64) int64 { return x>>(n&31) | past(n, 32) }) },
	of(ir.OpShrU, ir.I32): func(o *operands) {
		o.each(func(x, n int64) int64 { return wrap(int64(uint32(x)>>(n&31))) | past(n, 32) })
	},

	of(ir.OpAdd, ir.I64):  func(o *operands) { o.each(func(x, y int64) int64 { return x + y }) },
	of(ir.OpSub, ir.I64):  func(o *operands) { o.each(func(x, y int64) int64 { return x - y }) },
	of(ir.OpMul, ir.I64):  func(o *operands) { o.each(func(x, y int64) int64 { return x * y }) },
	of(ir.OpShl, ir.I64):  func(o *operands) { o.each(func(x, n int64) int64 { return x<<(n&63) | past(n, 64) }) },
	of(ir.OpShrS, ir.I64): func(o *operands) { o.each(func(x, n int64) int64 { return x>>(n&63) | past(n, 64) }) },
	of(ir.OpShrU, ir.I64): func(o *operands) {
		o.each(func(x, n int64) int64 { return int64(uint64(x)>>(n&63)) | past(n, 64) })
	},

	of(ir.OpFAdd, ir.F32):       func(o *operands) { o.each(func(x, y int64) int64 { return bits32(f32(x) + f32(y)) }) },
	of(ir.OpFSub, ir.F32):       func(o *operands) { o.each(func(x, y int64) int64 { return bits32(f32(x) - f32(y)) }) },
	of(ir.OpFMul, ir.F32):       func(o *operands) { o.each(func(x, y int64) int64 { return bits32(f32(x) * f32(y)) }) },
	of(ir.OpFDiv, ir.F32):       func(o *operands) { o.each(func(x, y int64) int64 { return bits32(f32(x) / f32(y)) }) },
	of(ir.OpFMA, ir.F32):        func(o *operands) { o.each3(fma32) },
	of(ir.OpFNeg, ir.F32):       func(o *operands) { o.each(func(x, _ int64) int64 { return x ^ 1<<31 }) },
	of(ir.OpFAbs, ir.F32):       func(o *operands) { o.each(func(x, _ int64) int64 { return x & math.MaxInt32 }) },
	of(ir.OpSqrt, ir.F32):       func(o *operands) { o.each(func(x, _ int64) int64 { return bits32(sqrt32(f32(x))) }) },
	of(ir.OpFEq, ir.F32):        func(o *operands) { o.each(func(x, y int64) int64 { return bit(f32(x) == f32(y)) }) },
	of(ir.OpFNe, ir.F32):        func(o *operands) { o.each(func(x, y int64) int64 { return bit(f32(x) != f32(y)) }) },
	of(ir.OpFLt, ir.F32):        func(o *operands) { o.each(func(x, y int64) int64 { return bit(f32(x) < f32(y)) }) },
	of(ir.OpFLe, ir.F32):        func(o *operands) { o.each(func(x, y int64) int64 { return bit(f32(x) <= f32(y)) }) },
	of(ir.OpFConv, ir.F32):      func(o *operands) { o.each(func(x, _ int64) int64 { return bits64(float64(f32(x))) }) },
	of(ir.OpBitcast, ir.F32):    func(o *operands) { o.each(func(x, _ int64) int64 { return wrap(x) }) },
	of(ir.OpBitcast, ir.I32):    func(o *operands) { o.each(func(x, _ int64) int64 { return int64(uint32(x)) }) },
	all(ir.OpBitcast):           copyRegister,
	{ir.OpSToF, ir.F32, ir.I32}: func(o *operands) { o.each(func(x, _ int64) int64 { return bits32(float32(x)) }) },

	of(ir.OpFAdd, ir.F64):  func(o *operands) { o.each(func(x, y int64) int64 { return bits64(f64(x) + f64(y)) }) },
	of(ir.OpFSub, ir.F64):  func(o *operands) { o.each(func(x, y int64) int64 { return bits64(f64(x) - f64(y)) }) },
	of(ir.OpFMul, ir.F64):  func(o *operands) { o.each(func(x, y int64) int64 { return bits64(f64(x) * f64(y)) }) },
	of(ir.OpFDiv, ir.F64):  func(o *operands) { o.each(func(x, y int64) int64 { return bits64(f64(x) / f64(y)) }) },
	of(ir.OpFMA, ir.F64):   func(o *operands) { o.each3(fma64) },
	of(ir.OpFNeg, ir.F64):  func(o *operands) { o.each(func(x, _ int64) int64 { return x ^ math.MinInt64 }) },
	of(ir.OpFAbs, ir.F64):  func(o *operands) { o.each(func(x, _ int64) int64 { return x & math.MaxInt64 }) },
	of(ir.OpSqrt, ir.F64):  func(o *operands) { o.each(func(x, _ int64) int64 { return bits64(math.Sqrt(f64(x))) }) },
	of(ir.OpFEq, ir.F64):   func(o *operands) { o.each(func(x, y int64) int64 { return bit(f64(x) == f64(y)) }) },
	of(ir.OpFNe, ir.F64):   func(o *operands) { o.each(func(x, y int64) int64 { return bit(f64(x) != f64(y)) }) },
	of(ir.OpFLt, ir.F64):   func(o *operands) { o.each(func(x, y int64) int64 { return bit(f64(x) < f64(y)) }) },
	of(ir.OpFLe, ir.F64):   func(o *operands) { o.each(func(x, y int64) int64 { return bit(f64(x) <= f64(y)) }) },
	of(ir.OpFConv, ir.F64): func(o *operands) { o.each(func(x, _ int64) int64 { return bits32(float32(f64(x))) }) },
}

func wrap(x int64) int64        { return int64(int32(x)) }
func f32(x int64) float32       { return math.Float32frombits(uint32(x)) }
func f64(x int64) float64       { return math.Float64frombits(uint64(x)) }
func bits32(x float32) int64    { return int64(math.Float32bits(x)) }
func bits64(x float64) int64    { return int64(math.Float64bits(x)) }
func sqrt32(x float32) float32  { return float32(math.Sqrt(float64(x))) }
func fma64(x, y, z int64) int64 { return bits64(math.FMA(f64(x), f64(y), f64(z))) }

// fma32 rounds twice, which can differ from once only where the float64 sum
// lies on a float32 or half way between two.
func fma32(x, y, z int64) int64 {
	if sum := float64(f32(x))*float64(f32(y)) + float64(f32(z)); math.Float64bits(sum)&(1<<28-1) != 0 {
		return bits32(float32(sum))
	}
	return bits32(ir.FMA32(f32(x), f32(y), f32(z)))
}

// past spoils a shift by too large a count, so that nothing comes to rely on its result.
func past(count int64, bits uint64) int64 { return -bit(uint64(count) >= bits) }

func choose(c, x, y int64) int64 { return y ^ (x^y)&-c }

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
