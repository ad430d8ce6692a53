package clike

import (
	"fmt"
	"strings"

	"github.com/sickle/sickle/internal/ir"
)

const (
	// firstSM is the first of NVIDIA's architectures whose threads progress
	// independently, and whose barriers count threads, not warps.
	firstSM  = 70
	warpSize = 32
)

// useInlinePTX reaches what NVIDIA's OpenCL C has no words for: warps, float
// atomics, the read-only cache, and a fence that spans the device.
func (d *dialect) useInlinePTX(sm int) {
	d.ops = d.ops.with(ptxOps).with(aroundFaults).with(approximations(".f32"))
	d.fastOps = approximations(".ftz.f32")
	if sm >= 80 {
		d.ops[opKey{ir.OpFMin, ir.F32}] = `asm("min.NaN.f32 %0, %1, %2;" : "=f"($r) : "f"($0), "f"($1))`
		d.ops[opKey{ir.OpFMax, ir.F32}] = `asm("max.NaN.f32 %0, %1, %2;" : "=f"($r) : "f"($0), "f"($1))`
	}
	d.native = []ir.Op{ir.OpAtomicAdd, ir.OpFMin, ir.OpFMax}
	d.fence = `asm volatile("fence.sc.gpu;" ::: "memory")`
	d.readOnly = nonCoherentLoad
	d.legalize.IndependentThreads = true
}

// useOldPTX is for the architectures before [firstSM], which share the compiler and its faults.
func (d *dialect) useOldPTX() {
	d.ops = d.ops.with(aroundFaults)
	d.fence = `asm volatile("membar.gl;" ::: "memory")`
}

var ptxOps = table{
	{ir.OpSubBarrier, anyType}: `asm volatile("bar.warp.sync -1;" ::: "memory")`,
	{ir.OpShuffle, anyType}:    `asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, -1;" : "=r"($r) : "r"($0), "r"($1))`,
	{ir.OpBallot, anyType}: `asm volatile("{ .reg .pred c; .reg .b32 m; setp.ne.u32 c, %1, 0; ` +
		`vote.sync.ballot.b32 m, c, -1; cvt.u64.u32 %0, m; }" : "=l"($r) : "r"((u32)$0))`,

	{ir.OpAtomicLoad, ir.I32}:  "*(volatile $Q$M *)$a",
	{ir.OpAtomicLoad, ir.I64}:  "*(volatile $Q$M *)$a",
	{ir.OpAtomicStore, ir.I32}: "*(volatile $Q$M *)$a = $1",
	{ir.OpAtomicStore, ir.I64}: "*(volatile $Q$M *)$a = $1",
	{ir.OpAtomicAdd, ir.F32}: `asm volatile("atom.$P.add.f32 %0, [%1], %2;" : ` +
		`"=f"($r) : "l"((u64)$a), "f"($1) : "memory")`,
	{ir.OpAtomicAdd, ir.F64}: `asm volatile("atom.$P.add.f64 %0, [%1], %2;" : ` +
		`"=d"($r) : "l"((u64)$a), "d"($1) : "memory")`,
}

// aroundFaults keeps from the compilers what they get wrong. internal/plugin/README.md says how.
var aroundFaults = table{
	{ir.OpFDiv, ir.F32}: `asm("div.rn.f32 %0, %1, %2;" : "=f"($r) : "f"($0), "f"($1))`,
	{ir.OpFDiv, ir.F64}: `asm("div.rn.f64 %0, %1, %2;" : "=d"($r) : "d"($0), "d"($1))`,
	{ir.OpMinS, ir.I32}: `asm("min.s32 %0, %1, %2;" : "=r"($r) : "r"($0), "r"($1))`,
	{ir.OpMinU, ir.I32}: `asm("min.u32 %0, %1, %2;" : "=r"($r) : "r"($0), "r"($1))`,
	{ir.OpMaxS, ir.I32}: `asm("max.s32 %0, %1, %2;" : "=r"($r) : "r"($0), "r"($1))`,
	{ir.OpMaxU, ir.I32}: `asm("max.u32 %0, %1, %2;" : "=r"($r) : "r"($0), "r"($1))`,
	{ir.OpShrS, ir.I64}: `asm("{ .reg .b32 l, h; .reg .b64 s, t; mov.b64 {l, h}, %1; ` +
		`shr.s32 h, h, 31; mov.b64 s, {h, h}; ` +
		`xor.b64 t, %1, s; shr.u64 t, t, %2; xor.b64 %0, t, s; }" : "=l"($r) : "l"($0), "r"($1))`,
	{ir.OpSelect, ir.F32}: `asm("{ .reg .pred c; setp.ne.u32 c, %1, 0; selp.b32 %0, %2, %3, c; }" : ` +
		`"=f"($r) : "r"((u32)$0), "r"(as_u32($1)), "r"(as_u32($2)))`,
	{ir.OpSelect, ir.F64}: `asm("{ .reg .pred c; setp.ne.u32 c, %1, 0; selp.f64 %0, %2, %3, c; }" : ` +
		`"=d"($r) : "r"((u32)$0), "d"($1), "d"($2))`,
}

var ptxSpaces = map[ir.Space]string{ir.SpaceGlobal: "global", ir.SpaceLocal: "shared"}

func approximations(suffix string) table {
	t := table{{ir.OpApproxDiv, anyType}: `asm("div.approx` + suffix + ` %0, %1, %2;" : "=f"($r) : "f"($0), "f"($1))`}
	for op, name := range map[ir.Op]string{
		ir.OpApproxSqrt: "sqrt", ir.OpApproxRsqrt: "rsqrt", ir.OpApproxExp2: "ex2",
		ir.OpApproxLog2: "lg2", ir.OpApproxSin: "sin", ir.OpApproxCos: "cos",
	} {
		t[opKey{op, anyType}] = `asm("` + name + ".approx" + suffix + ` %0, %1;" : "=f"($r) : "f"($0))`
	}
	return t
}

var ptxRegisters = map[ir.Type]string{ir.I32: "r", ir.I64: "l", ir.Ptr: "l", ir.F32: "f", ir.F64: "d"}

// nonCoherentLoad is volatile so that the compiler does not move it above the check that guards it.
func nonCoherentLoad(v *ir.Value) string {
	cell := v.Access.Cell
	register, name := ptxRegisters[cell.Type()], strings.Replace(cellNames[cell], "i", "s", 1)
	switch {
	case cell == ir.CellBool:
		return ""
	case v.Op == ir.OpLoad:
		return fmt.Sprintf(`asm volatile("ld.global.nc.%s %%0, [%%1];" : "=%s"($r) : "l"((u64)$a))`, name, register)
	}
	var names, places, outputs []string
	for i, lane := range "xyzw"[:v.Imm] {
		names = append(names, string(lane))
		places = append(places, fmt.Sprintf("%%%d", i))
		outputs = append(outputs, fmt.Sprintf(`"=%s"(%c)`, register, lane))
	}
	return fmt.Sprintf(`{ %s %s; asm volatile("ld.global.nc.v%d.%[1]s {%[4]s}, [%%%[3]d];" : %[5]s : "l"((u64)$a)); `+
		`$M cells = {%[2]s}; $r = cells; }`,
		name, strings.Join(names, ", "), v.Imm, strings.Join(places, ", "), strings.Join(outputs, ", "))
}
