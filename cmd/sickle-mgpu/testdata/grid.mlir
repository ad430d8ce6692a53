// A grid of 2 x 3 x 1 blocks of 1 x 1 x 4 threads stores 100x + 10y + z.
module attributes {gpu.container_module} {
  func.func private @printI64(i64)
  func.func private @printF32(f32)
  func.func private @printNewline()

  func.func @main() -> i32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    %ten = arith.constant 10 : index
    %out = gpu.alloc host_shared () : memref<2x3x4xi64>
    gpu.launch_func @kernels::@place blocks in (%c2, %c3, %c1) threads in (%c1, %c1, %c4)
        args(%out : memref<2x3x4xi64>, %ten : index)
    scf.for %x = %c0 to %c2 step %c1 {
      scf.for %y = %c0 to %c3 step %c1 {
        scf.for %z = %c0 to %c4 step %c1 {
          %n = memref.load %out[%x, %y, %z] : memref<2x3x4xi64>
          func.call @printI64(%n) : (i64) -> ()
          func.call @printNewline() : () -> ()
        }
      }
    }
    %ok = arith.constant 0 : i32
    return %ok : i32
  }

  gpu.module @kernels attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Addresses, Int64, Kernel], []>, api=OpenCL, #spirv.resource_limits<>>} {
    gpu.func @place(%out: memref<2x3x4xi64>, %base: index) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<>} {
      %x = gpu.block_id x
      %y = gpu.block_id y
      %z = gpu.thread_id z
      %0 = arith.muli %x, %base : index
      %1 = arith.addi %0, %y : index
      %2 = arith.muli %1, %base : index
      %3 = arith.addi %2, %z : index
      %n = arith.index_cast %3 : index to i64
      memref.store %n, %out[%x, %y, %z] : memref<2x3x4xi64>
      gpu.return
    }
  }
}
