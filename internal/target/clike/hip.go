package clike

import (
	"fmt"
	"strings"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target"
	"github.com/sickle/sickle/internal/target/legalize"
)

// HIP returns a target that writes HIP for a device whose wavefronts have 32 or
// 64 lanes. Given 1, it writes code that is right for both, with no sub-group ops.
func HIP(wavefront int) *target.Target {
	d := &dialect{
		ops:         common.with(hipOps),
		fastOps:     hipFastOps,
		native:      []ir.Op{ir.OpAtomicAdd},
		legalize:    legalize.Options{Quirks: legalize.Quirks{BusAtomics: true}},
		floatSuffix: "f",
		lanes:       [4]string{"[0]", "[1]", "[2]", "[3]"},
		header:      hipHeader,
		qualifiers:  map[ir.Space]string{ir.SpaceGlobal: "GLOBAL "},
	}
	t := d.target(fmt.Sprintf("hip-wave%d", wavefront), ".hip", wavefront)
	t.MaxGroupSize, t.MaxGroupDims = 1024, [3]int{1024, 1024, 1024}
	t.LocalBytes = 64<<10 - legalize.ReservedLocalBytes
	return t
}

var hipOps = table{
	{ir.OpMulHiS, ir.I32}:       "(u32)__mulhi((i32)$0, (i32)$1)",
	{ir.OpMulHiS, ir.I64}:       "(u64)(((__int128)(i64)$0 * (i64)$1) >> 64)",
	{ir.OpMulHiU, ir.I32}:       "__umulhi($0, $1)",
	{ir.OpMulHiU, ir.I64}:       "(u64)(((unsigned __int128)$0 * $1) >> 64)",
	{ir.OpClz, ir.I32}:          "$0 ? (u32)__builtin_clz($0) : 32u",
	{ir.OpClz, ir.I64}:          "$0 ? (u32)__builtin_clzll($0) : 64u",
	{ir.OpPopcount, ir.I32}:     "(u32)__builtin_popcount($0)",
	{ir.OpPopcount, ir.I64}:     "(u32)__builtin_popcountll($0)",
	{ir.OpApproxRsqrt, anyType}: "rsqrtf($0)",
	{ir.OpFromHalf, anyType}:    "(f32)__builtin_bit_cast(_Float16, (u16)$0)",
	{ir.OpToHalf, anyType}:      "(u32)__builtin_bit_cast(u16, (_Float16)$0)",

	{ir.OpLocalID, anyType}: "threadIdx.$d",
	{ir.OpGroupID, anyType}: "blockIdx.$d",
	{ir.OpBarrier, anyType}: "__syncthreads()",
	{ir.OpSubBarrier, anyType}: `__builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront"); __builtin_amdgcn_wave_barrier(); ` +
		`__builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront")`,
	{ir.OpShuffle, anyType}: "(u32)__shfl((i32)$0, (i32)($1 & (warpSize - 1)))",
	{ir.OpBallot, anyType}:  "__ballot($0) & (~0ull >> (64 - warpSize))",

	{ir.OpAtomicLoad, anyType}:  "__hip_atomic_load($p, $o, AGENT)",
	{ir.OpAtomicStore, anyType}: "__hip_atomic_store($p, $1, $o, AGENT)",
	{ir.OpAtomicSwap, anyType}:  "__hip_atomic_exchange($p, $1, $o, AGENT)",
	{ir.OpAtomicCAS, anyType}:   "$r = $1; __hip_atomic_compare_exchange_strong($p, &$r, $2, $o, $o, AGENT)",
	{ir.OpAtomicAdd, anyType}:   "__hip_atomic_fetch_add($p, $1, $o, AGENT)",
	{ir.OpAtomicAnd, anyType}:   "__hip_atomic_fetch_and($p, $1, $o, AGENT)",
	{ir.OpAtomicOr, anyType}:    "__hip_atomic_fetch_or($p, $1, $o, AGENT)",
	{ir.OpAtomicMinS, anyType}:  "($T)__hip_atomic_fetch_min(($Q$I *)$a, ($I)$1, $o, AGENT)",
	{ir.OpAtomicMinU, anyType}:  "__hip_atomic_fetch_min($p, $1, $o, AGENT)",
	{ir.OpAtomicMaxS, anyType}:  "($T)__hip_atomic_fetch_max(($Q$I *)$a, ($I)$1, $o, AGENT)",
	{ir.OpAtomicMaxU, anyType}:  "__hip_atomic_fetch_max($p, $1, $o, AGENT)",
}

// These instructions flush subnormals.
var hipFastOps = table{
	{ir.OpApproxDiv, anyType}:   "$0 * __builtin_amdgcn_rcpf($1)",
	{ir.OpApproxSqrt, anyType}:  "__builtin_amdgcn_sqrtf($0)",
	{ir.OpApproxRsqrt, anyType}: "__builtin_amdgcn_rsqf($0)",
}

const hipPrelude = `#ifndef __HIPCC_RTC__
#include <hip/hip_runtime.h>
#endif
#pragma clang fp contract(off)
typedef signed char i8; typedef short i16; typedef int i32; typedef long long i64;
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef unsigned long long u64;
typedef float f32; typedef double f64;
#define as_u32(x) __builtin_bit_cast(u32, x)
#define as_u64(x) __builtin_bit_cast(u64, x)
#define as_f32(x) __builtin_bit_cast(f32, x)
#define as_f64(x) __builtin_bit_cast(f64, x)
#define AGENT __HIP_MEMORY_SCOPE_AGENT
#ifdef __HIP_DEVICE_COMPILE__
#define GLOBAL __attribute__((address_space(1)))
#else
#define GLOBAL
#endif
`

func hipHeader(w *writer) {
	w.out.WriteString(hipPrelude)
	w.memoryTypes(func(cell, name string, _, bytes int64) string {
		return fmt.Sprintf("typedef %s __attribute__((vector_size(%d), may_alias)) %s;", cell, bytes, name)
	})
	size := w.f.Kernel.GroupSize
	w.printf("\nextern \"C\" __global__ __launch_bounds__(%d)\n", size[0]*size[1]*size[2])
	w.printf("void %s(%s) {\n", target.Entry(w.f), strings.Join(w.params(), ", "))
	if legalize.UsesLocal(w.f) {
		w.printf("\textern __shared__ __attribute__((aligned(16))) u8 block[];\n")
	}
}
