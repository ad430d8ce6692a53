package simd

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/mach"
	"github.com/sickle/sickle/internal/target/simd/spmd"
)

type options struct {
	isa      *ISA
	Lanes    int
	maskLane int  // the size of lane for which masks are kept between blocks
	Flush    bool // subnormals may be taken for zero
	lockstep bool
}

// Compiler lowers one program, and leaves the choice of instructions to a [Machine]. Both
// freely emit what may turn out to be unused, which the assembler drops.
type Compiler struct {
	*mach.Builder
	options
	Width uint8 // of a vector register, in bytes

	machine Machine
	program *spmd.Program
	values  []*Value // by ID
	uses    []int32
	staged  []mach.Mem
	tallies [ir.CellF64 + 1]*tally
	bundles map[*ir.Value]*bundle // of the current block
	flow
}

// function is one form of a kernel.
type function struct {
	mach.Code
	program *spmd.Program
	lanes   int
	above   int64
}

func lower(p *spmd.Program, o options) function {
	f := p.Order[0].Func
	c := &Compiler{Builder: mach.NewBuilder(o.isa.ISA), options: o, program: p, Width: uint8(o.isa.VectorBytes),
		values: make([]*Value, f.NumValues()), uses: f.UseCounts()}
	c.machine = o.isa.Begin(c)
	c.openTallies(f)
	c.blocks()
	return function{c.Assemble(), p, o.Lanes, p.Bytes}
}

// ISA is the instruction set that the code is for.
func (c *Compiler) ISA() *ISA { return c.isa }

// finish ends the call. After a panic, what the kernel has written does not matter.
func (c *Compiler) finish(exit ir.Exit) {
	for _, t := range c.tallies {
		if t != nil && exit == ir.ExitReturn {
			t.settleAll()
		}
	}
	c.machine.End()
	c.Return()
}

// of is the value that stands for v.
func (c *Compiler) of(v *ir.Value) *Value {
	switch {
	case c.values[v.ID] != nil:
	case v.Op == ir.OpConst:
		c.values[v.ID] = Constant(v.Type, v.Imm)
	case v == c.program.Memory:
		c.values[v.ID] = Pointer(mach.Mem{Base: mach.Scratch})
	case v.Op == ir.OpParam:
		c.values[v.ID] = &Value{Type: v.Type, Home: mach.Mem{Base: mach.Scratch, Disp: int32(spmd.ControlBytes + 8*v.Imm)}}
	}
	return c.values[v.ID]
}

// lowerValue computes v. A linear value is computed for its first lane alone.
func (c *Compiler) lowerValue(v *ir.Value) {
	shape := c.program.Shape(v)
	args := make([]*Value, len(v.Args))
	for i, arg := range v.Args {
		args[i] = c.of(arg)
	}
	if v.Op.IsMemory() {
		c.define(v, c.access(v, args))
		return
	}
	if v.Op == ir.OpShuffle {
		c.define(v, c.shuffle(v.Args[1], args[0], args[1]))
		return
	}
	var offset int64
	if v.Op == ir.OpIndex {
		args[1], offset = c.withoutOffset(v.Args[1])
	}
	if shape.Kind == spmd.Linear {
		for i := range args {
			args[i] = args[i].First()
		}
	}
	var result *Value
	switch v.Op {
	case ir.OpLocalID:
		result = args[0]
	case ir.OpOffset:
		result = c.Offset(args[0], v.Imm)
	case ir.OpIndex:
		result = c.Offset(c.Index(args[0], args[1], v.Imm), offset*v.Imm)
	default:
		result = c.Typed(v.Op, v.Type, args...)
	}
	if shape.Kind == spmd.Linear {
		result = result.Stepping(shape.Stride)
	}
	c.define(v, result)
}

// define records v's value. One that the plan calls varying is made a vector
// even if it is known to be simpler, so that it may be used with no lane active.
func (c *Compiler) define(v *ir.Value, x *Value) {
	scalar := x != nil && x.Type != ir.Bool && x.Parts == nil
	if scalar && c.program.Shape(v).Kind != spmd.Linear {
		x = &Value{Type: x.Type, Parts: c.Parts(x)}
	}
	c.values[v.ID] = x
}

// withoutOffset splits a constant off an index, which is far from wrapping.
func (c *Compiler) withoutOffset(i *ir.Value) (rest *Value, offset int64) {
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
