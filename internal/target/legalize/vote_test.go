package legalize

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/emu"
	"github.com/sickle/sickle/internal/test/irtest"
)

const items = 8

// generator writes a random, structured kernel with barriers and checks. Its
// parameters are the output, and the item and the step at which a check fails.
type generator struct {
	*builder
	random *rand.Rand
	item   *ir.Value
	vars   [4]*ir.Value // the first is the same in all items; the second counts checks
}

func randomKernel(seed uint64) *ir.Func {
	f := ir.NewFunc("random")
	f.Stage, f.Kernel = ir.Lowered, &ir.Kernel{GroupSize: [3]int{items, 1, 1}}
	out := f.NewParam(ir.Ptr, "out")
	f.NewParam(ir.I32, "victim")
	f.NewParam(ir.I32, "step")
	g := &generator{builder: at(f.Entry()), random: rand.New(rand.NewPCG(seed, 0))}
	g.item = g.Typed(ir.OpLocalID, ir.I32)
	g.vars = [4]*ir.Value{g.i32(int64(seed)), g.i32(0), g.item, g.i32(7)}
	g.statements(3, true)
	g.check()
	g.exchange()
	g.Memory(ir.OpStore, ir.Access{Cell: ir.CellI32, Space: ir.SpaceGlobal}, g.Index(out, g.item, 4),
		g.Op(ir.OpXor, g.vars[2], g.vars[3]))
	g.Block.Return()
	f.Order()
	return f
}

// statements may hold barriers if the whole group runs them together.
func (g *generator) statements(depth int, together bool) {
	for range 1 + g.random.IntN(3) {
		switch kind := g.random.IntN(6); {
		case kind == 0:
			g.check()
		case kind == 1 && together:
			g.exchange()
		case kind <= 3 && depth > 0:
			g.choice(depth-1, together && kind != 3)
		case kind == 4 && depth > 0:
			g.loop(depth-1, together && g.random.IntN(4) > 0)
		default:
			g.vars[3] = g.Op(ir.OpAdd, g.imm(ir.OpMul, g.vars[3], 31), g.vars[2])
			if together {
				g.vars[0] = g.imm(ir.OpAdd, g.imm(ir.OpMul, g.vars[0], 1103515245), 12345)
			}
		}
	}
}

func (g *generator) exchange() {
	cell := ir.Access{Cell: ir.CellI32, Space: ir.SpaceLocal}
	g.Memory(ir.OpStore, cell, g.imm(ir.OpMul, g.item, 4), g.vars[3])
	g.Op(ir.OpBarrier)
	g.vars[2] = g.Memory(ir.OpLoad, cell, g.imm(ir.OpMul, g.imm(ir.OpXor, g.item, 1+g.random.Int64N(items-1)), 4))
	g.Op(ir.OpBarrier)
}

func (g *generator) check() {
	f := g.Block.Func
	abort, rest := f.NewBlock(), f.NewBlock()
	abort.Exit = ir.ExitAbort
	g.Block.Branch(g.Op(ir.OpAnd, g.Op(ir.OpEq, g.item, f.Params[1]), g.Op(ir.OpEq, g.vars[1], f.Params[2])), abort, rest)
	g.Block = rest
	g.vars[1] = g.imm(ir.OpAdd, g.vars[1], 1)
}

// twoBits picks them from a value that is the same in all items, or from one that is not.
func (g *generator) twoBits(together bool) *ir.Value {
	x := g.vars[2]
	if together {
		x = g.vars[0]
	}
	return g.imm(ir.OpAnd, g.imm(ir.OpShrU, x, g.random.Int64N(4)), 3)
}

func (g *generator) choice(depth int, together bool) {
	f, before := g.Block.Func, g.vars
	arms, join := []*ir.Block{f.NewBlock(), f.NewBlock()}, f.NewBlock()
	g.Block.Branch(g.imm(ir.OpLtU, g.twoBits(together), 2), arms[0], arms[1])
	var phis [4]*ir.Value
	for i := range phis {
		phis[i] = join.NewPhi(ir.I32)
	}
	for _, arm := range arms {
		g.Block, g.vars = arm, before
		g.statements(depth, together)
		g.jump(join, phis)
	}
	g.Block, g.vars = join, phis
}

