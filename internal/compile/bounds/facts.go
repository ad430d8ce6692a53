package bounds

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/poly"
)

// fact is a comparison that holds at some point, with those that held before it.
type fact struct {
	before *fact
	op     ir.Op
	x, y   *ir.Value
	gap    poly.Poly // y - x, for a signed ordering that a branch tested
	block  *ir.Block
	// mask tells which values it may say something of: see traits.
	mask    uint64
	isCheck bool

	depth int   // how many come before it
	early *fact // the last of the earliest, if it comes after those
}

// A question looks only at the latest facts and the earliest, so that its cost does not grow with the kernel.
const latestFacts, earliestFacts = 128, 32

// after puts f at the end of a chain.
func (f *fact) after(before *fact) *fact {
	f.before = before
	if before != nil {
		f.depth, f.early = before.depth+1, before.early
	}
	if f.depth == earliestFacts {
		f.early = before
	}
	return f
}

// chain yields f, which may be nil, and facts before it.
func (f *fact) chain(yield func(*fact) bool) {
	for seen := 1; f != nil && yield(f); seen++ {
		if seen == latestFacts && f.early != nil {
			f = f.early
		} else {
			f = f.before
		}
	}
}

type edge struct {
	before *fact
	cond   *ir.Value
	holds  bool
}

// traits summarise what a value is computed from.
type traits struct {
	// mask has a bit for the value and each one it is computed from, shared with
	// others. It is 0 for a value that is the same throughout the launch.
	mask   uint64
	opaque bool // memory, or something else with no known bounds, goes into it
	known  bool
}

func bit(v *ir.Value) uint64 { return 1 << (uint32(v.ID) * 0x9e3779b1 >> 26) }

func (a *analysis) traitsOf(v *ir.Value) traits {
	t := &a.traits[v.ID]
	if t.known {
		return *t
	}
	t.known = true
	switch {
	case v.Block == nil:
	case v.Op.IsItemID() || v.Op == ir.OpPhi:
		t.mask = bit(v)
	case isComputed(v):
		for _, arg := range v.Args {
			t.mask, t.opaque = t.mask|a.traitsOf(arg).mask, t.opaque || a.traitsOf(arg).opaque
		}
		if t.mask != 0 {
			t.mask |= bit(v)
		}
	default:
		t.mask, t.opaque = bit(v), true
	}
	return *t
}

func (a *analysis) varies(v *ir.Value) bool { return a.traitsOf(v).mask != 0 }

func isComparison(v *ir.Value) bool {
	return v.Op.IsComparison() && v.Args[0].Type.IsInt()
}

// isComputed reports whether v's interval follows from those of its operands.
func isComputed(v *ir.Value) bool {
	switch {
	case v.Op == ir.OpEq || v.Op == ir.OpNe:
		return v.Args[0].Type != ir.Ptr || v.Args[1].Is(0)
	case v.Op == ir.OpSelect:
		return !v.Type.IsFloat()
	case isMonotonic(v.Op):
		return true
	case v.Op.IsConversion():
		return v.Type.IsInt() && v.Args[0].Type.IsInt()
	}
	return v.Op.IsRing() || v.Op.IsDivision() || v.Op.IsBitwise() || v.Op.IsShift() || v.Op.IsMinMax() ||
		isComparison(v) || v.Op == ir.OpMulHiS || v.Op == ir.OpMulHiU
}

// collectFacts returns, by ID, the facts that hold just before each value.
func (a *analysis) collectFacts(values int) []*fact {
	facts := make([]*fact, values)
	for _, b := range a.flow.Order {
		var at *fact
		if idom := a.flow.Idom(b); idom != nil {
			at = a.atEnd[idom.ID]
			if a.flow.OnlyWayIn(b) != nil {
				at = a.onEdge(idom, b)
			}
			at = a.boundsOfPhis(b, at)
		}
		for _, v := range b.Values {
			facts[v.ID] = at
			if v.Op == ir.OpCheck {
				at = a.assume(at, v.Args[0], true, b, true)
			}
		}
		a.atEnd[b.ID] = at
	}
	return facts
}

func (a *analysis) onEdge(from, to *ir.Block) *fact {
	if from.Exit != ir.ExitBranch {
		return a.atEnd[from.ID]
	}
	return a.given(a.atEnd[from.ID], from.Args[0], from.Succs[0] == to, from)
}

// given is assume for a branch or a select, with one answer for each question.
func (a *analysis) given(at *fact, cond *ir.Value, holds bool, b *ir.Block) *fact {
	key := edge{at, cond, holds}
	if _, ok := a.edges[key]; !ok {
		a.edges[key] = a.assume(at, cond, holds, b, false)
	}
	return a.edges[key]
}

func (a *analysis) assume(at *fact, cond *ir.Value, holds bool, b *ir.Block, isCheck bool) *fact {
	switch {
	case cond.Op == ir.OpAnd && holds, cond.Op == ir.OpOr && !holds:
		return a.assume(a.assume(at, cond.Args[0], holds, b, isCheck), cond.Args[1], holds, b, isCheck)
	case cond.Op == ir.OpXor && cond.Args[1].Is(1):
		return a.assume(at, cond.Args[0], !holds, b, isCheck)
	case !isComparison(cond) || !a.varies(cond):
		return at
	}
	op, x, y := oriented(cond, holds)
	f := (&fact{op: op, x: x, y: y, block: b, isCheck: isCheck}).after(at)
	if !isCheck && (op == ir.OpLtS || op == ir.OpLeS) {
		f.gap = a.polys.Of(y).Plus(a.polys.Of(x), -1)
	}
	for _, side := range cond.Args {
		// Checks are many, and add little to what is known of a value with bounds of its own.
		if t := a.traitsOf(side); !isCheck {
			f.mask |= t.mask
		} else if t.opaque {
			f.mask |= bit(side)
		}
	}
	return f
}

// oriented is the comparison that holds when cond has that value.
func oriented(cond *ir.Value, holds bool) (op ir.Op, x, y *ir.Value) {
	if holds {
		return cond.Op, cond.Args[0], cond.Args[1]
	}
	return cond.Op.Opposite(), cond.Args[1], cond.Args[0]
}

// boundsOfPhis finds a bound that every edge into b has just tested, as in a
// loop that tests before it starts and at the end of each iteration.
func (a *analysis) boundsOfPhis(b *ir.Block, at *fact) *fact {
next:
	for _, phi := range b.Phis() {
		var limit *ir.Value
		for i, pred := range b.Preds {
			to := b
			if pred.Exit == ir.ExitJump && len(pred.Preds) == 1 {
				pred, to = pred.Preds[0], pred
			}
			if pred.Exit != ir.ExitBranch || !isComparison(pred.Args[0]) {
				continue next
			}
			op, x, y := oriented(pred.Args[0], pred.Succs[0] == to)
			sameLimit := limit == y || limit == nil && (y.Block == nil || a.flow.Dominates(y.Block, a.flow.Idom(b)))
			if op != ir.OpLtS || x != phi.Args[i] || !sameLimit {
				continue next
			}
			limit = y
		}
		gap, mask := a.polys.Of(limit).Plus(poly.Atom(phi), -1), bit(phi)|a.traitsOf(limit).mask
		at = (&fact{op: ir.OpLtS, x: phi, y: limit, gap: gap, block: b, mask: mask}).after(at)
	}
	return at
}
