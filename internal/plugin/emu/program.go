package emu

import (
	"fmt"
	"sync"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/target"
)

// program is a kernel, decoded for the interpreter.
type program struct {
	ir.Kernel
	groupItems int
	code       []instr
	registers  int
	params     []ir.Type // in the first registers
	constants  []constant
	barriers   bool
	workers    sync.Pool
}

type constant struct {
	register int32
	bits     int64
}

// kind is what the interpreter dispatches on.
type kind uint8

const (
	kindCompute kind = iota
	kindLocalID
	kindGroupID
	kindMemory
	kindCollective
	kindJump
	kindBranch
	kindReturn
	kindAbort
	kindUnreachable
)

// instr is an instruction. An edge to a block with phis is a run of copies and a jump.
type instr struct {
	kind    kind
	op      ir.Op
	access  ir.Access
	cells   uint8 // that a memory op moves
	dst     int32 // a vector load fills a run of registers
	args    [5]int32
	matrix  []int32  // the operands of a matrix op, which has more
	next    [2]int32 // where a jump or a branch goes
	yields  [2]bool  // which of those is the back edge of a wait loop
	imm     int64
	compute func(*operands)
	pos     *ir.Pos
}

type compiler struct {
	*program
	register []int32 // by value ID; -1 until it has one
	// usesLeft is positive for a value that lives inside one block, whose
	// register is free again after its last use.
	usesLeft []int32
	free     []int32
	waits    map[*ir.Block]*ir.Loop // by header
}

// compile decodes a verified function.
func compile(f *ir.Func) (*program, error) {
	if f.Kernel == nil {
		return nil, fmt.Errorf("emu: %s is not lowered", f.Name)
	}
	size := f.Kernel.GroupSize
	if !within(size, Target.MaxGroupDims) || product(size) > Target.MaxGroupSize {
		return nil, fmt.Errorf("emu: a group of %v is past the limit of %d items within %v",
			size, Target.MaxGroupSize, Target.MaxGroupDims)
	}
	if frame := f.Kernel.FrameBytes; frame < 0 || frame > target.CUDAFrameBytes {
		return nil, fmt.Errorf("emu: %d bytes of variables for each item are past the limit of %d",
			frame, target.CUDAFrameBytes)
	}
	c := &compiler{program: &program{Kernel: *f.Kernel, groupItems: product(size)},
		register: make([]int32, f.NumValues()), usesLeft: usesInOwnBlock(f)}
	c.waits = map[*ir.Block]*ir.Loop{}
	for _, loop := range analysis.WaitLoops(f, f.Flow()) {
		c.waits[loop.Header] = loop
	}
	for i := range c.register {
		c.register[i] = -1
	}
	for _, p := range f.Params {
		c.registerOf(p)
		c.params = append(c.params, p.Type)
	}
	starts := make([]int32, f.NumBlocks())
	for _, b := range f.Blocks {
		starts[b.ID] = int32(len(c.code))
		for _, v := range b.Values[len(b.Phis()):] {
			c.value(v)
		}
		c.exit(b)
	}
	for i := range c.code {
		in := &c.code[i]
		in.next = [2]int32{starts[in.next[0]], starts[in.next[1]]}
	}
	return c.program, nil
}

func within(size, limit [3]int) bool {
	return min(size[0], size[1], size[2]) > 0 && size[0] <= limit[0] && size[1] <= limit[1] && size[2] <= limit[2]
}

func product(size [3]int) int { return size[0] * size[1] * size[2] }

// usesInOwnBlock counts the uses of each value that only other ops of its block use.
func usesInOwnBlock(f *ir.Func) []int32 {
	uses := f.UseCounts()
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			if v.Op == ir.OpPhi || v.NumResults() > 0 {
				uses[v.ID] = 0
			}
			for _, arg := range v.Args {
				if arg.Block != b || v.Op == ir.OpPhi {
					uses[arg.ID] = 0
				}
			}
		}
		for _, arg := range b.Args {
			uses[arg.ID] = 0
		}
	}
	return uses
}

func (c *compiler) fresh(n int) int32 {
	c.registers += n
	return int32(c.registers - n)
}

