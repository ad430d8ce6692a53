#pragma OPENCL FP_CONTRACT OFF
#pragma clang diagnostic ignored "-Weverything"
typedef char i8; typedef short i16; typedef int i32; typedef long i64;
typedef uchar u8; typedef ushort u16; typedef uint u32; typedef ulong u64;
typedef float f32;
#define as_u32 as_uint
#define as_u64 as_ulong
#define as_f32 as_float
typedef u64 __attribute__((may_alias)) any_u64;
typedef u32 __attribute__((may_alias)) any_u32;

__kernel __attribute__((reqd_work_group_size(8, 1, 1)))
void go_reverse(u64 v0, u32 v1, __local ulong2 *aligned_block) {
	__local u8 *block = (__local u8 *)aligned_block;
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
	v38 = (u32)get_local_id((u64)0x0u);
	v39 = 0u | v38;
	v40 = (u32)get_local_id((u64)0x1u);
	v41 = v39 | v40;
	v42 = (u32)get_local_id((u64)0x2u);
	v43 = v41 | v42;
	v44 = v43 == 0u;
	if (v44) goto b15; else goto b16;
b15:
	*(__local any_u64 *)(block + 0u) = (u64)0u;
	goto b16;
b16:
	barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
	goto b14;
b14:
	v2 = (u32)get_local_id((u64)0x0u);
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
	v5 = *(__global any_u32 *)v4;
	v6 = v2 << 2u;
	v15 = v6 + 16u;
	*(__local any_u32 *)(block + v15) = v5;
	next35 = v4;
	next37 = v6;
	next20 = 1u;
	goto b10;
b2:
	atomic_xchg((__local u32 *)(block + v17), 1u);
	next35 = (u64)0u;
	next37 = 0u;
	next20 = 4294967295u;
	goto b10;
b12:
	goto b5;
b5:
	v10 = 28u - v36;
	v16 = v10 + 16u;
	v12 = *(__local any_u32 *)(block + v16);
	*(__global any_u32 *)v34 = v12;
	next35 = (u64)0u;
	next37 = 0u;
	next20 = 4294967295u;
	goto b10;
b10:
	v35 = next35;
	v37 = next37;
	v20 = next20;
	barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
	v27 = *(__local any_u32 *)(block + v17);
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
