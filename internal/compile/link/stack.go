package link

import (
	"maps"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// The calls of subroutines become jumps. A call saves what is live after it in a frame, and a
// return goes by link, which is where the caller's frame ends, or 0 for the kernel's own call:
//
//	branch (gosub) b1 b2    =>    frame = live values, link; link = base = end of frame; jump b1
//	retsub                  =>    if link == 0 { jump after the root }; live values, link = frame; base = frame; jump b2

// maxCopiedValues bounds the code that is written twice, so that a return into a loop needs no dispatch.
const maxCopiedValues = 80

// callSite is an OpGosub that is no tail call.
type callSite struct {
	*ir.Value
	next   *ir.Block // where it returns to
	isRoot bool
	live   []*ir.Value
}

// stack is the state of one lowerSubroutines.
type stack struct {
	*heap
	link     *ir.Value
	ssa      edit.SSA
	restored map[*ir.Value]*edit.Variable
	// onlyFrames means that the stack holds nothing else, so that a frame starts where its caller's ends.
	onlyFrames bool
	alignment  int64      // of frames
	watch      *tailWatch // or nil
}

func (h *heap) lowerSubroutines() {
	if !analysis.Any(h.f.Blocks, analysis.Is(ir.OpSubroutine, ir.OpGosub)) {
		return
	}
	s := &stack{heap: h, restored: map[*ir.Value]*edit.Variable{}}
	edit.InsertAfterPhis(h.f.Entry(), nil, func(b *ir.Builder) { s.link = newCounter(b, ir.I32) })
	s.hoistInvariants()
	live := analysis.Live(h.f, func(v *ir.Value) bool { return h.regions[v.Block.ID] != nil })
	callers, tails, returns := map[int64][]*callSite{}, []*ir.Value(nil), map[int64][]*ir.Block{}
	for _, b := range h.flow.Order {
		if call := gosubOf(b); call != nil && s.isTailCall(call) {
			tails = append(tails, call)
		} else if call != nil {
			site := &callSite{call, b.Succs[1], h.regions[b.ID] == nil, liveOnEdge(live, b, b.Succs[1])}
			callers[call.Imm] = append(callers[call.Imm], site)
		}
		if i := slices.IndexFunc(b.Values, analysis.Is(ir.OpRetsub)); i >= 0 {
			returns[b.Values[i].Imm] = append(returns[b.Values[i].Imm], b)
		}
	}
	s.chooseLayout(slices.Concat(slices.Collect(maps.Values(callers))...), tails != nil)
	for _, call := range tails {
		s.lowerTailCall(call)
	}
	for _, callee := range h.subroutines {
		s.connect(callers[callee.number], returns[callee.number])
	}
	for v := range h.f.Values {
		if v.Op == ir.OpGosub { // what is left had a callee that was just a panic
			v.ReplaceWith(h.f.Bool(true))
		} else if v.Op == ir.OpSubroutine || v.Op == ir.OpRetsub {
			v.Delete()
		}
	}
	s.repair()
	edit.MakeReducible(h.f, maxCopiedValues)
}

// chooseLayout makes frames as small as it can, since each word of one is a store and a load.
func (s *stack) chooseLayout(calls []*callSite, hasTailCalls bool) {
	framed := slices.DeleteFunc(calls, func(c *callSite) bool { return c.isRoot })
	allocates := slices.ContainsFunc(s.marks, func(m *mark) bool { return m.onStack })
	if hasTailCalls && len(framed) > 0 && !allocates && !s.Target.Lanes { // on a CPU the link costs less
		s.watch = newTailWatch(s.f)
	}
	s.onlyFrames, s.alignment = !allocates && (!hasTailCalls || s.watch != nil), 4
	isWide := func(v *ir.Value) bool { return v.Type.Size() == 8 }
	if allocates || slices.ContainsFunc(framed, func(c *callSite) bool { return slices.ContainsFunc(c.live, isWide) }) {
		s.alignment = 8
	}
}

// hoistInvariants moves to the root what is the same in every call, so that no frame holds it.
func (s *stack) hoistInvariants() {
	isInside := func(v *ir.Value) bool { return v.Block != nil && s.regions[v.Block.ID] != nil }
	for _, b := range s.flow.Order {
		if s.regions[b.ID] == nil {
			continue
		}
		root := s.regions[b.ID].root.Block
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool {
			isInvariant := v.Op.Effect() == ir.Pure && !slices.ContainsFunc(v.Args, isInside)
			if isInvariant || v.Op == ir.OpAlloca {
				root.Append(v)
			}
			return v.Block == root
		})
	}
}

func liveOnEdge(live analysis.Liveness, from, to *ir.Block) []*ir.Value {
	values := slices.Clone(live.In[to.ID])
	for _, phi := range to.Phis() {
		if arg := phi.Args[to.PredIndex(from)]; slices.Contains(live.Out[from.ID], arg) && !slices.Contains(values, arg) {
			values = append(values, arg)
		}
	}
	return values
}

// jump makes a call's block go on to the callee alone, and returns a builder for its end.
func jump(call *ir.Value) *ir.Builder {
	b := call.Block
	b.Exit, b.Args, b.Succs = ir.ExitJump, nil, b.Succs[:1]
	return &ir.Builder{Block: b, Pos: call.Pos}
}

