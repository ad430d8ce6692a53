// Package thread holds what the schedules share that write the code of a group's
// threads themselves, where others only give each thread some items.
package thread

import (
	"fmt"
	"maps"
	"slices"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/lower"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/nest"
	"github.com/sickle/sickle/internal/target"
)

// VectorBytes is the size of the widest access.
const VectorBytes = opt.VectorBytes

// Refuse says why a schedule does not suit a kernel, which it has left as it was.
func Refuse(pos *ir.Pos, format string, args ...any) error {
	return &pass.Refusal{Pos: pos, Why: fmt.Sprintf(format, args...)}
}

// PosOf is where a step is written.
func PosOf(s nest.Step) *ir.Pos {
	if s.Loop != nil {
		return s.Loop.Pos
	}
	return s.Value.Pos
}

// Sorted lists the values of a set that pass a test, in an order that is the same in every run.
func Sorted(set map[*ir.Value]bool, test func(*ir.Value) bool) []*ir.Value {
	values := slices.SortedFunc(maps.Keys(set), func(x, y *ir.Value) int { return int(x.ID - y.ID) })
	return slices.DeleteFunc(values, func(v *ir.Value) bool { return !test(v) })
}

// ByItem gives each value bit d if it depends on the item's index in dimension d.
func ByItem(steps nest.Steps) nest.Flow {
	flow := nest.Flow{}
	for v := range steps.Values {
		if v.Op == ir.OpGlobalID {
			flow[v] = 1 << v.Imm
		}
	}
	flow.Trace(steps, nil)
	return flow
}

// Work estimates the instructions that an item spends in a loop.
func Work(l *nest.Loop, probe nest.Probe) (work float64) {
	for _, s := range l.Steps {
		if s.Loop != nil {
			work += Work(s.Loop, probe)
		} else {
			work += float64(analysis.Cost(s.Value))
		}
	}
	return work * Turns(l, probe)
}

// Turns estimates a loop's trip count.
func Turns(l *nest.Loop, probe nest.Probe) float64 {
	if l.Trips == nil {
		return analysis.GuessedTrips
	}
	return float64(max(1, probe.Of(l.Trips)))
}

// IsMultiple reports whether an integer is a multiple of a power of two, and if so ties the variant to that.
func IsMultiple(u *pass.Unit, v *ir.Value, of int) bool {
	return u.Assume(u.Multiple(v, int64(of), u.Layout))
}

// Emitter writes a kernel whose groups are one row of threads.
type Emitter struct {
	*nest.Emitter
	u      *pass.Unit
	Thread *ir.Value    // its number in the group
	Origin [3]*ir.Value // the group's first item
}

// NewEmitter makes f, which has been converted to steps, the unit's kernel, and starts its new code.
func NewEmitter(u *pass.Unit, f *ir.Func, threads int, tile [3]int) *Emitter {
	f.Kernel.GroupSize = [3]int{threads, 1, 1}
	f.Launch, u.Func, u.Tile, u.Cooperates = ir.ForGroups, f, tile, true
	u.ProveMore = false // proofs know the ranges of items, not of threads
	e := &Emitter{Emitter: nest.NewEmitter(f), u: u}
	e.Thread = edit.ID(&e.Builder, ir.OpLocalID, ir.I32, 0)
	for d, items := range tile {
		e.Origin[d] = e.With(ir.OpMul, edit.ID(&e.Builder, ir.OpGroupID, u.IndexType(), d), items)
	}
	return e
}

// FitsVector reports whether a target can run a group of that many threads in lockstep.
func FitsVector(t *target.Target, threads int) bool {
	const most = 64
	return t.Lanes && t.Costs.VectorWords <= threads && threads <= most
}

// InLockstep makes the group one vector.
func (e *Emitter) InLockstep() { e.u.Func.Kernel.Lockstep = true }

