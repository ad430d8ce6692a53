package legalize

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// machine is a kernel that is being turned into a state machine, which can
// suspend an item before some of its blocks and resume it there.
type machine struct {
	f *ir.Func
	// states are those blocks, by number. The first is the kernel's start.
	states []*ir.Block
	ends   []*ir.Block // the kernel's own blocks with no successor
	stop   *ir.Block   // where the machine returns

	variables []variable
	resumes   map[*ir.Block]*ir.Block // for each block that enters the machine, where the item goes on
}

// done is the state of an item that has ended.
const done = -1

// newMachine takes blocks that have no phis, and one predecessor which jumps to them.
func newMachine(f *ir.Func, resumes []*ir.Block) *machine {
	start := f.Entry().Split(prologue(f.Entry()))
	f.Entry().Jump(start)
	m := &machine{f: f, states: slices.Concat([]*ir.Block{start}, resumes), resumes: map[*ir.Block]*ir.Block{}}
	for _, b := range f.Blocks {
		if len(b.Succs) == 0 {
			m.ends = append(m.ends, b)
		}
	}
	m.variables = liveAcross(f, resumes)
	m.stop = f.NewBlock()
	m.stop.Return()
	return m
}

// prologue counts the values that can stay before the loop. A load may not,
// since PoCL would repeat it after a barrier rather than keep its result.
func prologue(entry *ir.Block) int {
	if n := slices.IndexFunc(entry.Values, touchesMutable); n >= 0 {
		return n
	}
	return len(entry.Values)
}

func touchesMutable(v *ir.Value) bool { return v.Op.IsMemory() && !v.Access.IsReadOnly() }

// enter ends a block with a jump that gives a phi that value.
func enter(from *ir.Block, phi, value *ir.Value) {
	from.Jump(phi.Block)
	phi.Args = append(phi.Args, value)
}

// suspend sends the items that come to a state's block to a phi instead, with the state's number.
func (m *machine) suspend(state int, phi *ir.Value) {
	to := m.states[state]
	from := to.Preds[0]
	to.RemovePred(from)
	enter(from, phi, m.f.Const(ir.I32, int64(state)))
	m.resumes[from] = to
}

// finish is suspend for one of the ends.
func (m *machine) finish(end *ir.Block, phi *ir.Value) {
	enter(end, phi, m.f.Const(ir.I32, done))
	m.resumes[end] = m.stop
}

// repairSSA carries the values that are live at a state through the finished machine.
// Where one is dead it passes a zero, and so takes no register on the way.
func (m *machine) repairSSA() {
	var ssa edit.SSA
	for _, v := range m.variables {
		x := ssa.Variable(v.def.Type)
		x.End[v.def.Block] = v.def
		for from, to := range m.resumes {
			if !v.liveIn[to] {
				x.End[from] = m.f.Const(v.def.Type, 0)
			}
		}
		for _, u := range v.uses {
			*u.operand = x.AtStart(u.block)
		}
	}
	ssa.Finish(m.f)
	edit.RemoveTrivialPhis(m.f, nil)
}

// branchOn ends b with a binary search for targets[state-first].
func branchOn(b *ir.Block, state *ir.Value, targets []*ir.Block, first int) {
	if len(targets) == 1 {
		b.Jump(targets[0])
		return
	}
	half, low, high := len(targets)/2, b.Func.NewBlock(), b.Func.NewBlock()
	b.Branch(at(b).imm(ir.OpLtU, state, int64(first+half)), low, high)
	branchOn(low, state, targets[:half], first)
	branchOn(high, state, targets[half:], first+half)
}

type edge struct{ from, to *ir.Block }

// splitEdges returns, for each edge, a new block on it that can be a state.
func splitEdges(edges []edge) (states []*ir.Block) {
	for _, e := range edges {
		states = append(states, e.from.SplitEdge(e.to).SplitEdge(e.to))
	}
	return states
}
