package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/poly"
)

// maxBatch bounds the checks in a batch, since their operands stay live throughout.
const maxBatch = 24

// batchChecks makes the checks that remain cheap. With a branch for each, every
// load would wait for the one before. So in a run of arithmetic, checks and
// read-only loads, all the checks whose operands are ready share a branch, and
// the loads that they cover follow it together. Its cold side replays the run
// in order, and so reports the check that Go would have.
func (l *lowering) batchChecks() {
	if !l.Target.Lanes {
		raiseOverBranches(l.f)
	}
	polys := poly.Table{}
	for _, block := range slices.Clone(l.f.Blocks) {
		rest := block.Split(len(block.Phis()))
		b := &ir.Builder{Block: block}
		for values := rest.Values; len(values) > 0; {
			run := l.nextBatch(values, polys)
			if values = values[len(run.values):]; run.checks > 1 {
				l.emitBatch(b, run, polys)
				continue
			}
			for _, v := range run.values {
				b.Block.Append(v)
			}
		}
		rest.Values = nil
		b.Block.TakeExit(rest)
	}
}

// batch is a run of values that ends with a check, or a single value.
type batch struct {
	values  []*ir.Value
	checks  int
	stage   map[*ir.Value]int // how many of the batch's branches must come before a value
	clamped map[*ir.Value]bool
}

func (l *lowering) nextBatch(values []*ir.Value, polys poly.Table) batch {
	run := batch{values: values[:1]}
	if values[0].Op != ir.OpCheck {
		return run
	}
	run.stage, run.clamped = map[*ir.Value]int{}, map[*ir.Value]bool{}
	var checks []*ir.Value
	for i, v := range values {
		for _, arg := range v.Args {
			run.stage[v] = max(run.stage[v], run.stage[arg])
		}
		switch e, ok := l.elementOf(v); {
		case v.Op == ir.OpCheck && !v.Args[0].IsConst() && len(checks) < maxBatch:
			checks = append(checks, v)
			run.values, run.checks = values[:i+1], len(checks)
		case v.Op.Effect() <= ir.Pinned && v.Op != ir.OpAlloca:
		case !ok:
			return run
		default:
			if own := slices.IndexFunc(checks, func(c *ir.Value) bool { return e.isTestedBy(c.Args[0], polys) }); own >= 0 {
				run.stage[v] = max(run.stage[v], run.stage[checks[own]]+1)
			} else if run.clamped[v] = true; l.Target.Lanes { // lanes would lose sight of adjacent elements
				return run
			}
		}
	}
	return run
}

func (l *lowering) emitBatch(b *ir.Builder, run batch, polys poly.Table) {
	replay, twins := l.f.NewBlock(), mapping{values: map[*ir.Value]*ir.Value{}}
	for _, v := range run.values {
		twin := replay.Append(l.f.CloneValue(v))
		for i, arg := range twin.Args {
			twin.Args[i] = twins.value(arg)
		}
		twins.values[v] = twin
	}
	replay.Values[len(replay.Values)-1].Args[0] = l.f.Bool(false) // the others have passed
	for stage, left := 0, len(run.values); left > 0; stage++ {
		var conds []*ir.Value
		for _, v := range run.values {
			if run.stage[v] != stage {
				continue
			}
			if b.Pos, left = v.Pos, left-1; v.Op == ir.OpCheck {
				conds = append(conds, v.Args[0])
				continue
			} else if run.clamped[v] {
				v.Args[0] = l.clampedAddress(b, v)
			}
			b.Block.Append(v)
		}
		if conds != nil {
			passed := l.f.NewBlock()
			b.Block.Branch(allOf(b, conds, polys), passed, replay)
			b.Block = passed
		}
	}
}

// allOf tests only the largest of the indexes into each slice.
func allOf(b *ir.Builder, conds []*ir.Value, polys poly.Table) *ir.Value {
	all, largest := b.Const(ir.Bool, 1), map[*ir.Value]*ir.Value{}
	var limits []*ir.Value
	for _, c := range conds {
		switch {
		case c.Op != ir.OpLtU:
			all = b.Op(ir.OpAnd, all, c)
		case liesBetween(c, conds, polys):
		case largest[c.Args[1]] == nil:
			largest[c.Args[1]], limits = c.Args[0], append(limits, c.Args[1])
		default:
			largest[c.Args[1]] = b.Op(ir.OpMaxU, largest[c.Args[1]], c.Args[0])
		}
	}
	for _, limit := range limits {
		all = b.Op(ir.OpAnd, all, b.Op(ir.OpLtU, largest[limit], limit))
	}
	return all
}

// liesBetween reports whether the same slice is tested a little before and a little after c's index.
func liesBetween(c *ir.Value, conds []*ir.Value, polys poly.Table) bool {
	index := polys.Of(c.Args[0])
	beyond := func(sign int64) bool {
		return slices.ContainsFunc(conds, func(d *ir.Value) bool {
			if d.Op != ir.OpLtU || d.Args[1] != c.Args[1] || !polys.Of(d.Args[0]).SameTerms(index) {
				return false
			}
			gap := sign * (polys.Of(d.Args[0]).Const - index.Const)
			return 0 < gap && gap < maxSplitIndex
		})
	}
	return wide(c.Args[1]).Access.Role == ir.RoleLen && beyond(1) && beyond(-1)
}

// wide is the value whose low half v is, or v.
func wide(v *ir.Value) *ir.Value {
	if v.Op == ir.OpNarrow {
		return v.Args[0]
	}
	return v
}

// element is where a read-only load is in a slice that the launch passes: so
// many elements further than an index, and so far into that one.
type element struct {
	index, length   *ir.Value
	further, offset int64
}

func (l *lowering) elementOf(v *ir.Value) (e element, ok bool) {
	if v.Op.Effect() != ir.Reads || v.Access.Flags&ir.ReadOnly == 0 {
		return e, false
	}
	index, offset := constantAddress(v.Args[0])
	if index.Op != ir.OpIndex || index.Args[0].Op != ir.OpParam {
		return e, false
	}
	slice, ok := l.Slices[int(index.Args[0].Imm)]
	if !ok || slice.ElementBytes != index.Imm || index.Imm%accessBytes(v) != 0 {
		return e, false
	}
	within := (offset%index.Imm + index.Imm) % index.Imm
	return element{index, l.f.Params[slice.Length], (offset - within) / index.Imm, within}, within+accessBytes(v) <= min(index.Imm, RecordBytes)
}

func (e element) isTestedBy(cond *ir.Value, polys poly.Table) bool {
	if cond.Op != ir.OpLtU || wide(cond.Args[1]) != e.length {
		return false
	}
	tested, used := polys.Of(cond.Args[0]), polys.Of(e.index.Args[1])
	return cond.Args[0].Type == e.index.Args[1].Type && tested.SameTerms(used) && tested.Const == used.Const+e.further
}

// clampedAddress is the load's address if that is in its slice, and otherwise one that is safe to read.
func (l *lowering) clampedAddress(b *ir.Builder, load *ir.Value) *ir.Value {
	e, _ := l.elementOf(load)
	i, length := e.index.Args[1], int(e.length.Imm)
	base := l.derived(Arg{Param: length, Derived: Readable, Data: int(e.index.Args[0].Imm)}, ir.Ptr)
	last := l.derived(Arg{Param: length, Derived: LastIndex, Type: i.Type}, i.Type)
	return b.Offset(b.Index(base, b.Op(ir.OpMinU, b.Op(ir.OpAdd, i, b.Const(i.Type, e.further)), last), e.index.Imm), e.offset)
}
