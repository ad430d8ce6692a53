package contraction

import (
	"fmt"
	"slices"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule/thread"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/nest"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/target"
)

// Matrix is the schedule for a GPU's matrix units. It takes a contraction whose state is sums of products:
//
//	sum = fma (fromhalf x) (fromhalf y) sum
//
// The factors are staged in their narrow form, in a ring of panels that is filled ahead of the multiplications.
// Its sizes are in X and Y, and are powers of two.
type Matrix struct {
	SubGroups [2]int // of a group
	Items     [2]int // of a sub-group: 16 or more
	Stages    int    // in the ring
	// Panels makes four sub-groups, one above the other, multiply straight from local memory, if the factors allow.
	Panels bool
	// Otherwise, unless it is zero, serves for any other contraction.
	Otherwise Tiles
}

func (s Matrix) String() string {
	return fmt.Sprintf("tiles of %d x %d items on the matrix units, %d x %d a sub-group",
		s.SubGroups[0]*s.Items[0], s.SubGroups[1]*s.Items[1], s.Items[0], s.Items[1])
}

func (Matrix) Phase() pass.Phase { return pass.BeforeUnrolling }

// Suits reports whether a target has the schedule's ops.
func (s Matrix) Suits(t *target.Target) bool {
	return t.Has(ir.OpMatrixMul) && (!s.Panels || t.Has(ir.OpPanelMul))
}

// The matrix units' sums are so many columns by so many rows, of which a thread holds two by two.
const (
	unitColumns, unitRows = 8, 16
	lanes                 = 32
)

// maxWideTurns bounds a loop that sums bytes' products in 64 bits, so that 32 bits hold what it adds.
const maxWideTurns = 1 << 15

// matrixKernel is the state of one Apply.
type matrixKernel struct {
	*kernel
	schedule Matrix
	products [][2]*ir.Value // for each variable of the state, its factor on each side
	elements [2]ir.Element
	panels   [2][]*panel
	subGroup [2]*ir.Value // its place in the group
}

// Apply rewrites the kernel, or says why it cannot and leaves it as it is.
func (s Matrix) Apply(u *pass.Unit) error {
	m, err := matchPrepared(u)
	if err != nil {
		return err
	}
	tiles := Tiles{
		Threads: [2]int{unitColumns / 2 * s.SubGroups[0], unitRows / 2 * s.SubGroups[1]},
		Items:   [2]int{s.Items[0] / (unitColumns / 2), s.Items[1] / (unitRows / 2)},
	}
	k := &matrixKernel{kernel: &kernel{Tiles: tiles, match: m, u: u}, schedule: s}
	if why := k.plan(); why != "" && s.Otherwise == (Tiles{}) {
		return thread.Refuse(m.loop.Pos, "%s", why)
	} else if why != "" {
		u.Remark(m.loop.Pos, pipeline.NotTiled, "the matrix units are not used: %s", why)
		u.Schedule = s.Otherwise
		return s.Otherwise.applyTo(m, u)
	}
	m.commit(u)
	m.mayFail = m.mayFail || k.isWide()
	u.LocalBytes = k.ringBytes() + thread.VectorBytes
	k.Emitter = thread.NewEmitter(u, m.f, k.threads(), [3]int{k.extent(0), k.extent(1), 1})
	words := len(k.state) * thread.Words(k.elements[0].Sum())
	m.f.Kernel.MinGroups = min(k.Resident(words, &u.Target.Costs), u.Target.LocalBytes/int(u.LocalBytes))
	k.placeThread()
	m.emit(k.Emitter, k, k.Const(ir.Ptr, launch.LocalBase+k.ringBytes()))
	return nil
}

// plan finds the products and lays out their panels, or says why not.
func (k *matrixKernel) plan() (whyNot string) {
	possible := [2]elements{^elements(0), ^elements(0)}
	for _, x := range k.state {
		p, ok := matchProduct(x.Next, func(v *ir.Value) bool { return v == x.Phi }, k.u.Target, k.u.Reassociate)
		if !ok {
			return "the loop does more than add products of float64s, of bytes, or with Reassociate of 16-bit floats"
		} else if !slices.Contains(k.sides[0].terms, p.factors[0]) {
			slices.Reverse(p.factors[:])
			slices.Reverse(p.elements[:])
		}
		for dim, side := range k.sides {
			if possible[dim] &= p.elements[dim]; !slices.Contains(side.terms, p.factors[dim]) {
				return "a product is not of a row's term and a column's"
			}
		}
		k.products = append(k.products, p.factors)
	}
	if possible[0]&bytes == 0 {
		possible[0] &= possible[1]
		possible[1] = possible[0]
	}
	if possible[0] == 0 || possible[1] == 0 {
		return "the factors are of different kinds"
	}
	k.elements = [2]ir.Element{possible[0].first(), possible[1].first()}
	if k.elements[0] == ir.ElementF64 || k.elements[0] != k.elements[1] {
		k.schedule.Panels = false
	}
	if k.isWide() && k.probe.Of(k.loop.Trips) > maxWideTurns {
		return "the sum may pass 32 bits"
	}
	k.Depth = ir.LineBytes / int(k.elements[0].Cell().Size())
	k.layOutPanels()
	for k.schedule.Stages > 2 && k.ringBytes()+thread.VectorBytes > int64(k.u.Target.LocalBytes) {
		k.schedule.Stages--
	}
	if k.ringBytes()+thread.VectorBytes > int64(k.u.Target.LocalBytes) {
		return "the panels do not fit in local memory"
	}
	return ""
}

