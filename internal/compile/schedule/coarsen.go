package schedule

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// Tiling is the schedule that gives each thread of a GPU a tile of items, which
// makes its accesses wider and lets the items share work. It is also known as
// thread coarsening. For two items in X:
//
//	out[i] = f(i)
//	=>
//	if i+1 < n { out[i] = f(i); out[i+1] = f(i+1) } else { for each of the two, if it is below n: out[j] = f(j) }
//
// The items of a ForGroups launch need no such test: the group just has fewer threads.
type Tiling struct {
	Group [3]int // of threads
	launch.Layout
	// PeelBorders makes the tiles inside the kernel's borders run code without the tests for them.
	PeelBorders bool
	// PreferRegisters tells the target that registers are worth more than resident threads.
	PreferRegisters bool
}

func (t Tiling) String() string {
	text := fmt.Sprintf("groups of %dx%dx%d threads", t.Group[0], t.Group[1], t.Group[2])
	add := func(holds bool, words string) {
		if holds {
			text += ", " + words
		}
	}
	add(t.Items() > 1, fmt.Sprintf("%dx%dx%d items a thread", t.PerThread[0], t.PerThread[1], t.PerThread[2]))
	add(t.Interleaved, "interleaved")
	add(t.PeelBorders, "borders peeled")
	add(t.PreferRegisters, "many registers")
	return text
}

func (Tiling) Phase() pass.Phase { return pass.AfterHoisting }

// Apply implements [pass.Schedule].
func (t Tiling) Apply(u *pass.Unit) error {
	if err := t.check(u); err != nil {
		return err
	}
	u.Func.Kernel.GroupSize, u.Layout = t.Group, t.Layout
	if t.PreferRegisters {
		u.Func.Kernel.MinGroups = 1
	}
	if t.Items() == 1 {
		return nil
	}
	single := u.Func
	var borders []border
	if t.PeelBorders {
		u.Func, borders = interior(u)
	} else {
		u.Func = single.Clone()
	}
	for d, count := range slices.Backward(t.PerThread[:]) {
		if count == 1 {
			continue
		} else if err := jam(u.Func, d, count, itemStep(u, d)); err != nil {
			return err
		}
		opt.Simplify(u.Func)
	}
	if !u.ForGroups() {
		guardTile(u, single, borders)
	}
	// Settle the clamps, remainders and tests that only a thread's first or last item can fail.
	if analysis.Any(u.Func.Blocks, isChoice) {
		opt.Prove(u, bounds.Options{Choices: true})
	}
	return nil
}

func isChoice(v *ir.Value) bool {
	branches := v.Block.Exit == ir.ExitBranch && v.Block != v.Block.Func.Entry()
	return branches || v.Op.IsMinMax() || v.Op.IsRemainder() || v.Op == ir.OpSelect
}

// check tests all that makes the tiling legal, but for where barriers are, which jam finds out.
func (t Tiling) check(u *pass.Unit) error {
	for d, items := range t.PerThread {
		switch {
		case t.Group[d] < 1 || t.Group[d] > u.Target.MaxGroupDims[d]:
			return errors.New("the target has no such group")
		case items < 1 || items > 1 && d >= u.Dims():
			return errors.New("the range has no such tile")
		case u.ForGroups() && t.Group[d]*items != u.Shape.Group[d]:
			return errors.New("the threads' items are not the launch's group")
		}
	}
	if t.Group[0]*t.Group[1]*t.Group[2] > u.Target.MaxGroupSize {
		return errors.New("the target has no such group")
	} else if t.Items() == 1 {
		return nil
	}
	return mayJam(u.Func)
}

// guardTile makes a thread take its items one by one, unless all are in range and inside the borders.
func guardTile(u *pass.Unit, single *ir.Func, borders []border) {
	f, several := u.Func, u.Func.Clone()
	f.Blocks = nil
	b := &ir.Builder{Block: f.NewBlock(), Pos: f.Pos}
	whole, always := insideBorders(u, b, borders), pass.Answer{Holds: borders == nil}
	for d, count := range u.PerThread {
		if count == 1 {
			continue
		}
		whole = b.Op(ir.OpAnd, whole, inRange(u, b, d, item(u, b, d, b.Const(ir.I32, int64(count-1)))))
		span := int64(count) * itemStep(u, d)
		always = always.And(u.KnownZero(launch.InputCount+d, span-1)).And(pass.Answer{Holds: span&(span-1) == 0})
	}
	fast, edge := f.NewBlock(), f.NewBlock()
	b.Block.Branch(whole, fast, edge)
	b.Block, b.Pos = fast, nil // the copies are no calls, and must add no frame to a panic's stack
	edit.Inline(b, several, f.Params)
	b.Block.Return()
	b.Block = edge
	if !u.Assume(always) {
		oneByOne(u, b, single)
	}
	b.Block.Return()
	opt.Simplify(f)
}

// itemStep is the distance between a thread's items.
func itemStep(u *pass.Unit, dim int) int64 {
	if dim == 0 && u.Interleaved {
		return int64(u.Func.Kernel.GroupSize[0])
	}
	return 1
}

// item appends the index of the thread's item with that number.
func item(u *pass.Unit, b *ir.Builder, dim int, number *ir.Value) *ir.Value {
	distance := b.Op(ir.OpMul, number, b.Const(ir.I32, itemStep(u, dim)))
	return b.Op(ir.OpAdd, edit.ID(b, ir.OpGlobalID, u.IndexType(), dim), edit.Resize(b, distance, u.IndexType()))
}

func inRange(u *pass.Unit, b *ir.Builder, dim int, index *ir.Value) *ir.Value {
	return b.Op(ir.OpLtS, index, edit.Resize(b, u.Func.Params[launch.InputCount+dim], index.Type))
}

// oneByOne appends a loop over the items of a thread at the edge of the range.
func oneByOne(u *pass.Unit, b *ir.Builder, body *ir.Func) {
	items := b.Const(ir.I32, int64(u.Items()))
	edit.For(b, b.Const(ir.I32, 0), items, 1, func(number *ir.Value) {
		var place []*ir.Value
		inside := u.Func.Bool(true)
		for d, count := range u.PerThread[:u.Dims()] {
			place = append(place, item(u, b, d, b.Op(ir.OpRemU, number, b.Const(ir.I32, int64(count)))))
			inside = b.Op(ir.OpAnd, inside, inRange(u, b, d, place[d]))
			number = b.Op(ir.OpDivU, number, b.Const(ir.I32, int64(count)))
		}
		indexes := map[ir.Type][]*ir.Value{}
		for _, t := range []ir.Type{ir.I32, ir.I64} {
			for _, index := range place {
				indexes[t] = append(indexes[t], edit.Resize(b, index, t))
			}
		}
		edit.If(b, inside, func() {
			first := len(u.Func.Blocks)
			edit.Inline(b, body, u.Func.Params)
			for _, block := range u.Func.Blocks[first:] {
				for _, v := range block.Values {
					if v.Op == ir.OpGlobalID {
						v.ReplaceWith(indexes[v.Type][v.Imm])
					}
				}
			}
		})
	})
}