// connect joins a subroutine's returns to its callers.
func (s *stack) connect(callers []*callSite, returns []*ir.Block) {
	b := &ir.Builder{Block: s.f.NewBlock()}
	for _, from := range returns {
		from.Jump(b.Block)
	}
	link := get(b, s.link)
	if i := slices.IndexFunc(callers, func(c *callSite) bool { return c.isRoot }); i >= 0 {
		root := callers[i]
		callers = slices.Delete(callers, i, i+1)
		s.call(root, -1, when(b, len(callers) == 0, b.Op(ir.OpEq, link, b.Const(ir.I32, 0))))
	}
	if len(callers) == 1 {
		s.call(callers[0], -1, b)
		return
	}
	if len(callers) > 1 {
		number := s.load(b, ir.CellI32, s.address(b, link), -4)
		for i, c := range callers {
			s.call(c, int64(i), when(b, i == len(callers)-1, b.Op(ir.OpEq, number, b.Const(ir.I32, int64(i)))))
		}
	}
}

// when returns a builder for where cond holds, and leaves b where it does not. The last case needs no test.
func when(b *ir.Builder, isLast bool, cond *ir.Value) *ir.Builder {
	if isLast {
		return b
	}
	f := b.Block.Func
	yes, no := f.NewBlock(), f.NewBlock()
	b.Block.Branch(cond, yes, no)
	b.Block = no
	return &ir.Builder{Block: yes}
}

func (s *stack) load(b *ir.Builder, cell ir.Cell, frame *ir.Value, offset int64) *ir.Value {
	access := s.access
	access.Cell = cell
	return b.Memory(ir.OpLoad, access, b.Offset(frame, offset))
}

// call lowers one call, and appends the return to it at back. Its frame ends with number, unless that is negative.
func (s *stack) call(c *callSite, number int64, back *ir.Builder) {
	c.next.Preds[c.next.PredIndex(c.Block)] = back.Block
	back.Block.Exit, back.Block.Succs = ir.ExitJump, []*ir.Block{c.next}
	b := jump(c.Value)

	var counters []*ir.Value
	for _, m := range s.liveAt[c.Value] {
		if m.onStack {
			counters = append(counters, m.variable)
		}
	}
	startsAtBase := counters == nil
	if !startsAtBase || c.isRoot {
		counters = append(counters, s.base)
	}
	if !s.onlyFrames || c.isRoot {
		counters = append(counters, s.link)
	}
	saved := slices.Clone(c.live)
	for _, counter := range counters {
		saved = append(saved, get(b, counter))
	}
	stack, pile := s.filled(b, s.liveAt[c.Value])
	restored := saved
	if c.isRoot { // its values stay in their registers
		set(b, s.base, stack)
		if s.watch != nil {
			s.watch.start(b)
		}
	} else {
		restored = s.push(b, back, saved, number, stack, pile)
	}
	for _, m := range s.marks {
		if m.onStack {
			set(back, m.variable, back.Const(ir.I32, 0))
		}
	}
	for i, counter := range counters {
		set(back, counter, restored[len(c.live)+i])
	}
	for i, v := range c.live {
		if s.restored[v] == nil {
			s.restored[v] = s.ssa.Variable(v.Type)
			s.restored[v].End[v.Block] = v
		}
		s.restored[v].End[back.Block] = restored[i]
	}
}

// push saves values in a new frame at the top of the stack, and returns the loads that take them back.
func (s *stack) push(b, back *ir.Builder, values []*ir.Value, number int64, stack, pile *ir.Value) (loads []*ir.Value) {
	values = slices.Clone(values)
	if number >= 0 {
		values = append(values, b.Const(ir.I32, number))
	}
	// Offsets count back from the frame's end. The words come first there, and the number before all.
	var bytes int64
	offsets := make([]int64, len(values))
	for _, width := range []int64{4, 8} {
		for i, v := range slices.Backward(values) {
			if max(v.Type.Size(), 4) == width {
				bytes += width
				offsets[i] = -bytes
			}
		}
		bytes = (bytes + s.alignment - 1) &^ (s.alignment - 1)
	}
	bytes = max(bytes, s.alignment) // so that a runaway recursion ends
	end := b.Op(ir.OpAdd, stack, b.Const(ir.I32, bytes))
	s.checkRoom(b, end, pile)
	link := get(back, s.link)
	to, from := s.address(b, end), s.address(back, link)
	for i, v := range values {
		access := s.access
		access.Cell = v.Type.Cell()
		b.Memory(ir.OpStore, access, b.Offset(to, offsets[i]), v)
		loads = append(loads, s.load(back, access.Cell, from, offsets[i]))
	}
	set(b, s.link, end)
	set(b, s.base, end)
	start := back.Op(ir.OpSub, link, back.Const(ir.I32, bytes))
	set(back, s.base, start)
	if s.onlyFrames {
		set(back, s.link, start)
	}
	if s.watch != nil {
		s.watch.returnTo(back, start)
	}
	return loads
}

// repair makes each use of a saved value take the copy that reaches it.
func (s *stack) repair() {
	s.f.Sweep()
	s.f.Order()
	for operand, b := range edit.Uses(s.f) {
		if v := *operand; s.restored[v] != nil && v.Block != b {
			*operand = s.restored[v].AtEnd(b)
		}
	}
	s.ssa.Finish(s.f)
}