func (c *compiler) registerOf(v *ir.Value) int32 {
	r := &c.register[v.ID]
	switch last := len(c.free) - 1; {
	case *r >= 0:
	case v.NumResults() > 0:
		*r = c.fresh(v.NumResults())
	case c.usesLeft[v.ID] > 0 && last >= 0:
		*r, c.free = c.free[last], c.free[:last]
	default:
		*r = c.fresh(1)
		if v.IsConst() {
			c.constants = append(c.constants, constant{*r, v.Imm})
		}
	}
	return *r
}

func (c *compiler) value(v *ir.Value) {
	switch v.Op {
	case ir.OpResult:
		c.copy(c.registerOf(v), c.registerOf(v.Args[0])+int32(v.Imm))
		return
	case ir.OpUndefined:
		c.code = append(c.code, instr{dst: c.registerOf(v), compute: spoil(v.Type)})
		return
	case ir.OpAwaitStores: // none is ever late here
		return
	}
	in := instr{op: v.Op, access: v.Access, imm: v.Imm, pos: v.Pos, cells: 1}
	if v.Type != ir.Void || v.NumResults() > 0 {
		in.dst = c.registerOf(v)
	}
	for i, arg := range v.Args {
		r := c.registerOf(arg)
		if v.Op == ir.OpMatrixMul || v.Op == ir.OpPanelMul {
			in.matrix = append(in.matrix, r)
		} else {
			in.args[i] = r
		}
		c.usesLeft[arg.ID]--
		if c.usesLeft[arg.ID] == 0 {
			c.free = append(c.free, r)
		}
	}
	switch {
	case v.Op == ir.OpLocalID:
		in.kind = kindLocalID
	case v.Op == ir.OpGroupID:
		in.kind = kindGroupID
	case v.Op == ir.OpLoadVec || v.Op == ir.OpStoreVec:
		in.kind, in.cells = kindMemory, uint8(v.Imm)
	case v.Op == ir.OpLoadMatrix: // each lane loads a row, and the lanes then exchange their words
		row := in
		row.op, row.kind, row.cells = ir.OpLoadVec, kindMemory, 4
		c.code, in.kind = append(c.code, row), kindCollective
	case v.Op.IsMemory():
		in.kind = kindMemory
	case v.Op.IsCollective():
		in.kind = kindCollective
		c.barriers = c.barriers || v.Op == ir.OpBarrier
	default:
		in.compute = computation(v)
	}
	c.code = append(c.code, in)
}

func (c *compiler) copy(dst, src int32) {
	c.code = append(c.code, instr{dst: dst, args: [5]int32{src}, compute: copyRegister})
}

var exitKinds = [...]kind{
	ir.ExitUnreachable: kindUnreachable, ir.ExitJump: kindJump, ir.ExitBranch: kindBranch,
	ir.ExitReturn: kindReturn, ir.ExitAbort: kindAbort,
}

// exit ends a block. It names successors by ID, until all have their place.
func (c *compiler) exit(b *ir.Block) {
	in := instr{kind: exitKinds[b.Exit]}
	for i, succ := range b.Succs {
		in.next[i] = succ.ID
		in.yields[i] = c.waits[succ] != nil && c.waits[succ].Contains(b)
	}
	switch b.Exit {
	case ir.ExitJump:
		c.phis(b.Succs[0], b.Succs[0].PredIndex(b))
	case ir.ExitBranch:
		in.args[0] = c.registerOf(b.Args[0])
	}
	c.code = append(c.code, in)
}

// phis sets all of a block's phis at once, saving first those that others read.
func (c *compiler) phis(to *ir.Block, edge int) {
	var sources []int32
	for _, phi := range to.Phis() {
		arg := phi.Args[edge]
		src := c.registerOf(arg)
		if arg != phi && arg.Op == ir.OpPhi && arg.Block == to {
			src = c.fresh(1)
			c.copy(src, c.registerOf(arg))
		}
		sources = append(sources, src)
	}
	for i, phi := range to.Phis() {
		if dst := c.registerOf(phi); dst != sources[i] {
			c.copy(dst, sources[i])
		}
	}
}
