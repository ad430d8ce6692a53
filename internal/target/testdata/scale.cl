#pragma OPENCL FP_CONTRACT OFF
#pragma clang diagnostic ignored "-Weverything"
typedef char i8; typedef short i16; typedef int i32; typedef long i64;
typedef uchar u8; typedef ushort u16; typedef uint u32; typedef ulong u64;
typedef float f32;
#define as_u32 as_uint
#define as_u64 as_ulong
#define as_f32 as_float
typedef f32 __attribute__((may_alias)) any_f32;

__kernel __attribute__((reqd_work_group_size(16, 1, 1)))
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
	v4 = (u32)get_group_id((u64)0x0u);
	v5 = v4 << 4u;
	v7 = (u32)get_local_id((u64)0x0u);
	v8 = v5 + v7;
	v9 = v8 < v3;
	if (v9) goto b1; else goto b2;
b1:
	v10 = v0 + (u64)(i64)(i32)v8 * (u64)0x4u;
	v11 = v1 + (u64)(i64)(i32)v8 * (u64)0x4u;
	v12 = *(__global any_f32 *)v10;
	v13 = *(__global any_f32 *)v11;
	v14 = fma(v2, v12, v13);
	*(__global any_f32 *)v11 = v14;
	return;
b2:
	return;
}
