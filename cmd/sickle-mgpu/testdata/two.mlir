// Two kernels of one module, with 4-byte arguments, compute (i + 5) * 3.
module attributes {gpu.container_module} {
  func.func private @printI64(i64)
  func.func private @printF32(f32)
  func.func private @printNewline()

  func.func @main() -> i32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %five = arith.constant 5 : i32
    %three = arith.constant 3 : i32
    %a = gpu.alloc host_shared () : memref<4xi32>
    gpu.launch_func @kernels::@count blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1) args(%five : i32, %a : memref<4xi32>)
    gpu.launch_func @kernels::@scale blocks in (%c4, %c1, %c1) threads in (%c1, %c1, %c1) args(%a : memref<4xi32>, %three : i32)
    scf.for %i = %c0 to %c4 step %c1 {
      %x = memref.load %a[%i] : memref<4xi32>
      %n = arith.extsi %x : i32 to i64
      func.call @printI64(%n) : (i64) -> ()
      func.call @printNewline() : () -> ()
    }
    %ok = arith.constant 0 : i32
    return %ok : i32
  }

  gpu.module @kernels attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Addresses, Int64, Kernel], []>, api=OpenCL, #spirv.resource_limits<>>} {
    gpu.func @count(%from: i32, %a: memref<4xi32>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<>} {
      %i = gpu.thread_id x
      %n = arith.index_cast %i : index to i32
      %x = arith.addi %n, %from : i32
      memref.store %x, %a[%i] : memref<4xi32>
      gpu.return
    }
    gpu.func @scale(%a: memref<4xi32>, %by: i32) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<>} {
      %i = gpu.block_id x
      %x = memref.load %a[%i] : memref<4xi32>
      %y = arith.muli %x, %by : i32
      memref.store %y, %a[%i] : memref<4xi32>
      gpu.return
    }
  }
}