func (k *matrixKernel) isWide() bool {
	return slices.ContainsFunc(k.state, func(x nest.Var) bool { return x.Phi.Type == ir.I64 })
}

// placeThread gives the thread the items whose sums the matrix units leave in its registers.
func (k *matrixKernel) placeThread() {
	subGroup, lane := k.Split(k.Thread, lanes)
	row, pair := k.Split(lane, unitColumns/2)
	k.subGroup[0], k.subGroup[1] = k.Split(subGroup, k.schedule.SubGroups[1])
	k.first[0] = k.Op(ir.OpAdd, k.With(ir.OpMul, k.subGroup[0], unitColumns), k.With(ir.OpMul, pair, 2))
	k.first[1] = k.Op(ir.OpAdd, k.With(ir.OpMul, k.subGroup[1], unitRows), row)
	k.run, k.apart = [2]int{2, 2}, [2]int{1, unitRows / 2}
	k.whole[0] = thread.IsMultiple(k.u, k.u.Func.Params[launch.InputCount], 2)
}

// contract returns the thread's final state.
func (k *matrixKernel) contract(trips *ir.Value) []*ir.Value {
	_, initial := k.startItems()
	sums := slices.Clone(initial)
	for i, v := range initial {
		if v.Type == ir.I64 {
			sums[i] = k.Int(0)
		}
	}
	if k.isWide() {
		k.Passed = k.And(k.Passed, k.With(ir.OpLeU, trips, maxWideTurns))
	}
	fillers := [2]*filler{k.newFiller(0, trips), k.newFiller(1, trips)}
	fill := func(first, stage *ir.Value) (finish func()) {
		columns, rows := fillers[0].start(first, stage), fillers[1].start(first, stage)
		return func() {
			columns()
			rows()
		}
	}
	ahead := k.schedule.Stages - 1
	k.Count(k.Int(0), k.Int(ahead), 1, nil, func(stage *ir.Value, _ []*ir.Value) []*ir.Value {
		k.awaitStores(ahead)
		fill(k.With(ir.OpMul, stage, k.Depth), stage)()
		return nil
	})

	n := len(sums)
	sums = k.Repeat(append(sums, k.Int(0), k.Int(0), k.Int(ahead)), func(vars []*ir.Value) ([]*ir.Value, *ir.Value) {
		first, full, free := vars[n], vars[n+1], vars[n+2]
		k.awaitStores(ahead - 1)
		k.Op(ir.OpBarrier)
		results := k.multiply(vars[:n], full)
		finish := fill(k.With(ir.OpAdd, first, ahead*k.Depth), free)
		next := results()
		finish()
		first = k.With(ir.OpAdd, first, k.Depth)
		following := k.Select(k.With(ir.OpEq, full, ahead), k.Int(0), k.With(ir.OpAdd, full, 1))
		return append(next, first, following, full), k.Op(ir.OpLtS, first, trips)
	})[:n]
	for i, v := range initial {
		if v.Type == ir.I64 {
			sums[i] = k.Op(ir.OpAdd, v, k.Op(ir.OpSExt, sums[i]))
		}
	}
	return sums
}

func (k *matrixKernel) awaitStores(pending int) { k.Op(ir.OpAwaitStores).Imm = int64(pending) }

// unit lists the places in the thread's state of a variable's sums, for number x and y of its units.
func (k *matrixKernel) unit(variable, x, y int) (places []int) {
	for i := range 4 {
		places = append(places, k.stateAt(variable, 2*x+i%2, 2*y+i/2))
	}
	return places
}