func (g *generator) jump(to *ir.Block, phis [4]*ir.Value) {
	g.Block.Jump(to)
	for i, phi := range phis {
		phi.Args = append(phi.Args, g.vars[i])
	}
}

func (g *generator) loop(depth int, together bool) {
	f := g.Block.Func
	header, body, exit := f.NewBlock(), f.NewBlock(), f.NewBlock()
	left := header.NewPhi(ir.I32, g.twoBits(together))
	var phis [4]*ir.Value
	for i := range phis {
		phis[i] = header.NewPhi(ir.I32)
	}
	g.jump(header, phis)
	header.Branch(at(header).imm(ir.OpNe, left, 0), body, exit)
	g.Block, g.vars = body, phis
	g.statements(depth, together)
	left.Args = append(left.Args, g.imm(ir.OpSub, left, 1))
	g.jump(header, phis)
	g.Block, g.vars = exit, phis
}

func emulate(t *testing.T, f *ir.Func, victim, step uint64) []int32 {
	t.Helper()
	var m emu.Memory
	out := make([]int32, items)
	launch := &plugin.Launch{Groups: [3]int{1, 1, 1}, LocalBytes: 4*items + ReservedLocalBytes,
		Args: []uint64{emu.Map(&m, out), victim, step}}
	if err := m.Run(f, launch); err != nil {
		t.Fatalf("item %d fails at step %d: %v\n%s", victim, step, err, f)
	}
	return out
}

// The emulator reports a barrier that only some items reach, and any race on the flags.
func TestBarriersVote(t *testing.T) {
	for seed := range uint64(300) {
		original := randomKernel(seed)
		f := original.Clone()
		legalize(t, f, Options{})
		if got, want := emulate(t, f, items, 0), emulate(t, original, items, 0); !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
		for step := range uint64(4) {
			if out := emulate(t, f, seed%items, step); step == 0 && slices.Max(out)|slices.Min(out) != 0 {
				t.Fatalf("seed %d: the group went on past a barrier after a failure: %v", seed, out)
			}
		}
	}
}

func TestCheckAfterLastBarrierNeedsNoVote(t *testing.T) {
	kernel := irtest.Parse(t, `func "k" (vn:i32) () kernel 8 1 1 {
	b0:
		jump bloop
	bloop: b0 bagain
		vi:i32 = phi i32(0) vnext
		barrier
		vnext:i32 = add vi i32(1)
		vmore:bool = lts vnext vn
		branch vmore bagain btail
	bagain:
		jump bloop
	btail:
		vl:i32 = localid
		vok:bool = ltu vl vn
		branch vok bdone bfail
	bdone:
		return
	bfail:
		abort
	}`)
	if legalize(t, kernel, Options{}); UsesLocal(kernel) {
		t.Errorf("the kernel votes:\n%s", kernel)
	}
}

// Each item leaves the loop with a count of its own, though the count starts and steps alike in all.
func TestCheckOnAnItemsOwnCountNeedsAVote(t *testing.T) {
	kernel := irtest.Parse(t, `func "k" (vn:i32) () kernel 8 1 1 {
	b0:
		vl:i32 = localid
		jump bloop
	bloop: b0 bagain
		vi:i32 = phi i32(0) vnext
		vnext:i32 = add vi i32(1)
		vmore:bool = ltu vi vl
		branch vmore bagain btail
	bagain:
		jump bloop
	btail:
		vlate:bool = ltu i32(3) vi
		branch vlate bcheck bmeet
	bcheck:
		vok:bool = ltu vi vn
		branch vok bdone bfail
	bmeet:
		barrier
		return
	bdone:
		return
	bfail:
		abort
	}`)
	if legalize(t, kernel, Options{}); !UsesLocal(kernel) {
		t.Errorf("the kernel does not vote:\n%s", kernel)
	}
}
