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
typedef f32 __attribute__((may_alias)) any_f32;

extern "C" __global__ __launch_bounds__(16)
void go_scale(u64 v0, u64 v1, f32 v2, u32 v3) {
	u32 v4;
	u32 v5;
	u32 v7;
	u32 v8;
	bool v9;
	u64 v10;
	u64 v11;
	f32 v12;
	f32 v13;
	f32 v14;
	v4 = blockIdx.x;
	v5 = v4 << 4u;
	v7 = threadIdx.x;
	v8 = v5 + v7;
	v9 = v8 < v3;
	if (v9) goto b1; else goto b2;
b1:
	v10 = v0 + (u64)(i64)(i32)v8 * (u64)0x4u;
	v11 = v1 + (u64)(i64)(i32)v8 * (u64)0x4u;
	v12 = *(GLOBAL any_f32 *)v10;
	v13 = *(GLOBAL any_f32 *)v11;
	v14 = fmaf(v2, v12, v13);
	*(GLOBAL any_f32 *)v11 = v14;
	return;
b2:
	return;
}
