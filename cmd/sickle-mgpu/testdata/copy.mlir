// Copies 8 MB to device memory, within it, and back, and prints the sum of 0 to 999999, plus 7.
module attributes {gpu.container_module} {
  func.func private @printI64(i64)
  func.func private @printF32(f32)
  func.func private @printNewline()

  func.func @main() -> i32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %n = arith.constant 1000000 : index
    %zero = arith.constant 0 : i64
    %in = memref.alloc() : memref<1000000xi64>
    %out = memref.alloc() : memref<1000000xi64>
    scf.for %i = %c0 to %n step %c1 {
      %x = arith.index_cast %i : index to i64
      memref.store %x, %in[%i] : memref<1000000xi64>
    }
    %t0 = gpu.wait async
    %a, %t1 = gpu.alloc async [%t0] () : memref<1000000xi64>
    %b, %t2 = gpu.alloc async [%t1] () : memref<1000000xi64>
    %t3 = gpu.memcpy async [%t2] %a, %in : memref<1000000xi64>, memref<1000000xi64>
    %t4 = gpu.launch_func async [%t3] @kernels::@mark blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%a : memref<1000000xi64>)
    %t5 = gpu.memcpy async [%t4] %b, %a : memref<1000000xi64>, memref<1000000xi64>
    %t6 = gpu.memcpy async [%t5] %out, %b : memref<1000000xi64>, memref<1000000xi64>
    %t7 = gpu.dealloc async [%t6] %a : memref<1000000xi64>
    %t8 = gpu.dealloc async [%t7] %b : memref<1000000xi64>
    gpu.wait [%t8]
    %sum = scf.for %i = %c0 to %n step %c1 iter_args(%s = %zero) -> i64 {
      %x = memref.load %out[%i] : memref<1000000xi64>
      %next = arith.addi %s, %x : i64
      scf.yield %next : i64
    }
    call @printI64(%sum) : (i64) -> ()
    call @printNewline() : () -> ()
    %ok = arith.constant 0 : i32
    return %ok : i32
  }

  gpu.module @kernels attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Addresses, Int64, Kernel], []>, api=OpenCL, #spirv.resource_limits<>>} {
    gpu.func @mark(%a: memref<1000000xi64>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<>} {
      %i = gpu.block_id x
      %seven = arith.constant 7 : i64
      memref.store %seven, %a[%i] : memref<1000000xi64>
      gpu.return
    }
  }
}
