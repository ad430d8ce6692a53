package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/poly"
)

// Simplify folds constants and identities, merges equal values, drops checks
// and branches that an earlier one decides, and removes dead code and blocks.
// It is global value numbering along the dominator tree, run to a fixed point.
//
//	x = add i 0; check (ltu x n); check (ltu i n)    =>    check (ltu i n)
func Simplify(f *ir.Func) {
	f.Sweep()
	edit.MergeBlocks(f)
	foldAll(f)
}

func foldAll(f *ir.Func) {
	s := &folder{f: f, known: map[valueKey]knownCondition{}, polys: poly.Table{}, bits: map[*ir.Value]int64{}}
	for ; s.foldValues(); edit.MergeBlocks(f) {
		edit.RemoveDead(f)
	}
	edit.RemoveDead(f)
}

// Simplifier is Simplify for a function that it is given again and again. It
// spares the work where nothing has changed, as after most passes. It renumbers the blocks.
type Simplifier struct {
	last, now []int64
	merged    bool // MergeBlocks leaves last as it is
}

// Simplify simplifies f, unless it is as the last call left it.
func (s *Simplifier) Simplify(f *ir.Func) {
	f.Sweep()
	if s.merged && s.isLast(f) {
		return
	}
	edit.MergeBlocks(f)
	if s.merged = s.isLast(f); !s.merged {
		foldAll(f)
		f.RenumberBlocks()
		s.last = appendCode(s.last[:0], f)
	}
}

func (s *Simplifier) isLast(f *ir.Func) bool {
	s.now = appendCode(s.now[:0], f)
	return slices.Equal(s.now, s.last)
}

// appendCode spells all that passes change of a function and that folding looks at.
func appendCode(code []int64, f *ir.Func) []int64 {
	operands := func(args []*ir.Value) {
		for _, arg := range args {
			code = append(code, ^int64(arg.ID))
		}
	}
	code = append(code, int64(f.Stage))
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			code = append(code, int64(v.ID)<<24|int64(v.Op)<<16|int64(v.Access.Flags)<<8|int64(v.Access.Cell), v.Imm)
			operands(v.Args)
		}
		code = append(code, int64(b.ID)<<8|int64(b.Exit))
		operands(b.Args)
		for _, succ := range b.Succs {
			code = append(code, int64(succ.ID))
		}
	}
	return code
}

// folder rebuilds each block, in a walk of the dominator tree. So an entry of
// its tables whose block does not dominate the current one never will again.
type folder struct {
	f       *ir.Func
	flow    *ir.Flow
	block   *ir.Block
	pos     *ir.Pos
	numbers valueTable
	known   map[valueKey]knownCondition
	polys   poly.Table
	bits    map[*ir.Value]int64 // see possibleBits
	again   bool                // an edge or a phi changed, so there may be more to do
}

type knownCondition struct {
	from  *ir.Block
	holds bool
}

func (s *folder) foldValues() (again bool) {
	f := s.f
	s.flow, s.again = f.Flow(), false
	s.numbers.reset(analysis.Size(f))
	clear(s.known)
	clear(s.polys)
	clear(s.bits)
	s.walk(f.Entry())
	f.Sweep()
	return edit.MergePhis(f) || s.again
}

func (s *folder) walk(b *ir.Block) {
	s.block = b
	if from := s.flow.OnlyWayIn(b); from != nil && from.Exit == ir.ExitBranch {
		s.learn(from.Args[0], from.Succs[0] == b)
	}
	values := b.Values
	b.Values = make([]*ir.Value, 0, len(values))
	for i, v := range values {
		s.pos = v.Pos
		edit.ResolveArgs(v)
		if v.Op == ir.OpCheck || v.Op == ir.OpRefuse {
			if s.check(v) {
				continue
			}
			if i+1 < len(values) || b.Exit != ir.ExitUnreachable {
				s.again = true
			}
			edit.SetExit(b, ir.ExitUnreachable)
			return
		}
		if w := s.place(v); w != v {
			v.ReplaceWith(w)
		}
	}
	if b.Exit == ir.ExitBranch {
		s.branch(b)
	}
	for _, child := range s.flow.Children(b) {
		if slices.ContainsFunc(child.Preds, func(pred *ir.Block) bool { return !s.flow.Dominates(child, pred) }) {
			s.walk(child)
		} else {
			s.cutOff(child)
		}
	}
}

// cutOff removes the edges from b, which is no longer reached, and from the blocks that it dominates. The phis
// after them can then fold in this walk: a chain of constant branches would otherwise take one for each.
func (s *folder) cutOff(b *ir.Block) {
	edit.SetExit(b, ir.ExitUnreachable)
	for _, child := range s.flow.Children(b) {
		s.cutOff(child)
	}
}

