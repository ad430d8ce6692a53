package clike

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/target"
	"github.com/sickle/sickle/internal/target/legalize"
)

// OpenCLOptions describe an OpenCL device. The zero value is standard OpenCL C
// for a device with shared virtual memory.
type OpenCLOptions struct {
	// Arena makes each global address an offset into one buffer.
	Arena bool
	legalize.Quirks
	// SM is the compute capability of a device under NVIDIA's driver, such as 90.
	SM int
}

// OpenCL returns a target that writes OpenCL C 1.2.
func OpenCL(opts OpenCLOptions) *target.Target {
	d := &dialect{
		ops:      common.with(openCLOps),
		legalize: legalize.Options{Quirks: opts.Quirks},
		header:   openCLHeader,
		qualifiers: map[ir.Space]string{
			ir.SpaceGlobal: "__global ", ir.SpaceLocal: "__local ", ir.SpacePrivate: "__private ",
		},
		fence: "FENCE",
		lanes: [4]string{".x", ".y", ".z", ".w"},
		arena: opts.Arena,
	}
	t := d.target(fmt.Sprintf("opencl-arena_%t-%s-sm_%d", opts.Arena, opts.Quirks, opts.SM), ".cl", 1)
	if opts.SM >= firstSM {
		d.useInlinePTX(opts.SM)
		t.SubGroupSize, t.ApproxMath = warpSize, true
	} else if opts.SM != 0 {
		d.useOldPTX()
	}
	return t
}

var openCLOps = table{
	{ir.OpMulHiS, anyType}:      "($T)mul_hi(($S)$0, ($S)$1)",
	{ir.OpMulHiU, anyType}:      "mul_hi($0, $1)",
	{ir.OpClz, anyType}:         "(u32)clz($0)",
	{ir.OpPopcount, anyType}:    "(u32)popcount($0)",
	{ir.OpApproxRsqrt, anyType}: "rsqrt($0)",
	{ir.OpFromHalf, anyType}:    "{ u16 h = (u16)$0; $r = vload_half(0, (__private half *)&h); }",
	{ir.OpToHalf, anyType}:      "{ u16 h; vstore_half_rte($0, 0, (__private half *)&h); $r = h; }",

	{ir.OpLocalID, anyType}: "(u32)get_local_id($#)",
	{ir.OpGroupID, anyType}: "(u32)get_group_id($#)",
	{ir.OpBarrier, anyType}: "barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE)",

	{ir.OpAtomicLoad, ir.I32}:  "atomic_or($p, 0u)",
	{ir.OpAtomicStore, ir.I32}: "atomic_xchg($p, $1)",
	{ir.OpAtomicSwap, ir.I32}:  "atomic_xchg($p, $1)",
	{ir.OpAtomicCAS, ir.I32}:   "atomic_cmpxchg($p, $1, $2)",
	{ir.OpAtomicAdd, ir.I32}:   "atomic_add($p, $1)",
	{ir.OpAtomicAnd, ir.I32}:   "atomic_and($p, $1)",
	{ir.OpAtomicOr, ir.I32}:    "atomic_or($p, $1)",
	{ir.OpAtomicMinS, ir.I32}:  "(u32)atomic_min(($Qi32 *)$a, (i32)$1)",
	{ir.OpAtomicMinU, ir.I32}:  "atomic_min($p, $1)",
	{ir.OpAtomicMaxS, ir.I32}:  "(u32)atomic_max(($Qi32 *)$a, (i32)$1)",
	{ir.OpAtomicMaxU, ir.I32}:  "atomic_max($p, $1)",

	{ir.OpAtomicLoad, ir.I64}:  "atom_or($p, (u64)0)",
	{ir.OpAtomicStore, ir.I64}: "atom_xchg($p, $1)",
	{ir.OpAtomicSwap, ir.I64}:  "atom_xchg($p, $1)",
	{ir.OpAtomicCAS, ir.I64}:   "atom_cmpxchg($p, $1, $2)",
	{ir.OpAtomicAdd, ir.I64}:   "atom_add($p, $1)",
	{ir.OpAtomicAnd, ir.I64}:   "atom_and($p, $1)",
	{ir.OpAtomicOr, ir.I64}:    "atom_or($p, $1)",
	{ir.OpAtomicMinS, ir.I64}:  "(u64)atom_min(($Qi64 *)$a, (i64)$1)",
	{ir.OpAtomicMinU, ir.I64}:  "atom_min($p, $1)",
	{ir.OpAtomicMaxS, ir.I64}:  "(u64)atom_max(($Qi64 *)$a, (i64)$1)",
	{ir.OpAtomicMaxU, ir.I64}:  "atom_max($p, $1)",
}

const (
	// Drivers would count their warnings on the standard error of the user's program.
	openCLPrelude = `#pragma OPENCL FP_CONTRACT OFF
#pragma clang diagnostic ignored "-Weverything"
typedef char i8; typedef short i16; typedef int i32; typedef long i64;
typedef uchar u8; typedef ushort u16; typedef uint u32; typedef ulong u64;
typedef float f32;
#define as_u32 as_uint
#define as_u64 as_ulong
#define as_f32 as_float
`
	openCLFloat64 = `#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double f64;
#define as_f64 as_double
`
	// OpenCL C 1.2 has no fence that spans the device, and AMD's mem_fence stops at the group.
	openCLFence = `#if defined(__AMDGCN__) && __clang_major__ >= 11
#define FENCE __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent")
#elif __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_atomic_order_seq_cst) && defined(__opencl_c_atomic_scope_device)
#define FENCE atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device)
#else
#define FENCE mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE)
#endif
`
	openCLAtomic64 = `#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
`
)

var openCLScalars = map[string]string{"u32": "uint", "u64": "ulong", "f32": "float", "f64": "double"}

func openCLHeader(w *writer) {
	isFloat64 := func(v *ir.Value) bool { return v.Type == ir.F64 || v.Access.Cell == ir.CellF64 }
	w.out.WriteString(openCLPrelude)
	if slices.ContainsFunc(w.f.Params, isFloat64) ||
		analysis.Any(w.f.Blocks, func(v *ir.Value) bool { return isFloat64(v) || slices.ContainsFunc(v.Args, isFloat64) }) {
		w.out.WriteString(openCLFloat64)
	}
	if analysis.Any(w.f.Blocks, func(v *ir.Value) bool { return v.Op.IsAtomic() && v.Access.Cell.Size() == 8 }) {
		w.out.WriteString(openCLAtomic64)
	}
	if analysis.Any(w.f.Blocks, isOrdered) {
		w.out.WriteString(openCLFence)
	}
	w.memoryTypes(func(cell, name string, n, _ int64) string {
		return fmt.Sprintf("typedef %s%d __attribute__((may_alias)) %s;", openCLScalars[cell], n, name)
	})
	params, local := w.params(), legalize.UsesLocal(w.f)
	if w.arena {
		params = append(params, "__global u8 *arena")
	}
	if local {
		params = append(params, "__local ulong2 *aligned_block")
	}
	size := w.f.Kernel.GroupSize
	w.printf("\n__kernel __attribute__((reqd_work_group_size(%d, %d, %d)))\n", size[0], size[1], size[2])
	w.printf("void %s(%s) {\n", target.Entry(w.f), strings.Join(params, ", "))
	if local {
		w.printf("\t__local u8 *block = (__local u8 *)aligned_block;\n")
	}
}
