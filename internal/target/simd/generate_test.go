package simd_test

import (
	"math/rand/v2"
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// A random kernel takes (input, output, counters, n), where n is below inputCells.
// Each item writes only its own outputBytes of the output.
const (
	inputCells  = 4096 // of 8 bytes
	outputBytes = 16
	frameBytes  = 32
	counters    = 4
)

// generator writes random lowered kernels with control flow that Go's own
// would reach only by chance: jumps out of several loops, barriers under
// conditions in loops, and values of every shape in every place.
type generator struct {
	ir.Builder
	*rand.Rand
	f       *ir.Func
	vars    []*ir.Value // their types never change
	shared  []*ir.Value // I32 values that are the same in the whole group
	item    *ir.Value
	local   *ir.Value // the item's number in its group
	loops   []*loopExits
	grouped bool // it may have barriers, and so no item may leave early
	budget  int
}

// path is a block that has not ended, and the variables there.
type path struct {
	block *ir.Block
	vars  []*ir.Value
}

type loopExits struct {
	breaks, continues []path
	together          bool // the whole group takes each turn
}

func choose[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

func (g *generator) i32(x int) *ir.Value { return g.Const(ir.I32, int64(x)) }

func (g *generator) id(op ir.Op, dim int64) *ir.Value {
	v := g.Typed(op, ir.I32)
	v.Imm = dim
	return v
}

func (g *generator) linear(x *ir.Value, scale int, y *ir.Value) *ir.Value {
	return g.Op(ir.OpAdd, g.Op(ir.OpMul, x, g.i32(scale)), y)
}

func generate(r *rand.Rand, size [3]int, grouped bool) *ir.Func {
	f := ir.NewFunc("random")
	f.Stage, f.Kernel = ir.Lowered, &ir.Kernel{GroupSize: size, FrameBytes: frameBytes}
	g := &generator{Builder: ir.Builder{Block: f.Entry()}, Rand: r, f: f, grouped: grouped, budget: 10 + r.IntN(50)}
	for _, t := range []ir.Type{ir.Ptr, ir.Ptr, ir.Ptr, ir.I32} {
		f.NewParam(t, "")
	}
	g.shared = []*ir.Value{f.Params[3], g.id(ir.OpGroupID, 0), g.i32(3)}
	g.local = g.linear(g.linear(g.id(ir.OpLocalID, 2), size[1], g.id(ir.OpLocalID, 1)), size[0], g.id(ir.OpLocalID, 0))
	g.item = g.linear(g.shared[1], size[0]*size[1]*size[2], g.local)
	for at := 0; at < frameBytes; at += 8 {
		g.Memory(ir.OpStore, ir.Access{Cell: ir.CellI64, Space: ir.SpacePrivate}, g.i32(at), g.Op(ir.OpSExt, g.item))
	}
	g.vars = []*ir.Value{g.item, g.shared[0], g.i32(1)}
	for range 2 + g.IntN(12) {
		g.vars = append(g.vars, g.convert(g.index(), choose(g, ir.I32, ir.I32, ir.I64, ir.F32, ir.F64, ir.Bool)))
	}
	g.statements(true)
	for g.budget > 0 {
		g.statements(true)
	}
	g.finish()

	for _, b := range slices.Clone(f.Blocks) {
		for _, succ := range b.Succs {
			if len(b.Succs) == 2 && len(succ.Phis()) > 0 {
				b.SplitEdge(succ)
			}
		}
	}
	f.Order()
	return f
}

// finish stores a digest of the variables in the second half of the item's output.
func (g *generator) finish() {
	digest := g.Const(ir.I64, 0)
	for _, v := range g.vars {
		digest = g.Op(ir.OpAdd, g.Op(ir.OpMul, digest, g.Const(ir.I64, 1000003)), g.convert(v, ir.I64))
	}
	g.Memory(ir.OpStore, ir.Access{Cell: ir.CellI64, Space: ir.SpaceGlobal},
		g.Offset(g.Index(g.f.Params[1], g.item, outputBytes), 8), digest)
	g.Block.Return()
}

// convert keeps floats small and finite, so that every result is specified.
func (g *generator) convert(v *ir.Value, t ir.Type) *ir.Value {
	switch {
	case v.Type == t:
		return v
	case v.Type == ir.Bool:
		return g.convert(g.Op(ir.OpSelect, v, g.i32(7), g.i32(2)), t)
	case v.Type.IsFloat():
		return g.convert(g.Typed(ir.OpFToS, ir.I32, g.Op(ir.OpFMin, g.Op(ir.OpFAbs, v), g.f.Float(v.Type, 1e6))), t)
	case t == ir.Bool:
		return g.Op(ir.OpNe, g.Op(ir.OpAnd, v, g.Const(v.Type, 5)), g.Const(v.Type, 0))
	case t.IsFloat():
		return g.Typed(ir.OpSToF, t, g.Op(ir.OpRemS, v, g.Const(v.Type, 1000)))
	case t == ir.I32:
		return g.Op(ir.OpNarrow, v)
	}
	return g.Op(choose(g, ir.OpSExt, ir.OpZExt), v)
}

func (g *generator) value(t ir.Type) *ir.Value {
	if g.IntN(5) == 0 {
		return g.convert(choose(g, g.shared...), t)
	}
	v := choose(g, g.vars...)
	for tries := 0; tries < 3 && v.Type != t; tries++ {
		v = choose(g, g.vars...)
	}
	return g.convert(v, t)
}

// index is in [0, inputCells), and often one that the compiler would like to be linear.
func (g *generator) index() *ir.Value {
	x := g.Op(ir.OpAdd, g.item, choose(g, g.i32(-2), g.i32(0), g.i32(5), choose(g, g.shared...), g.i32(1<<31-40)))
	period := g.Op(ir.OpAdd, g.f.Params[3], g.i32(1))
	switch g.IntN(8) {
	case 0:
		x = g.Op(choose(g, ir.OpRemS, ir.OpRemU, ir.OpDivS, ir.OpDivU), x, period)
	case 1:
		x = g.Op(ir.OpAnd, x, choose(g, g.i32(511), g.i32(7), g.f.Params[3]))
	case 2:
		x = g.Op(choose(g, ir.OpShrS, ir.OpShrU), x, g.i32(g.IntN(11)))
	case 3:
		x = g.Op(ir.OpSelect, g.Op(choose(g, ir.OpLtS, ir.OpLeU, ir.OpNe, ir.OpEq), x, period), x,
			choose(g, g.item, period))
	case 4:
		x = g.Op(ir.OpSub, g.f.Params[3], x)
	case 5:
		x = g.value(ir.I32)
	case 6:
		x = g.Op(ir.OpSelect, g.Op(ir.OpLtS, x, period), g.Op(ir.OpSub, period, x), x)
	}
	return g.Op(choose(g, ir.OpMinS, ir.OpMinU), g.Op(ir.OpMaxS, x, g.i32(0)), g.i32(inputCells-1))
}

func (g *generator) cell() ir.Cell {
	return choose(g, ir.CellU8, ir.CellS8, ir.CellU16, ir.CellS16, ir.CellI32, ir.CellI32, ir.CellI64)
}

func (g *generator) inFrame(cell ir.Cell) *ir.Value {
	return g.Op(ir.OpAnd, g.value(ir.I32), g.i32(frameBytes-int(cell.Size())))
}

func (g *generator) expression(t ir.Type) *ir.Value {
	switch cell, kind := g.cell(), g.IntN(10); {
	case kind == 0:
		i := g.index()
		p := g.Index(g.f.Params[0], g.convert(i, choose(g, ir.I32, ir.I64)), choose(g, cell.Size(), cell.Size(), 8))
		return g.convert(g.Memory(ir.OpLoad, ir.Access{Cell: cell, Space: ir.SpaceGlobal}, p), t)
	case kind == 1:
		return g.convert(g.Memory(ir.OpLoad, ir.Access{Cell: cell, Space: ir.SpacePrivate}, g.inFrame(cell)), t)
	case kind == 2:
		return g.Op(ir.OpSelect, g.condition(), g.value(t), g.value(t))
	case kind == 3:
		return g.value(t)
	case t == ir.Bool:
		return g.Op(choose(g, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpEq), g.condition(), g.condition())
	case t.IsFloat():
		x := g.Op(choose(g, ir.OpFAdd, ir.OpFSub, ir.OpFMul), g.value(t), g.value(t))
		x = g.Op(ir.OpFMA, g.Op(choose(g, ir.OpFNeg, ir.OpFloor), x), g.f.Float(t, 0.25), g.value(t))
		return g.Op(ir.OpFMax, g.Op(ir.OpFMin, x, g.f.Float(t, 1e4)), g.f.Float(t, -1e4))
	case kind == 4:
		return g.Op(choose(g, ir.OpDivS, ir.OpRemS, ir.OpDivU, ir.OpRemU), g.value(t),
			g.Op(ir.OpOr, g.value(t), g.Const(t, 1)))
	case kind == 5:
		return g.Op(choose(g, ir.OpShl, ir.OpShrS, ir.OpShrU, ir.OpRotl), g.value(t),
			g.Op(ir.OpAnd, g.value(ir.I32), g.i32(31)))
	}
	return g.Op(choose(g, ir.OpAdd, ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpXor, ir.OpMinS, ir.OpMaxU, ir.OpMulHiU),
		g.value(t), g.value(t))
}

func (g *generator) condition() *ir.Value {
	switch t := choose(g, ir.I32, ir.I32, ir.I64, ir.F32, ir.F64, ir.Bool); {
	case t == ir.Bool:
		return g.value(t)
	case t.IsFloat():
		return g.Op(choose(g, ir.OpFLt, ir.OpFLe, ir.OpFNe), g.value(t), g.value(t))
	default:
		return g.Op(choose(g, ir.OpLtS, ir.OpLeS, ir.OpLtU, ir.OpLeU, ir.OpNe), g.value(t), g.value(t))
	}
}

// test gives a condition, and whether a group that is together stays so.
func (g *generator) test(together bool) (*ir.Value, bool) {
	if g.IntN(3) == 0 {
		return g.convert(g.Op(ir.OpXor, choose(g, g.shared...), choose(g, g.shared...)), ir.Bool), together
	}
	return g.condition(), false
}

func (g *generator) here() path { return path{g.Block, slices.Clone(g.vars)} }

func (g *generator) resume(p path) { g.Block, g.vars = p.block, slices.Clone(p.vars) }

// fork goes on where c holds, and returns the other path.
func (g *generator) fork(c *ir.Value) path {
	yes, no := g.f.NewBlock(), g.f.NewBlock()
	g.Block.Branch(c, yes, no)
	g.Block = yes
	return path{no, slices.Clone(g.vars)}
}

func (g *generator) join(paths ...path) {
	g.Block = g.f.NewBlock()
	for _, p := range paths {
		p.block.Jump(g.Block)
	}
	for i, v := range g.vars {
		g.vars[i] = g.Block.NewPhi(v.Type)
		for _, p := range paths {
			g.vars[i].Args = append(g.vars[i].Args, p.vars[i])
		}
	}
}

// statements writes a few. together says that the whole group runs them.
func (g *generator) statements(together bool) {
	for n := 1 + g.IntN(4); n > 0 && g.budget > 0; n-- {
		g.budget--
		switch kind := g.IntN(16); {
		case kind < 2:
			c, together := g.test(together)
			other := g.fork(c)
			g.statements(together)
			first := g.here()
			if g.resume(other); kind == 0 {
				g.statements(together)
			}
			g.join(first, g.here())
		case kind < 4 && len(g.loops) < 3:
			g.loop(together)
		case kind < 7:
			g.leave(together)
		case kind < 9 && together && g.grouped:
			g.exchange()
		case kind < 11:
			g.write()
		case kind == 11:
			g.fields()
		case kind == 12:
			g.record()
		default:
			i := g.IntN(len(g.vars))
			g.vars[i] = g.expression(g.vars[i].Type)
		}
	}
}

func (g *generator) loop(together bool) {
	limit, exits := choose(g, g.shared...), &loopExits{}
	if exits.together = together && g.IntN(2) == 0; !exits.together {
		limit = g.value(ir.I32)
	}
	limit = g.Op(ir.OpAnd, limit, g.i32(3))
	g.join(g.here())
	header := g.here()
	turn := header.block.NewPhi(ir.I32, g.i32(0))
	exits.breaks = []path{g.fork(g.Op(ir.OpLtS, turn, limit))}
	next, shared := g.Op(ir.OpAdd, turn, g.i32(1)), g.shared
	if exits.together {
		g.shared = append(slices.Clip(shared), turn)
	} else {
		g.vars[2] = turn
	}
	g.loops = append(g.loops, exits)
	g.statements(exits.together)
	g.loops, g.shared = g.loops[:len(g.loops)-1], shared
	for _, p := range append(exits.continues, g.here()) {
		p.block.Jump(header.block)
		turn.Args = append(turn.Args, next)
		for i, phi := range header.vars {
			phi.Args = append(phi.Args, p.vars[i])
		}
	}
	g.join(exits.breaks...)
}

// leave writes a conditional break, continue or return, or a check that never fails.
func (g *generator) leave(together bool) {
	c, together := g.test(together)
	if g.IntN(4) == 0 {
		g.fork(g.Op(ir.OpLtU, g.index(), g.i32(inputCells))).block.Exit = ir.ExitAbort
		return
	}
	depth := g.IntN(len(g.loops)+1) - 1
	if depth < 0 && (g.grouped || g.IntN(3) > 0) ||
		g.grouped && !together && slices.ContainsFunc(g.loops[depth:], func(l *loopExits) bool { return l.together }) {
		return
	}
	rest := g.fork(c)
	switch g.vars[2] = g.expression(ir.I32); {
	case depth < 0:
		g.finish()
	case g.IntN(2) == 0:
		g.loops[depth].breaks = append(g.loops[depth].breaks, g.here())
	default:
		g.loops[depth].continues = append(g.loops[depth].continues, g.here())
	}
	g.resume(rest)
}

// exchange reads a value of another item, through local memory.
func (g *generator) exchange() {
	size, access := g.f.Kernel.GroupSize, ir.Access{Cell: ir.CellI32, Space: ir.SpaceLocal}
	g.Memory(ir.OpStore, access, g.Op(ir.OpShl, g.local, g.i32(2)), g.value(ir.I32))
	g.Op(ir.OpBarrier)
	other := g.Op(ir.OpRemU, choose(g, g.value(ir.I32), g.Op(ir.OpAdd, g.local, g.i32(1))), g.i32(size[0]*size[1]*size[2]))
	g.vars[1] = g.Memory(ir.OpLoad, access, g.Op(ir.OpShl, other, g.i32(2)))
	g.Op(ir.OpBarrier)
}

// pushAndPop stores neighbouring cells at one place in the frame, and loads those at another.
func (g *generator) pushAndPop(cell ir.Cell, x *ir.Value) {
	access, size := ir.Access{Cell: cell, Space: ir.SpacePrivate}, int(cell.Size())
	bytes := min(choose(g, 2, 4)*size, 16)
	end := func() *ir.Value {
		return g.Op(ir.OpAdd, g.Op(ir.OpAnd, g.Op(ir.OpMul, g.item, g.value(ir.I32)), g.i32(frameBytes-bytes)), g.i32(bytes))
	}
	to, from := end(), end()
	for at := -bytes; at < 0; at += size {
		g.Memory(ir.OpStore, access, g.Op(ir.OpAdd, to, g.i32(at)), choose(g, x, g.value(x.Type)))
	}
	for at := -bytes; at < 0; at += size {
		loaded := g.convert(g.Memory(ir.OpLoad, access, g.Op(ir.OpAdd, from, g.i32(at))), ir.I32)
		g.vars[1] = g.linear(g.vars[1], 31, loaded)
	}
}

func (g *generator) write() {
	cell := g.cell()
	x := g.value(cell.Type())
	switch g.IntN(4) {
	case 0:
		g.Memory(ir.OpStore, ir.Access{Cell: cell, Space: ir.SpacePrivate}, g.inFrame(cell), x)
	case 3:
		g.pushAndPop(cell, x)
	case 1:
		p := g.Offset(g.Index(g.f.Params[1], g.item, outputBytes), cell.Size()*g.Int64N(8/cell.Size()))
		g.Memory(ir.OpStore, ir.Access{Cell: cell, Space: ir.SpaceGlobal}, p, x)
	default: // the even counters add, and the odd ones keep a maximum
		kind := g.Int64N(2)
		p := g.Offset(g.Index(g.f.Params[2],
			g.Op(ir.OpAnd, choose(g, g.value(ir.I32), g.shared[0]), g.i32(counters/2-1)), 16), 8*kind)
		access := ir.Access{Cell: ir.CellI64, Space: ir.SpaceGlobal}
		if kind == 0 && g.IntN(2) == 0 {
			access.Flags = ir.Tally
		}
		g.Memory([]ir.Op{ir.OpAtomicAdd, ir.OpAtomicMaxU}[kind], access, p, g.value(ir.I64))
	}
}

// fields reads narrow cells that lie close together in the input, or reads and writes some of the item's output.
func (g *generator) fields() {
	base, own := g.Index(g.f.Params[1], g.item, outputBytes), g.IntN(2) == 0
	if !own {
		base = g.Index(g.f.Params[0], g.index(), choose[int64](g, 2, 4, 4, 6, 8))
	}
	first := g.Int64N(4)
	for _, at := range slices.Concat(g.Perm(4), g.Perm(5)[g.IntN(5):]) {
		offset, access := first+int64(at), ir.Access{Cell: choose(g, ir.CellU8, ir.CellS8), Space: ir.SpaceGlobal}
		if offset%2 == 0 && g.IntN(4) == 0 {
			access.Cell = choose(g, ir.CellU16, ir.CellS16)
		}
		if own && g.IntN(5) > 0 {
			g.Memory(ir.OpStore, access, g.Offset(base, offset), g.value(ir.I32))
		}
		if !own || g.IntN(3) == 0 {
			g.vars[1] = g.linear(g.vars[1], 33,
				g.Memory(ir.OpLoad, access, g.Offset(base, g.Int64N(6)&-access.Cell.Size())))
		}
	}
}

// record is fields for cells of 4 or 8 bytes, whose lanes lie far apart.
func (g *generator) record() {
	access := ir.Access{Cell: choose(g, ir.CellI32, ir.CellI64), Space: ir.SpaceGlobal}
	size, zero := access.Cell.Size(), g.Op(ir.OpShrU, g.shared[0], g.i32(30))
	if g.IntN(2) == 0 {
		own := g.Index(g.f.Params[1], g.Op(ir.OpXor, g.item, zero), outputBytes)
		for _, field := range g.Perm(int(outputBytes / size))[g.IntN(2):] {
			g.Memory(ir.OpStore, access, g.Offset(own, int64(field)*size), g.value(access.Cell.Type()))
		}
		last := g.Memory(ir.OpLoad, ir.Access{Cell: ir.CellI64, Space: ir.SpaceGlobal},
			g.Offset(own, 8)) // the digest will overwrite it
		g.vars[1] = g.linear(g.Op(ir.OpNarrow, g.Op(ir.OpShrU, last, g.i32(32))), 33, g.Op(ir.OpNarrow, last))
		return
	}
	base := g.Index(g.f.Params[0], choose(g, g.item, g.Op(ir.OpAnd, g.index(), g.i32(511))), choose[int64](g, 8, 24, 56))
	for _, field := range g.Perm(7)[g.IntN(4):] {
		g.vars[1] = g.linear(g.vars[1], 33,
			g.convert(g.Memory(ir.OpLoad, access, g.Offset(base, int64(field)*size)), ir.I32))
	}
}
