package link

import (
	"fmt"
	"math"
	"slices"

	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// An item's heap is one variable of HeapBytes bytes, so targets need to know nothing of it. It is
// filled from both ends. The stack, at the start, has the frames of subroutines and what ends with
// its call or its turn of a loop. The pile, at the end, has what may outlive those.
//
// Nothing is ever freed. Instead each allocation keeps a mark, which is how far it has filled its end,
// and new memory starts after the marks of those that are still live:
//
//	p = allocate n    =>    at = max(mark1, mark3); mark2 = at + n; check (mark2 + pile <= HeapBytes); p = heap + at

// maxFixedBytes bounds an allocation that becomes a variable because its size is known.
const maxFixedBytes = 1 << 28

// maxMarks bounds the marks of each end. Past that, neighbouring allocations share one.
const maxMarks = 24

// fixAllocations makes a variable of each allocation whose size is a constant, and reports whether there was one.
func (k *linking) fixAllocations() (changed bool) {
	edit.Rebuild(k.f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op != ir.OpAllocate || !v.Args[0].IsConst() || uint64(v.Args[0].Imm) > maxFixedBytes {
			return nil
		}
		array := b.Op(ir.OpAlloca)
		first := b.Index(array, b.Const(ir.I64, 0), v.Size)
		array.Size, first.Size, changed = v.Args[0].Imm, v.Args[0].Imm, true
		return first
	})
	return changed
}

// fixAtLaunch makes a variable of an allocation whose size has a bound, or is one that the host
// can compute. The kernel is then guarded on the next power of two.
func (k *linking) fixAtLaunch(host hostValues, v *ir.Value) bool {
	const least = 64
	f := k.f
	if v.Imm != 0 {
		v.Op, v.Args, v.Size, v.Imm = ir.OpAlloca, nil, v.Imm, 0
		return true
	}
	if k.Body == nil || host.slot(v.Args[0]) < 0 {
		return false
	}
	last := f.NewValue(ir.OpSub, ir.I64, f.NewValue(ir.OpMaxU, ir.I64, v.Args[0], f.Const(ir.I64, least)), f.Const(ir.I64, 1))
	zeros := host.slot(f.NewValue(ir.OpClz, ir.I32, f.NewValue(ir.OpMinU, ir.I64, last, f.Const(ir.I64, maxFixedBytes))))
	if zeros < 0 {
		return false
	}
	bytes := int64(1) << (64 - k.guarded(zeros))
	if bytes <= maxFixedBytes {
		v.Op, v.Args, v.Size = ir.OpAlloca, nil, bytes
	}
	return v.Op == ir.OpAlloca
}

// mark is a variable that says how far some allocations have filled their end of the heap.
type mark struct {
	onStack  bool
	sites    []*ir.Value
	variable *ir.Value
}

// heap is the plan for a kernel's heap.
type heap struct {
	*linking
	*lifetimes
	limit  int64
	marks  []*mark
	markOf map[*ir.Value]*mark
	turns  []turn

	liveAt          map[*ir.Value][]*mark // at each allocation and OpGosub
	liveIn, liveOut map[*ir.Block][]*mark // these leave out those that only waiting callers need

	access ir.Access // of frames, but for the cell
	memory *ir.Value
	base   *ir.Value // the variable that says where the running subroutine's part of the stack starts
}

// planHeap returns nil if the kernel needs none. It precedes the assignment of alias classes.
func (k *linking) planHeap(a *footprint.PointsTo) *heap {
	l := k.lifetimesOf(a)
	if l == nil {
		return nil
	}
	h := &heap{linking: k, lifetimes: l, limit: k.HeapBytes.Bytes() &^ 7, markOf: map[*ir.Value]*mark{}}
	var stack, pile []*ir.Value
	acrossCalls, host := l.acrossCalls(), k.hostValues()
	for i, v := range l.sites {
		inSubroutine, accumulates := l.mayRecur(v), l.outlivesTurn(v)
		switch {
		case inSubroutine && l.summaries[l.regions[v.Block.ID]].escapes(i), !inSubroutine && accumulates:
			pile = append(pile, v)
		case accumulates, inSubroutine && acrossCalls.has(i), v.Op == ir.OpAllocate && !k.fixAtLaunch(host, v):
			stack = append(stack, v)
		}
	}
	if stack == nil && pile == nil && k.subroutines == nil {
		return nil
	}
	a.Merge(slices.Concat(stack, pile))
	h.addMarks(stack, true)
	h.addMarks(pile, false)
	h.findLiveMarks()
	h.planTurns()
	return h
}

func (h *heap) addMarks(sites []*ir.Value, onStack bool) {
	for sharing := range slices.Chunk(sites, 1+len(sites)/(maxMarks+1)) {
		m := &mark{onStack: onStack, sites: sharing}
		h.marks = append(h.marks, m)
		for _, v := range sharing {
			h.markOf[v] = m
		}
	}
}

