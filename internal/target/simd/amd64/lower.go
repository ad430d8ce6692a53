package amd64

import (
	"encoding/binary"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/amd64/x86"
	"github.com/sickle/sickle/internal/target/simd/spmd"
)

type options struct {
	isa      ISA
	lanes    int
	maskLane int  // the size of lane for which masks are kept between blocks
	flush    bool // subnormals are zero
}

// compiler picks instructions for one program. It freely emits what may turn
// out to be unused, which the assembler drops.
type compiler struct {
	*x86.Builder
	options
	program *spmd.Program
	width   uint8    // of a vector register, in bytes
	values  []*value // by ID
	uses    []int32
	staged  []x86.Mem
	control x86.Mem // the caller's MXCSR
	tallies [len(cellForms)]*tally
	bundles map[*ir.Value]*bundle // of the current block
	flow
}

// function is one form of a kernel.
type function struct {
	x86.Code
	program *spmd.Program
	lanes   int
	above   int64
}

func lower(p *spmd.Program, o options) function {
	f := p.Order[0].Func
	c := &compiler{Builder: x86.NewBuilder(o.isa == AVX512), options: o, program: p, width: uint8(o.isa.vectorBytes()),
		values: make([]*value, f.NumValues()), uses: f.UseCounts()}
	if o.flush {
		const masked, flushResults, flushOperands = 0x1F80, 0x8000, 0x40
		c.control = c.Reserve(4)
		c.Emit(x86.Inst{Form: x86.StoreControl, Mem: c.control})
		flushing := c.Data(binary.LittleEndian.AppendUint32(nil, masked|flushResults|flushOperands))
		c.Emit(x86.Inst{Form: x86.LoadControl, Mem: flushing})
	}
	c.openTallies(f)
	c.blocks()
	return function{c.Assemble(), p, o.lanes, p.Bytes}
}

// finish ends the call. After a panic, what the kernel has written does not matter.
func (c *compiler) finish(exit ir.Exit) {
	for _, t := range c.tallies {
		if t != nil && exit == ir.ExitReturn {
			t.settleAll()
		}
	}
	if c.flush {
		c.Emit(x86.Inst{Form: x86.LoadControl, Mem: c.control})
	}
	c.Return()
}

// of is the value that stands for v.
func (c *compiler) of(v *ir.Value) *value {
	switch {
	case c.values[v.ID] != nil:
	case v.Op == ir.OpConst:
		c.values[v.ID] = constant(v.Type, v.Imm)
	case v == c.program.Memory:
		c.values[v.ID] = pointer(x86.Mem{Base: x86.Scratch})
	case v.Op == ir.OpParam:
		c.values[v.ID] = &value{typ: v.Type, home: x86.Mem{Base: x86.Scratch, Disp: int32(spmd.ControlBytes + 8*v.Imm)}}
	}
	return c.values[v.ID]
}

// lowerValue computes v. A linear value is computed for its first lane alone.
func (c *compiler) lowerValue(v *ir.Value) {
	shape := c.program.Shape(v)
	args := make([]*value, len(v.Args))
	for i, arg := range v.Args {
		args[i] = c.of(arg)
	}
	if v.Op.IsMemory() {
		c.define(v, c.access(v, args))
		return
	}
	var offset int64
	if v.Op == ir.OpIndex {
		args[1], offset = c.withoutOffset(v.Args[1])
	}
	if shape.Kind == spmd.Linear {
		for i := range args {
			args[i] = args[i].first()
		}
	}
	var result *value
	switch v.Op {
	case ir.OpLocalID:
		result = args[0]
	case ir.OpOffset:
		result = c.offset(args[0], v.Imm)
	case ir.OpIndex:
		result = c.offset(c.index(args[0], args[1], v.Imm), offset*v.Imm)
	default:
		result = c.typed(v.Op, v.Type, args...)
	}
	if shape.Kind == spmd.Linear {
		result = result.stepping(shape.Stride)
	}
	c.define(v, result)
}

// define records v's value. One that the plan calls varying is made a vector
// even if it is known to be simpler, so that it may be used with no lane active.
func (c *compiler) define(v *ir.Value, x *value) {
	scalar := x != nil && x.typ != ir.Bool && x.parts == nil
	if scalar && c.program.Shape(v).Kind != spmd.Linear {
		x = &value{typ: x.typ, parts: c.parts(x)}
	}
	c.values[v.ID] = x
}

// withoutOffset splits a constant off an index, which is far from wrapping.
func (c *compiler) withoutOffset(i *ir.Value) (rest *value, offset int64) {
	const limit = 1 << 22
	for i.Op == ir.OpAdd || i.Op == ir.OpSub {
		x, k := i.Args[0], i.Args[1]
		if x.IsConst() && i.Op == ir.OpAdd {
			x, k = k, x
		}
		step := k.Imm
		if i.Op == ir.OpSub {
			step = -step
		}
		if !k.IsConst() || step < -limit-offset || step > limit-offset {
			break
		}
		i, offset = x, offset+step
	}
	return c.of(i), offset
}

// op computes an op whose result has the type of its operands, or a comparison.
func (c *compiler) op(op ir.Op, args ...*value) *value {
	switch {
	case op.IsComparison(), op.IsFloatComparison():
		return c.typed(op, ir.Bool, args...)
	case op == ir.OpSelect:
		return c.typed(op, args[1].typ, args...)
	}
	return c.typed(op, args[0].typ, args...)
}

// with computes an integer op whose second operand is a constant.
func (c *compiler) with(op ir.Op, x *value, y int64) *value {
	if op.IsShift() {
		return c.op(op, x, constant(ir.I32, y))
	}
	return c.op(op, x, constant(x.typ, y))
}

// typed computes an arithmetic op, once if its operands are uniform.
func (c *compiler) typed(op ir.Op, t ir.Type, args ...*value) *value {
	if op.Commutative() && (args[0].isConstant() || args[0].uniform() && !args[1].uniform()) {
		args = []*value{args[1], args[0]}
	}
	v := fold(op, t, args)
	switch {
	case v != nil:
	case op.IsFloatArithmetic() || op.IsApprox():
		v = c.floatOp(op, args)
	case allUniform(args):
		v = c.scalarOp(op, t, args)
	case t == ir.Bool:
		v = c.maskOp(op, args)
	default:
		v = c.vectorOp(op, t, args)
	}
	if v == nil {
		v = c.expand(op, t, args)
	}
	return v
}

// fold returns a result that needs no instruction, or nil.
func fold(op ir.Op, t ir.Type, args []*value) *value {
	var bits [3]int64
	known := !op.IsApprox() && args[0].typ != ir.F32 // FastMath may flush a float32
	for i, arg := range args {
		bits[i], known = arg.bits, known && arg.isConstant()
	}
	if known {
		result, _ := ir.Eval(op, t, args[0].typ, bits[0], bits[1], bits[2])
		return constant(t, result)
	}
	x, y := args[0], args[len(args)-1]
	switch op {
	case ir.OpSelect:
		if x.isConstant() {
			return args[2-x.bits]
		}
	case ir.OpAdd, ir.OpSub, ir.OpXor, ir.OpShl, ir.OpShrS, ir.OpShrU, ir.OpOr:
		if y.is(0) {
			return x
		} else if op == ir.OpOr && y.is(ir.Canonical(t, -1)) {
			return y
		}
	case ir.OpMul, ir.OpAnd:
		if y.is(0) {
			return y
		} else if op == ir.OpMul && y.is(1) || op == ir.OpAnd && y.is(ir.Canonical(t, -1)) {
			return x
		}
	case ir.OpNarrow:
		return x.narrow
	}
	return nil
}
