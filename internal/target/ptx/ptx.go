// Package ptx writes lowered kernels as PTX, for NVIDIA GPUs from sm_70 on.
// The driver allocates registers and schedules, so the work here is to choose
// the forms that it compiles best.
package ptx

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/target"
)

// OldestSM is the oldest compute capability that has the memory model and the
// barriers that kernels rely on.
const OldestSM = 70

// PanelDriver is the first version of CUDA that compiles [ir.OpPanelMul].
const PanelDriver = 12000

const warpSize = 32

// Target returns the target for a compute capability, such as 90. Its limits
// are those that every such device has.
func Target(sm int) *target.Target {
	return &target.Target{
		Name:         fmt.Sprintf("ptx-sm_%d", sm),
		Ext:          ".ptx",
		Generate:     func(kernel *ir.Func, trace *pipeline.Trace) ([]byte, error) { return emit(kernel, sm, trace) },
		MaxGroupSize: 1024,
		MaxGroupDims: [3]int{1024, 1024, 64},
		MaxGroups:    [3]int{math.MaxInt32, 65535, 65535},
		LocalBytes:   48 << 10,
		SubGroupSize: warpSize,
		ApproxMath:   true,
		Float64:      true,
		Atomic64:     true,
		VectorAccess: true,

		OptionalOps: optionalOps(sm), MatrixFloat64: sm == 80 || sm == 90 || sm == 100,
		MaxFrameBytes: target.CUDAFrameBytes, MaxHeapFrameBytes: target.GPUHeapFrameBytes,
		Costs: target.GPUCosts, SplitAbortTails: true,
	}
}

func optionalOps(sm int) []ir.Op {
	ops := []ir.Op{ir.OpUndefined, ir.OpDot4S, ir.OpDot4U, ir.OpDot4US, ir.OpFromHalf, ir.OpToHalf}
	if sm >= 80 {
		ops = append(ops, ir.OpToBFloat, ir.OpLoadMatrix, ir.OpMatrixMul, ir.OpAwaitStores)
	}
	if sm == 90 { // no later card has wgmma
		ops = append(ops, ir.OpPanelMul)
	}
	return ops
}

// emitter writes the body of one kernel.
type emitter struct {
	f       *ir.Func
	sm      int
	isa     isa // the oldest that has the instructions so far
	out     bytes.Buffer
	uses    []int32
	names   []string // by value ID
	vectors map[*ir.Value][]string
	counts  [ir.Ptr]int // of registers, by type
	labels  int
	lines   lineTable
	doubles doubleTable

	spaces       [ir.SpacePrivate + 1]bool // which ones the kernel uses
	barriersVote bool
	copies       map[*ir.Value]*ir.Value // see findCopies
	multiplying  bool                    // a wgmma has not been waited for
	err          error
}

var passes = pipeline.Pipeline[*ir.Func]{
	Passes: []pipeline.Pass[*ir.Func]{{Name: "ptx-offsets", Run: exposeOffsets}},
	Func:   func(f *ir.Func) *ir.Func { return f },
}

func emit(f *ir.Func, sm int, trace *pipeline.Trace) ([]byte, error) {
	if sm < OldestSM || f.Kernel == nil {
		return nil, fmt.Errorf("ptx: %s must be lowered, and sm_%d at least sm_%d", f.Name, sm, OldestSM)
	}
	if err := passes.Run(f, trace); err != nil {
		return nil, err
	}
	e := &emitter{f: f, sm: sm, uses: f.UseCounts(),
		names: make([]string, f.NumValues()), vectors: map[*ir.Value][]string{}, doubles: doubleTable{places: map[int64]int{}}}
	e.copies = findCopies(f, e.uses)
	if sm >= 80 {
		e.isa = ampere
	}
	if analysis.Any(f.Blocks, analysis.Is(ir.OpPanelMul)) {
		e.isa = hopperAlone
	}
	e.locate(f.Pos)
	for i, p := range f.Params {
		if e.uses[p.ID] > 0 {
			e.op("ld.param"+bitsOf[p.Type], e.name(p), fmt.Sprintf("[param%d]", i))
		}
	}
	e.blocks()
	return e.module(), e.err
}

// isa is a version of PTX and an architecture.
type isa uint8

const (
	volta isa = iota
	ampere
	hopper
	hopperAlone
)

var isaDirectives = [...]string{
	volta: ".version 6.0\n.target sm_70\n", ampere: ".version 7.0\n.target sm_80\n",
	hopper: ".version 7.8\n.target sm_90\n", hopperAlone: ".version 8.0\n.target sm_90a\n",
}

// module wraps the body in its declarations. It asks for the oldest
// architecture that has its instructions, which every later driver compiles.
func (e *emitter) module() []byte {
	var m bytes.Buffer
	m.WriteString(isaDirectives[e.isa])
	m.WriteString(".address_size 64\n\n")
	e.lines.declare(&m)
	e.doubles.declare(&m)
	if e.spaces[ir.SpaceLocal] {
		align := 16
		if e.isa == hopperAlone { // wgmma swizzles by the address
			align = ir.PanelAlign
		}
		fmt.Fprintf(&m, ".extern .shared .align %d .b8 %s[];\n", align, spaceSymbols[ir.SpaceLocal])
	}
	fmt.Fprintf(&m, "\n.visible .entry %s(", target.Entry(e.f))
	for i, p := range e.f.Params {
		if i > 0 {
			m.WriteByte(',')
		}
		fmt.Fprintf(&m, "\n\t.param %s param%d /* %s */", bitsOf[p.Type], i, comment(p.Text))
	}
	size := e.f.Kernel.GroupSize
	fmt.Fprintf(&m, ")\n.reqntid %d, %d, %d\n", size[0], size[1], size[2])
	if groups := e.f.Kernel.MinGroups; groups > 0 {
		fmt.Fprintf(&m, ".minnctapersm %d\n", groups) // or the driver saves registers by waiting for each load
	}
	m.WriteString("{\n")
	if e.spaces[ir.SpacePrivate] {
		fmt.Fprintf(&m, "\t.local .align 16 .b8 %s[%d];\n", spaceSymbols[ir.SpacePrivate], max(e.f.Kernel.FrameBytes, 1))
	}
	for t, n := range e.counts {
		if n > 0 {
			fmt.Fprintf(&m, "\t.reg %s %s<%d>;\n", bitsOf[t], registerPrefixes[t], n)
		}
	}
	m.WriteByte('\n')
	m.Write(e.out.Bytes())
	m.WriteString("}\n")
	return m.Bytes()
}

