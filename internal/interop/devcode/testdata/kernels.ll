define amdgpu_kernel void @mixed(i8 %c, [4 x i64] %p, ptr addrspace(1) %x) !reqd_work_group_size !0 {
  store i8 %c, ptr addrspace(1) %x
  ret void
}

define amdgpu_kernel void @wide(ptr addrspace(4) byref([5000 x i8]) %big, float %y) {
  ret void
}

define amdgpu_kernel void @none() {
  ret void
}

!0 = !{i32 8, i32 4, i32 1}
