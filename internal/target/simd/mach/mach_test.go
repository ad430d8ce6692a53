package mach

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// A value is a virtual register, and the same variable in plain Go.
type value struct {
	reg Reg
	x   *uint64
}

// steps are the Go that does what some machine code should.
type steps []func()

func (s steps) run() {
	for _, step := range s {
		step()
	}
}

// generator writes a random program twice: with a Builder, and as steps.
type generator struct {
	*Builder
	*rand.Rand
	values  []value // those that are in scope
	steps   steps
	outputs []uint64
}

func (g *generator) pick() value { return g.values[g.IntN(len(g.values))] }

func (g *generator) define(r Reg, compute func() uint64) value {
	v := value{r, new(uint64)}
	g.steps = append(g.steps, func() { *v.x = compute() })
	return v
}

func (g *generator) constant(x uint64) value {
	return g.define(g.Integer(int64(x)), func() uint64 { return x })
}

func (g *generator) apply(f *Form, x, y, z value) value {
	o, in := f.Encoding.(operation), Inst{Form: f, Args: [4]Reg{x.reg, y.reg, z.reg}}
	clear(in.Args[o.operands:])
	return g.define(g.Pure(in), func() uint64 { return o.compute(*x.x, *y.x, *z.x) })
}

func (g *generator) arithmetic() value {
	return g.apply(arithmetics[g.IntN(len(arithmetics))], g.pick(), g.pick(), g.pick())
}

// masked blends a new result with another value, which is sometimes one of its sources.
func (g *generator) masked() value {
	mask, kept := g.pick(), g.pick()
	x := g.apply(arithmetics[g.IntN(len(arithmetics))], []value{kept, g.pick()}[g.IntN(2)], g.pick(), g.pick())
	r := g.Pure(Inst{Form: blend, Args: [4]Reg{kept.reg, x.reg}, Mask: mask.reg})
	return g.define(r, func() uint64 { return blended(*mask.x, *x.x, *kept.x) })
}

func (g *generator) choice() value {
	x, y, yes, no := g.pick(), g.pick(), g.pick(), g.pick()
	r := g.Pure(Inst{Form: compare, Cond: below, Then: Choose, Args: [4]Reg{x.reg, y.reg, yes.reg, no.reg}})
	return g.define(r, func() uint64 {
		if *x.x < *y.x {
			return *yes.x
		}
		return *no.x
	})
}

func (g *generator) variable() value { return value{g.Variable(GPR, 0), new(uint64)} }

func (g *generator) assign(variable, v value) {
	g.Copy(variable.reg, v.reg)
	g.steps = append(g.steps, func() { *variable.x = *v.x })
}

func (g *generator) output(v value) {
	g.Emit(Inst{Form: output, Args: [4]Reg{v.reg}})
	g.steps = append(g.steps, func() { g.outputs = append(g.outputs, *v.x) })
}

// apart returns the steps that write adds.
func (g *generator) apart(write func()) steps {
	outer := g.steps
	g.steps = nil
	write()
	inner := g.steps
	g.steps = outer
	return inner
}

func (g *generator) branchIfBelow(x, y value) (yes, no *Block) {
	return g.Branch(Inst{Form: compare, Cond: below, Args: [4]Reg{x.reg, y.reg}})
}

// ifElse lays some of its arms out of line.
func (g *generator) ifElse(depth int) value {
	x, y, result := g.pick(), g.pick(), g.variable()
	odds, scope := g.Odds, len(g.values)
	var ends [2]*Block
	var arms [2]steps
	ends[0], ends[1] = g.branchIfBelow(x, y)
	for i := range arms {
		arms[i] = g.apart(func() {
			g.Odds = []float64{odds, odds, odds / 10}[g.IntN(3)]
			g.Join(ends[i])
			g.statements(g.IntN(4), depth-1)
			g.assign(result, g.pick())
			ends[i], g.values = g.Block, g.values[:scope]
		})
	}
	g.Odds = odds
	g.Join(ends[:]...)
	g.steps = append(g.steps, func() {
		if *x.x < *y.x {
			arms[0].run()
		} else {
			arms[1].run()
		}
	})
	return result
}

// loop takes a few turns. Its variables change all at once, and may trade places. Its values stay in scope.
func (g *generator) loop(depth int) {
	one, turns := g.constant(1), g.constant(g.Uint64N(3))
	initial := []value{g.constant(0), g.pick(), g.pick(), g.pick()}
	preheader := g.OpenLoop(4).Preheader
	header := g.Block
	g.Block = preheader
	var variables []value
	for i, v := range initial {
		variables = append(variables, g.variable())
		g.assign(variables[i], v)
	}
	g.Block, g.values = header, append(g.values, variables...)
	counter := variables[0]

	body := g.apart(func() { g.statements(g.IntN(8), depth-1) })
	more, done := g.branchIfBelow(counter, turns)
	g.Block = more
	latch := g.apart(func() {
		var copies []value
		for i, next := range []value{g.apply(add, counter, one, one), variables[2], g.pick(), g.arithmetic()} {
			copies = append(copies, g.variable())
			g.assign(copies[i], next)
		}
		for i, variable := range variables {
			g.assign(variable, copies[i])
		}
	})
	g.Repeat()
	g.CloseLoop()
	g.Join(done)
	g.steps = append(g.steps, func() {
		for body.run(); *counter.x < *turns.x; body.run() {
			latch.run()
		}
	})
}