// multiply adds one stage's products. The func that it returns gives the sums; code before that runs meanwhile.
func (k *matrixKernel) multiply(sums []*ir.Value, stage *ir.Value) (results func() []*ir.Value) {
	sums = slices.Clone(sums)
	if !k.schedule.Panels {
		return func() []*ir.Value {
			for step := range k.Depth / k.turnsPerStep() {
				k.multiplyStep(sums, stage, step)
			}
			return sums
		}
	}
	const panelRows = 4 * unitRows
	var started []func()
	for i, factors := range k.products {
		b, a := k.panelOf(0, factors[0]), k.panelOf(1, factors[1])
		form := ir.MatrixForm{A: k.elements[1], B: k.elements[0], TransposeA: a.transposed, TransposeB: b.transposed}
		for y := range k.Items[1] / 2 {
			var places []int
			for x := range k.Items[0] / 2 {
				places = append(places, k.unit(i, x, y)...)
			}
			row := k.With(ir.OpMul, k.With(ir.OpDivU, k.subGroup[1], 4), panelRows)
			row = k.With(ir.OpAdd, row, y*unitRows*k.schedule.SubGroups[1])
			panels := []*ir.Value{k.panelOffsetOf(a, stage, row), k.panelOffsetOf(b, stage, k.Int(0))}
			started = append(started, k.accumulate(ir.OpPanelMul, form, panels, sums, places))
		}
	}
	return func() []*ir.Value {
		for _, take := range started {
			take()
		}
		return sums
	}
}

// accumulate appends a matrix op on some of the sums. The func that it returns puts the results in their place.
func (k *matrixKernel) accumulate(op ir.Op, form ir.MatrixForm, operands, sums []*ir.Value, places []int) (take func()) {
	for _, at := range places {
		operands = append(slices.Clip(operands), sums[at])
	}
	v := k.Op(op, operands...)
	v.Imm = form.Imm()
	return func() {
		for i, at := range places {
			sums[at] = k.Result(v, i, v.TypeOfResults())
		}
	}
}

// turnsPerStep is how many turns one [ir.OpMatrixMul] takes.
func (k *matrixKernel) turnsPerStep() int {
	return int(8 * k.elements[0].Unit().Size() / k.elements[0].Cell().Size())
}

func (k *matrixKernel) multiplyStep(sums []*ir.Value, stage *ir.Value, step int) {
	fragments := map[*panel][][]*ir.Value{}
	for _, p := range slices.Concat(k.panels[1], k.panels[0]) {
		fragments[p] = k.loadFragments(p, stage, step*k.turnsPerStep())
	}
	form := ir.MatrixForm{A: k.elements[1], B: k.elements[0]}
	for i, factors := range k.products {
		for y, a := range fragments[k.panelOf(1, factors[1])] {
			for x, b := range fragments[k.panelOf(0, factors[0])] {
				k.accumulate(ir.OpMatrixMul, form, slices.Concat(a, b), sums, k.unit(i, x, y))()
			}
		}
	}
}

// loadFragments loads the thread's part of each of the sub-group's units on a side, for the step from that turn on.
func (k *matrixKernel) loadFragments(p *panel, stage *ir.Value, turn int) (fragments [][]*ir.Value) {
	// A fragment is blocks of 8 items by half a step. Four are loaded at once: for rows two by two, of one
	// unit, and for columns two units. The first operands of a unit of rows differ in their items.
	half, subGroups := k.turnsPerStep()/2, k.schedule.SubGroups[p.dim]
	own, apart, itemBit, turnBit := k.With(ir.OpMul, k.subGroup[1], unitRows), 8, 1, 2
	if p.dim == 0 {
		own, apart, itemBit, turnBit = k.With(ir.OpMul, k.subGroup[0], unitColumns), unitColumns*subGroups, 2, 1
	}
	lane := k.Lane()
	for ahead := 0; ahead < k.extent(p.dim); ahead += 16 * subGroups {
		var four []*ir.Value
		if k.elements[0] == ir.ElementF64 {
			row, column := k.Split(lane, 4)
			for i := range 4 {
				item := index{k.Op(ir.OpAdd, own, row), ahead + i/itemBit%2*apart}
				four = append(four, k.LoadLocal(k.place(p, stage, item, index{column, turn + i/turnBit%2*half}), ir.F64))
			}
		} else {
			block, row := k.Split(lane, 8)
			far := func(bit, distance int) *ir.Value {
				return k.With(ir.OpMul, k.With(ir.OpAnd, k.With(ir.OpDivU, block, bit), 1), distance)
			}
			at := [2]*ir.Value{k.Op(ir.OpAdd, own, far(itemBit, apart)), far(turnBit, half)}
			byLine := 0
			if p.transposed {
				byLine = 1
			}
			at[byLine] = k.Op(ir.OpAdd, at[byLine], row)
			address := k.piece(p, stage, index{at[0], ahead}, index{at[1], turn})
			v := k.Memory(ir.OpLoadMatrix, edit.Local(ir.CellI32), address)
			v.Imm = int64(byLine)
			for i := range 4 {
				four = append(four, k.Result(v, i, ir.I32))
			}
		}
		fragments = slices.AppendSeq(fragments, slices.Chunk(four, 2+2*p.dim))
	}
	return fragments
}
