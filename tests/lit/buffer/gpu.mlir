// RUN: reaxis-opt %s --reaxis-plan='target=sm_90' --reaxis-to-gpu | FileCheck %s
// RUN: reaxis-opt %s --reaxis-plan='target=sm_90' --reaxis-to-gpu --reaxis-to-nvvm | FileCheck %s --check-prefix=NVVM
// RUN: not reaxis-opt %s --reaxis-plan='target="sm_90 src_align=3"' 2>&1 | FileCheck %s --check-prefix=BAD

// The tests in tests/cuda run what these passes make.

// CHECK: gpu.module @reaxis_kernels
// CHECK: gpu.func @transpose_0({{.*}}) workgroup({{.*}}memref<{{[0-9]+}}xi8, #gpu.address_space<workgroup>>
// CHECK: vector.load {{.*}} {alignment = 16 : i64}
// CHECK: gpu.barrier
// CHECK: vector.store {{.*}} {alignment = 16 : i64}

// An offset that is not known leaves single bytes on its side.
// CHECK: gpu.func @rows_0(%{{.*}}: memref<?xi8>, %{{.*}}: index, %{{.*}}: memref<?xi8>, %{{.*}}: index) kernel
// CHECK: vector.load {{.*}} {alignment = 1 : i64}

// CHECK-LABEL: func.func @transpose
// CHECK: gpu.launch_func @reaxis_kernels::@transpose_0
// CHECK-NOT: reaxis.copy

// NVVM: llvm.func @transpose_0({{.*}}nvvm.kernel
// NVVM: nvvm.read.ptx.sreg.ctaid.x
// NVVM: nvvm.barrier

// BAD: there is no alignment of 3
func.func @transpose(%src: memref<?xi8>, %dst: memref<?xi8>) {
  %c0 = arith.constant 0 : index
  reaxis.copy "bytes4 [1024:4:4096, 1024:4096:4]" from %src[%c0] to %dst[%c0]
      : memref<?xi8>, memref<?xi8>
  return
}

// CHECK-LABEL: func.func @rows
// CHECK: scf.if
// CHECK: gpu.launch_func @reaxis_kernels::@rows_0
// CHECK: else
// CHECK: gpu.launch_func @reaxis_kernels::@rows_1
func.func @rows(%src: memref<?xi8>, %offset: index, %dst: memref<?xi8>, %count: index) {
  %c0 = arith.constant 0 : index
  reaxis.copy "bytes2 [?0:-2:2]" from %src[%offset] to %dst[%c0] extents(%count)
      : memref<?xi8>, memref<?xi8>
  return
}
