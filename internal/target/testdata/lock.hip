#ifndef __HIPCC_RTC__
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
typedef u64 __attribute__((may_alias)) any_u64;
typedef u32 __attribute__((may_alias)) any_u32;

extern "C" __global__ __launch_bounds__(8)
void go_lock(u64 v0, u64 v1) {
	extern __shared__ __attribute__((aligned(16))) u8 block[];
	u32 v40;
	u32 v41;
	u32 v42;
	u32 v43;
	u32 v44;
	u32 v45;
	bool v46;
	u32 v19, next19;
	bool v20, next20;
	u32 v21, next21;
	bool v24;
	u32 v2;
	bool v5;
	u64 v6;
	u64 v7;
	u64 v12;
	bool v13;
	u64 v14;
	u64 v15;
	u64 v17;
	u64 v18;
	u32 v22, next22;
	bool v25;
	u32 v26;
	u32 v28;
	u32 v30;
	u32 v33;
	bool v34;
	bool v35;
	bool v36;
	u32 v37;
	bool v39;
	v40 = threadIdx.x;
	v41 = 0u | v40;
	v42 = threadIdx.y;
	v43 = v41 | v42;
	v44 = threadIdx.z;
	v45 = v43 | v44;
	v46 = v45 == 0u;
	if (v46) goto b18; else goto b19;
b18:
	*(any_u64 *)(block + 8u) = (u64)0u;
	goto b19;
b19:
	__syncthreads();
	goto b17;
b17:
	next19 = 1u;
	next20 = true;
	next21 = 0u;
	goto b9;
b9:
	v19 = next19;
	v20 = next20;
	v21 = next21;
	if (v20) goto b10; else goto b20;
b10:
	v24 = v21 < 1u;
	if (v24) goto b13; else goto b14;
b13:
	goto b7;
b7:
	goto b1;
b14:
	goto b6;
b6:
	goto b1;
b1:
	v2 = 0u; __hip_atomic_compare_exchange_strong((GLOBAL u32 *)v0, &v2, 1u, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST, AGENT);
	v5 = v2 == 0u;
	if (v5) goto b2; else goto b5;
b2:
	v6 = v0 + (u64)0x8u;
	v7 = *(GLOBAL any_u64 *)v6;
	v12 = v1 + (u64)1u;
	v13 = v12 <= (u64)1u;
	v14 = v13 ? (u64)1u : v1;
	v15 = (u64)((i64)v7 / (i64)v14);
	v17 = (u64)0u - v7;
	v18 = v13 ? v17 : v15;
	*(GLOBAL any_u64 *)v6 = v18;
	__hip_atomic_store((GLOBAL u32 *)v0, 0u, __ATOMIC_SEQ_CST, AGENT);
	next22 = 4294967295u;
	goto b11;
b5:
	next22 = 1u;
	goto b11;
b20:
	next22 = v21;
	goto b11;
b11:
	v22 = next22;
	v25 = v22 <= 1u;
	v26 = v19 & 1u;
	v28 = v26 * 4u;
	v30 = v28 + 8u;
	if (v25) goto b15; else goto b16;
b15:
	__hip_atomic_store((u32 *)(block + v30), v19, __ATOMIC_RELAXED, AGENT);
	goto b16;
b16:
	__syncthreads();
	v33 = *(any_u32 *)(block + v30);
	v34 = v33 != v19;
	v35 = v22 == 4294967295u;
	v36 = v34 & v35;
	if (v36) goto b8; else goto b12;
b12:
	v37 = v19 + 1u;
	v39 = v25 | v34;
	next19 = v37;
	next20 = v39;
	next21 = v22;
	goto b9;
b8:
	return;
}
