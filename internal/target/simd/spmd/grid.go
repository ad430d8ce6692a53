package spmd

import (
	"math/bits"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// Program is a function that runs groups of a kernel.
//
// Its parameter number n is the word at [ControlBytes] + 8n of the thread's
// memory, except Memory, which is that memory's address. LocalID takes an
// operand there, and is that plus the lane's number. All addresses are
// pointers, and SpaceLocal is the thread's own memory.
type Program struct {
	*Plan
	Memory *ir.Value
	// Bytes is how much memory it needs, from the Control on. The group's local memory follows.
	Bytes int64
	// Speculates says that the main code assumes more than a full vector.
	Speculates bool
	// Interleaved says that the lanes' frames share cache lines.
	Interleaved bool
	// Turns tells, by header, how often each loop that is not the kernel's own runs for one group.
	Turns map[*ir.Block]int

	odds []float64 // by block ID
}

// Divisible reports whether the kernel's groups are rows whose items share nothing.
// A call may then run a part of a group.
func Divisible(kernel *ir.Func) bool {
	for v := range kernel.Values {
		if v.Op == ir.OpBarrier || v.Access.Space == ir.SpaceLocal {
			return false
		}
	}
	return kernel.Kernel.GroupSize[1]*kernel.Kernel.GroupSize[2] == 1 && !kernel.Kernel.Lockstep
}

// grid builds a Program.
type grid struct {
	builder
	f      *ir.Func // that passes work on: the kernel, and then the program
	kernel *ir.Func
	plan   *Plan // the kernel's
	lanes  int
	size   [3]int
	ragged bool // a row may end anywhere

	program    Program
	params     []*ir.Value
	lane       *ir.Value
	local      *ir.Value // the address of the group's local memory
	frames     frames
	ssa        edit.SSA    // for the regions
	edges      []*ir.Block // they start the code for a row's last items, and for vectors that break an assumption
	group      [3]*ir.Value
	begin, end *ir.Value // of a row
	barriers
}

// wrapInLoops writes the program: loops over groups and vectors around copies of the kernel.
//
//	b0: vx = localid                     bgroup:  vg = phi ...
//	    store (index vp vx) ...          bvector: vi = phi vbegin vnext
//	    return                 becomes            branch (vi+lanes <= vend) bfull bmasked
//	                                     bfull:   vx = localid vi
//	                                              store (index vp vx) ...
func (g *grid) wrapInLoops() {
	f := ir.NewFunc(g.kernel.Name)
	f.Stage, f.Kernel = ir.Specialised, g.kernel.Kernel // the stage at which all addresses are pointers
	g.f, g.Block, g.plan = f, f.Entry(), newPlan(g.kernel, g.lanes)
	for _, p := range g.kernel.Params {
		g.params = append(g.params, f.NewParam(p.Type, p.Text))
	}
	g.program.Turns = map[*ir.Block]int{}
	g.program.Memory = f.NewParam(ir.Ptr, "memory")
	g.reserve(ControlBytes + 8*int64(len(g.params)))
	g.lane = g.Typed(ir.OpLocalID, ir.I32, g.i32(0))
	g.local = g.Op(ir.OpOffset, g.program.Memory)
	g.layOutFrames()
	g.groups()
	g.saveValues()
	g.local.Imm = g.program.Bytes
	g.ssa.Finish(f)
	f.Order()
}

// reserve returns the offset of new bytes in the thread's memory.
func (g *grid) reserve(bytes int64) int64 {
	at := g.program.Bytes
	g.program.Bytes += (bytes + 63) &^ 63
	return at
}

func (g *grid) at(offset int64) *ir.Value { return g.Offset(g.program.Memory, offset) }

func (g *grid) control(offset int64) *ir.Value { return g.load(ir.I32, g.at(offset)) }

// stop ends the block and the call.
func (g *grid) stop(status Status) {
	g.store(g.at(statusAt), g.i32(int(status)))
	g.Block.Exit = ir.ExitAbort
}

// groups writes the loop over groups.
func (g *grid) groups() {
	state := edit.BeginLoop(&g.Builder, g.control(groupAt), g.control(groupAt+4), g.control(groupAt+8),
		g.load(ir.I64, g.at(countAt)), g.control(beginAt))
	g.program.Turns[g.Block] = 1
	g.group = [3]*ir.Value(state)
	left := state[3]
	last := g.Op(ir.OpEq, left, g.Const(ir.I64, 1))
	g.begin, g.end = g.i32(0), g.i32(g.size[0])
	if g.ragged && g.size[0] > 1 {
		inRow := g.Op(ir.OpSub, g.control(itemsAt), g.Op(ir.OpMul, g.group[0], g.end))
		g.begin, g.end = state[4], g.Op(ir.OpMinS, inRow, g.Op(ir.OpSelect, last, g.control(endAt), g.end))
	}
	if len(g.resumes) > 0 {
		g.phases()
	} else {
		g.items(g.kernel.Entry())
	}

	g.leaveIf(last).Return()
	next, carry := g.group, g.i32(1)
	for dim := range next {
		next[dim] = g.Op(ir.OpAdd, next[dim], carry)
		if dim < 2 {
			wraps := g.Op(ir.OpEq, next[dim], g.control(groupsAt+4*int64(dim)))
			next[dim], carry = g.Op(ir.OpSelect, wraps, g.i32(0), next[dim]), g.Op(ir.OpSelect, wraps, g.i32(1), g.i32(0))
		}
	}
	edit.Continue(&g.Builder, state, next[0], next[1], next[2], g.Op(ir.OpSub, left, g.Const(ir.I64, 1)), g.i32(0))
}

// vector is the place of some neighbouring items in their group.
type vector struct {
	id    [3]*ir.Value // of the first lane
	x     *ir.Value    // each lane's ID in X
	index *ir.Value    // how many vectors of the group come before it
}

func (g *grid) vectorsPerRow() int { return (g.size[0] + g.lanes - 1) / g.lanes }
func (g *grid) vectors() int64     { return int64(g.vectorsPerRow() * g.size[1] * g.size[2]) }

// items runs every item of the group from start to its next barrier or its end.
func (g *grid) items(start *ir.Block) {
	g.count(2, g.i32(0), g.i32(g.size[2]), 1, func(z *ir.Value) {
		g.count(1, g.i32(0), g.i32(g.size[1]), 1, func(y *ir.Value) {
			row := g.Op(ir.OpAdd, g.Op(ir.OpMul, z, g.i32(g.size[1])), y)
			g.count(0, g.begin, g.end, g.lanes, func(x *ir.Value) {
				inRow := g.Op(ir.OpShrU, x, g.i32(bits.TrailingZeros(uint(g.lanes))))
				g.vector(start, vector{id: [3]*ir.Value{x, y, z}, x: g.Typed(ir.OpLocalID, ir.I32, x),
					index: g.Op(ir.OpAdd, g.Op(ir.OpMul, row, g.i32(g.vectorsPerRow())), inRow)})
			})
		})
	})
}

// count writes the loop over one dimension of the group. It takes at least one turn.
func (g *grid) count(dim int, from, to *ir.Value, step int, body func(i *ir.Value)) {
	if from.IsConst() && g.size[dim] <= step {
		body(from)
		return
	}
	i := edit.BeginLoop(&g.Builder, from)
	g.program.Turns[g.Block] = (g.size[dim] + step - 1) / step
	body(i[0])
	next := g.Op(ir.OpAdd, i[0], g.i32(step))
	out := g.leaveIf(g.Op(ir.OpLeS, to, next))
	edit.Continue(&g.Builder, i, next)
	g.Block = out
}

// A kernel with more values than this gets one masked copy, to save compiling two.
const largeKernel = 8000

// vector runs one vector of items. The main code has all lanes active.
func (g *grid) vector(start *ir.Block, at vector) {
	done, edge := g.newBlock(), g.newBlock()
	partial := g.lanes > 1 && (g.ragged || g.size[0]%g.lanes != 0)
	main := !partial || g.size[0] >= g.lanes && g.kernel.NumValues() < largeKernel
	if main {
		if partial {
			g.require(g.Op(ir.OpLeS, at.id[0], g.Op(ir.OpSub, g.end, g.i32(g.lanes))), edge)
		}
		var assumed map[*ir.Value]*ir.Value
		if g.lanes > 1 && len(g.resumes) == 0 && !g.kernel.Kernel.Lockstep {
			assumed = g.speculate(at, edge)
			g.program.Speculates = len(assumed) > 0
		}
		g.copyRegion(start, at, assumed, done)
	} else {
		g.Block.Jump(edge)
	}
	g.Block = edge
	if len(edge.Preds) > 0 {
		if main {
			g.edges = append(g.edges, edge)
		}
		g.require(g.Op(ir.OpLtS, g.lane, g.Op(ir.OpSub, g.end, at.id[0])), done)
		g.copyRegion(start, at, nil, done)
	}
	g.Block = done
}

// ramp adds to each lane of v its number times stride.
func (g *grid) ramp(v *ir.Value, stride int64) *ir.Value {
	lane := g.lane
	switch {
	case stride == 0:
		return v
	case v.Type == ir.Ptr:
		return g.Index(v, lane, stride)
	case v.Type == ir.I64:
		lane = g.Op(ir.OpSExt, lane)
	}
	return g.Op(ir.OpAdd, v, g.Op(ir.OpMul, lane, g.Const(v.Type, stride)))
}
