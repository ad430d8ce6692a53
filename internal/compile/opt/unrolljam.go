package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/nest"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/ir/poly"
)

// UnrollAndJam runs an inner loop for several turns of the outer one at once, where each would load
// the item's own row again. The rest of the outer loop stays as it is, and takes the results from a queue.
//
//	for j := range m {                        for j := range m {
//		for p := range n {                        if j%2 == 0 {
//			s += x[p] * c[j][p]           =>          for p := range n { s0 += x[p]*c[j][p]; s1 += x[p]*c[j+1][p] }
//		}                                         }
//		best = min(best, s)                       best, s0 = min(best, s0), s1
//	}                                         }
func UnrollAndJam(u *pass.Unit) {
	const mostLoops = 8
	for range mostLoops {
		j := findJam(u)
		if j == nil {
			return
		}
		u.Remark(j.outer.Pos(), pipeline.Unrolled, "%d times, into the loop inside it", j.times)
		j.apply()
		u.Jammed, u.Func.Kernel.MinGroups = true, max(1, u.Func.Kernel.MinGroups)
		Tidy(u.Func)
	}
}

// CanJam reports whether UnrollAndJam would change the kernel.
func CanJam(u *pass.Unit) bool { return findJam(u) != nil }

// A jam is an inner loop of one block, with what it takes from the outer one.
type jam struct {
	outer, inner analysis.Loop
	varies       []bool // by ID: with the outer loop's variables
	times        int
}

func findJam(u *pass.Unit) *jam {
	const mostSize, mostTimes, mostWords, mostCode = 4000, 16, 32, 400
	if u.Cooperates || analysis.Size(u.Func) > mostSize {
		return nil
	}
	loops := edit.Loops(u.Func)
	for _, inner := range loops {
		at := slices.IndexFunc(loops, func(l analysis.Loop) bool { return l.Loop == inner.Parent })
		if at < 0 || len(inner.Blocks) > 1 || inner.ExitOf(inner.Header) < 0 {
			continue
		}
		j := &jam{outer: loops[at], inner: inner, times: mostTimes}
		j.varies = analysis.Dependents(u.Func, j.isOuterVariable)
		if !j.canLookAhead() || !j.isSpeculable(u) || !j.reloadsOwnRow() {
			continue
		}
		words, code := 0, 0
		for v := range inner.Values {
			if j.varies[v.ID] && v.Op == ir.OpPhi {
				words += int(v.Type.Size()+3) / 4
			} else if j.varies[v.ID] {
				code += analysis.Cost(v)
			}
		}
		for j.times*words > mostWords || j.times*code > mostCode || j.times > j.typicalTrips(u) {
			j.times /= 2
		}
		if words > 0 && j.times > 1 {
			return j
		}
	}
	return nil
}

func (j *jam) isOuterVariable(v *ir.Value) bool { return v.Op == ir.OpPhi && v.Block == j.outer.Header }

// canLookAhead reports whether every turn that the outer loop's test allows is sure to run the inner
// loop, as often, if the first does. What was proved of that loop's loads then holds for them all.
func (j *jam) canLookAhead() bool {
	l, flow := j.outer, j.outer.Flow
	mayEnd := func(v *ir.Value) bool { return v.Op == ir.OpCheck || v.Op.Effect() == ir.Syncs }
	if !slices.Equal(l.Exits(), []*ir.Block{l.Latch}) || l.Has(mayEnd) || j.varies[j.inner.Header.Args[0].ID] {
		return false
	}
	for b := j.inner.Preheader; !l.OnEveryTrip(b); b = flow.Idom(b) {
		if len(b.Preds) > 1 || slices.ContainsFunc(b.Preds[0].Args, l.Defines) {
			return false
		}
	}
	return true
}

// isSpeculable reports whether the inner loop, and the outer one's test, can be computed for a later turn.
func (j *jam) isSpeculable(u *pass.Unit) bool {
	seen, polys := map[*ir.Value]bool{}, poly.Table{}
	var hinders func(v *ir.Value, mayLoad bool) bool
	hinders = func(v *ir.Value, mayLoad bool) bool {
		if !j.outer.Defines(v) || seen[v] {
			return false
		}
		seen[v] = true
		changes := func(w *ir.Value) bool { return isClobber(w) && u.ConflictInLoop(v, w) }
		switch {
		case j.isOuterVariable(v):
			_, even := j.outer.Step(v, polys)
			return !even
		case v.Op == ir.OpLoad && (!mayLoad || j.outer.Has(changes)):
			return true
		case v.Op != ir.OpLoad && v.Op.Effect() != ir.Pure && (v.Op != ir.OpPhi || !mayLoad || !j.inner.Defines(v)):
			return true
		}
		return slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return hinders(arg, mayLoad) })
	}
	return !hinders(j.outer.Latch.Args[0], false) && !j.inner.Has(func(v *ir.Value) bool { return hinders(v, true) })
}

func (j *jam) reloadsOwnRow() bool {
	perItem := analysis.Dependents(j.inner.Header.Func, func(v *ir.Value) bool { return analysis.IsItemIndex(v, 0) })
	return j.inner.Has(func(v *ir.Value) bool { return v.Op == ir.OpLoad && perItem[v.ID] && !j.varies[v.ID] })
}

// typicalTrips is the outer loop's limit in the launch that the variant is made for, or a guess.
func (j *jam) typicalTrips(u *pass.Unit) int {
	if c, ok := j.outer.Counter(poly.Table{}); ok && c.RisesToLimit() {
		if limit, known := analysis.FromParams(c.Limit, u.Typical); known {
			return int(max(1, limit/c.Step))
		}
	}
	return analysis.GuessedTrips
}

