package frontend

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/build/ssawalk"
	"github.com/sickle/sickle/internal/ir"
)

// skipRangeOperands leaves out the array in "for i := range x", which go/ssa evaluates and Go does not.
func (s *builder) skipRangeOperands() {
	if !slices.ContainsFunc(s.fn.Blocks, func(b *ssa.BasicBlock) bool { return b.Comment == "rangeindex.loop" }) {
		return
	}
	info := s.c.config.Source(packageOf(s.fn)).Info
	for node := range ast.Preorder(s.fn.Syntax()) {
		if loop, ok := node.(*ast.RangeStmt); ok && loop.Value == nil && hasConstantLength(info, loop.X) {
			for instr := range ssawalk.Instructions(s.fn) {
				s.skipped[instr] = s.skipped[instr] || within(instr.Pos(), loop.X)
			}
		}
	}
}

// hasConstantLength reports whether e is an array, or points to one, and calls and receives nothing.
func hasConstantLength(info *types.Info, e ast.Expr) bool {
	for node := range ast.Preorder(e) {
		switch node := node.(type) {
		case *ast.CallExpr, *ast.CompositeLit:
			return false
		case *ast.UnaryExpr:
			if node.Op == token.ARROW {
				return false
			}
		}
	}
	return has[*types.Array](info.TypeOf(e)) || has[*types.Pointer](info.TypeOf(e))
}

// startRange gives a string or a map's table, and the address of an index into it.
func (s *builder) startRange(v *ssa.Range) value {
	if !is(v.X.Type(), types.IsString) {
		return scalars(s.tableOf(v.X, toRead), s.address(intType, value{}))
	}
	seq := s.sequence(v.X)
	return scalars(seq.data, seq.len, s.address(intType, value{}))
}

func (s *builder) nextRune(v *ssa.Next) value {
	state := s.value(v.Iter).parts
	i := s.load(intType, state[2])[0]
	more := s.op(ir.OpLtS, i, state[1])
	r := s.ifElse(more, func() []*ir.Value {
		decoded := s.callDevlib("NextRune", list(state[0], state[1], i), ir.I32, ir.I64)
		s.store(intType, state[2], scalar(decoded[1]))
		return decoded[:1]
	}, func() []*ir.Value { return list(s.i32(0)) })
	return value{tuple: []value{scalar(more), scalar(i), scalar(r[0])}}
}