// A type's suffix, by how an instruction takes it.
type suffixes [ir.Ptr + 1]string

var (
	bitsOf     = suffixes{ir.Bool: ".pred", ir.I32: ".b32", ir.I64: ".b64", ir.F32: ".f32", ir.F64: ".f64", ir.Ptr: ".b64"}
	signedOf   = suffixes{ir.I32: ".s32", ir.I64: ".s64", ir.F32: ".f32", ir.F64: ".f64", ir.Ptr: ".s64"}
	unsignedOf = suffixes{ir.I32: ".u32", ir.I64: ".u64", ir.F32: ".f32", ir.F64: ".f64", ir.Ptr: ".u64"}

	registerPrefixes = [ir.Ptr]string{ir.Bool: "%p", ir.I32: "%r", ir.I64: "%rd", ir.F32: "%f", ir.F64: "%fd"}
)

// temp returns a new register.
func (e *emitter) temp(t ir.Type) string {
	if t == ir.Ptr {
		t = ir.I64
	}
	e.counts[t]++
	return fmt.Sprint(registerPrefixes[t], e.counts[t]-1)
}

// name is a value as an operand: its register, or a constant's literal.
func (e *emitter) name(v *ir.Value) string {
	switch {
	case !v.IsConst():
		if e.names[v.ID] == "" {
			e.names[v.ID] = e.temp(v.Type)
		}
		return e.names[v.ID]
	case v.Type == ir.Bool:
		return e.compute(ir.Bool, "mov.pred", fmt.Sprint(v.Imm))
	case v.Type == ir.F32:
		return fmt.Sprintf("0f%08X", v.Imm)
	case v.Type == ir.F64:
		return e.double(v.Imm)
	case v.Imm == math.MinInt64:
		return "0x8000000000000000"
	}
	return fmt.Sprint(v.Imm)
}

// register is name for an operand that cannot be a literal.
func (e *emitter) register(v *ir.Value) string {
	if v.IsConst() && v.Type != ir.Bool {
		return e.compute(v.Type, "mov"+bitsOf[v.Type], e.name(v))
	}
	return e.name(v)
}

// op writes an instruction.
func (e *emitter) op(opcode string, operands ...string) {
	e.out.WriteByte('\t')
	e.out.WriteString(opcode)
	for i, operand := range operands {
		if i > 0 {
			e.out.WriteByte(',')
		}
		e.out.WriteByte(' ')
		e.out.WriteString(operand)
	}
	e.out.WriteString(";\n")
}

// compute writes an instruction whose result goes to a new register.
func (e *emitter) compute(t ir.Type, opcode string, operands ...string) string {
	dst := e.temp(t)
	e.op(opcode, append([]string{dst}, operands...)...)
	return dst
}

func (e *emitter) value(v *ir.Value) {
	source, inCopy := e.copies[v]
	doneByCopy, unused := inCopy && source == nil, v.Op.Effect() == ir.Pure && e.uses[v.ID] == 0
	if doneByCopy || unused {
		return
	}
	e.locate(v.Pos)
	switch {
	case !v.Op.Lowered():
		e.err = fmt.Errorf("ptx: %s holds the op %s, which is not lowered", e.f.Name, v.Op)
	case v.Op.Optional() && !slices.Contains(optionalOps(e.sm), v.Op):
		e.err = fmt.Errorf("ptx: %s holds the op %s, which sm_%d lacks", e.f.Name, v.Op, e.sm)
	case v.Op.IsArithmetic():
		e.arithmetic(v)
	case e.copies[v] != nil:
		e.copyAsync(v, e.copies[v])
	case v.Op == ir.OpAwaitStores:
		e.awaitStores(v)
	case v.Op == ir.OpLoadMatrix:
		e.loadMatrix(v)
	case v.Op == ir.OpMatrixMul:
		e.matrixMul(v)
	case v.Op == ir.OpPanelMul:
		e.panelMul(v)
	case v.Op.IsAtomic():
		e.atomic(v)
	case v.Op.IsMemory():
		e.access(v)
	case v.Op.IsCollective():
		e.collective(v)
	case v.Op == ir.OpOffset || v.Op == ir.OpIndex:
		e.pointer(v)
	case v.Op == ir.OpResult:
		e.awaitPanels(v.Args[0])
		e.op("mov"+bitsOf[v.Type], e.name(v), e.vector(v.Args[0])[v.Imm])
	case v.Op == ir.OpLocalID:
		e.op("mov.u32", e.name(v), "%tid."+dimensions[v.Imm])
	case v.Op == ir.OpGroupID:
		e.op("mov.u32", e.name(v), "%ctaid."+dimensions[v.Imm])
	}
}

var dimensions = [3]string{"x", "y", "z"}
