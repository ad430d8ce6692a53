package nest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/poly"
)

// MaxCollapsed bounds the turns of a collapsed loop.
const MaxCollapsed = 1 << 30

// Collapse turns a nest of counted loops into one loop, whose only induction variable is an I32 that counts from 0.
// It returns the steps that must come first, and nil for a nest whose outer loops also compute its state.
//
//	for c := range channels {          for t := range channels*width {
//		for x := range width {             c, x := t/width, t%width
//			sum += f(c, x)                 sum += f(c, x)
//
// What lay between the loops runs in every turn, so it must have no effect but to fail. The results stay as they were.
// Further nests, which must be [SameCounts] and independent, are fused with the first.
func Collapse(f *ir.Func, nests ...*Loop) (before Steps, collapsed *Loop) {
	l, levels := nests[0], nests[0].levels()
	if levels == nil {
		return nil, nil
	}
	c := &Loop{Pos: l.Pos}
	before.Append(f, nil, l.Pos, func(b *ir.Builder) *ir.Value {
		c.Trips, c.Exact = totalTrips(b, levels)
		for _, other := range nests[1:] {
			_, exact := totalTrips(b, other.levels())
			c.Exact = b.Op(ir.OpAnd, c.Exact, exact)
		}
		return nil
	})
	turn := f.NewValue(ir.OpPhi, ir.I32)
	turn.Block = l.Vars[0].Phi.Block
	m := &merger{f: f, twins: map[*ir.Value]*ir.Value{}, digits: map[*Loop]*ir.Value{},
		numbers: map[valueKey]*ir.Value{}}
	m.steps.Append(f, nil, l.Pos, func(b *ir.Builder) *ir.Value {
		rest := turn
		for _, level := range slices.Backward(levels[1:]) {
			trips := edit.Resize(b, level.Trips, ir.I32)
			m.digits[level], rest = b.Op(ir.OpRemU, rest, trips), b.Op(ir.OpDivU, rest, trips)
		}
		m.digits[l] = rest
		return nil
	})
	for _, nest := range nests {
		for i, level := range nest.levels() {
			m.digits[level] = m.digits[levels[i]]
		}
		if !m.merge(nest, nil) {
			return nil, nil
		}
	}
	one := f.Const(ir.I32, 1)
	next := m.steps.Append(f, nil, l.Pos, func(b *ir.Builder) *ir.Value { return b.Op(ir.OpAdd, turn, one) })
	c.Again = m.steps.Append(f, nil, l.Pos, func(b *ir.Builder) *ir.Value { return b.Op(ir.OpLtU, next, c.Trips) })
	c.Steps, c.Vars = m.steps, []Var{{turn, f.Const(ir.I32, 0), next, one}}
	for _, nest := range nests {
		c.Results = append(c.Results, nest.Results...)
		for _, x := range nest.State() {
			c.Vars = append(c.Vars, Var{Phi: x.Phi, Initial: x.Initial, Next: m.twin(x.Next)})
		}
	}
	return before, c
}

// levels lists a loop and those inside it, outermost first. It is nil unless each holds at most one
// other, and all have trip counts that are known before the first starts.
func (l *Loop) levels() (levels []*Loop) {
	own := l.Defined()
	for inner := (Steps{{Loop: l}}); len(inner) > 0; inner = l.Filter(func(s Step) bool { return s.Loop != nil }) {
		if l = inner[0].Loop; len(inner) > 1 || l.Trips == nil || own[l.Trips] || own[l.Exact] {
			return nil
		}
		levels = append(levels, l)
	}
	return levels
}

// SameCounts reports whether two nests can be collapsed, and have equal trip counts at each level.
func SameCounts(l, m *Loop) bool {
	polys := poly.Table{}
	return l.levels() != nil && slices.EqualFunc(l.levels(), m.levels(), func(l, m *Loop) bool {
		difference := polys.Of(l.Trips).Plus(polys.Of(m.Trips), -1)
		return l.Trips.Type == m.Trips.Type && len(difference.Terms) == 0 && difference.Const == 0
	})
}

// totalTrips appends the product of the trip counts, and the condition for it to be right.
func totalTrips(b *ir.Builder, levels []*Loop) (trips, exact *ir.Value) {
	inRange := func(n *ir.Value) *ir.Value {
		return b.Op(ir.OpLtU, b.Op(ir.OpSub, n, b.Const(n.Type, 1)), b.Const(n.Type, MaxCollapsed))
	}
	trips, exact = b.Const(ir.I64, 1), b.Const(ir.Bool, 1)
	for _, l := range levels {
		trips = b.Op(ir.OpMul, edit.Resize(b, l.Trips, ir.I64), trips)
		exact = b.Op(ir.OpAnd, exact, b.Op(ir.OpAnd, inRange(l.Trips), inRange(trips)))
		if l.Exact != nil {
			exact = b.Op(ir.OpAnd, exact, l.Exact)
		}
	}
	return edit.Resize(b, trips, ir.I32), exact
}

// merger copies the steps of a nest into one list.
type merger struct {
	f      *ir.Func
	steps  Steps
	twins  map[*ir.Value]*ir.Value
	digits map[*Loop]*ir.Value // each level's own turn
	// numbers lets fused loops share what they both compute or load.
	numbers map[valueKey]*ir.Value
}

