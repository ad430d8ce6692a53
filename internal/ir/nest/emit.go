package nest

import (
	"fmt"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// Instance is one run of some steps: for one item, or for one of its turns.
type Instance struct {
	Item [3]*ir.Value // what OpGlobalID stands for
	// Active must hold for any step to take effect, and Writer as well for all but loads and checks. nil holds.
	Active, Writer *ir.Value

	outer  *Instance
	values map[*ir.Value]*ir.Value
}

// Inner returns an instance that starts with all that this one has.
func (in *Instance) Inner() *Instance {
	return &Instance{Item: in.Item, Active: in.Active, Writer: in.Writer, outer: in}
}

// Instances lists those that some structs embed.
func Instances[T interface{ instance() *Instance }](holders []T) (instances []*Instance) {
	for _, h := range holders {
		instances = append(instances, h.instance())
	}
	return instances
}

func (in *Instance) instance() *Instance { return in }

// Set gives a step's value, or a loop's variable, its twin in this instance.
func (in *Instance) Set(v, twin *ir.Value) {
	if in.values == nil {
		in.values = map[*ir.Value]*ir.Value{}
	}
	in.values[v] = twin
}

// Of returns the twin of a value.
func (in *Instance) Of(v *ir.Value) *ir.Value {
	if v.Block == nil {
		return v
	}
	for ; in != nil; in = in.outer {
		if twin := in.values[v]; twin != nil {
			return twin
		}
	}
	panic(fmt.Sprintf("nest: %s v%d is used before it is written", v.Op, v.ID))
}

// OfEach returns the twins of some values.
func (in *Instance) OfEach(values []*ir.Value) (twins []*ir.Value) {
	for _, v := range values {
		twins = append(twins, in.Of(v))
	}
	return twins
}

// Emitter writes steps as ordinary blocks, in the function that they came from.
type Emitter struct {
	ir.Builder
	// Passed makes checks speculative, unless it is nil. It holds until one of any
	// instance fails, after which no step takes effect.
	Passed *ir.Value
	// Failed, unless it is nil, is where a check that fails branches to, in place of reporting.
	Failed *ir.Block
}

// NewEmitter drops the function's blocks, and starts at a new entry.
func NewEmitter(f *ir.Func) *Emitter {
	f.Blocks = nil
	return &Emitter{Builder: ir.Builder{Block: f.NewBlock(), Pos: f.Pos}}
}

// Int is an I32 constant.
func (e *Emitter) Int(n int) *ir.Value { return e.Const(ir.I32, int64(n)) }

// With appends x op n.
func (e *Emitter) With(op ir.Op, x *ir.Value, n int) *ir.Value {
	return e.Op(op, x, e.Const(x.Type, int64(n)))
}

// And appends the conjunction of conditions, of which nil ones hold. It is nil if all are.
func (e *Emitter) And(conds ...*ir.Value) (all *ir.Value) {
	for _, cond := range conds {
		switch {
		case cond == nil || cond.Is(1):
		case all == nil:
			all = cond
		default:
			all = e.Op(ir.OpAnd, all, cond)
		}
	}
	return all
}

// Select appends a choice by a condition that may be nil.
func (e *Emitter) Select(cond, yes, no *ir.Value) *ir.Value {
	if cond == nil {
		return yes
	}
	return e.Op(ir.OpSelect, cond, yes, no)
}

// If runs then under a condition that may be nil, and returns its values. Otherwise
// they are those of otherwise, or zero where that is short.
func (e *Emitter) If(cond *ir.Value, otherwise []*ir.Value, then func() []*ir.Value) []*ir.Value {
	if cond == nil {
		return then()
	}
	var values []*ir.Value
	passed := e.Passed
	edit.If(&e.Builder, cond, func() { values = then() })
	joined := make([]*ir.Value, len(values))
	for i, v := range values {
		skipped := e.Const(v.Type, 0)
		if i < len(otherwise) {
			skipped = otherwise[i]
		}
		joined[i] = e.Block.NewPhi(v.Type, skipped, v)
	}
	if e.Passed != passed {
		e.Passed = e.Block.NewPhi(ir.Bool, passed, e.Passed)
	}
	return joined
}

// Repeat appends a loop that runs turn once, and again while it says so. It returns the last turn's next values.
func (e *Emitter) Repeat(initial []*ir.Value, turn func(vars []*ir.Value) (next []*ir.Value, again *ir.Value)) []*ir.Value {
	f, n := e.Block.Func, len(initial)
	passed := e.Passed
	if passed == nil {
		passed = f.Bool(true)
	}
	vars := edit.BeginLoop(&e.Builder, append(initial[:n:n], passed)...)
	if e.Passed != nil {
		e.Passed = vars[n]
	}
	next, again := turn(vars[:n:n])
	if e.Passed != nil {
		passed = e.Passed
	}
	back, done := &ir.Builder{Block: f.NewBlock()}, f.NewBlock()
	e.Block.Branch(again, back.Block, done)
	edit.Continue(back, vars, append(next[:n:n], passed)...)
	e.Block = done
	return next
}

// Count appends a loop that runs turn for each i from first, by stride, that is below end. It returns the variables.
func (e *Emitter) Count(first, end *ir.Value, stride int, initial []*ir.Value,
	turn func(i *ir.Value, vars []*ir.Value) []*ir.Value) []*ir.Value {
	return e.If(e.Op(ir.OpLtS, first, end), initial, func() []*ir.Value {
		return e.Repeat(append([]*ir.Value{first}, initial...), func(vars []*ir.Value) ([]*ir.Value, *ir.Value) {
			next := turn(vars[0], vars[1:])
			i := e.With(ir.OpAdd, vars[0], stride)
			return append([]*ir.Value{i}, next...), e.Op(ir.OpLtS, i, end)
		})[1:]
	})
}

// costlyArm is the cost from which pure steps are skipped unless their guard holds.
const costlyArm = 40

// Run writes each step for all the instances, before the next.
func (e *Emitter) Run(steps Steps, instances ...*Instance) {
	pos := e.Pos
	for len(steps) > 0 {
		n := 1
		for n < len(steps) && steps[0].Guard != nil && steps[n].Guard == steps[0].Guard {
			n++
		}
		if arm := steps[:n]; n > 1 && arm.Filter(Step.IsPure).Cost() >= costlyArm {
			e.guarded(arm, instances)
		} else {
			for i := range arm {
				e.step(arm[i:i+1], instances)
			}
		}
		steps = steps[n:]
	}
	e.Pos = pos
}

func (e *Emitter) step(one Steps, instances []*Instance) {
	s := one[0]
	if !s.IsPure() && !s.Is(ir.OpCheck) {
		e.guarded(one, instances)
		return
	}
	for _, in := range instances {
		if s.IsPure() {
			e.copy(s.Value, in)
			continue
		}
		ok := in.Of(s.Value.Args[0])
		if runs := e.And(in.Active, in.Holds(s.Guard)); runs != nil {
			ok = e.Op(ir.OpOr, e.Not(runs), ok)
		}
		if e.Failed != nil {
			edit.Require(&e.Builder, ok, e.Failed)
		} else if e.Passed == nil {
			e.copy(s.Value, in).Args[0] = ok
		} else if all := e.And(e.Passed, ok); all != nil {
			e.Passed = all
		}
	}
}

// Holds is the twin of a guard, or nil for one that always holds.
func (in *Instance) Holds(g *Guard) *ir.Value {
	if g == nil {
		return nil
	}
	return in.Of(g.All)
}

func (e *Emitter) copy(v *ir.Value, in *Instance) *ir.Value {
	e.Pos = v.Pos
	if v.Op == ir.OpGlobalID {
		in.Set(v, edit.Resize(&e.Builder, in.Item[v.Imm], v.Type))
		return nil
	}
	twin := edit.CopyValue(e.Block, v)
	for i, arg := range v.Args {
		twin.Args[i] = in.Of(arg)
	}
	in.Set(v, twin)
	return twin
}

// guarded writes steps that have one guard under a branch. Neighbouring instances
// with the same condition share it, so that their accesses can be merged.
func (e *Emitter) guarded(steps Steps, instances []*Instance) {
	first := steps[0]
	writes := len(steps) == 1 && first.Loop == nil && first.Value.Op != ir.OpLoad
	condition := func(in *Instance) (conds [3]*ir.Value) {
		conds[0], conds[1] = in.Active, in.Holds(first.Guard)
		if writes {
			conds[2] = in.Writer
		}
		return conds
	}
	for len(instances) > 0 {
		conds, n := condition(instances[0]), 1
		for n < len(instances) && condition(instances[n]) == conds {
			n++
		}
		alike := instances[:n]
		var skipped []*ir.Value
		if len(steps) == 1 && first.Is(ir.OpLoad) && first.Value.Type != ir.Bool && first.Value.Type != ir.Ptr {
			skipped = slices.Repeat([]*ir.Value{e.Typed(ir.OpUndefined, first.Value.Type)}, n)
		}
		runs := e.And(conds[0], conds[1], conds[2], e.Passed)
		outputs := e.If(runs, skipped, func() []*ir.Value { return e.unguarded(steps, alike) })
		for _, in := range alike {
			for _, s := range steps {
				for _, v := range s.Outputs() {
					in.Set(v, outputs[0])
					outputs = outputs[1:]
				}
			}
		}
		instances = instances[n:]
	}
}

// unguarded writes steps whose guard holds, and returns their outputs for each instance.
func (e *Emitter) unguarded(steps Steps, instances []*Instance) (outputs []*ir.Value) {
	var inner []*Instance
	for _, in := range instances {
		inner = append(inner, in.Inner())
		inner[len(inner)-1].Active = nil
	}
	switch first := steps[0]; {
	case len(steps) > 1:
		for _, s := range steps {
			s.Guard = nil
			e.step(Steps{s}, inner)
		}
	case first.Loop != nil:
		for _, in := range inner {
			e.Iterate(first.Loop, in, func(steps Steps, in *Instance) { e.Run(steps, in) })
		}
	default:
		for _, in := range inner {
			e.copy(first.Value, in)
		}
	}
	for _, in := range inner {
		for _, s := range steps {
			for _, v := range s.Outputs() {
				outputs = append(outputs, in.Of(v))
			}
		}
	}
	return outputs
}

// Iterate writes a loop, whose steps run writes.
func (e *Emitter) Iterate(l *Loop, in *Instance, run func(Steps, *Instance)) {
	var initial []*ir.Value
	for _, x := range l.Vars {
		initial = append(initial, in.Of(x.Initial))
	}
	e.Repeat(initial, func(vars []*ir.Value) (next []*ir.Value, again *ir.Value) {
		for i, x := range l.Vars {
			in.Set(x.Phi, vars[i])
		}
		run(l.Steps, in)
		for _, x := range l.Vars {
			next = append(next, in.Of(x.Next))
		}
		if again = e.And(in.Of(l.Again), e.Passed); again == nil {
			again = e.Const(ir.Bool, 1)
		}
		return next, again
	})
}