// lower carries the plan out, once the accesses have their classes.
func (h *heap) lower() {
	h.access = ir.Access{Space: ir.SpacePrivate, Class: h.class(), Flags: ir.Frame}
	edit.InsertAfterPhis(h.f.Entry(), h.f.Pos, func(b *ir.Builder) {
		h.memory = b.Op(ir.OpAlloca)
		h.memory.Size, h.memory.Text = h.limit, launch.HeapName
		h.base = newCounter(b, ir.I32)
		for _, m := range h.marks {
			m.variable = newCounter(b, ir.I32)
		}
	})
	edit.Rebuild(h.f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if h.markOf[v] == nil {
			return nil
		}
		return h.allocate(b, v)
	})
	h.resetDeadMarks()
	for _, t := range h.turns {
		h.lowerTurn(t)
	}
	h.lowerSubroutines()
	opt.Tidy(h.f)
}

// class is the alias class of all that is in the heap.
func (h *heap) class() (class uint16) {
	if len(h.marks) > 0 {
		class = h.ClassOf(h.marks[0].sites[0])
	}
	if class != 0 {
		return class
	}
	for v := range h.f.Values {
		class = max(class, v.Access.Class)
	}
	return uint16(min(max(int(class), h.SharedClasses)+1, math.MaxUint16))
}

const counterName = "(counter)"

func isCounter(v *ir.Value) bool { return v.Op == ir.OpAlloca && v.Text == counterName }

// newCounter appends a variable for an integer that starts at zero. It is later put in a register.
func newCounter(b *ir.Builder, t ir.Type) *ir.Value {
	p := b.Op(ir.OpAlloca)
	p.Size, p.Text = t.Size(), counterName
	set(b, p, b.Const(t, 0))
	return p
}

func get(b *ir.Builder, counter *ir.Value) *ir.Value {
	cell := ir.CellI32
	if counter.Size == 8 {
		cell = ir.CellI64
	}
	return b.Memory(ir.OpLoad, ir.Access{Cell: cell, Space: ir.SpacePrivate}, counter)
}

func set(b *ir.Builder, counter, x *ir.Value) {
	b.Memory(ir.OpStore, ir.Access{Cell: x.Type.Cell(), Space: ir.SpacePrivate}, counter, x)
}

// filled appends how far the stack and the pile are in use.
func (h *heap) filled(b *ir.Builder, live []*mark) (stack, pile *ir.Value) {
	stack, pile = get(b, h.base), b.Const(ir.I32, 0)
	for _, m := range live {
		if m.onStack {
			stack = b.Op(ir.OpMaxU, stack, get(b, m.variable))
		} else {
			pile = b.Op(ir.OpMaxU, pile, get(b, m.variable))
		}
	}
	return stack, pile
}

func (h *heap) checkRoom(b *ir.Builder, stack, pile *ir.Value) {
	text := fmt.Sprintf("out of memory: the item's allocations and recursive calls need more than its HeapBytes of %d",
		h.HeapBytes.Bytes())
	fits := b.Op(ir.OpLeU, b.Op(ir.OpAdd, stack, pile), b.Const(ir.I32, h.limit))
	requireHere(b, fits, ir.Message{{Style: ir.StyleOutOfMemory, Format: text}})
}

func (h *heap) address(b *ir.Builder, offset *ir.Value) *ir.Value {
	return b.Index(h.memory, b.Op(ir.OpZExt, offset), 1)
}

func (h *heap) allocate(b *ir.Builder, v *ir.Value) *ir.Value {
	bytes := b.Const(ir.I64, v.Size)
	if v.Op == ir.OpAllocate {
		bytes = v.Args[0]
	}
	bytes = b.Op(ir.OpNarrow, b.Op(ir.OpMinU, bytes, b.Const(ir.I64, h.limit+1)))
	bytes = b.Op(ir.OpAnd, b.Op(ir.OpAdd, bytes, b.Const(ir.I32, 7)), b.Const(ir.I32, -8))
	m := h.markOf[v]
	stack, pile := h.filled(b, h.liveAt[v])
	offset := stack
	if m.onStack {
		stack = b.Op(ir.OpAdd, stack, bytes)
		set(b, m.variable, stack)
	} else {
		pile = b.Op(ir.OpAdd, pile, bytes)
		set(b, m.variable, pile)
		offset = b.Op(ir.OpSub, b.Const(ir.I32, h.limit), pile)
	}
	h.checkRoom(b, stack, pile)
	return h.address(b, b.Op(ir.OpAnd, offset, b.Const(ir.I32, -8))) // for passes to see that it is aligned
}