type valueKey struct {
	op     ir.Op
	t      ir.Type
	args   [3]*ir.Value
	imm    int64
	access ir.Access
	guard  *Guard
}

// add appends the steps that build makes, but for those that repeat an earlier one. It returns build's result.
func (m *merger) add(g *Guard, pos *ir.Pos, build func(*ir.Builder) *ir.Value) *ir.Value {
	var fresh Steps
	repeats := map[*ir.Value]*ir.Value{}
	result := fresh.Append(m.f, g, pos, build)
	for _, s := range fresh {
		v := s.Value
		for i, arg := range v.Args {
			v.Args[i] = cmp.Or(repeats[arg], arg)
		}
		key := valueKey{op: v.Op, t: v.Type, imm: v.Imm, access: v.Access, guard: g}
		copy(key.args[:], v.Args)
		repeatable := s.IsPure() && v.Text == "" || v.IsConstantLoad()
		if earlier := m.numbers[key]; repeatable && earlier != nil {
			repeats[v] = earlier
			continue
		}
		m.numbers[key], m.steps = v, append(m.steps, s)
	}
	return cmp.Or(repeats[result], result)
}

func (m *merger) twin(v *ir.Value) *ir.Value {
	if twin := m.twins[v]; twin != nil {
		return twin
	}
	return v
}

func (m *merger) copy(b *ir.Builder, v *ir.Value) *ir.Value {
	var args []*ir.Value
	for _, arg := range v.Args {
		args = append(args, m.twin(arg))
	}
	if v.Op == ir.OpSelect {
		args = mergeSelects(b, args[0], args[1], args[2])
	}
	twin := edit.CopyValue(b.Block, v)
	twin.Args = args
	return twin
}

// merge copies a level, whose steps run under a guard.
func (m *merger) merge(l *Loop, outer *Guard) bool {
	for _, x := range l.Vars {
		if x.Stride != nil {
			m.twins[x.Phi] = m.add(nil, l.Pos, func(b *ir.Builder) *ir.Value {
				return Induction(b, m.twin(x.Initial), m.twin(x.Stride), m.digits[l])
			})
		}
	}
	guards := map[*Guard]*Guard{nil: outer}
	var guard func(g *Guard) *Guard
	guard = func(g *Guard) *Guard {
		if _, known := guards[g]; !known {
			guards[g] = m.steps.And(m.f, guard(g.Outer), m.twin(g.Cond))
		}
		return guards[g]
	}
	for _, s := range l.Steps {
		g := guard(s.Guard)
		if s.Loop == nil {
			m.twins[s.Value] = m.add(g, nil, func(b *ir.Builder) *ir.Value { return m.copy(b, s.Value) })
			continue
		}
		if !passesStateThrough(l, s) {
			return false
		}
		for _, x := range s.Loop.State() {
			m.twins[x.Phi] = m.twin(x.Initial)
		}
		if !m.merge(s.Loop, g) {
			return false
		}
	}
	return true
}

// passesStateThrough reports whether only the inner loop reads and changes the state of the outer.
func passesStateThrough(outer *Loop, inner Step) bool {
	state, passed := outer.State(), inner.Loop.State()
	if len(state) != len(passed) {
		return false
	}
	carried := Set(inner.Loop.Results...)
	for _, x := range state {
		i := slices.IndexFunc(passed, func(y Var) bool { return y.Initial == x.Phi })
		if i < 0 || !isResultIfEntered(x, passed[i].Next, inner.Guard) {
			return false
		}
		carried[x.Phi] = true
	}
	// The inner loop may read the outer variables as its initial values alone.
	inside := Set(slices.Collect(Step{Loop: &Loop{Steps: inner.Loop.Steps, Again: inner.Loop.Again}}.Inputs)...)
	for _, y := range passed {
		inside[y.Next] = true
	}
	if slices.ContainsFunc(state, func(x Var) bool { return inside[x.Phi] }) {
		return false
	}
	between := outer.Filter(func(s Step) bool { return s.Loop == nil })
	tainted, _ := between.Tainted(carried)
	entry := inner.Guard.Conds()
	return !slices.ContainsFunc(tainted, func(s Step) bool { return !s.Is(ir.OpSelect) || carried[s.Value.Args[0]] }) &&
		!slices.ContainsFunc(entry, func(cond *ir.Value) bool { return carried[cond] }) &&
		!slices.ContainsFunc(inner.Loop.Vars, func(y Var) bool { return y.Stride != nil && carried[y.Initial] })
}

// isResultIfEntered reports whether x becomes the inner loop's result if that runs, and otherwise stays.
func isResultIfEntered(x Var, result *ir.Value, entered *Guard) bool {
	conds, next := map[*ir.Value]bool{}, x.Next
	for next != result && next.Op == ir.OpSelect && next.Args[2] == x.Phi {
		maps.Copy(conds, Set(Conjuncts(next.Args[0])...))
		next = next.Args[1]
	}
	return next == result && maps.Equal(conds, Set(entered.Conds()...))
}

// Induction appends the value that an induction variable has in a turn, whose number is unsigned.
func Induction(b *ir.Builder, initial, stride, turn *ir.Value) *ir.Value {
	if turn.Type == ir.I32 && initial.Type == ir.I64 {
		turn = b.Op(ir.OpZExt, turn)
	}
	return b.Op(ir.OpAdd, initial, b.Op(ir.OpMul, edit.Resize(b, turn, initial.Type), stride))
}
