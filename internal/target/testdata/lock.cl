#pragma OPENCL FP_CONTRACT OFF
#pragma clang diagnostic ignored "-Weverything"
typedef char i8; typedef short i16; typedef int i32; typedef long i64;
typedef uchar u8; typedef ushort u16; typedef uint u32; typedef ulong u64;
typedef float f32;
#define as_u32 as_uint
#define as_u64 as_ulong
#define as_f32 as_float
#if defined(__AMDGCN__) && __clang_major__ >= 11
#define FENCE __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent")
#elif __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_atomic_order_seq_cst) && defined(__opencl_c_atomic_scope_device)
#define FENCE atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device)
#else
#define FENCE mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE)
#endif
typedef u64 __attribute__((may_alias)) any_u64;
typedef u32 __attribute__((may_alias)) any_u32;

__kernel __attribute__((reqd_work_group_size(8, 1, 1)))
void go_lock(u64 v0, u64 v1, __local ulong2 *aligned_block) {
	__local u8 *block = (__local u8 *)aligned_block;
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
	v40 = (u32)get_local_id((u64)0x0u);
	v41 = 0u | v40;
	v42 = (u32)get_local_id((u64)0x1u);
	v43 = v41 | v42;
	v44 = (u32)get_local_id((u64)0x2u);
	v45 = v43 | v44;
	v46 = v45 == 0u;
	if (v46) goto b18; else goto b19;
b18:
	*(__local any_u64 *)(block + 8u) = (u64)0u;
	goto b19;
b19:
	barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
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
	FENCE; v2 = atomic_cmpxchg((__global u32 *)v0, 0u, 1u); FENCE;
	v5 = v2 == 0u;
	if (v5) goto b2; else goto b5;
b2:
	v6 = v0 + (u64)0x8u;
	v7 = *(__global any_u64 *)v6;
	v12 = v1 + (u64)1u;
	v13 = v12 <= (u64)1u;
	v14 = v13 ? (u64)1u : v1;
	v15 = (u64)((i64)v7 / (i64)v14);
	v17 = (u64)0u - v7;
	v18 = v13 ? v17 : v15;
	*(__global any_u64 *)v6 = v18;
	FENCE; atomic_xchg((__global u32 *)v0, 0u); FENCE;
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
	atomic_xchg((__local u32 *)(block + v30), v19);
	goto b16;
b16:
	barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
	v33 = *(__local any_u32 *)(block + v30);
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
