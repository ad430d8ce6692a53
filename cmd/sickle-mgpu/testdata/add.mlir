// Adds float32 vectors in shared memory: c[i] = i + 0.5*i.
module attributes {gpu.container_module} {
  func.func private @printI64(i64)
  func.func private @printF32(f32)
  func.func private @printNewline()

  func.func @main() -> i32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %half = arith.constant 0.5 : f32
    %a = gpu.alloc host_shared () : memref<8xf32>
    %b = gpu.alloc host_shared () : memref<8xf32>
    %c = gpu.alloc host_shared () : memref<8xf32>
    scf.for %i = %c0 to %c8 step %c1 {
      %n = arith.index_cast %i : index to i32
      %x = arith.sitofp %n : i32 to f32
      %y = arith.mulf %x, %half : f32
      memref.store %x, %a[%i] : memref<8xf32>
      memref.store %y, %b[%i] : memref<8xf32>
    }
    gpu.launch_func @kernels::@add blocks in (%c8, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%a : memref<8xf32>, %b : memref<8xf32>, %c : memref<8xf32>)
    scf.for %i = %c0 to %c8 step %c1 {
      %x = memref.load %c[%i] : memref<8xf32>
      func.call @printF32(%x) : (f32) -> ()
      func.call @printNewline() : () -> ()
    }
    %ok = arith.constant 0 : i32
    return %ok : i32
  }

  gpu.module @kernels attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Addresses, Int64, Kernel], []>, api=OpenCL, #spirv.resource_limits<>>} {
    gpu.func @add(%a: memref<8xf32>, %b: memref<8xf32>, %c: memref<8xf32>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<>} {
      %i = gpu.block_id x
      %x = memref.load %a[%i] : memref<8xf32>
      %y = memref.load %b[%i] : memref<8xf32>
      %z = arith.addf %x, %y : f32
      memref.store %z, %c[%i] : memref<8xf32>
      gpu.return
    }
  }
}