func (j *jam) apply() {
	f, entry, results := j.inner.Header.Func, j.inner.Preheader, j.results()
	turn := edit.AddLoopVariable(j.outer, f.Const(ir.I32, 0), func(b *ir.Builder, turn *ir.Value) *ir.Value {
		return b.Op(ir.OpAdd, turn, f.Const(ir.I32, 1))
	})
	queue := (&ir.Builder{Block: j.outer.Preheader}).Op(ir.OpAlloca)
	queue.Size = int64(8 * j.times * len(results))
	j.inner.Preheader = entry.Split(len(entry.Values))
	e := &nest.Emitter{Builder: ir.Builder{Block: entry, Pos: j.inner.Pos()}}
	access := func(op ir.Op, result, place int, stored ...*ir.Value) *ir.Value {
		at := e.Offset(queue, int64(8*(result*j.times+place)))
		return e.Memory(op, ir.Access{Cell: results[result].Type.Cell(), Space: ir.SpacePrivate}, append([]*ir.Value{at}, stored...)...)
	}
	edit.If(&e.Builder, e.With(ir.OpEq, e.With(ir.OpAnd, turn, j.times-1), 0), func() {
		for place, twins := range j.emitLoop(e) {
			for i, v := range results {
				access(ir.OpStore, i, place, twins.Value(v))
			}
		}
	})
	heads := edit.NewMapping()
	for i, v := range results {
		heads.Values[v] = access(ir.OpLoad, i, 0)
		for place := 1; place < j.times; place++ {
			access(ir.OpStore, i, place-1, access(ir.OpLoad, i, place))
		}
	}
	e.Block.TakeExit(j.inner.Preheader)
	for use, at := range edit.Uses(f) {
		if at != j.inner.Header {
			*use = heads.Value(*use)
		}
	}
	j.inner.Header.Args[0] = f.Bool(j.inner.ExitOf(j.inner.Header) == 0) // what is left of it is dead
}

// results lists the values of the inner loop that are used after it. It gives the loop's exit a block, where they are.
func (j *jam) results() (results []*ir.Value) {
	header := j.inner.Header
	header.SplitEdge(header.Succs[j.inner.ExitOf(header)])
	for use, at := range edit.Uses(header.Func) {
		if at != header && (*use).Block == header && !slices.Contains(results, *use) {
			results = append(results, *use)
		}
	}
	return results
}

// emitLoop appends the inner loop for all the turns, and returns each turn's twins of its values.
func (j *jam) emitLoop(e *nest.Emitter) (turns []edit.Mapping) {
	for len(turns) < j.times {
		turns = append(turns, edit.NewMapping())
	}
	// A turn past the outer loop's end repeats the one before it.
	for i, before := range turns[:j.times-1] {
		again := j.inTurn(e, j.outer.Latch.Args[0], before)
		if j.outer.ExitOf(j.outer.Latch) == 0 {
			again = e.Not(again)
		}
		for _, phi := range j.outer.Header.Phis() {
			if step, even := j.outer.Step(phi, poly.Table{}); even {
				now := before.Value(phi)
				turns[i+1].Values[phi] = e.Select(again, e.Op(ir.OpAdd, now, step.Build(&e.Builder, phi.Type)), now)
			}
		}
	}
	header := j.inner.Header
	for v := range j.inner.Values {
		for _, arg := range v.Args {
			for i := 0; i < j.times && !j.inner.Defines(arg); i++ {
				j.inTurn(e, arg, turns[i])
			}
		}
	}
	// each visits the turns that have a copy of v of their own, and gives the rest the first one's.
	each := func(values []*ir.Value, twin func(v *ir.Value, turn edit.Mapping) *ir.Value) (twins []*ir.Value) {
		for _, v := range values {
			for i, turn := range turns {
				if i == 0 || j.varies[v.ID] {
					twins = append(twins, twin(v, turn))
				} else if first := turns[0].Values[v]; first != nil {
					turn.Values[v] = first
				}
			}
		}
		return twins
	}
	phis := header.Phis()
	initial := each(phis, func(phi *ir.Value, turn edit.Mapping) *ir.Value { return turn.Value(j.inner.Initial(phi)) })
	e.Repeat(initial, func(vars []*ir.Value) (next []*ir.Value, again *ir.Value) {
		each(header.Values, func(v *ir.Value, turn edit.Mapping) *ir.Value {
			if v.Op == ir.OpPhi {
				turn.Values[v], vars = vars[0], vars[1:]
			} else {
				turn.Values[v] = edit.CopyValue(e.Block, v)
				turn.Remap(turn.Values[v].Args)
			}
			return nil
		})
		if again = turns[0].Value(header.Args[0]); j.inner.ExitOf(header) == 0 {
			again = e.Not(again)
		}
		return each(phis, func(phi *ir.Value, turn edit.Mapping) *ir.Value { return turn.Value(j.inner.Next(phi)) }), again
	})
	return turns
}

// inTurn appends what a value of the outer loop is in a turn, for whose variables there are twins.
func (j *jam) inTurn(e *nest.Emitter, v *ir.Value, turn edit.Mapping) *ir.Value {
	if !j.outer.Defines(v) || j.isOuterVariable(v) || turn.Values[v] != nil {
		return turn.Value(v)
	}
	twin := e.Block.Func.CloneValue(v)
	for i, arg := range v.Args {
		twin.Args[i] = j.inTurn(e, arg, turn)
	}
	turn.Values[v] = e.Block.Append(twin)
	return twin
}
