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
void go_reverse(u64 v0, u32 v1) {
	extern __shared__ __attribute__((aligned(16))) u8 block[];
	u32 v38;
	u32 v39;
	u32 v40;
	u32 v41;
	u32 v42;
	u32 v43;
	bool v44;
	u32 v2;
	bool v3;
	u64 v34, next34;
	u32 v36, next36;
	u32 v17, next17;
	u32 v18, next18;
	bool v25;
	u64 v4;
	u32 v5;
	u32 v6;
	u32 v15;
	u32 v10;
	u32 v16;
	u32 v12;
	u64 v35, next35;
	u32 v37, next37;
	u32 v20, next20;
	u32 v27;
	bool v28;
	bool v29;
	bool v30;
	u32 v32;
	v38 = threadIdx.x;
	v39 = 0u | v38;
	v40 = threadIdx.y;
	v41 = v39 | v40;
	v42 = threadIdx.z;
	v43 = v41 | v42;
	v44 = v43 == 0u;
	if (v44) goto b15; else goto b16;
b15:
	*(any_u64 *)(block + 0u) = (u64)0u;
	goto b16;
b16:
	__syncthreads();
	goto b14;
b14:
	v2 = threadIdx.x;
	v3 = v2 < v1;
	next34 = (u64)0u;
	next36 = 0u;
	next17 = 0u;
	next18 = 0u;
	goto b8;
b8:
	v34 = next34;
	v36 = next36;
	v17 = next17;
	v18 = next18;
	goto b9;
b9:
	v25 = v18 < 1u;
	if (v25) goto b11; else goto b12;
b11:
	goto b6;
b6:
	if (v3) goto b1; else goto b2;
b1:
	v4 = v0 + (u64)(i64)(i32)v2 * (u64)0x4u;
	v5 = *(GLOBAL any_u32 *)v4;
	v6 = v2 << 2u;
	v15 = v6 + 16u;
	*(any_u32 *)(block + v15) = v5;
	next35 = v4;
	next37 = v6;
	next20 = 1u;
	goto b10;
b2:
	__hip_atomic_store((u32 *)(block + v17), 1u, __ATOMIC_RELAXED, AGENT);
	next35 = (u64)0u;
	next37 = 0u;
	next20 = 4294967295u;
	goto b10;
b12:
	goto b5;
b5:
	v10 = 28u - v36;
	v16 = v10 + 16u;
	v12 = *(any_u32 *)(block + v16);
	*(GLOBAL any_u32 *)v34 = v12;
	next35 = (u64)0u;
	next37 = 0u;
	next20 = 4294967295u;
	goto b10;
b10:
	v35 = next35;
	v37 = next37;
	v20 = next20;
	__syncthreads();
	v27 = *(any_u32 *)(block + v17);
	v28 = v27 != 0u;
	v29 = v20 == 4294967295u;
	v30 = v28 | v29;
	if (v30) goto b7; else goto b13;
b13:
	v32 = v17 ^ 4u;
	next34 = v35;
	next36 = v37;
	next17 = v32;
	next18 = v20;
	goto b8;
b7:
	return;
}