// statements writes n of them, with control flow nested to that depth.
func (g *generator) statements(n, depth int) {
	keep := func(v value) { g.values = append(g.values, v) }
	for range n {
		switch kind := g.IntN(12); {
		case kind == 0 && depth > 0:
			g.loop(depth)
		case kind <= 2 && depth > 0:
			keep(g.ifElse(depth))
		case kind == 3:
			g.output(g.pick())
		case kind == 4:
			keep(g.constant(g.Uint64()))
		case kind == 5:
			keep(g.choice())
		case kind <= 7:
			keep(g.masked())
		default:
			keep(g.arithmetic())
		}
	}
}

func newGenerator(machine *toy, seed uint64) *generator {
	g := &generator{Builder: NewBuilder(machine), Rand: rand.New(rand.NewPCG(seed, 0))}
	g.values = []value{g.constant(g.Uint64()), g.constant(g.Uint64())}
	return g
}

// finish assembles the program, and runs it in both ways.
func (g *generator) finish(t *testing.T, machine *toy) *process {
	t.Helper()
	g.Return()
	g.Assemble()
	g.steps.run()
	p := machine.run()
	if !slices.Equal(p.outputs, g.outputs) {
		t.Fatalf("with %d registers the code gives\n%x, and Go\n%x", machine.registers, p.outputs, g.outputs)
	}
	return p
}

func TestRandomProgramsKeepTheirMeaning(t *testing.T) {
	for seed := range uint64(300) {
		machine := &toy{registers: 6 + int(seed%12)}
		g := newGenerator(machine, seed)
		g.statements(30, 3)
		for range 10 {
			g.output(g.pick())
		}
		g.finish(t, machine)
	}
}

// So many values outlast so many blocks that some are spilled before liveness is worked out.
func TestLongProgramKeepsItsMeaning(t *testing.T) {
	machine := &toy{registers: 16}
	g := newGenerator(machine, 1)
	g.statements(1000, 1)
	for _, v := range g.values {
		g.output(v)
	}
	g.finish(t, machine)
}

func TestPureInstructionsAreSharedAndHoisted(t *testing.T) {
	machine := &toy{registers: 8}
	g := newGenerator(machine, 1)
	x, y, one, turns := g.values[0], g.values[1], g.constant(1), g.constant(9)
	preheader := g.OpenLoop(9).Preheader
	counter, header := g.Variable(GPR, 0), g.Block
	g.Block = preheader
	g.Copy(counter, one.reg)
	g.Block = header
	for range 2 {
		g.Emit(Inst{Form: output, Args: [4]Reg{g.Pure(Inst{Form: sub, Args: [4]Reg{x.reg, y.reg}})}})
	}
	g.Pure(Inst{Form: divide, Args: [4]Reg{counter, y.reg}}) // which nothing uses
	more, done := g.Branch(Inst{Form: compare, Cond: below, Args: [4]Reg{counter, turns.reg}})
	g.Block = more
	g.Copy(counter, g.Pure(Inst{Form: add, Args: [4]Reg{counter, one.reg}}))
	g.Repeat()
	g.CloseLoop()
	g.Join(done)
	g.Return()
	if code := g.Assemble(); code.Below != 0 || code.SpillCycles != 0 {
		t.Errorf("spilled %d bytes for %g cycles, with registers to spare", code.Below, code.SpillCycles)
	}
	counts := machine.run().counts
	for f, want := range map[*Form]int{output: 18, add: 8, sub: 1, divide: 0} {
		if counts[f] != want {
			t.Errorf("%s ran %d times, want %d", f.Encoding, counts[f], want)
		}
	}
}

func TestBlendBecomesAMask(t *testing.T) {
	machine := &toy{registers: 8}
	g := newGenerator(machine, 1)
	x, mask := g.values[0], g.values[1]
	sum := g.apply(add, x, mask, x)
	r := g.Pure(Inst{Form: blend, Args: [4]Reg{x.reg, sum.reg}, Mask: mask.reg})
	g.output(g.define(r, func() uint64 { return blended(*mask.x, *sum.x, *x.x) }))
	if counts := g.finish(t, machine).counts; counts[blend] != 0 || counts[add] != 1 {
		t.Errorf("ran %d blends and %d additions, want one masked addition", counts[blend], counts[add])
	}
}
