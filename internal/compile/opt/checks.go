package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/poly"
)

// maxBatch bounds the checks in a batch, since their operands stay live throughout.
const maxBatch = 24

// BatchChecks makes the checks that remain cheap. With a branch for each, every
// load would wait for the one before. So in a run of arithmetic, checks and
// read-only loads, all the checks whose operands are ready share a branch, and
// the loads that they cover follow it together. Its cold side replays the run
// in order, and so reports the check that Go would have.
//
//	check i < n; x = load a[i]; check j < n
//	=>
//	if max(i, j) >= n { check i < n; load a[i]; check false }; x = load a[i]
func BatchChecks(u *pass.Unit) { batchChecks(u, false) }

// BatchChecksClamping also takes in the loads that no check of the run covers,
// by clamping their indexes. Lanes would then lose sight of adjacent elements.
func BatchChecksClamping(u *pass.Unit) { batchChecks(u, true) }

func batchChecks(u *pass.Unit, clamp bool) {
	polys := poly.Table{}
	for _, block := range slices.Clone(u.Func.Blocks) {
		rest := block.Split(len(block.Phis()))
		b := &ir.Builder{Block: block}
		for values := rest.Values; len(values) > 0; {
			run := nextBatch(u, values, polys, clamp)
			values = values[len(run.values):]
			if run.checks > 1 {
				emitBatch(u, b, run, polys)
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

func nextBatch(u *pass.Unit, values []*ir.Value, polys poly.Table, clamp bool) batch {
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
		switch e, ok := elementOf(u, v); {
		case v.Op == ir.OpCheck && !v.Args[0].IsConst() && len(checks) < maxBatch:
			checks = append(checks, v)
			run.values, run.checks = values[:i+1], len(checks)
		case !hasEffect(v):
		case !ok:
			return run
		default:
			own := slices.IndexFunc(checks, func(c *ir.Value) bool { return e.isTestedBy(c.Args[0], polys) })
			if own >= 0 {
				run.stage[v] = max(run.stage[v], run.stage[checks[own]]+1)
			} else if !clamp {
				return run
			}
			run.clamped[v] = own < 0
		}
	}
	return run
}

func emitBatch(u *pass.Unit, b *ir.Builder, run batch, polys poly.Table) {
	replay, twins := u.Func.NewBlock(), edit.NewMapping()
	for _, v := range run.values {
		twins.Values[v] = edit.CopyValue(replay, v)
		twins.Remap(twins.Values[v].Args)
	}
	replay.Values[len(replay.Values)-1].Args[0] = u.Func.Bool(false) // the others have passed
	for stage, left := 0, len(run.values); left > 0; stage++ {
		var checks []*ir.Value
		for _, v := range run.values {
			if run.stage[v] != stage {
				continue
			}
			b.Pos, left = v.Pos, left-1
			if v.Op == ir.OpCheck {
				checks = append(checks, v)
				continue
			} else if run.clamped[v] {
				v.Args[0] = clampedAddress(u, b, v)
			}
			b.Block.Append(v)
		}
		if checks != nil {
			edit.Require(b, allOf(b, checks, polys), replay)
		}
	}
}

// allOf tests only the largest of the indexes into each slice, and the shortest of the slices that have the same indexes.
func allOf(b *ir.Builder, checks []*ir.Value, polys poly.Table) *ir.Value {
	all, indexes := b.Const(ir.Bool, 1), map[*ir.Value][]*ir.Value{}
	var limits []*ir.Value
	for _, check := range checks {
		if c := check.Args[0]; c.Op != ir.OpLtU {
			all = b.Op(ir.OpAnd, all, c)
		} else if limit := c.Args[1]; !liesBetween(check, checks, polys) {
			if indexes[limit] == nil {
				limits = append(limits, limit)
			}
			indexes[limit] = append(indexes[limit], c.Args[0])
		}
	}
	for len(limits) > 0 {
		own, shortest := indexes[limits[0]], limits[0]
		limits = slices.DeleteFunc(limits[1:], func(other *ir.Value) bool {
			same := slices.Equal(indexes[other], own)
			if same {
				shortest = b.Op(ir.OpMinU, shortest, other)
			}
			return same
		})
		largest := own[0]
		for _, index := range own[1:] {
			largest = b.Op(ir.OpMaxU, largest, index)
		}
		all = b.Op(ir.OpAnd, all, b.Op(ir.OpLtU, largest, shortest))
	}
	return all
}

// liesBetween reports whether the same slice is tested a little before and a little after
// the check's index. That takes Go's own bounds check, whose limit is never negative.
func liesBetween(check *ir.Value, checks []*ir.Value, polys poly.Table) bool {
	index, limit := polys.Of(check.Args[0].Args[0]), check.Args[0].Args[1]
	beyond := func(sign int64) bool {
		return slices.ContainsFunc(checks, func(other *ir.Value) bool {
			c := other.Args[0]
			if c.Op != ir.OpLtU || c.Args[1] != limit || !polys.Of(c.Args[0]).SameTerms(index) {
				return false
			}
			gap := sign * (polys.Of(c.Args[0]).Const - index.Const)
			return 0 < gap && gap < maxSplitIndex
		})
	}
	isBounds := check.Msg[0].Style == ir.StyleBounds && analysis.Wide(limit).Access.Role == ir.RoleLen
	return isBounds && beyond(1) && beyond(-1)
}
