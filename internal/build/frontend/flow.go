package frontend

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// flow maps the blocks of a function to IR. A block is compiled only once an
// edge leads to it, so the branch that a constant rules out is never read.
type flow struct {
	order   *order
	current *ssa.BasicBlock
	starts  map[*ssa.BasicBlock]*ir.Block
	phis    map[*ssa.Phi]value // what the edges fill in
	cyclic  map[*ssa.BasicBlock]bool
	forked  bool // each path from here on is compiled by itself
}

func isDebugRef(instr ssa.Instruction) bool {
	_, ok := instr.(*ssa.DebugRef)
	return ok
}

// users lists the instructions that use v.
func users(v ssa.Value) (list []ssa.Instruction) {
	if refs := v.Referrers(); refs != nil {
		for _, instr := range *refs {
			if !isDebugRef(instr) {
				list = append(list, instr)
			}
		}
	}
	return list
}

func (s *builder) body() {
	s.flow = flow{starts: map[*ssa.BasicBlock]*ir.Block{}, phis: map[*ssa.Phi]value{}, cyclic: map[*ssa.BasicBlock]bool{}}
	s.followOrderOfGc()
	s.skipPacking()
	s.skipRangeOperands()
	s.beginDeferrals()
	defer s.endDeferrals()
	s.Block.Jump(s.start(s.fn.Blocks[0]))
	// One pass is enough unless the flow is irreducible.
	pending := reversePostorder(s.fn.Blocks[0])
	for before := 0; len(pending) != before; {
		before = len(pending)
		var waiting []*ssa.BasicBlock
		for _, b := range pending {
			if s.starts[b] != nil {
				s.Block = s.starts[b]
				s.block(b)
			} else {
				waiting = append(waiting, b)
			}
		}
		pending = waiting
	}
}

func (s *builder) followOrderOfGc() {
	var tooLate []token.Pos
	s.order, tooLate = s.c.schedule(s.fn)
	for _, pos := range tooLate {
		s.refuseAt(problem{pos, noLateCall})
	}
}

func reversePostorder(entry *ssa.BasicBlock) (order []*ssa.BasicBlock) {
	seen := make([]bool, len(entry.Parent().Blocks))
	var visit func(*ssa.BasicBlock)
	visit = func(b *ssa.BasicBlock) {
		if !seen[b.Index] {
			seen[b.Index] = true
			for _, succ := range slices.Backward(b.Succs) {
				visit(succ)
			}
			order = append(order, b)
		}
	}
	visit(entry)
	slices.Reverse(order)
	return order
}

// leadsTo reports whether a path of at least one edge leads from a to b.
func leadsTo(a, b *ssa.BasicBlock) bool {
	return slices.ContainsFunc(reversePostorder(a), func(on *ssa.BasicBlock) bool { return slices.Contains(on.Succs, b) })
}

// inLoop reports whether the instruction at hand can run twice in one call.
func (s *builder) inLoop() bool {
	if s.current == nil {
		return false
	}
	cyclic, known := s.cyclic[s.current]
	if !known {
		cyclic = leadsTo(s.current, s.current)
		s.cyclic[s.current] = cyclic
	}
	return cyclic
}

func (s *builder) block(b *ssa.BasicBlock) {
	s.current = b
	if i := slices.IndexFunc(b.Instrs, func(instr ssa.Instruction) bool { return instr.Pos().IsValid() }); i >= 0 {
		s.at(b.Instrs[i].Pos())
	}
	for _, instr := range s.order.blocks[b.Index] {
		if !s.skipped[instr] {
			s.at(instr.Pos())
			s.refuseUnlikeTypes(instr)
			s.instruction(instr)
		}
	}
}

func phisOf(b *ssa.BasicBlock) (phis []*ssa.Phi) {
	for _, instr := range b.Instrs {
		phi, ok := instr.(*ssa.Phi)
		if !ok {
			break
		}
		phis = append(phis, phi)
	}
	return phis
}

// carried is the type of what a phi merges. A loop variable whose address is
// taken has a copy in each iteration, and go/ssa merges their addresses. Its
// value is merged instead, so that it needs the heap only if the loop itself keeps an address.
func carried(phi *ssa.Phi) (t types.Type, loopVariable bool) {
	if isAddress(phi) {
		return pointerType, false
	}
	for _, edge := range phi.Edges {
		if alloc, ok := edge.(*ssa.Alloc); !ok || alloc.Pos() != phi.Pos() || alloc.Pos() == token.NoPos {
			return phi.Type(), false
		}
	}
	return elem(phi.Type()), true
}

