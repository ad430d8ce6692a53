package ptx

import (
	"fmt"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

func (e *emitter) fromHalf(dst string, x *ir.Value) {
	word, shift, shifted := analysis.ConstOperand(x, ir.OpShrU)
	half := "high"
	if !shifted || shift != 16 {
		word, half = x, "low"
	}
	fmt.Fprintf(&e.out, "\t{ .reg .b16 low, high; mov.b32 {low, high}, %s; cvt.f32.f16 %s, %s; }\n",
		e.register(word), dst, half)
}

// toHalves converts two floats into one word. From sm_80 on that is one instruction, and faster than converting one.
func (e *emitter) toHalves(op ir.Op, dst string, high, low *ir.Value) {
	x, y := e.register(high), e.register(low)
	switch {
	case op == ir.OpToBFloat:
		e.op("cvt.rn.bf16x2.f32", dst, x, y)
	case e.sm >= 80:
		e.op("cvt.rn.f16x2.f32", dst, x, y)
	default:
		fmt.Fprintf(&e.out, "\t{ .reg .b16 low, high; cvt.rn.f16.f32 high, %s; cvt.rn.f16.f32 low, %s; "+
			"mov.b32 %s, {low, high}; }\n", x, y, dst)
	}
}

// upperHalf returns the float that high holds in its upper half, if low is one that is converted in the same way.
func upperHalf(low, high *ir.Value) *ir.Value {
	converted, factor, ok := analysis.ConstOperand(high, ir.OpMul)
	isConversion := low.Op == ir.OpToHalf || low.Op == ir.OpToBFloat
	if !isConversion || !ok || factor != 1<<16 || converted.Op != low.Op {
		return nil
	}
	return converted.Args[0]
}

func (e *emitter) loadMatrix(v *ir.Value) {
	opcode := [...]string{"ldmatrix.sync.aligned.m8n8.x4.shared.b16", "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16"}
	e.op(opcode[v.Imm], braced(e.vector(v)), e.address(v))
}

// turnsPerStep is the k of the shapes that take these elements.
func turnsPerStep(element ir.Element) int64 { return 8 * element.Unit().Size() / element.Cell().Size() }

func (e *emitter) matrixMul(v *ir.Value) {
	form, operands := ir.MatrixFormOf(v.Imm), e.registers(v.Args)
	d, a, b, c := e.vector(v), operands[:4], operands[4:6], operands[6:]
	sum := signedOf[form.A.Sum()]
	types := fmt.Sprintf(".row.col%s.%s.%s%s", sum, form.A, form.B, sum)
	if form.A == ir.ElementF64 && e.sm < 90 { // it has only 8 by 8 by 4
		for half := range 2 {
			partial := braced([]string{e.temp(ir.F64), e.temp(ir.F64)})
			e.op("mma.sync.aligned.m8n8k4"+types, partial, braced(a[half:][:1]), braced(b[:1]), braced(c[2*half:][:2]))
			e.op("mma.sync.aligned.m8n8k4"+types, braced(d[2*half:][:2]), braced(a[2+half:][:1]), braced(b[1:]), partial)
		}
		return
	}
	if form.A == ir.ElementF64 {
		e.isa = max(e.isa, hopper)
	}
	e.op(fmt.Sprint("mma.sync.aligned.m16n8k", turnsPerStep(form.A), types), braced(d), braced(a), braced(b), braced(c))
}

// panelMul starts a wgmma for each quarter of a line. The first use of a result waits for them.
func (e *emitter) panelMul(v *ir.Value) {
	form, sums := ir.MatrixFormOf(v.Imm), e.vector(v)
	for i, c := range v.Args[2:] {
		e.op("mov"+bitsOf[c.Type], sums[i], e.name(c))
	}
	a, b := e.descriptor(v.Args[0], form.TransposeA), e.descriptor(v.Args[1], form.TransposeB)
	opcode := fmt.Sprintf("wgmma.mma_async.sync.aligned.m64n%dk%d%s.%s.%s",
		2*len(sums), turnsPerStep(form.A), signedOf[form.A.Sum()], form.A, form.B)
	rest := []string{"1"} // adds to the sums
	if form.A.Sum() == ir.F32 {
		flag := map[bool]string{false: "0", true: "1"}
		rest = append(rest, "1", "1", flag[form.TransposeA], flag[form.TransposeB])
	}
	e.op("wgmma.fence.sync.aligned")
	for step := range 4 {
		e.op(opcode, append([]string{braced(sums), a[step], b[step]}, rest...)...)
	}
	e.op("wgmma.commit_group.sync.aligned")
	e.multiplying = true
}

// descriptor describes each quarter of a panel to wgmma. Its fields count in units of 16 bytes.
func (e *emitter) descriptor(panel *ir.Value, transposed bool) (quarters [4]string) {
	const (
		leadingShift, strideShift = 16, 32
		swizzle128                = 1 << 62
		linesPerBlock             = ir.LineBytes / 2 // of a transposed panel
	)
	leading, step := int64(16), int64(ir.LineBytes/4)
	if transposed {
		leading, step = linesPerBlock*ir.LineBytes, linesPerBlock/4*ir.LineBytes
	}
	e.spaces[ir.SpaceLocal] = true
	start := e.compute(ir.I32, "add.s32", e.compute(ir.I32, "mov.u32", spaceSymbols[ir.SpaceLocal]), e.name(panel))
	low := e.compute(ir.I32, "bfe.u32", start, "4", "14")
	high := e.compute(ir.I32, "mov.b32", fmt.Sprint((swizzle128|ir.PanelAlign/16<<strideShift)>>32))
	for i := range quarters {
		moved := e.compute(ir.I32, "add.s32", low, fmt.Sprint(leading/16<<leadingShift+int64(i)*step/16))
		quarters[i] = e.compute(ir.I64, "mov.b64", braced([]string{moved, high}))
	}
	return quarters
}

// awaitPanels comes before each use of a result of v.
func (e *emitter) awaitPanels(v *ir.Value) {
	if v.Op == ir.OpPanelMul && e.multiplying {
		e.op("wgmma.wait_group.sync.aligned", "0")
		e.multiplying = false
	}
}