// ItemAt appends the index of the item that is so far from the group's first.
func (e *Emitter) ItemAt(dim int, offset *ir.Value) *ir.Value {
	return e.Op(ir.OpAdd, e.Origin[dim], edit.Resize(&e.Builder, offset, e.u.IndexType()))
}

// Extent appends the number of the launch's items in a dimension.
func (e *Emitter) Extent(dim int) *ir.Value {
	return edit.Resize(&e.Builder, e.u.Func.Params[launch.InputCount+dim], e.u.IndexType())
}

// ItemsIn is the number of a group's items in a dimension.
func (e *Emitter) ItemsIn(dim int) int { return e.u.Tile[dim] }

// Split appends x/n and x%n.
func (e *Emitter) Split(x *ir.Value, n int) (quotient, remainder *ir.Value) {
	return e.With(ir.OpDivU, x, n), e.With(ir.OpRemU, x, n)
}

// Lane appends the thread's number in its sub-group.
func (e *Emitter) Lane() *ir.Value {
	if e.u.Func.Kernel.Lockstep {
		return e.Thread
	}
	return e.With(ir.OpAnd, e.Thread, e.u.Target.SubGroupSize-1)
}

// Shuffle appends another lane's values.
func (e *Emitter) Shuffle(lane *ir.Value, values ...*ir.Value) (theirs []*ir.Value) {
	word := func(x *ir.Value) *ir.Value { return e.Op(ir.OpShuffle, x, lane) }
	for _, v := range values {
		var x *ir.Value
		if v.Type.Size() <= 4 {
			x = word(edit.Bitcast(&e.Builder, e.asStored(v), ir.I32))
		} else {
			bits := edit.Bitcast(&e.Builder, v, ir.I64)
			low, high := word(e.Op(ir.OpNarrow, bits)), word(e.Op(ir.OpNarrow, e.Op(ir.OpShrU, bits, e.Int(32))))
			x = e.Op(ir.OpOr, e.Op(ir.OpZExt, low), e.Op(ir.OpShl, e.Op(ir.OpZExt, high), e.Int(32)))
		}
		theirs = append(theirs, e.asLoaded(x, v.Type))
	}
	return theirs
}

// LocalCell is the cell in which local memory holds a value. Each is a whole number of words.
func LocalCell(t ir.Type) ir.Cell {
	if t == ir.Bool {
		return ir.CellI32
	}
	return t.Cell()
}

// Words is how many registers of 32 bits a value takes.
func Words(t ir.Type) int { return int(LocalCell(t).Size() / 4) }

func (e *Emitter) asStored(v *ir.Value) *ir.Value {
	if v.Type == ir.Bool {
		return e.Select(v, e.Int(1), e.Int(0))
	}
	return v
}

func (e *Emitter) asLoaded(v *ir.Value, t ir.Type) *ir.Value {
	if t == ir.Bool {
		return e.With(ir.OpNe, v, 0)
	}
	return edit.Bitcast(&e.Builder, v, t)
}

// StoreLocal and LoadLocal append an access to a value's [LocalCell].
func (e *Emitter) StoreLocal(address, v *ir.Value) {
	e.Memory(ir.OpStore, edit.Local(LocalCell(v.Type)), address, e.asStored(v))
}

func (e *Emitter) LoadLocal(address *ir.Value, t ir.Type) *ir.Value {
	return e.asLoaded(e.Memory(ir.OpLoad, edit.Local(LocalCell(t)), address), t)
}

// EndIfAborted ends the thread if another has aborted, and values hold an integer. What that thread left
// in local memory is arbitrary, and an index that is made from it could lie outside what was proved.
func (e *Emitter) EndIfAborted(values []*ir.Value) {
	if slices.ContainsFunc(values, func(v *ir.Value) bool { return !v.Type.IsFloat() }) {
		next := e.u.Func.NewBlock()
		lower.Poll(&e.Builder, next)
		e.Block, e.u.MayPanic = next, true
	}
}