// start is the IR block where b begins.
func (s *builder) start(b *ssa.BasicBlock) *ir.Block {
	if block := s.starts[b]; block != nil {
		return block
	}
	block := s.f.NewBlock()
	s.starts[b] = block
	for _, phi := range phisOf(b) {
		t, _ := carried(phi)
		if l := s.c.layout(t); l.large {
			s.phis[phi] = value{addr: s.temporary(t)}
		} else {
			s.phis[phi] = value{parts: mapped(l.scalars, func(t ir.Type) *ir.Value {
				v := block.NewPhi(t)
				v.Pos = s.Pos
				return v
			})}
		}
	}
	return block
}

func (s *builder) phi(phi *ssa.Phi) value {
	if s.forked {
		return s.values[phi]
	}
	merged := s.phis[phi]
	t, loopVariable := carried(phi)
	switch {
	case loopVariable:
		p := s.variable(s.c.layout(t).size, phi.Comment)
		s.store(t, p, merged)
		return scalar(p)
	case isAddress(phi):
		return scalar(s.addressOf(merged.parts[0]))
	case merged.addr != nil:
		// An edge overwrites merged while other phis may still need the old value.
		return s.snapshot(t, merged)
	}
	return merged
}

// jump ends the block with an edge to succ.
func (s *builder) jump(succ *ssa.BasicBlock) {
	edges := mapped(phisOf(succ), func(phi *ssa.Phi) ssa.Value { return phi.Edges[slices.Index(succ.Preds, s.current)] })
	if s.forked || slices.ContainsFunc(edges, s.isText) && s.pathsToPanic(succ, maxForks) <= maxForks {
		s.fork(succ, edges)
		return
	}
	target := s.start(succ)
	for i, phi := range phisOf(succ) {
		edge := edges[i]
		t, loopVariable := carried(phi)
		x := s.value(edge)
		if loopVariable {
			x = value{addr: s.scalar(edge)}
		} else if isAddress(phi) {
			x = scalar(s.pointerFrom(s.scalar(edge)))
		}
		if merged := s.phis[phi]; merged.addr != nil {
			s.store(t, merged.addr, x)
		} else {
			for i, part := range s.flatten(t, x) {
				merged.parts[i].Args = append(merged.parts[i].Args, part)
			}
		}
	}
	s.Block.Jump(target)
}

// maxForks bounds the paths to a panic that are compiled one by one.
const maxForks = 64

// fork compiles b and all that follows it for the edge at hand, since no phi can merge a [text].
func (s *builder) fork(b *ssa.BasicBlock, edges []ssa.Value) {
	for i, phi := range phisOf(b) {
		s.values[phi] = s.value(edges[i])
	}
	current, forked := s.current, s.forked
	s.forked = true
	s.block(b)
	s.current, s.forked = current, forked
}

// pathsToPanic counts the paths from b. It passes the limit if one of them loops or does not panic.
func (s *builder) pathsToPanic(b *ssa.BasicBlock, limit int) (paths int) {
	if _, returns := b.Instrs[len(b.Instrs)-1].(*ssa.Return); returns && s.ending == nil || leadsTo(b, b) {
		return limit + 1
	}
	for _, succ := range b.Succs {
		if paths <= limit {
			paths += s.pathsToPanic(succ, limit-paths)
		}
	}
	return max(paths, 1)
}

// hidesStores reports whether a branch that is always taken must keep its other arm. A launch waits
// if its source writes ordinary memory, so the linker must see the stores that a panic rules out.
func (s *builder) hidesStores(taken *ssa.BasicBlock) bool {
	test := s.current.Instrs[len(s.current.Instrs)-1].(*ssa.If)
	if _, asksOnDevice := test.Cond.(*ssa.Call); asksOnDevice || s.forked || s.ending != nil {
		return false
	}
	return s.pathsToPanic(taken, maxForks) <= maxForks
}

func (s *builder) branch(cond *ir.Value) {
	succs := s.current.Succs
	if cond.IsConst() && !s.hidesStores(succs[1-cond.Imm]) {
		s.jump(succs[1-cond.Imm])
		return
	}
	from := s.Block
	arms := mapped(succs, func(succ *ssa.BasicBlock) *ir.Block {
		if len(succ.Preds) == 1 && phisOf(succ) == nil && !s.forked {
			return s.start(succ)
		}
		arm := s.f.NewBlock()
		s.Block = arm
		s.jump(succ)
		return arm
	})
	from.Branch(cond, arms[0], arms[1])
}