// check places a check unless it must pass, and reports whether code after it can run.
func (s *folder) check(v *ir.Value) bool {
	if v.Op == ir.OpRefuse {
		s.block.Append(v)
		return false
	}
	v.Args[0] = s.decided(v.Args[0])
	if !v.Args[0].Is(1) {
		s.block.Append(v)
		s.learn(v.Args[0], true)
	}
	return !v.Args[0].Is(0)
}

func (s *folder) branch(b *ir.Block) {
	cond := s.decided(b.Args[0].Resolved())
	if negated := negationOf(cond); negated != nil {
		cond, b.Succs[0], b.Succs[1] = negated, b.Succs[1], b.Succs[0]
	}
	b.Args[0] = cond
	if cond.IsConst() {
		b.Succs[cond.Imm].RemovePred(b)
		b.Exit, b.Args, b.Succs = ir.ExitJump, nil, []*ir.Block{b.Succs[1-cond.Imm]}
		s.again = true
	}
}

// place returns a value equal to v: a simpler one, an earlier one, or v at the end of the block.
func (s *folder) place(v *ir.Value) *ir.Value {
	if v.Op.Commutative() && comesLater(v.Args[0], v.Args[1]) {
		v.Args[0], v.Args[1] = v.Args[1], v.Args[0]
	}
	if w := s.fold(v); w != nil {
		return w
	}
	if v.Op.Effect() == ir.Pure || v.IsConstantLoad() {
		latest := s.numbers.entry(v)
		if w := *latest; w != nil && s.flow.Dominates(w.Block, s.block) {
			return w
		}
		*latest = v
	}
	return s.block.Append(v)
}

// comesLater orders the operands of a commutative op: constants go last.
func comesLater(x, y *ir.Value) bool {
	if x.IsConst() != y.IsConst() {
		return x.IsConst()
	}
	return x.ID > y.ID
}

func (s *folder) typed(op ir.Op, t ir.Type, args ...*ir.Value) *ir.Value {
	v := s.f.NewValue(op, t, args...)
	v.Pos = s.pos
	return s.place(v)
}

func (s *folder) op(op ir.Op, args ...*ir.Value) *ir.Value {
	return s.typed(op, op.ResultType(args), args...)
}

// withConst is x op c.
func (s *folder) withConst(op ir.Op, x *ir.Value, c int64) *ir.Value {
	if op.IsShift() {
		return s.op(op, x, s.f.Const(ir.I32, c))
	}
	return s.op(op, x, s.f.Const(x.Type, c))
}

// like is v with other operands and another immediate.
func (s *folder) like(v *ir.Value, imm int64, args ...*ir.Value) *ir.Value {
	w := s.f.CloneValue(v)
	w.Imm, w.Args = imm, args
	return s.place(w)
}

// conditionKey names a condition so that a comparison and its opposite share a key.
func conditionKey(cond *ir.Value) (key valueKey, negated bool) {
	switch cond.Op {
	case ir.OpEq, ir.OpLtS, ir.OpLtU:
		return keyOf(cond), false
	case ir.OpNe:
		key = keyOf(cond)
		key.op = ir.OpEq
		return key, true
	case ir.OpLeS, ir.OpLeU:
		key = keyOf(cond)
		key.op, key.args[0], key.args[1] = cond.Op.Opposite(), key.args[1], key.args[0]
		return key, true
	}
	return valueKey{imm: int64(cond.ID)}, false
}

// learn records that cond has that value from here on.
func (s *folder) learn(cond *ir.Value, holds bool) {
	if negated := negationOf(cond); negated != nil {
		s.learn(negated, !holds)
		return
	}
	if !s.decided(cond).IsConst() {
		key, negated := conditionKey(cond)
		s.known[key] = knownCondition{s.block, holds != negated}
		if cond.Op == ir.OpAnd && holds || cond.Op == ir.OpOr && !holds {
			s.learn(cond.Args[0], holds)
			s.learn(cond.Args[1], holds)
		}
	}
}

// decided is cond, or a constant if its value is known here.
func (s *folder) decided(cond *ir.Value) *ir.Value {
	key, negated := conditionKey(cond)
	if k, ok := s.known[key]; ok && s.flow.Dominates(k.from, s.block) {
		return s.f.Bool(k.holds != negated)
	}
	return cond
}

// negationOf returns c if v is !c.
func negationOf(v *ir.Value) *ir.Value {
	if v.Op == ir.OpXor && v.Type == ir.Bool && v.Args[1].Is(1) {
		return v.Args[0]
	}
	return nil
}
